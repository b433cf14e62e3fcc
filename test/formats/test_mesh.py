import numpy as np
import pytest
from staged import empty_scene, staged_scene

from support_surfaces.core.errors import InputError
from support_surfaces.formats.colors import surface_colors
from support_surfaces.formats.mesh import MESH_SUFFIXES, write_mesh

open3d = pytest.importorskip("open3d", reason="meshes need the open3d extra")


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_a_mesh_keeps_areas_heights_and_what_was_seen(tmp_path, suffix):
    scene, path = staged_scene(), tmp_path / f"room{suffix}"
    write_mesh(scene, path)
    assert list(tmp_path.iterdir()) == [path]
    mesh = open3d.io.read_triangle_mesh(str(path))
    triangles = np.asarray(mesh.triangles)
    corners, colors = np.asarray(mesh.vertices)[triangles], np.asarray(mesh.vertex_colors)[triangles[:, 0]] * 255
    upward_area = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] / 2
    for surface, color in zip(scene.surfaces, surface_colors(scene.surfaces), strict=True):
        level, seen = np.isclose(corners[:, 0, 2], surface.height), np.abs(colors - color).max(1) < 2
        assert upward_area[level].sum() == pytest.approx(surface.area, rel=1e-4)
        assert upward_area[seen].sum() == pytest.approx(surface.seen_area, rel=1e-4)


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_an_empty_scene_gives_a_mesh_with_no_area(tmp_path, suffix):
    write_mesh(empty_scene(), path := tmp_path / f"empty{suffix}")
    assert path.stat().st_size and open3d.io.read_triangle_mesh(str(path)).get_surface_area() == 0


def test_a_format_without_colour_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot write this kind of mesh"):
        write_mesh(staged_scene(), tmp_path / "room.stl")
    assert not list(tmp_path.iterdir())
