"""Fuzzes the readers of the 3D mode's files with atheris. Anything but a result or an InputError is a finding.

python scripts/fuzz.py TARGET -runs=100000, where TARGET is calibration, pose, depth, archive, scene or model.
"""

import io
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["OPENCV_LOG_LEVEL"] = "OFF"
scratch = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = scratch.name  # kernels with bounds checks must not reach the real cache

import atheris  # noqa: E402
import cv2  # noqa: E402
import numpy as np  # noqa: E402

from support_surfaces import Camera, Detector, InputError, Scene  # noqa: E402
from support_surfaces.core import files  # noqa: E402
from support_surfaces.formats.folder import read_pose  # noqa: E402
from support_surfaces.formats.images import read_depth  # noqa: E402
from support_surfaces.room import camera  # noqa: E402
from support_surfaces.room.model import Model  # noqa: E402

ROOT = Path(__file__).parents[1]
DEMO, STORED = ROOT / "support_surfaces" / "data" / "demo", ROOT / "test" / "stored"
DEPTH = read_depth(DEMO / "depth" / "kitchen.png")[::20, ::20]
CAMERA = Camera(30, 30, 16, 12, *DEPTH.shape[::-1])
ODD_NUMBERS = [0, -1, 1, 255, 2**31, 1e30, 1e-30, np.nan, np.inf]


def through_file(read, suffix=""):
    def parse(data):
        path = Path(scratch.name, "input" + (".npy" if data[:1] == b"\x93" else suffix))
        path.write_bytes(data)
        read(path)

    return parse


def saved(save, *arrays):
    save(file := io.BytesIO(), *arrays)
    return file.getvalue()


def with_damaged_arrays(path, use):
    """Damaged bytes seldom get past an archive's checksums, so these inputs say how to damage its arrays."""
    whole = files.read_npz(path)

    def parse(data):
        choices, arrays = atheris.FuzzedDataProvider(data), dict(whole)
        for _ in range(choices.ConsumeIntInRange(1, 3)):
            name = choices.PickValueInList(list(arrays))
            arrays[name] = damaged(np.array(arrays[name]), choices)
            if choices.ConsumeIntInRange(0, 15) == 0:
                del arrays[name]
        files.read_npz = lambda _: arrays
        use(path)

    return parse, [np.random.default_rng(seed).bytes(24) for seed in range(64)]


def damaged(array, choices):
    how, number = choices.ConsumeIntInRange(0, 6), choices.PickValueInList(ODD_NUMBERS)
    with np.errstate(all="ignore"), suppress(ValueError, TypeError, IndexError, OverflowError):
        if how < 2:
            array = array.astype(type(number)) if how else array.astype(choices.PickValueInList(list("?bHqefdU")))
            array.flat[choices.ConsumeIntInRange(0, max(array.size - 1, 0))] = number
            return array
        return [array.T, array[None], np.array(number), np.atleast_1d(array)[1:], np.atleast_1d(array)[:0]][how - 2]
    return array


def use_scene(path):
    scene = Scene.load(path)
    return scene.surfaces, scene.configurations(2), scene.placements(size=(0.1, 0.1, 0.2))


def main():
    for reader in (camera._first_document, camera._camera_from, Camera.__post_init__, read_pose, read_depth):
        atheris.instrument_func(reader)
    for reader in (files.read_npz, Scene.load.__func__, Model.load.__func__, damaged):
        atheris.instrument_func(reader)
    echo = b"height: 48\nwidth: 64\nd: [0.1, 0, 0, 0]\nk: [52, 0, 31, 0, 52, 23, 0, 0, 1]\nroi: {width: 8, height: 6}"
    images = [cv2.imencode(suffix, DEPTH)[1].tobytes() for suffix in (".png", ".pgm", ".tiff")]
    parse, seeds = {
        "calibration": lambda: (through_file(Camera.from_yaml), [(DEMO / "camera.yaml").read_bytes(), echo]),
        "pose": lambda: (through_file(read_pose), [saved(np.savetxt, np.eye(4))]),
        "depth": lambda: (through_file(read_depth, ".png"), [*images, saved(np.save, DEPTH)]),
        "archive": lambda: (through_file(files.read_npz), [saved(np.savez, DEPTH), saved(np.savez_compressed, DEPTH)]),
        "scene": lambda: with_damaged_arrays(STORED / "scene-1.npz", use_scene),
        "model": lambda: with_damaged_arrays(STORED / "model-1.npz", lambda path: Detector(path).detect(DEPTH, CAMERA)),
    }[sys.argv[1]]()
    fuzz(parse, seeds)


def fuzz(parse, seeds):
    corpus = Path(scratch.name, "corpus")
    corpus.mkdir()
    for index, seed in enumerate(seeds):
        (corpus / str(index)).write_bytes(seed)

    def attempt(data):
        with suppress(InputError):
            parse(data)

    atheris.Setup([sys.argv[0], str(corpus), "-timeout=120", *sys.argv[2:]], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
