"""A scene's surfaces as a coloured triangle mesh, through Open3D."""

from pathlib import Path
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError, import_extra
from support_surfaces.core.files import Array, atomic_path
from support_surfaces.formats.colors import pale, surface_colors
from support_surfaces.room.scene import Scene, State

MESH_SUFFIXES = (".ply", ".obj", ".off")  # those that keep colours, which tell seen from inferred


def surface_mesh(scene: Scene) -> Any:
    """An Open3D TriangleMesh in the grid frame: metres, z up from the floor. Inferred parts are pale."""
    open3d = import_extra("open3d", "open3d")
    # Open3D cannot write a mesh of nothing, so an empty scene gets one rectangle with no area.
    corners, colors = ([], []) if scene.surfaces else ([np.zeros((4, 3))], [np.zeros((4, 3))])
    for surface, color in zip(scene.surfaces, surface_colors(scene.surfaces), strict=True):
        rows, columns = surface.cells
        seen = scene.state[surface.layer, rows, columns] == State.SEEN
        for chosen, shade in ((seen, color), (~seen, pale(color))):
            flat = _strips(rows[chosen], columns[chosen]) * scene.resolution
            corners.append(np.c_[flat, np.full(len(flat), surface.height)])
            colors.append(np.tile(shade, (len(flat), 1)) / 255)
    vertices, vectors = np.vstack(corners), open3d.utility.Vector3dVector
    triangles = (np.arange(0, len(vertices), 4)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    mesh = open3d.geometry.TriangleMesh(vectors(vertices), open3d.utility.Vector3iVector(triangles))
    mesh.vertex_colors = vectors(np.vstack(colors))
    return mesh


def _strips(rows: Array, columns: Array) -> Array:
    """Four corners, anticlockwise, for each run of cells along a row. The cells come in row-major order."""
    breaks = np.ones(len(rows) + 1, bool)
    breaks[1:-1] = (np.diff(rows) != 0) | (np.diff(columns) != 1)
    row, left, right = rows[breaks[:-1]], columns[breaks[:-1]], columns[breaks[1:]] + 1
    return np.c_[left, row, right, row, right, row + 1, left, row + 1].reshape(-1, 2)


def write_mesh(scene: Scene, path: str | Path) -> None:
    """Writes `surface_mesh` in the format that the suffix names, whole or not at all."""
    if Path(path).suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{path}: cannot write this kind of mesh; use {', '.join(MESH_SUFFIXES)}")
    open3d, mesh = import_extra("open3d", "open3d"), surface_mesh(scene)
    with atomic_path(path) as partial, open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        partial.touch()  # Open3D would not say why it cannot write
        if not open3d.io.write_triangle_mesh(str(partial), mesh):
            raise OSError("Open3D could not write the mesh")
