import pickle
import struct
import subprocess
import sys

import cv2
import numpy as np
import pytest
from recordings import compressed, depth_forms, encoded, message, octets, raw, room, rvl

from support_surfaces.core.errors import InputError
from support_surfaces.formats.bags.storage import Bag
from support_surfaces.formats.messages.frames import decode_frame
from support_surfaces.formats.messages.images import decode_color, decode_depth, decode_image
from support_surfaces.formats.messages.rvl import decode_rvl

pytest.importorskip("rosbags")
DEPTH, CAMERA, COLOR = room(8)
FORMS = depth_forms(DEPTH, CAMERA)
FLAT = np.full((8, 12, 3), (200, 90, 30), np.uint8)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_depth_gives_the_same_distances(form):
    depth = decode_frame(message(*FORMS[form]), None, CAMERA).depth
    millimetres = depth if depth.dtype == np.uint16 else np.nan_to_num(depth * 1000, posinf=0, neginf=0).round()
    assert (DEPTH == 0).any() and np.array_equal(millimetres, DEPTH)


def test_rvl_of_a_sample_worked_by_hand():
    # One zero, two readings, +5 as 10, -2 as 3; then one zero and no readings.
    assert decode_rvl(memoryview(struct.pack("<III", 2, 2, 0x12A13100))).tolist() == [[0, 5], [3, 0]]


@pytest.mark.parametrize("depth", [np.zeros((3, 5)), np.full((3, 5), 65535), np.array([[65535, 1, 0, 0, 65535]])])
def test_rvl_at_the_extremes(depth):
    assert np.array_equal(decode_rvl(memoryview(rvl(depth.astype(np.uint16)))), depth)


def mosaic(pattern):
    channels = np.tile(np.array(["rgb".index(letter) for letter in pattern]).reshape(2, 2), (4, 6))
    return np.take_along_axis(FLAT, channels[..., None], 2)[..., 0]


def colour_forms():
    alpha, (y, u, v) = np.full_like(FLAT[..., :1], 9), (116, 86, 181)
    return [
        raw(FLAT, "rgb8", padding=2),
        raw(FLAT[..., ::-1], "bgr8"),
        raw(np.dstack([FLAT, alpha]), "rgba8"),
        raw(np.dstack([FLAT[..., ::-1], alpha]), "bgra8"),
        raw(FLAT[..., ::-1].astype(np.uint16) * 257, "bgr16", big_endian=True),
        raw(np.tile(np.uint8([[u, y], [v, y]]), (8, 6, 1)), "yuv422"),
        raw(np.tile(np.uint8([[y, u], [y, v]]), (8, 6, 1)), "yuv422_yuy2"),
        *(raw(mosaic(pattern), f"bayer_{pattern}8") for pattern in ("rggb", "bggr", "gbrg", "grbg")),
        compressed("rgb8; jpeg compressed bgr8", encoded(FLAT[..., ::-1], ".jpg")),
        compressed("jpeg", encoded(FLAT[..., ::-1], ".jpg")),
        compressed("bgra8; png compressed bgr8", encoded(FLAT[..., ::-1])),
        compressed("rgb8; tiff compressed ", encoded(FLAT, ".tiff")),
        compressed("bayer_rggb8; png compressed ", encoded(mosaic("rggb"))),
    ]


@pytest.mark.parametrize("form", colour_forms(), ids=lambda form: form[1].get("encoding") or form[1]["format"])
def test_every_form_of_colour_gives_rgb(form):
    assert np.abs(decode_color(message(*form)).astype(int) - FLAT).max() <= 2


_CV_BRIDGE = """
import array, pickle, sys, cv_bridge, sensor_msgs.msg as msg
out = []
for fields, wanted in pickle.load(sys.stdin.buffer):
    out.append(cv_bridge.CvBridge().imgmsg_to_cv2(msg.Image(**fields), wanted).tolist())
pickle.dump(out, sys.stdout.buffer)
"""


