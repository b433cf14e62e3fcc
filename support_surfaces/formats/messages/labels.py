"""A Labeling as messages: the topics of the image node."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.formats.messages.geometry import IDENTITY, Fields
from support_surfaces.formats.messages.images import image_fields
from support_surfaces.formats.messages.markers import LINE_STRIP, marker, points_at, rgba
from support_surfaces.formats.messages.outputs import MARKERS, Output, marker_array
from support_surfaces.formats.messages.topics import IMAGE
from support_surfaces.image.classes import Classes
from support_surfaces.image.detections import Box
from support_surfaces.image.labeling import Labeling
from support_surfaces.room.camera import Camera

DETECTIONS = "vision_msgs/msg/Detection2DArray"


@dataclass(frozen=True)
class Labeled:
    header: Fields
    rgb: Array
    camera: Camera
    labeling: Labeling


def label_outputs(
    overlay: Callable[[Array, Array, Classes], Array], palette: Callable[[Classes], Array]
) -> dict[str, Output[Labeled]]:
    def image(choose: Callable[[Labeled], Array]) -> Output[Labeled]:
        return Output(IMAGE, lambda one: image_fields(one.header, choose(one)))

    return {
        "visible": image(lambda one: one.labeling.visible),
        "complete": image(lambda one: one.labeling.complete),
        "inferred": image(lambda one: one.labeling.inferred * np.uint8(255)),
        "classes": Output("std_msgs/msg/String", lambda one: {"data": json.dumps(one.labeling.classes.names)}),
        "polygons": Output(MARKERS, lambda one: _polygons(one, palette(one.labeling.classes))),
        "overlay": image(lambda one: overlay(one.rgb, one.labeling.complete, one.labeling.classes)),
    }


def boxes_of(detections: Any) -> list[Box]:
    """Each with its likeliest class. A turned box becomes the upright one around it."""
    boxes = []
    for detection in detections.detections:
        box, centre = detection.bbox, detection.bbox.center.position
        cosine, sine = np.abs([np.cos(box.center.theta), np.sin(box.center.theta)])
        x, y = (cosine * box.size_x + sine * box.size_y) / 2, (sine * box.size_x + cosine * box.size_y) / 2
        score, name = max(
            ((one.hypothesis.score, one.hypothesis.class_id) for one in detection.results), default=(1, "")
        )
        boxes.append(Box(centre.x - x, centre.y - y, centre.x + x, centre.y + y, score, name))
    return boxes


def _polygons(labeled: Labeled, colors: Array) -> Fields:
    """The best layout, on the plane a metre ahead of the camera, where RViz's Camera display puts it over the photo."""
    camera, layouts, markers = labeled.camera, labeled.labeling.layouts, []
    for index, polygon in enumerate(layouts[0] if layouts else ()):
        ring = (np.r_[polygon.points, polygon.points[:1]] - 0.5 - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
        color, points = rgba(colors[polygon.label].tolist()), points_at(ring, 1.0)
        markers.append(marker(polygon.name, index, LINE_STRIP, IDENTITY, (0.005, 0, 0), color, points=points))
    return marker_array(labeled.header, markers)
