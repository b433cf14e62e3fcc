"""Where a box can be put down: the grids propose spots, and the depth image confirms them."""

import math
import numbers
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.room.cloud import rays_of
from support_surfaces.room.fit import OBSTRUCTED, OUT_OF_VIEW, TOO_COARSE, UNSUPPORTED, Trial, search
from support_surfaces.room.poses import checked_pose, checked_size, moved, upright
from support_surfaces.room.surfaces import KINDS, Patch

if TYPE_CHECKING:
    from support_surfaces.room.scene import Scene

FIRM = ("table", "shelf")
MOST_PLACES = 1000
_MOST_SPOTS = 6000
_AMPLE = 0.1  # metres to spare round the footprint, past which a spot is no better
_SURE_OF_UP, _SURE_OF_CELL = 0.5, 0.9
_REASONS = {
    UNSUPPORTED: "no spot is flat and supported under the whole footprint and its margin",
    OBSTRUCTED: "clutter, or a hole in the depth, is in the way at every spot",
    OUT_OF_VIEW: "the space that the object needs is not wholly in view",
    TOO_COARSE: "the surface is too far, or seen at too flat an angle, to check a spot",
}


@dataclass(frozen=True, eq=False)
class PlaceRequest:
    """Lengths are metres. `yaw`, `near` and `reach_from` are in the frame of `frame_from_camera`."""

    size: Any  # x, y, z
    yaw: float | None = None  # radians about up, from the frame's x axis to the object's; by default any that fits
    clearance: float = 0.0  # free space for the gripper, beside and above the object
    margin: float = 0.02  # from the footprint to the surface's edge and to clutter
    near: Any = None  # a point to prefer
    surface: int | None = None  # the id of a surface to prefer
    heights: tuple[float, float] = (0.0, math.inf)  # of the surface above the floor
    reach: float = math.inf
    reach_from: Any = None  # by default the camera
    kinds: tuple[str, ...] = FIRM
    inferred: bool = False  # only places that are partly or wholly hidden, instead of only seen ones
    count: int = 10
    frame_from_camera: Any = None  # by default the optical frame itself

    def __post_init__(self) -> None:
        kinds = (self.kinds,) if isinstance(self.kinds, str) else tuple(self.kinds)
        frame = np.eye(4) if self.frame_from_camera is None else checked_pose(self.frame_from_camera)
        checked = {"size": checked_size(self.size), "kinds": kinds, "frame_from_camera": frame}
        for name, shape in (("near", (3,)), ("reach_from", (3,)), ("yaw", ())):
            if getattr(self, name) is not None:
                checked[name] = _numbers(name, getattr(self, name), shape, finite=True)
        checked["heights"] = low, high = _numbers("heights", self.heights, (2,), finite=False)
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        for name in ("clearance", "margin", "reach"):
            if _numbers(name, getattr(self, name), (), finite=name != "reach") < 0:
                raise InputError(f"{name} cannot be negative, as {getattr(self, name):g} is")
        if low > high:
            raise InputError(f"heights must run from low to high, not from {low:g} to {high:g}")
        if not kinds or not set(kinds) <= set(KINDS):
            raise InputError(f"kinds must be among {', '.join(KINDS)}, not {self.kinds!r}")
        if not (isinstance(self.count, numbers.Integral) and 1 <= self.count <= MOST_PLACES):
            raise InputError(f"count must be a whole number from 1 to {MOST_PLACES}, not {self.count!r}")


def _numbers(name: str, value: Any, shape: tuple[int, ...], finite: bool) -> Any:
    wanted = f"{name} must be {shape[0] if shape else 'a'}{' finite' * finite} number{'s' * len(shape)}, not {value!r}"
    try:
        array = np.array(value, float).reshape(shape)
    except (TypeError, ValueError) as error:
        raise InputError(wanted) from error
    if np.isnan(array).any() or (finite and np.isinf(array).any()):
        raise InputError(wanted)
    return array.tolist()


@dataclass(frozen=True, eq=False)
class Placement:
    pose: Array = field(repr=False)  # camera from the centre of the object's base, whose z is the surface's normal
    score: float  # 0 to 1
    surface: int  # its id
    height: float  # above the floor
    inferred: bool


class Placements(list[Placement]):
    """Best first."""

    reason = ""  # why there are none

    @classmethod
    def none(cls, reason: str) -> "Placements":
        empty = cls()
        empty.reason = reason
        return empty


def find_placements(scene: "Scene", request: PlaceRequest) -> Placements:
    low, high = request.heights
    if len(scene.heights) and scene.up_confidence < _SURE_OF_UP:
        return Placements.none("the view does not show which way is up, so a top may be a wall")
    patches = [patch for patch in scene.patches if KINDS[patch.kind] in request.kinds]
    if not patches:
        return Placements.none(f"no {' or '.join(request.kinds)} is in view")
    patches = [patch for patch in patches if low <= patch.height <= high]
    if not patches:
        return Placements.none(f"no surface is between {low:g} and {high:g} m above the floor")
    spots = np.concatenate([_spots(scene, patch, request) for patch in patches])
    if not len(spots):
        return Placements.none(f"no {'hidden' if request.inferred else 'seen and clear'} area is large enough")
    grid_from_frame = scene.grid_from_camera @ np.linalg.inv(request.frame_from_camera)
    spots = _ranked(spots, scene, request, grid_from_frame)
    if not len(spots):
        return Placements.none(f"no spot is within the reach of {request.reach:g} m")

    spacing = max(request.size[:2].min(), 0.03)
    yaws = _yaws(scene, request, grid_from_frame)
    found, verdicts = search(_trial(scene, request), spots, yaws, spacing, int(request.count))
    if not len(found):
        return Placements.none(_REASONS[int(verdicts.argmax())])
    placements = Placements()
    for spot, yaw, height, along, across in found.tolist():
        x, y, _, score, surface = spots[int(spot)].tolist()
        pose = scene.camera_from_grid @ upright((x, y, height), yaw) @ _tilted(along, across)
        placements.append(Placement(pose, score, int(surface), height, bool(request.inferred)))
    return placements


