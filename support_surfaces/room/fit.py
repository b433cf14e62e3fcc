"""Tries a box at candidate spots against the depth image itself, pixel by pixel."""

from typing import NamedTuple

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import inlined, kernel
from support_surfaces.room.cloud import pixel_at

FITS, UNSUPPORTED, OBSTRUCTED, OUT_OF_VIEW, TOO_COARSE = range(5)
STEEPEST = 0.09  # rise over run, 5 degrees
_COARSEST = 0.1  # metres of a top in one pixel, past which its edge and its clutter cannot be made out
_OFF_HEIGHT = 0.035  # the most that a spot may differ from its surface's height
_SAMPLES = 7  # along each side of the footprint, for its plane
_TRIES_A_PLACE = 30  # once there is one place, more are worth only so much time
_LEVEL_PRIOR = 0.02  # the tilt that is expected of a top, before the depth is read


class Trial(NamedTuple):
    """What stays the same from spot to spot. Lengths are metres, in the grid frame."""

    depth: Array
    pixel_from_grid: Array  # 3x4
    rays: Array  # see `rays_of`
    eye: Array
    footprint: Array  # half sides of what must be supported
    room: Array  # half sides of what must be free, then its height
    inferred: bool


@kernel
def search(trial: Trial, spots: Array, yaws: Array, spacing: float, count: int) -> tuple[Array, Array]:
    """The first `count` spots that fit and lie `spacing` apart, and how often each verdict fell.

    Each row is the spot's index, its yaw, and its plane: height, and slope along the box's x and y.
    """
    found, verdicts, fitted = np.zeros((count, 5)), np.zeros(5, np.int64), 0
    patience = _TRIES_A_PLACE * count
    for spot in range(len(spots)):
        x, y, z = spots[spot, 0], spots[spot, 1], spots[spot, 2]
        if fitted == count or patience < 0:
            break
        crowded = False
        for other in range(fitted):
            taken = int(found[other, 0])
            crowded |= (spots[taken, 0] - x) ** 2 + (spots[taken, 1] - y) ** 2 + (spots[taken, 2] - z) ** 2 < spacing**2
        if crowded:
            continue
        for yaw in yaws:
            verdict, height, along, across = FITS, z, 0.0, 0.0
            if not trial.inferred:
                verdict, height, along, across = _plane(trial, x, y, z, yaw)
            if verdict == FITS:
                verdict = _inspect(trial, x, y, height, yaw, along, across)
            verdicts[verdict] += 1
            patience -= fitted > 0
            if verdict == FITS:
                row = found[fitted]
                row[0], row[1], row[2], row[3], row[4] = spot, yaw, height, along, across
                fitted += 1
                break
    return found[:fitted], verdicts


