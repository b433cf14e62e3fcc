"""Where cameras stand and what they look at."""

import math

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.room.camera import Camera
from support_surfaces.training.rendering import polygons
from support_surfaces.training.rendering.piece import Kind, Label, Random, pick
from support_surfaces.training.rendering.renderer import Renderer, pixel_rays
from support_surfaces.training.rendering.room import Support

# Camera height in metres, and the least and greatest pitch downwards in degrees.
_STANDING = {
    "hand": ((1.1, 1.7), (0, 42)),
    "floor": ((0.15, 0.25), (-15, 12)),
    "robot": ((0.25, 1.1), (-10, 35)),
    "high": ((1.7, 2.2), (15, 60)),
}
_INTEREST = {Kind.FLOOR: 0.5, Kind.TABLE: 1.0, Kind.SEAT: 0.35, Kind.BED: 2.0, Kind.SHELF: 0.25}
_ATTEMPTS = 60


def lens(degrees: float, width: int = 320) -> Camera:
    """A 4:3 pinhole camera with that horizontal field of view."""
    height, focal_length = width * 3 // 4, width / 2 / math.tan(math.radians(degrees) / 2)
    return Camera(focal_length, focal_length, (width - 1) / 2, (height - 1) / 2, width, height)


def camera_pose(eye: Array | tuple[float, float, float], yaw: float, pitch: float, roll: float = 0.0) -> Array:
    """World from optical frame. In radians: `yaw` anticlockwise from +x, and `pitch` downwards."""
    ahead = np.array([math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), -math.sin(pitch)])
    right = np.array([math.sin(yaw), -math.cos(yaw), 0])
    down, cos, sin = np.cross(ahead, right), math.cos(roll), math.sin(roll)
    return np.vstack([np.c_[cos * right + sin * down, cos * down - sin * right, ahead, eye], [0, 0, 0, 1]])


def _points_on(edges: Array, rng: Random, count: int) -> Array:
    points = rng.uniform(edges.min((0, 1)), edges.max((0, 1)), (count, 2)) if len(edges) else np.empty((0, 2))
    return np.asarray(points[polygons.inside(edges, points)])


class Viewfinder:
    """Chooses poses that look at a room's furniture from free space."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, room = renderer, renderer.room
        self._standing = polygons.edges(room.open_floor.buffer(-0.08, 2))
        self._targets = room.supports
        main = room.plan.chambers[0].outline
        self._interest = np.array(
            [
                _INTEREST[each.kind]
                * min(each.outline.area, 2.5) ** 0.7
                * (1 if main.distance(each.outline) < 1 else 0.3)
                for each in room.supports
            ]
        )

    def choose(self, rng: Random, view: str, camera: Camera) -> Array:
        """A pose for a view: hand, floor, robot, high, wrist or above."""
        probe = pixel_rays(camera)[:: camera.width // 16, :: camera.width // 16]
        tables = np.array([each.kind == Kind.TABLE and each.height < 1.25 for each in self._targets])
        offers: list[tuple[float, Array]] = []
        wanted = pick(rng, [1, 2, 3, 3])  # mostly the liveliest of a few, but dull views happen too
        for attempt in range(10 * _ATTEMPTS):
            on_table = view == "wrist" and tables.any() and attempt < _ATTEMPTS
            interest = self._interest * tables if on_table else self._interest
            support = self._targets[rng.choice(len(interest), p=interest / interest.sum())]
            targets = _points_on(support.edges, rng, 12)
            if not len(targets):
                continue
            target = np.r_[targets[0], support.height]
            pose = (
                self._stand(rng, view, target, camera) if view in _STANDING else self._hover(rng, view, target, support)
            )
            distance = 0.45 if view == "wrist" or attempt > _ATTEMPTS else 1
            if pose is not None and (appeal := self._appeal(pose, probe, distance)):
                offers.append((appeal, pose))
            if len(offers) >= (wanted if attempt < _ATTEMPTS else 1):
                return max(offers, key=lambda offer: offer[0])[1]
        raise InputError(f"found no place for a {view} camera in this {self._renderer.room.style}")

    def _stand(self, rng: Random, view: str, target: Array, camera: Camera) -> Array | None:
        heights, pitches = _STANDING[view]
        spots = _points_on(self._standing, rng, 60)
        spots = spots[~polygons.behind(self._renderer.room.plan.wall_segments(), target[:2].copy(), spots)]
        if not len(spots):
            return None
        distances = np.linalg.norm(target[:2] - spots, axis=1)
        best = np.abs(distances - rng.lognormal(0.75, 0.42) * (camera.fx / camera.width / 0.8) ** 0.5).argmin()
        eye, (x, y) = np.r_[spots[best], rng.uniform(*heights)], target[:2] - spots[best]
        half = math.atan(camera.width / 2 / camera.fx)
        pitch = math.degrees(math.atan2(eye[2] - target[2], distances[best]) - rng.uniform(-0.15, 0.5) * half)
        pitch = pitch if pitches[0] <= pitch <= pitches[1] else rng.uniform(*pitches)
        if view == "hand" and rng.random() < 0.3:
            pitch = rng.uniform(0, 18)  # people hold a camera nearly level, and lose the floor
        roll = rng.normal(0, 0.04 if view == "hand" else 0.015)
        return camera_pose(eye, math.atan2(y, x) + rng.uniform(-0.6, 0.6) * half, math.radians(pitch), roll)

    def _hover(self, rng: Random, view: str, target: Array, support: Support) -> Array | None:
        yaw, room = rng.uniform(0, 2 * math.pi), self._renderer.room
        if view == "wrist":
            rise, pitch = rng.uniform(0.3, 0.6), math.radians(pick(rng, [90.0, *rng.uniform(30, 85, 3)]))
        else:
            rise, pitch = rng.uniform(1.5, 2.2) - support.height, math.radians(pick(rng, [90, rng.uniform(78, 90)]))
        back = rise / math.tan(pitch) if view == "wrist" else rng.uniform(0, 0.4) * rise
        eye = target + np.array([-back * math.cos(yaw), -back * math.sin(yaw), rise])
        walled = polygons.behind(room.plan.wall_segments(), target[:2].copy(), eye[None, :2].copy())[0]
        if walled or rise < 0.3 or not 0.15 < eye[2] <= 2.2:
            return None
        return camera_pose(eye, yaw, pitch, rng.normal(0, 0.15))

    def _appeal(self, pose: Array, probe: Array, distance: float) -> float:
        """Grows with the tops and things in view; 0 inside something, pressed against it, or facing a bare wall."""
        rays = probe @ pose[:3, :3].T
        hits = self._renderer.cast(pose[:3, 3], rays)
        labels = self._renderer.labels[hits.part]
        inside = ((hits.normal * rays).sum(-1) > 0).mean() > 0.02
        pressed = hits.distance.min() < 0.2 * distance or (hits.distance < 0.65 * distance).mean() > 0.25
        if inside or pressed or ((labels == Label.WALL) | (labels == Label.CEILING)).mean() > 0.8:
            return 0.0
        tops = (labels == Label.OBJECT) & (hits.normal[..., 2] > 0.9)
        return float(min(len(np.unique(hits.part)) / 40, 1) + min(3 * tops.mean(), 1))
