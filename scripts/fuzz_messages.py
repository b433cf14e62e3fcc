"""Fuzzes the parsers of messages and bags with atheris. Anything but a result or an InputError is a finding.

python scripts/fuzz_messages.py TARGET -runs=100000, where TARGET is image, compressed, rvl, cloud, info, imu, tf,
salvage or tum; or detect, which follows a damaged CameraInfo through the detector's kernels.
"""

import os
import struct
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

os.environ["NUMBA_BOUNDSCHECK"] = "1"
scratch = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = scratch.name  # kernels with bounds checks must not reach the real cache
sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

import atheris  # noqa: E402

from support_surfaces import Detector  # noqa: E402

with atheris.instrument_imports(
    include=["support_surfaces.formats"], exclude=["support_surfaces.formats.messages.rvl"]
):
    import recordings

    from support_surfaces.core.errors import InputError
    from support_surfaces.formats.bags.salvage import salvage
    from support_surfaces.formats.bags.transforms import TransformTree
    from support_surfaces.formats.bags.types import bag_types
    from support_surfaces.formats.datasets import read_shots
    from support_surfaces.formats.images import write_image
    from support_surfaces.formats.messages import topics
    from support_surfaces.formats.messages.camera_info import camera_from_info, info_fields
    from support_surfaces.formats.messages.clouds import depth_from_cloud
    from support_surfaces.formats.messages.geometry import BODY_FROM_OPTICAL, SECOND, tf_fields, xyz_fields
    from support_surfaces.formats.messages.images import decode_color, decode_depth
    from support_surfaces.formats.messages.imu import IMU, up_from_imu

DEPTH, CAMERA, COLOR = recordings.room(80)
FORMS = recordings.depth_forms(DEPTH, CAMERA)
TYPES, DETECTOR = bag_types(), Detector()


def image(message):
    for decode in (decode_depth, decode_color):
        with suppress(InputError):
            decode(message)


def messages(kind, parse, forms):
    """Whole serialised messages are mutated, so every field is."""
    seeds = [bytes(TYPES.serialize(kind, fields)) for own, fields in forms if own == kind]
    return lambda data: parse(TYPES.deserialize(kind, data)), seeds


def rvl(data):
    columns, rows = struct.unpack_from("<BB", data.ljust(2))
    payload = bytes(12) + struct.pack("<II", columns, rows) + data[2:]
    decode_depth(SimpleNamespace(format="16UC1; compressedDepth rvl", data=payload))


def cut_bag(data):
    path = Path(scratch.name, "bag")
    path.write_bytes(data)
    for _ in salvage(path, ".bag" if data[:1] == b"#" else ".mcap"):
        pass


def transforms(message):
    tree = TransformTree()
    tree.add(message, static=False)
    tree.lookup("odom", "camera", recordings.START)


def tum(data):
    for name, text in zip(("depth", "groundtruth"), data.split(b"\0"), strict=False):
        Path(scratch.name, f"{name}.txt").write_bytes(text)
    with suppress(OSError):  # a listed image is missing, which the command reports in one line
        list(read_shots(scratch.name))


def detect(info):
    depth = recordings.room(8)[0]
    DETECTOR.detect(depth, camera_from_info(info, *depth.shape[::-1])).placements((0.1, 0.1, 0.1))


def bag_seeds():
    rows = list(recordings.camera_rows([DEPTH], CAMERA))
    return [recordings.write_bag(Path(scratch.name, name), rows).read_bytes() for name in ("a.bag", "a.mcap")]


def main():
    colours = [
        recordings.raw(COLOR, "bgr8"),
        recordings.raw(COLOR[..., 0], "bayer_rggb8"),
        recordings.raw(COLOR[..., :2], "yuv422"),
    ]
    photos = [
        recordings.compressed("rgb8; jpeg compressed bgr8", recordings.encoded(COLOR, s)) for s in (".jpg", ".tiff")
    ]
    infos = [(topics.INFO, info_fields(recordings.HEADER, CAMERA))]
    reading = {"linear_acceleration": xyz_fields((0, 0, 9.8)), "orientation": xyz_fields((0, 0, 0.6, 0.8))}
    links = [tf_fields(recordings.START + t, "odom", "camera", BODY_FROM_OPTICAL) for t in (-SECOND, SECOND)]
    write_image(Path(scratch.name, "a.png"), DEPTH)
    parse, seeds = {
        "image": messages(topics.IMAGE, image, [*FORMS.values(), *colours]),
        "compressed": messages(topics.COMPRESSED, image, [*FORMS.values(), *photos]),
        "cloud": messages(topics.CLOUD, depth_from_cloud, FORMS.values()),
        "info": messages(topics.INFO, lambda info: camera_from_info(info, 16, 12), infos),
        "detect": messages(topics.INFO, detect, infos),
        "imu": messages(IMU, lambda one: up_from_imu([one], 0), [(IMU, reading)]),
        "tf": messages(topics.TF, transforms, [(topics.TF, {"transforms": [one["transforms"][0] for one in links]})]),
        "tum": (tum, [b"# depth\n1.5 a.png\n\x001.5 1 2 3 0 0 0.6 0.8\n"]),
        "rvl": (rvl, [bytes(DEPTH.shape[::-1]) + recordings.rvl(DEPTH)[8:]]),
        "salvage": (cut_bag, bag_seeds()),
    }[sys.argv[1]]
    corpus = Path(scratch.name, "corpus")
    corpus.mkdir()
    for index, seed in enumerate(seeds):
        (corpus / str(index)).write_bytes(seed)

    def attempt(data):
        with suppress(InputError):
            parse(data)

    attempt(seeds[0])  # compiles, outside the time limit
    atheris.Setup(
        [sys.argv[0], str(corpus), "-timeout=20", f"-artifact_prefix={tempfile.gettempdir()}/", *sys.argv[2:]], attempt
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