@inlined
def _plane(trial: Trial, x: float, y: float, z: float, yaw: float) -> tuple[int, float, float, float]:
    """Fits the heights measured on a lattice over the footprint. A slope that noise could explain is damped."""
    depth, rays, cos, sin = trial.depth, trial.rays, np.cos(yaw), np.sin(yaw)
    total = squares = by_a = by_b = a_squares = b_squares = 0.0
    for sample in range(_SAMPLES**2):
        node = sample * 24 % _SAMPLES**2  # scattered, so that a bad spot fails early
        a = trial.footprint[0] * (2 * (node % _SAMPLES) / (_SAMPLES - 1) - 1)
        b = trial.footprint[1] * (2 * (node // _SAMPLES) / (_SAMPLES - 1) - 1)
        u, v, _ = pixel_at(trial.pixel_from_grid, x + cos * a - sin * b, y + sin * a + cos * b, z)
        if not (0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]):
            return OUT_OF_VIEW, z, 0.0, 0.0
        measured = depth[int(v), int(u)]
        # A lone missing pixel tells nothing; `_inspect` judges the holes.
        rise = trial.eye[2] + measured * (rays[2, 0] * int(u) + rays[2, 1] * int(v) + rays[2, 2]) - z
        rise = rise if measured > 0 else total / max(sample, 1)
        if abs(rise) > _OFF_HEIGHT + STEEPEST * (abs(a) + abs(b)) / 2:
            return OBSTRUCTED if rise > 0 else UNSUPPORTED, z, 0.0, 0.0
        total, squares, by_a, by_b = total + rise, squares + rise * rise, by_a + rise * a, by_b + rise * b
        a_squares, b_squares = a_squares + a * a, b_squares + b * b
    mean = total / _SAMPLES**2
    unexplained = max(squares - total * mean - by_a**2 / a_squares - by_b**2 / b_squares, 0.0) / _SAMPLES**2
    damping = _SAMPLES * unexplained / _LEVEL_PRIOR**2  # neighbouring readings share their errors
    along, across = by_a / (a_squares + damping), by_b / (b_squares + damping)
    level = abs(mean) < _OFF_HEIGHT and along**2 + across**2 < STEEPEST**2
    return FITS if level else UNSUPPORTED, z + mean, along, across


@inlined
def _span(start: float, step: float, low: float, high: float) -> tuple[float, float]:
    """The depths between which a ray lies from `low` to `high` on one axis."""
    rate = 1 / step if abs(step) > 1e-9 else 1e9
    first, last = (low - start) * rate, (high - start) * rate
    return min(first, last), max(first, last)


@inlined
def _inspect(trial: Trial, x: float, y: float, z: float, yaw: float, along: float, across: float) -> int:
    """Every ray through the box must come out of it, and every ray to the footprint must end there."""
    depth, rays, eye, cos, sin = trial.depth, trial.rays, trial.eye, np.cos(yaw), np.sin(yaw)
    eye_a, eye_b = cos * (eye[0] - x) + sin * (eye[1] - y), cos * (eye[1] - y) - sin * (eye[0] - x)
    eye_c = eye[2] - z - along * eye_a - across * eye_b
    distance = np.sqrt(eye_a**2 + eye_b**2 + eye_c**2)
    pixel = distance * np.sqrt(rays[0, 0] ** 2 + rays[1, 0] ** 2 + rays[2, 0] ** 2)
    if pixel * distance > _COARSEST * eye_c and not trial.inferred:
        return TOO_COARSE
    # An outline is known to about a pixel, which a low view stretches along the line of sight.
    blur = 0.0 if trial.inferred else 0.7 * pixel / max(eye_c, 1e-3)
    half_a, half_b = trial.footprint[0], trial.footprint[1]
    foot_a, foot_b = half_a + blur * abs(eye_a), half_b + blur * abs(eye_b)
    room_a, room_b, top = trial.room[0], trial.room[1], trial.room[2]
    flat = _OFF_HEIGHT if trial.inferred else min(0.005 + (0.004 + 0.005 * distance) * abs(eye_c), 0.018)

    # Past a near edge, rays meet the side of the top just below it, and pass for support: so look `flat` deeper too.
    sunk = 1 + flat / max(eye_c, 1e-3)

    left, upper, right, lower, farthest = np.inf, np.inf, -np.inf, -np.inf, 0.0
    for corner in range(12):
        a = (room_a if corner & 4 else half_a if corner & 8 else max(foot_a, room_a)) * (1 if corner & 1 else -1)
        b = (room_b if corner & 4 else half_b if corner & 8 else max(foot_b, room_b)) * (1 if corner & 2 else -1)
        c = z + along * a + across * b + (top if corner & 4 else -flat if corner & 8 and not trial.inferred else 0.0)
        u, v, away = pixel_at(trial.pixel_from_grid, x + cos * a - sin * b, y + sin * a + cos * b, c)
        left, upper, right, lower = min(left, u), min(upper, v), max(right, u), max(lower, v)
        farthest = max(farthest, away)
    if left < 0 or upper < 0 or right >= depth.shape[1] - 1 or lower >= depth.shape[0] - 1:
        return OUT_OF_VIEW

    for stride in (5, 1):  # most spots fail on the quick pass
        for v in range(int(upper), int(lower) + 1, stride):
            for u in range(int(left), int(right) + 1, stride):
                dx, dy = rays[0, 0] * u + rays[0, 1] * v + rays[0, 2], rays[1, 0] * u + rays[1, 1] * v + rays[1, 2]
                da, db = cos * dx + sin * dy, cos * dy - sin * dx
                dc = rays[2, 0] * u + rays[2, 1] * v + rays[2, 2] - along * da - across * db
                measured = depth[v, u]
                rise = eye_c + measured * dc
                if measured > 0 and (abs(rise) <= flat or (rise > 0 and measured > farthest)):
                    continue
                in_c, out_c = _span(eye_c, dc, 0.0, top)
                lands = dc < 0 < eye_c and abs(eye_a + out_c * da) < foot_a and abs(eye_b + out_c * db) < foot_b
                if measured > 0 and rise < 0:
                    under = abs(eye_a + sunk * out_c * da) < half_a and abs(eye_b + sunk * out_c * db) < half_b
                    if lands or (under and dc < 0 < eye_c and not trial.inferred):
                        return UNSUPPORTED
                    continue
                in_a, out_a = _span(eye_a, da, -room_a, room_a)
                in_b, out_b = _span(eye_b, db, -room_b, room_b)
                enters, leaves = max(in_a, in_b, in_c), min(out_a, out_b, out_c)
                if enters >= leaves and not lands:
                    continue
                if measured <= 0:
                    if measured < 0 or max(depth[v + 1, u], depth[v, u + 1]) <= 0:  # more than a speck
                        return OBSTRUCTED
                elif enters < measured < leaves if trial.inferred else lands or measured < leaves:
                    return OBSTRUCTED
    return FITS