def _spots(scene: "Scene", patch: Patch, request: PlaceRequest) -> Array:
    """Rows of x, y, z, score and surface, on a lattice of half cells, wherever the grid has room for the footprint."""
    seen = scene.seen[patch.at]
    usable = patch.mask if request.inferred else patch.mask & seen
    halves = np.zeros((2 * usable.shape[0] + 2, 2 * usable.shape[1] + 2), np.uint8)
    halves[1:-1, 1:-1] = usable.repeat(2, 0).repeat(2, 1)
    step = scene.resolution / 2
    room = (cv2.distanceTransform(halves, cv2.DIST_L2, 5)[1:-1, 1:-1] - 0.5) * step
    if request.inferred:  # nothing but the grid vouches for these
        spare = room - np.hypot(*request.size[:2]) / 2 - request.margin
        rows, columns = np.nonzero((spare >= 0) & ~seen.repeat(2, 0).repeat(2, 1))
    else:  # the depth image may find room that the cells miss
        spare = room - request.size[:2].min() / 2 - request.margin + scene.resolution
        sure = usable & (scene.probability[patch.at] > _SURE_OF_CELL)
        rows, columns = np.nonzero((spare >= 0) & sure.repeat(2, 0).repeat(2, 1))
    spots = np.empty((len(rows), 5))
    spots[:, 0] = (columns + 2 * patch.at[2].start + 0.5) * step
    spots[:, 1] = (rows + 2 * patch.at[1].start + 0.5) * step
    spots[:, 2], spots[:, 4] = patch.height, patch.id
    roominess = 0.4 + 0.6 * np.tanh(spare[rows, columns] / _AMPLE)
    spots[:, 3] = scene.probability[patch.at][rows // 2, columns // 2] * roominess
    return spots


def _ranked(spots: Array, scene: "Scene", request: PlaceRequest, grid_from_frame: Array) -> Array:
    """Scores each spot by how well the camera sees it and by the request's wishes, and sorts those in reach."""

    def distances(point: Array) -> Array:
        offsets = spots[:, :3] - point
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))

    eye = scene.grid_from_camera[:3, 3]
    scores = spots[:, 3]
    scores /= 1 + (distances(eye) / 3) ** 2
    if request.near is not None:
        scores[:] = (0.9 + 0.1 * scores) / (1 + distances(moved(grid_from_frame, np.array(request.near))) / 0.25)
    if request.surface is not None:
        scores[:] = (scores + (spots[:, 4] == request.surface)) / 2
    if request.reach < math.inf:
        shoulder = eye if request.reach_from is None else moved(grid_from_frame, np.array(request.reach_from))
        spots = spots[distances(shoulder) <= request.reach]
    return spots[np.argsort(-spots[:, 3], kind="stable")[:_MOST_SPOTS]]


def _yaws(scene: "Scene", request: PlaceRequest, grid_from_frame: Array) -> Array:
    """Furniture mostly follows the walls, so those directions come first."""
    if request.yaw is not None:
        x, y, _ = grid_from_frame[:3, 0]
        if math.hypot(x, y) < 0.1:  # the frame's x axis is upright, as on a camera mounted on its side
            y, x, _ = grid_from_frame[:3, 1] * (-1, 1, 1)
        return np.array([math.atan2(y, x) + request.yaw])
    x, y, _ = scene.grid_from_camera[:3, :3] @ scene.walls[0]
    turns = (0, 45) if request.size[0] == request.size[1] else (0, 90, 45, 135)
    return math.atan2(y, x) + np.radians(turns)


def _trial(scene: "Scene", request: PlaceRequest) -> Trial:
    view, half = scene.view, request.size[:2] / 2
    room = np.array([*(half + max(request.margin, request.clearance)), request.size[2] + request.clearance])
    rays = rays_of(view, scene.grid_from_camera)
    eye, pixel_from_grid = scene.grid_from_camera[:3, 3].copy(), view.pixel_from(scene.camera_from_grid)
    return Trial(view.depth, pixel_from_grid, rays, eye, half + request.margin, room, bool(request.inferred))


def _tilted(along: float, across: float) -> Array:
    """Turns z onto the normal of a plane with these slopes along x and y."""
    x, z = math.hypot(1, along), math.hypot(1, along, across)
    return np.array(
        [
            [1 / x, -along * across / (x * z), -along / z, 0],
            [0, x / z, -across / z, 0],
            [along / x, across / (x * z), 1 / z, 0],
            [0, 0, 0, 1],
        ]
    )