def test_agrees_with_cv_bridge():
    """In a process of its own: a distribution's cv_bridge is built against the system's NumPy."""
    probe = "import cv_bridge.boost.cv_bridge_boost"
    pythons = [p for p in ("/usr/bin/python3", sys.executable) if not subprocess.call(f"{p} -c '{probe}'", shell=True)]
    if not pythons:
        pytest.skip("cv_bridge is not installed")
    cases = [(FORMS[name], "passthrough") for name in ("16UC1", "mono16", "big-endian", "32FC1")]
    cases += [(raw(COLOR, encoding), "rgb8") for encoding in ("rgb8", "bgr8")]
    cases += [(raw(cv2.cvtColor(COLOR, cv2.COLOR_RGB2RGBA), name), "rgb8") for name in ("rgba8", "bgra8")]
    cases += [(raw(COLOR[..., 0], f"bayer_{name}8"), "rgb8") for name in ("rggb", "bggr", "gbrg", "grbg")]
    cases += [(raw(COLOR[..., :2], "yuv422"), "rgb8"), (raw(COLOR[..., 0], "mono8"), "passthrough")]
    asked = [({**fields, "header": None, "data": fields["data"].tobytes()}, wanted) for (_, fields), wanted in cases]
    asked = [({key: value for key, value in fields.items() if value is not None}, wanted) for fields, wanted in asked]
    told = subprocess.run([pythons[0], "-c", _CV_BRIDGE], input=pickle.dumps(asked), capture_output=True, check=True)
    for (form, _), expected in zip(cases, pickle.loads(told.stdout), strict=True):
        np.testing.assert_array_equal(decode_image(message(*form)), expected, err_msg=form[1]["encoding"])


def changed(form, **fields):
    return message(FORMS[form][0], FORMS[form][1] | fields)


def halved(form):
    return changed(form, data=FORMS[form][1]["data"][: len(FORMS[form][1]["data"]) // 2])


@pytest.mark.parametrize("form", FORMS)
def test_a_truncated_message_says_so(form):
    with pytest.raises(InputError, match="truncated"):
        decode_frame(halved(form), None, CAMERA)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (lambda: changed("16UC1", encoding="h264"), "unknown image encoding 'h264'"),
        (lambda: changed("16UC1", height=0), "size must be 1 to 8192"),
        (lambda: message(*raw(COLOR, "rgb8")), "'rgb8' is not depth"),
        (lambda: message(*compressed("16UC1; jpeg compressed mono8", encoded(COLOR[..., 0], ".jpg"))), "is not depth"),
        (lambda: changed("compressed", data=octets(b"not a picture")), "not a PNG"),
        (lambda: changed("compressed", data=octets(encoded(np.zeros((1, 9000), np.uint16)))), "not 9000x1"),
        (lambda: changed("compressedDepth rvl", data=octets(bytes(12) + b"\xff" * 12)), "size must be"),
    ],
)
def test_bad_depth_names_the_cause(bad, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(bad())


def test_a_step_left_at_zero_is_worked_out():
    assert np.array_equal(decode_depth(changed("16UC1", step=0)), DEPTH)


@pytest.mark.parametrize("form", [*FORMS.values(), *colour_forms()])
def test_damage_is_decoded_or_refused(form):
    rng, (kind, fields) = np.random.default_rng(0), form
    refused = 0
    for _ in range(60):
        data = fields["data"][: rng.choice([len(fields["data"]), rng.integers(1, len(fields["data"]))])].copy()
        data[rng.integers(0, min(len(data), rng.choice([40, 10**6])), 3)] = rng.integers(0, 256, 3)
        sizes = {
            name: int(rng.integers(0, 400))
            for name in fields
            if name.endswith(("step", "width")) and rng.random() < 0.2
        }
        damaged = message(kind, fields | sizes | {"data": data})
        try:
            decode_frame(damaged, None) if "point_step" in fields else decode_image(damaged)
        except InputError:
            refused += 1
    assert refused


def test_every_image_of_real_recordings_decodes(shared_data):
    images = {}
    for path in (shared_data / "bags").glob("*.bag"):
        with Bag(path) as bag:
            images |= {record.topic: decode_image(bag.decode(record)) for record in bag.records(bag.topics)}
    assert len(images) == 9
    for topic, image in images.items():
        original = images[topic.partition("/compressed")[0]]
        assert image.shape == original.shape and (np.array_equal(image, original) or "depth" not in topic)
        assert image.mean((0, 1)) == pytest.approx(original.mean((0, 1)), abs=2), topic
