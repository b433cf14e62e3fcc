import json

import cv2
import numpy as np
import pytest

from support_surfaces import Camera, InputError

CAMERA = Camera(525.0, 526.5, 319.5, 241.25, 640, 480, (0.1, -0.2, 1e-05, 0.0, 0.0))
ECHO = """header:
  stamp: {sec: 1, nanosec: 2}
  frame_id: camera_depth_optical_frame
height: 480
width: 640
distortion_model: plumb_bob
d: [0.1, -0.2, 1e-05, 0.0, 0.0]
k: [525.0, 0.0, 319.5, 0.0, 526.5, 241.25, 0.0, 0.0, 1.0]
binning_x: 0
binning_y: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""


def read(tmp_path, data):
    (tmp_path / "camera.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return Camera.from_yaml(tmp_path / "camera.yaml")


def test_what_is_written_reads_back(tmp_path):
    CAMERA.to_yaml(tmp_path / "camera.yaml")
    assert Camera.from_yaml(tmp_path / "camera.yaml") == CAMERA


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_topic_echo_output_however_it_was_saved(tmp_path, encoding, newline):
    assert read(tmp_path, (ECHO * 2).replace("\n", newline).encode(encoding)) == CAMERA


def test_opencv_yaml(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "cv.yaml"), cv2.FILE_STORAGE_WRITE)
    fields = {"image_width": 640, "image_height": 480, "camera_matrix": CAMERA.matrix}
    for name, value in (fields | {"distortion_coefficients": np.array([CAMERA.distortion])}).items():
        storage.write(name, value)
    storage.release()
    assert Camera.from_yaml(tmp_path / "cv.yaml") == CAMERA


def test_open3d_json_lists_its_matrix_by_columns(tmp_path):
    document = {"height": 480, "intrinsic_matrix": CAMERA.matrix.T.ravel().tolist(), "width": 640}
    assert read(tmp_path, json.dumps(document, indent="\t")) == Camera(525.0, 526.5, 319.5, 241.25, 640, 480)


def test_binning_and_cropping_move_the_principal_point(tmp_path):
    text = ECHO.replace("binning_x: 0\nbinning_y: 0", "binning_x: 2\nbinning_y: 2")
    camera = read(
        tmp_path, text.replace("x_offset: 0, y_offset: 0, height: 0, width: 0", "x_offset: 20, height: 400, width: 600")
    )
    assert (camera.width, camera.height, camera.fx, camera.cx) == (300, 200, 262.5, 149.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no named fields"),
        ("a: 1", "it has no camera_matrix or k or intrinsic_matrix"),
        (ECHO.replace("[525.0", "[0.0"), "focal length must be positive"),
        (ECHO.replace("[525.0", "[0.8"), "cannot be in pixels"),
        (ECHO.replace("525.0", "525,0"), "has 10 numbers, not 9"),
        (ECHO.replace("525.0", "nan"), "not a finite number"),
        (ECHO.replace("width: 640", "width: 100000"), "must be 1 to 8192 a side"),
        (ECHO.replace("plumb_bob", "kannala"), "'kannala' are not supported"),
        (ECHO.replace("width: 640", "width: 640\nwidth: 320"), "gives width twice"),
        ("k: [1, 2", "not a readable calibration"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a readable calibration"),
    ],
)
def test_a_bad_calibration_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"camera.yaml: .*{message}"):
        read(tmp_path, text)
