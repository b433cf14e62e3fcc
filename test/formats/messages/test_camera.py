"""CameraInfo, organised clouds, topic names and IMU readings."""

from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from recordings import HEADER, START, cloud, message, room

from support_surfaces.core.errors import InputError
from support_surfaces.formats.messages import topics
from support_surfaces.formats.messages.camera_info import camera_from_info, info_fields
from support_surfaces.formats.messages.frames import decode_frame
from support_surfaces.formats.messages.geometry import BODY_FROM_OPTICAL, SECOND, xyz_fields
from support_surfaces.formats.messages.imu import IMU, up_from_imu
from support_surfaces.room.camera import Camera

pytest.importorskip("rosbags")
VGA = Camera(500, 510, 319.5, 239.5, 640, 480)
PRESETS = sorted((Path(__file__).parents[3] / "config" / "cameras").glob("*.yaml"))


def info(camera=VGA, **fields):
    return message(topics.INFO, info_fields(HEADER, camera) | fields)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, VGA),
        ({}, Camera(250, 255, 159.5, 119.5, 320, 240)),
        ({"binning_x": 2, "binning_y": 4}, Camera(250, 127.5, 159.5, 59.5, 320, 120)),
        (
            {"roi": {"x_offset": 40, "y_offset": 20, "width": 400, "height": 100}},
            Camera(500, 510, 279.5, 219.5, 400, 100),
        ),
        (
            {"binning_x": 2, "binning_y": 2, "roi": {"x_offset": 40, "width": 400, "height": 100}},
            Camera(250, 255, 139.5, 119.5, 200, 50),
        ),
        ({"width": 0, "height": 0}, VGA),
        ({"width": 1280, "height": 1024}, VGA),
        ({"k": np.zeros(9)}, VGA),
    ],
    ids=["plain", "scaled", "binned", "cropped", "both", "no size", "wrong size", "only P"],
)
def test_camera_info_is_fitted_to_the_image(fields, expected):
    assert camera_from_info(info(**fields), expected.width, expected.height) == expected


def test_distortion_counts_unless_the_image_is_rectified():
    lens = replace(VGA, distortion=(0.5, -2.6, 0.001, 0.0, 1.5, 0.4, -2.4, 1.4), distortion_model="rational_polynomial")
    assert camera_from_info(info(lens), 640, 480) == lens
    assert camera_from_info(info(lens), 640, 480, rectified=True).distortion == ()
    assert topics.is_rectified("/camera/depth/image_rect_raw") and not topics.is_rectified("/direct/depth/image_raw")


def test_a_k_of_zeros_and_an_unknown_crop_are_refused():
    with pytest.raises(InputError, match="K is all zeros"):
        camera_from_info(info(k=np.zeros(9), p=np.zeros(12)), 640, 480)
    with pytest.raises(InputError, match="640x360 but the calibration is for 640x480"):
        camera_from_info(info(), 640, 360)


@pytest.mark.parametrize("body", [False, True])
def test_an_organised_cloud_gives_its_own_camera_and_axes(body):
    depth, camera, _ = room(4)
    frame = decode_frame(message(*cloud(depth, camera, body)), None)
    assert astuple(frame.camera)[:6] == pytest.approx(astuple(camera)[:6], abs=0.002)
    assert np.array_equal(frame.frame_from_camera, BODY_FROM_OPTICAL if body else np.eye(4))


def test_other_clouds_are_refused():
    kind, fields = cloud(*room(4)[:2])
    with pytest.raises(InputError, match="not organised"):
        decode_frame(message(kind, fields | {"height": 1}), None)
    shuffled = np.random.default_rng(0).permutation(fields["data"].reshape(-1, 16)).ravel()
    with pytest.raises(InputError, match="no pinhole camera"):
        decode_frame(message(kind, fields | {"data": shuffled}), None)


@pytest.mark.parametrize("preset", [path for path in PRESETS if path.stem != "auto"], ids=lambda path: path.stem)
def test_each_driver_s_topics_are_found_unaided(preset):
    values = yaml.safe_load(preset.read_text())["/**"]["ros__parameters"]
    depth, color = "/" + values["depth_topic"], "/" + values["color_topic"]
    found = {depth: topics.IMAGE, color: topics.IMAGE, "/a_webcam/image_raw": topics.IMAGE}
    found |= {name + suffix: topics.COMPRESSED for name in found for suffix in ("/compressed", "/compressedDepth")}
    found |= {"/camera/depth/points": topics.CLOUD, "/support_surfaces/overlay": topics.IMAGE}
    assert topics.depth_topics(found) == [depth]
    assert topics.color_topics(found, depth)[0] == color


def test_raw_depth_is_preferred_and_registered_depth_may_take_colour_s_camera_info():
    """The topics of openni2_camera's camera_with_cloud.launch.py, with Jazzy's transports."""
    found = {f"/camera/{name}/image_raw": topics.IMAGE for name in ("depth", "depth_registered", "rgb", "ir")}
    found |= {f"{name}/zstd": topics.COMPRESSED for name in found}
    found |= {f"/camera/{name}/camera_info": topics.INFO for name in ("depth", "rgb", "ir")}
    raw, registered = topics.depth_topics(found)
    assert (raw, topics.depth_info_topic(raw, found)) == ("/camera/depth/image_raw", "/camera/depth/camera_info")
    assert topics.depth_info_topic(registered, found) == "/camera/rgb/camera_info"
    del found["/camera/depth/camera_info"]
    assert topics.depth_info_topic(raw, found) == "/camera/depth/camera_info"


def test_compressed_streams_are_found_in_their_own_compression():
    found = {
        f"/c/{name}/image/{how}": topics.COMPRESSED
        for name in ("depth", "rgb")
        for how in ("compressed", "compressedDepth")
    }
    assert topics.depth_topics(found) == ["/c/depth/image/compressedDepth"]
    assert topics.color_topics(found) == ["/c/rgb/image/compressed"]
    assert topics.info_topic("/c/depth/image/compressedDepth") == "/c/depth/camera_info"


def imu(force, orientation=(0, 0, 0, 1)):
    return [
        message(
            IMU, {"header": HEADER, "linear_acceleration": xyz_fields(force), "orientation": xyz_fields(orientation)}
        )
    ]


def test_up_from_an_imu():
    assert up_from_imu(imu((0, -9.8, 0)), START) == pytest.approx([0, -1, 0])
    turned = (0, 0, 0.6, 0.8)  # about z, on a robot that speeds up
    assert up_from_imu(imu((2, 0, 9.8), turned), START) == pytest.approx([0, 0, 1])
    assert up_from_imu(imu((0, 0, -9.8), turned), START) == pytest.approx([0, 0, -1])
    with pytest.raises(InputError, match="instead of gravity"):
        up_from_imu(imu((0, 0, 1)), START)
    with pytest.raises(InputError, match="no IMU reading is within"):
        up_from_imu(imu((0, 0, 9.8)), START + SECOND)
