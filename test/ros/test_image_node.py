import json

import numpy as np
import pytest
from recordings import compressed, encoded, raw, room
from rig import Process, Rig, says, wait

from support_surfaces import Labeler
from support_surfaces.formats.messages.geometry import header_fields
from support_surfaces.formats.messages.images import decode_image
from support_surfaces.formats.messages.labels import DETECTIONS
from support_surfaces.formats.messages.outputs import MARKERS
from support_surfaces.formats.messages.topics import IMAGE
from support_surfaces.image.detections import Box
from support_surfaces.ros.types import optional_type

_, CAMERA, COLOR = room()


@pytest.fixture(scope="module")
def rig():
    with Process.module("image_node") as process, Rig("support_labels") as rig:
        process.wait_for("Active")
        yield rig
        assert process.interrupt() == 0 and "Traceback" not in process.log and "unexpected" not in process.log


def test_the_labels_are_the_library_s(rig):
    names = rig.listen("classes", "std_msgs/msg/String")
    heard = [rig.listen(name, IMAGE) for name in ("visible", "complete", "inferred", "overlay")]
    form = compressed("rgb8; png compressed bgr8", encoded(COLOR[..., ::-1]))
    *images, markers = rig.answers(*heard, rig.listen("polygons", MARKERS), form=form, topic="/rgb/image")
    visible, complete, inferred, overlay = map(decode_image, images)
    expected = Labeler().label(COLOR)
    assert np.array_equal(visible, expected.visible) and np.array_equal(complete, expected.complete)
    assert np.array_equal(inferred > 0, expected.inferred) and overlay.shape == COLOR.shape
    assert json.loads(wait(lambda: names)[0].data) == list(expected.classes.names)
    assert [one.ns for one in markers.markers[1:]] == [one.name for one in expected.layouts[0]] != []
    corner = markers.markers[1].points[0]
    pixel = CAMERA.matrix @ (corner.x, corner.y, corner.z)
    assert pixel[:2] + 0.5 == pytest.approx(expected.layouts[0][0].points[0], abs=0.01)
    rig.hang_up()
    rig.unplug()


def test_a_bad_image_and_a_bad_model_are_named_and_survived(rig):
    visible, reports = rig.listen("visible", IMAGE), rig.diagnostics()
    wait(
        lambda: says(reports, "unknown image encoding"),
        meanwhile=lambda: rig.shoot(raw(COLOR, "x"), topic="/rgb/image"),
    )
    assert "nowhere" in rig.set(model="nowhere")
    assert rig.answers(visible, form=raw(COLOR, "rgb8"), topic="/rgb/image").encoding == "mono8"


def test_boxes_from_vision_msgs(rig):
    if not optional_type(DETECTIONS):
        assert "needs vision_msgs" in rig.set(boxes_topic="boxes")
        return
    rig.set(boxes_topic="boxes", boxes_wait=2.0)
    box = {"center": {"position": {"x": 160.0, "y": 150.0}}, "size_x": 200.0, "size_y": 120.0}

    def shoot():
        stamp = rig.shoot(raw(COLOR, "rgb8"), topic="/rgb/image")
        rig.publish("/boxes", DETECTIONS, {"header": header_fields(stamp, ""), "detections": [{"bbox": box}]})
        return stamp

    expected = Labeler().label(COLOR, [Box(60, 90, 260, 210)]).visible
    assert not np.array_equal(expected, Labeler().label(COLOR).visible)
    assert np.array_equal(decode_image(rig.answers(rig.listen("visible", IMAGE), shoot=shoot)), expected)
