"""Casts rays into a room, through Open3D."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from support_surfaces.core.errors import import_extra
from support_surfaces.core.files import Array
from support_surfaces.formats.truth import Truth
from support_surfaces.room.camera import Camera
from support_surfaces.training.rendering.piece import Label
from support_surfaces.training.rendering.room import Room
from support_surfaces.training.rendering.sensor import corrupt_depth
from support_surfaces.training.rendering.truth import complete_truth


@dataclass(frozen=True)
class Hits:
    """Where rays end. `distance` is in lengths of each ray's direction, and 0 for a ray that hits nothing."""

    distance: Array
    part: Array
    normal: Array


@dataclass(frozen=True)
class Shot:
    camera: Camera
    world_from_camera: Array
    depth: Array  # uint16 millimetres, as the sensor gives it
    exact_depth: Array  # float32 metres
    color: Array
    labels: Array  # of Label
    truth: Truth


@lru_cache(maxsize=8)
def pixel_rays(camera: Camera) -> Array:
    """(rows, columns, 3) in the optical frame, each reaching z = 1."""
    v, u = np.indices((camera.height, camera.width))
    return np.dstack([(u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy, np.ones(u.shape)]).astype(np.float32)


class Renderer:
    def __init__(self, room: Room) -> None:
        self.room = room
        self._open3d = import_extra("open3d", "open3d")
        self._scene = self._open3d.t.geometry.RaycastingScene(nthreads=1)
        self._scene.add_triangles(room.mesh.vertices, room.mesh.triangles.astype(np.uint32))
        finishes = [part.finish for part in room.parts]
        self.colors = np.array([finish.color for finish in finishes], np.float32)
        self.labels = np.array([finish.label for finish in finishes], np.uint8)
        self._absorption = np.array([finish.absorption for finish in finishes], np.float32)

    def _rays(self, origins: Array, directions: Array) -> object:
        rays = np.empty((*directions.shape[:-1], 6), np.float32)
        rays[..., :3], rays[..., 3:] = origins, directions
        return self._open3d.core.Tensor.from_numpy(rays)

    def cast(self, origins: Array, directions: Array) -> Hits:
        found = self._scene.cast_rays(self._rays(origins, directions), nthreads=1)
        distance = found["t_hit"].numpy()
        part = self.room.mesh.part.take(found["primitive_ids"].numpy(), mode="clip")
        return Hits(np.where(np.isfinite(distance), distance, np.float32(0)), part, found["primitive_normals"].numpy())

    def blocked(self, origins: Array, ends: Array) -> Array:
        """Whether anything lies between each origin and its end."""
        if not len(ends):
            return np.zeros(0, bool)
        return np.array(self._scene.test_occlusions(self._rays(origins, ends - origins), tfar=1.0, nthreads=1).numpy())

    def shoot(
        self,
        camera: Camera,
        world_from_camera: Array,
        sensor: str = "structured-light",
        seed: int | np.random.Generator = 0,
        resolution: float = 0.03,
    ) -> Shot:
        """One frame, with truth on cells of `resolution`. `sensor` is one of SENSORS; `seed` is for its noise."""
        rays = pixel_rays(camera) @ world_from_camera[:3, :3].T.astype(np.float32)
        hits = self.cast(world_from_camera[:3, 3], rays)
        measured = corrupt_depth(
            hits.distance, camera.fx, np.random.default_rng(seed), sensor, self._absorption[hits.part]
        )
        depth = np.rint(measured.clip(0, 65) * 1000).astype(np.uint16)
        labels = self.labels[hits.part]
        labels[(labels == Label.FLOOR) & (hits.normal[..., 2] < 0.5)] = Label.WALL  # risers
        exact_where_read = hits.distance * (depth > 0)
        truth = complete_truth(self.room, camera, world_from_camera, exact_where_read, self.blocked, resolution)
        return Shot(camera, world_from_camera, depth, hits.distance, self._shaded(hits), labels, truth)

    def _shaded(self, hits: Hits) -> Array:
        light = (0.72 + hits.normal @ np.array([0.1, 0.16, 0.2], np.float32)) * 255 / (1 + 0.025 * hits.distance)
        return np.asarray((self.colors.take(hits.part, axis=0) * light[..., None]).astype(np.uint8))
