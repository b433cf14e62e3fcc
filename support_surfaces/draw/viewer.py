"""The surfaces among the depth image's points, in a window that turns with the mouse. It needs Open3D."""

import os
import sys
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError, import_extra
from support_surfaces.core.files import Array
from support_surfaces.draw.lens import pixels_of, view_points
from support_surfaces.draw.overlay import as_rgb, depth_colors
from support_surfaces.formats.mesh import surface_mesh
from support_surfaces.room.scene import Scene

_LIFT = 0.015  # of the surfaces, so that they are not lost among their own points


def show(scene: Scene, color: Array | None = None) -> None:
    """Returns when the window is closed. `color` is RGB and registered to depth. Inferred parts are pale."""
    window = open_window(scene, color)
    window.run()
    window.destroy_window()


def open_window(scene: Scene, color: Array | None = None) -> Any:
    """An Open3D Visualizer that looks at the scene from above and behind the camera."""
    open3d = import_extra("open3d", "open3d")
    # With no display, Open3D would render off screen and wait for ever for someone to close the window.
    has_display = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    cloud, window = _cloud(open3d, scene, color), open3d.visualization.Visualizer()
    if not (has_display and window.create_window("support_surfaces", 1280, 800)):
        raise InputError("cannot open a window: there is no display with OpenGL; write a picture or a mesh instead")
    view = scene.view.camera
    frustum = open3d.geometry.LineSet.create_camera_visualization(
        view.width, view.height, view.matrix, scene.camera_from_grid, 0.15
    )
    for geometry in (frustum, cloud, surface_mesh(scene).translate((0, 0, _LIFT))):
        if not geometry.is_empty():
            window.add_geometry(geometry)
    options, control = window.get_render_option(), window.get_view_control()
    options.mesh_show_back_face, options.light_on, options.point_size = True, False, 2.5
    back = -scene.grid_from_camera[:3, 2] * (1, 1, 0) + (0, -0.01, 0.9)
    control.set_front(back)
    control.set_up((0, 0, 1))
    control.set_zoom(0.5)
    return window


def _cloud(open3d: Any, scene: Scene, color: Array | None) -> Any:
    valid = scene.view.depth > 0
    points = view_points(scene)[:, valid].T.astype(float)
    colors = depth_colors(scene)[valid] * 0.8
    if color is not None and len(points):
        photo = as_rgb(color)
        optical = points @ scene.camera_from_grid[:3, :3].T + scene.camera_from_grid[:3, 3]
        pixels = pixels_of(scene.camera.resized(*photo.shape[1::-1]), optical[:, :2] / optical[:, 2:])
        x, y = np.rint(pixels).astype(int).clip(0, np.subtract(photo.shape[1::-1], 1)).T
        colors = photo[y, x]
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.colors = open3d.utility.Vector3dVector(colors / 255)
    return cloud
