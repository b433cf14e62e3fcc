"""A Scene as messages: the topics of the surface node, and of `predict --out-bag`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.formats.messages.clouds import cloud_fields
from support_surfaces.formats.messages.frames import DepthFrame
from support_surfaces.formats.messages.geometry import Fields, header_fields, pose_fields, tf_fields, xyz_fields
from support_surfaces.formats.messages.images import image_fields
from support_surfaces.formats.messages.markers import surface_markers
from support_surfaces.formats.messages.outputs import (
    GRID,
    MARKERS,
    PICTURE_PERIOD,
    UNKNOWN,
    Output,
    empty_grid,
    grid_fields,
    marker_array,
)
from support_surfaces.formats.messages.topics import CLOUD, IMAGE
from support_surfaces.room.poses import moved
from support_surfaces.room.scene import Scene, State

LAYER_TOPICS = 8
STATE_VALUES = {State.UNKNOWN: UNKNOWN, State.INFERRED: 50, State.SEEN: 100}
_STATE_TABLE = np.array([STATE_VALUES[state] for state in State], np.int8)
_MOST_POINTS = 80_000


@dataclass(frozen=True)
class Answer:
    """`frame.color` is there only if it is registered to depth."""

    scene: Scene
    frame: DepthFrame

    @cached_property
    def header(self) -> Fields:
        return header_fields(self.frame.stamp, self.frame.frame_id)

    @cached_property
    def frame_from_grid(self) -> Array:
        return self.frame.frame_from_camera @ self.scene.camera_from_grid

    @cached_property
    def _grid_pose(self) -> Fields:
        return pose_fields(self.frame_from_grid)

    def origin(self, height: float) -> Fields:
        """The pose of a grid that floats this far above the floor."""
        return self._grid_pose | {"position": xyz_fields(self.frame_from_grid[:3] @ (0, 0, height, 1))}

    def layer(self, index: int) -> tuple[Array, Array, float] | None:
        """Probability, state and height."""
        scene = self.scene
        return (
            (scene.probability[index], scene.state[index], scene.heights[index]) if index < len(scene.heights) else None
        )

    @cached_property
    def raised(self) -> tuple[Array, Array, float] | None:
        """Each cell's likeliest raised layer, with that layer's state."""
        scene = self.scene
        if len(scene.heights) < 2:
            return (
                (np.zeros_like(scene.probability[0]), scene.state[0], scene.heights[0]) if len(scene.heights) else None
            )
        best = scene.probability[1:].max(axis=0)
        return best, (scene.state[1:] * (scene.probability[1:] == best)).max(axis=0), scene.heights[0]


def scene_outputs(draw_overlay: Callable[[Scene, Array | None], Array]) -> dict[str, Output[Answer]]:
    """Grids come first, so that slower outputs never delay them."""
    layers: dict[str, Callable[[Answer], tuple[Array, Array, float] | None]] = {
        "floor": partial(Answer.layer, index=0),
        "raised": lambda answer: answer.raised,
        **{f"layer_{index}": partial(Answer.layer, index=index) for index in range(LAYER_TOPICS)},
    }

    def overlay(answer: Answer) -> Fields:
        header = header_fields(answer.frame.stamp, answer.frame.header_frame)
        return image_fields(header, draw_overlay(answer.scene, answer.frame.color))

    return {
        **{name: Output(GRID, partial(_grid, layer, _percent)) for name, layer in layers.items()},
        **{f"{name}_state": Output(GRID, partial(_grid, layer, _states)) for name, layer in layers.items()},
        "cloud": Output(CLOUD, _surface_cloud),
        "markers": Output(MARKERS, _markers, PICTURE_PERIOD),
        "points": Output(CLOUD, _measured_cloud, PICTURE_PERIOD),
        "overlay": Output(IMAGE, overlay, PICTURE_PERIOD),
    }


def floor_transform(answer: Answer, child: str) -> Fields:
    """A level frame on the floor under the camera, with x ahead, in which RViz shows any camera's room upright."""
    camera = answer.scene.grid_from_camera
    looks, head = camera[:3, 2], -camera[:3, 1]
    ahead = looks if abs(looks[2]) < 0.95 else head
    x, y = ahead[:2] / np.hypot(*ahead[:2])
    grid_from_child = np.array([[x, -y, 0, camera[0, 3]], [y, x, 0, camera[1, 3]], [0, 0, 1, 0], [0, 0, 0, 1]])
    return tf_fields(answer.frame.stamp, answer.frame.frame_id, child, answer.frame_from_grid @ grid_from_child)


def _grid(
    choose: Callable[[Answer], tuple[Array, Array, float] | None],
    cells: Callable[[Array, Array], Array],
    answer: Answer,
) -> Fields:
    if (layer := choose(answer)) is None:
        return empty_grid(answer.header)
    probability, state, height = layer
    return grid_fields(answer.header, cells(probability, state), answer.scene.resolution, answer.origin(height))


def _percent(probability: Array, state: Array) -> Array:
    # An unknown cell's probability is 0, so subtracting 1 makes it UNKNOWN.
    return np.rint(probability * 100).astype(np.int8) - (state == State.UNKNOWN.value)


def _states(_: Array, state: Array) -> Array:
    return _STATE_TABLE[state]


def _markers(answer: Answer) -> Fields:
    return marker_array(answer.header, surface_markers(answer.scene, answer.frame_from_grid))


def _surface_cloud(answer: Answer) -> Fields:
    scene = answer.scene
    at = layers, rows, columns = np.nonzero(scene.probability >= scene.threshold)
    points = np.column_stack([(columns + 0.5) * scene.resolution, (rows + 0.5) * scene.resolution, scene.elevation[at]])
    channels = {"probability": scene.probability[at], "seen": scene.state[at] == State.SEEN, "layer": layers}
    return cloud_fields(answer.header, moved(answer.frame_from_grid, points), **channels)


def _measured_cloud(answer: Answer) -> Fields:
    """What the detector saw, as a backdrop in RViz: in colour, or else in grey that lightens with height."""
    depth, lens, color = answer.scene.view.depth, answer.scene.view.camera, answer.frame.color
    stride = int(np.ceil(np.sqrt(depth.size / _MOST_POINTS)))
    rows, columns = (stride * index for index in np.nonzero(depth[::stride, ::stride] > 0))
    z = depth[rows, columns]
    points = np.column_stack([(columns - lens.cx) / lens.fx * z, (rows - lens.cy) / lens.fy * z, z])
    if color is None:
        rgb = np.clip(90 + 80 * moved(answer.scene.grid_from_camera, points)[:, 2:], 0, 255).astype(np.uint8)
    else:
        rgb = cv2.resize(color, depth.shape[::-1], interpolation=cv2.INTER_NEAREST)[rows, columns]
    packed = (rgb.astype(np.uint32) * np.array([1 << 16, 1 << 8, 1], np.uint32)).sum(axis=1, dtype=np.uint32)
    return cloud_fields(answer.header, moved(answer.frame.frame_from_camera, points), rgb=packed.view(np.float32))
