"""Lays a grid over the room, and projects the frame into it."""

from typing import NamedTuple

import numpy as np

from support_surfaces.core.classifier import Classifier
from support_surfaces.core.files import Array
from support_surfaces.core.threads import together
from support_surfaces.room.alignment import Alignment
from support_surfaces.room.heights import Layers
from support_surfaces.room.labels import label_visible
from support_surfaces.room.points import Blocks, Bounds, Lattice, lattice_of, room_bounds
from support_surfaces.room.sight import Camerawork, Tops, collect_tops, look_everywhere, worth_classifying
from support_surfaces.room.view import View
from support_surfaces.room.volume import VOXEL, Volume, carve

MARGIN = 0.45  # metres of grid past the farthest points, for what they hide
FARTHEST = 20.0  # metres from the camera, along each axis


class Visible(NamedTuple):
    """What the camera sees, in the level frame."""

    view: View
    alignment: Alignment
    lattice: Lattice
    bounds: Bounds
    labels: Array


class Overhead(NamedTuple):
    visible: Visible
    layers: Layers
    camera_from_grid: Array
    camerawork: Camerawork
    tops: Tops
    sight: Array
    volume: Volume

    def open_cells(self) -> Array:
        """The cells that the classifier is asked about, layer by layer."""
        return worth_classifying(self.sight, self.tops.points, self.layers.scores)


def see_room(view: View, fine: Blocks, coarse: Blocks, alignment: Alignment, classifier: Classifier) -> Visible:
    lattice = lattice_of(coarse, view, alignment.level_from_camera)
    bounds = room_bounds(lattice)
    labels = label_visible(lattice, bounds, alignment.turns, classifier)
    return Visible(view, alignment, lattice_of(fine, view, alignment.level_from_camera), bounds, labels)


def project_overhead(visible: Visible, layers: Layers) -> Overhead:
    view, alignment, lattice, bounds, labels = visible
    # The camera's own place is on the grid, and on the corner of a cell.
    first = np.floor(np.clip(bounds.low[:2] - MARGIN, -FARTHEST, -VOXEL) / VOXEL)
    last = np.ceil(np.clip(bounds.high[:2] + MARGIN, VOXEL, FARTHEST) / VOXEL)
    corner, shape = np.r_[first * VOXEL, layers.floor], (int(last[1] - first[1]), int(last[0] - first[0]))
    camera_from_grid = np.eye(4)
    camera_from_grid[:3, :3] = alignment.level_from_camera.T
    camera_from_grid[:3, 3] = corner @ alignment.level_from_camera

    eye, shift = -corner.astype(np.float32), lattice.stride.bit_length() - 1
    camerawork = Camerawork(view.depth, view.pixel_from(camera_from_grid), eye, lattice.normals[2], labels, shift)
    tops = collect_tops(lattice, corner, layers.heights, shape)
    elevation = np.empty_like(tops.points)
    elevation[:] = layers.heights[:, None, None]
    volume, sight = together(
        lambda: carve(view, lattice, labels, camera_from_grid, corner, shape),
        lambda: look_everywhere(camerawork, elevation, tops.points, 1),
    )
    return Overhead(visible, layers, camera_from_grid, camerawork, tops, sight, volume)
