"""Which pixels are the robot itself: a mask image, and boxes attached to TF frames."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from support_surfaces.core.errors import InputError, blame
from support_surfaces.core.files import Array
from support_surfaces.formats.messages.frames import DepthFrame
from support_surfaces.formats.messages.geometry import rigid
from support_surfaces.formats.messages.images import decode_image
from support_surfaces.robot.body import box_mask
from support_surfaces.ros.depth_camera import Companions
from support_surfaces.ros.locator import Locator, require_tf2


class Part(NamedTuple):
    frame: str
    size: tuple[float, ...]
    frame_from_centre: Array


def parse_parts(text: str) -> list[Part]:
    parts = []
    for frame, *words in filter(None, (entry.replace(",", " ").split() for entry in text.split(";"))):
        try:
            numbers = np.array(words, float)
            if len(numbers) not in (3, 6) or not np.isfinite(numbers).all() or numbers[:3].min() <= 0:
                raise ValueError
        except ValueError as error:
            raise InputError(
                f"in mask_boxes, {frame} needs three positive sizes, then optionally its centre"
            ) from error
        require_tf2("mask_boxes")
        parts.append(Part(frame.lstrip("/"), tuple(numbers[:3]), rigid(np.r_[numbers, 0, 0, 0][3:6], (0, 0, 0, 1))))
    return parts


class BodyMask:
    """A frame whose mask cannot be had is refused, or the arm would be taken for furniture."""

    def __init__(self, node: Any, locator: Locator) -> None:
        self._locator, self._images = locator, Companions(node, latched=True)
        self._topic = ""
        self.parts: list[Part] = []

    def follow(self, topic: str, wanted: bool) -> None:
        self._topic = topic
        self._images.follow(topic if wanted else "", "auto")

    def is_ready(self, frame_id: str, stamp: int) -> bool:
        if self._topic and not self._images.has_reached(stamp):
            return False
        return all(self._locator.can_transform(frame_id, part.frame, stamp) for part in self.parts)

    def mask(self, frame: DepthFrame) -> Array | None:
        masks = [self._from_image(frame)] if self._topic else []
        if self.parts:
            camera_from_header = frame.header_from_camera.T
            boxes = [
                (camera_from_header @ self._locator.lookup(frame.header_frame, name, frame.stamp) @ centre, size)
                for name, size, centre in self.parts
            ]
            masks.append(box_mask(frame.camera, boxes))
        return np.logical_or.reduce(masks) if masks else None

    def _from_image(self, frame: DepthFrame) -> Array:
        if (message := self._images.at(frame.stamp)) is None:
            raise InputError(f"no mask on {self._images.input.topic} is within 0.1 s of the depth image, or unstamped")
        with blame(self._images.input.topic):
            image = np.atleast_3d(decode_image(message)).any(axis=2).astype(np.uint8)
            frame.camera.resized(*image.shape[::-1])  # refuses another aspect ratio
        return cv2.resize(image, frame.depth.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
