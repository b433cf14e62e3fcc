"""Finds up, and the directions of the walls."""

from typing import Any, NamedTuple

import numpy as np

from support_surfaces.core.classifier import Classifier, as_evidence
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.room.points import Lattice

SAMPLES = 1600
SAME_DIRECTION = float(np.cos(np.radians(12)))
UPRIGHT_LOG_ODDS = 4.5  # most cameras are mounted the right way up
USUAL_UP = np.array([0, -0.9, -0.43], np.float32)  # of an upright camera that looks 25 degrees down
GUESS = 0.4  # the most confidence in up that an ambiguous view allows
IMAGE_UPS = np.array([[0, -1, 0], [1, 0, 0], [0, 1, 0], [-1, 0, 0]], np.float32)  # by quarter turns to come upright
_DROPS = np.array([0.3, 0.6, 0.9, 1.2, 1.5, 2.0, 3.0], np.float32)
_RISES = np.array([0.08, 0.25, 0.55, 0.68, 0.82, 1.0, 1.5, 2.2], np.float32)
UP_CHANNELS = 16 + len(_DROPS) + 1 + 4 * (len(_RISES) + 1)


class Alignment(NamedTuple):
    level_from_camera: Array  # 3x3: z is up, x and y follow the main wall, and y points away from the camera
    confidence: float  # in up, 0 to 1
    walls: Array  # (2, 3) the directions in which the walls run, in the optical frame
    turns: int  # quarter turns, anticlockwise, that bring the image upright


class Samples(NamedTuple):
    points: Array  # (3, count), in the optical frame
    normals: Array
    edges: Array  # (2, any) the image directions in which depth jumps away


def align_room(lattice: Lattice, up: Classifier | Array) -> Alignment:
    """`lattice` is in the optical frame. `up` is the direction itself, or the classifier that finds it."""
    samples = sample_lattice(lattice)
    up, confidence = estimate_up(samples, up) if isinstance(up, Classifier) else (up, 1.0)
    right, ahead, turns = _heading(up)
    main, second = _wall_angles(samples.normals, right.astype(np.float32), ahead.astype(np.float32))
    turn = (main + np.pi / 4) % (np.pi / 2) - np.pi / 4
    x = np.cos(turn) * right + np.sin(turn) * ahead
    walls = np.array([np.cos(angle) * ahead - np.sin(angle) * right for angle in (main, second)])
    return Alignment(np.array([x, _cross(up, x), up]), confidence, walls, turns)


def unaligned(up: Array | None) -> Array:
    """Camera from grid, for a frame that shows nothing."""
    up = IMAGE_UPS[0].astype(float) if up is None else up
    camera_from_grid = np.eye(4)
    camera_from_grid[:3, :3] = np.array([*_heading(up)[:2], up]).T
    return camera_from_grid


def _heading(up: Array) -> tuple[Array, Array, int]:
    """The level directions to the camera's right and ahead of it, and the turns that bring its image upright."""
    turns = int(np.argmax(IMAGE_UPS @ up))
    facing = np.array([0, 0, 1]) - IMAGE_UPS[turns] * up[2]  # looking straight down, ahead is the top of the image
    ahead = _unit(facing - up * (facing @ up))
    return _cross(ahead, up), ahead, turns


def checked_up(up: object) -> Array:
    try:
        vector = np.asarray(up, float).reshape(3)
    except (TypeError, ValueError) as error:
        raise InputError(f"up must be three numbers, not {up!r}") from error
    if not 1e-9 < np.abs(vector).max() < 1e9:
        raise InputError(f"up must be a finite direction, not {vector.tolist()}")
    return _unit(vector)


def sample_lattice(lattice: Lattice) -> Samples:
    present = np.flatnonzero(lattice.area > 0)
    chosen = present[:: (len(present) // SAMPLES) | 1]  # an odd step does not fall into columns
    edges = lattice.edges.reshape(2, -1).take(present, axis=1)
    points, normals = (array.reshape(3, -1).take(chosen, axis=1) for array in (lattice.points, lattice.normals))
    return Samples(points, normals, edges.compress(edges.any(axis=0), axis=1).astype(np.float32))


def estimate_up(samples: Samples, ranker: Classifier) -> tuple[Array, float]:
    """Geometry offers the room's axes, but cannot say which is up: a classifier of what rooms look like does."""
    candidates = up_candidates(samples)
    fit = ranker.grid_logits(up_evidence(samples, candidates)[None])[:, 0]
    upright = (np.argmax(candidates @ IMAGE_UPS.T, axis=1) == 0) | (candidates[:, 2] < -0.9)
    odds = np.exp(np.clip(fit + UPRIGHT_LOG_ODDS * upright, -30, 30))
    best = candidates[np.argmax(odds * (upright | (fit > -3)))]  # a turned camera needs a view that looks like a room
    # The 1 stands for "none of these".
    confidence = odds[candidates @ best > SAME_DIRECTION].sum() / (odds.sum() + 1)
    if _is_one_plane(samples.points, candidates[0]):  # a bare wall looks just like a bare floor
        best, confidence = candidates[np.argmax(candidates @ USUAL_UP)], min(confidence, GUESS)
    elif best[2] < -0.9:  # and furniture from above much like furniture from the front
        confidence = min(confidence, GUESS)
    for spread in (0.22, 0.18, 0.14, 0.1, 0.07):
        best = _refined(samples.normals, best, spread)
    return _unit(best.astype(float)), float(confidence)


def _is_one_plane(points: Array, normal: Array) -> bool:
    offsets = np.sort(normal @ points)
    low, high = offsets[len(offsets) // 20], offsets[-1 - len(offsets) // 20]
    return bool(high - low < 0.04 * abs(high + low) / 2)


def up_candidates(samples: Samples) -> Array:
    """Both senses of each common normal, of the line where two of them meet, and of the image's axes on the first."""
    axes = _axes(_common_normals(samples.normals), samples.normals)
    return np.concatenate([axes, -axes])


def up_evidence(samples: Samples, candidates: Array) -> Array:
    """How the room would look if each candidate were up. Nothing here changes when the image is turned."""
    counts, low, high = _height_counts(samples.points, samples.normals, candidates)
    x, y, z = candidates.T
    sideways, upward = np.minimum(abs(x), abs(y)), np.hypot(x, y) + 1e-6
    edges, count = samples.edges, samples.edges.shape[1] + 10
    image_up = candidates[:, :2] / upward[:, None]
    by_facing = counts[:, len(_DROPS) + 1 :].reshape(len(candidates), 4, -1).sum(axis=2)
    summary = [
        *(z, -z, 3 * sideways, 10 * sideways, 3 * sideways / upward),
        *(-low / 3, -low / 8, high / 3, (high - low) / 5),
        0.5 + image_up @ edges.sum(axis=1) / count,  # things stand on something, so tops outnumber undersides
        ((image_up @ (edges @ edges.T)) * image_up).sum(axis=1) / count,
        0.5 + 0.5 * candidates @ samples.normals.mean(axis=1),
        *by_facing.T,
    ]
    return as_evidence(np.concatenate([np.array(summary).T, 1.5 * np.sqrt(counts)], axis=1))


def _unit(vector: Array) -> Array:
    return vector / np.sqrt(vector @ vector)


@kernel
def _cross(a: Array, b: Array) -> Array:
    product = np.empty_like(a)
    for i in range(3):
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]
    return product


@kernel
def _mean_near(normals: Array, x: np.float32, y: np.float32, z: np.float32, free: Array) -> tuple[Any, ...]:
    """The mean direction and the number of the free normals near (x, y, z)."""
    sum_x = sum_y = sum_z = count = np.float32(0)
    for i in range(normals.shape[1]):
        near = free[i] * np.float32(normals[0, i] * x + normals[1, i] * y + normals[2, i] * z > SAME_DIRECTION)
        sum_x, sum_y, sum_z = sum_x + near * normals[0, i], sum_y + near * normals[1, i], sum_z + near * normals[2, i]
        count += near
    length = np.sqrt(sum_x * sum_x + sum_y * sum_y + sum_z * sum_z) + np.float32(1e-9)
    return sum_x / length, sum_y / length, sum_z / length, count


@kernel
def _common_normals(normals: Array) -> Array:
    """Up to five modes, the commonest first, by mean shift from the best of a few dozen seeds."""
    total = normals.shape[1]
    modes, free = np.zeros((5, 3), np.float32), np.ones(total, np.float32)
    for found in range(5):
        x = y = z = most = np.float32(0)
        for seed in range(found % total, total, total // (40 * (found + 1)) + 1):
            if free[seed]:
                a, b, c, count = _mean_near(normals, normals[0, seed], normals[1, seed], normals[2, seed], free)
                if count > most:
                    x, y, z, most = a, b, c, count
        if found and most < 0.008 * total:
            return modes[:found]
        for _ in range(2):
            x, y, z, most = _mean_near(normals, x, y, z, free)
        modes[found, 0], modes[found, 1], modes[found, 2] = x, y, z
        for i in range(total):
            if abs(normals[0, i] * x + normals[1, i] * y + normals[2, i] * z) > 0.9:
                free[i] = 0
    return modes


@kernel
def _axes(modes: Array, normals: Array) -> Array:
    offered = [modes[i] for i in range(len(modes))]
    for second in range(1, min(len(modes), 4)):
        for first in range(second):
            offered.append(_cross(modes[first], modes[second]))
    for turn in range(2):
        offered.append(_cross(modes[0], IMAGE_UPS[turn].copy()))
    axes, count = np.empty((len(offered), 3), np.float32), 0
    for axis in offered:
        if axis[0] ** 2 + axis[1] ** 2 + axis[2] ** 2 > 0.2:
            x, y, z = _refined(normals, axis, 0.12)
            novel = True
            for known in range(count):
                novel &= abs(axes[known, 0] * x + axes[known, 1] * y + axes[known, 2] * z) < 0.99
            axes[count, 0], axes[count, 1], axes[count, 2] = x, y, z
            count += novel
    return axes[:count]


@kernel
def _refined(normals: Array, up: Array, spread: float) -> Array:
    """One robust Gauss-Newton step that turns level things toward `up` and upright things square to it."""
    up = _normalised(up)
    a = _normalised(_cross(up, IMAGE_UPS[int(abs(up[1]) > abs(up[0]))].copy()))
    b = _cross(up, a)
    zero, one = np.float32(0), np.float32(1)
    aa = bb = np.float32(3)  # holds still whatever the view does not determine
    ab = pull_a = pull_b = zero
    scale = np.float32(1 / (2 * spread) ** 2)
    for i in range(normals.shape[1]):
        x, y, z = normals[0, i], normals[1, i], normals[2, i]
        on_a, on_b = x * a[0] + y * a[1] + z * a[2], x * b[0] + y * b[1] + z * b[2]
        on_up = x * up[0] + y * up[1] + z * up[2]
        upright = max(one - on_up * on_up * scale, zero) ** 2
        level = np.float32(3) * max(one - (one - on_up * on_up) * scale, zero) ** 2
        aa, bb, ab = aa + upright * on_a * on_a + level, bb + upright * on_b * on_b + level, ab + upright * on_a * on_b
        pull_a, pull_b = pull_a + (level - upright) * on_up * on_a, pull_b + (level - upright) * on_up * on_b
    determinant = aa * bb - ab * ab
    for axis in range(3):
        up[axis] += (a[axis] * (bb * pull_a - ab * pull_b) + b[axis] * (aa * pull_b - ab * pull_a)) / determinant
    return _normalised(up)


@kernel
def _normalised(vector: Array) -> Array:
    unit, length = np.empty(3, np.float32), np.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
    for axis in range(3):
        unit[axis] = vector[axis] / length
    return unit


@kernel
def _height_counts(points: Array, normals: Array, candidates: Array) -> tuple[Array, Array, Array]:
    """Shares of the points: those facing up by their drop from the camera, then those facing up, down, sideways
    and otherwise by their rise from the bottom of the scene."""
    total, drops, rises = points.shape[1], len(_DROPS) + 1, len(_RISES) + 1
    counts = np.zeros((len(candidates), drops + 4 * rises), np.float32)
    low, high = np.zeros(len(candidates), np.float32), np.zeros(len(candidates), np.float32)
    height, bins, tally = np.empty(total, np.float32), np.empty((2, total), np.uint8), np.zeros(512, np.int32)
    for index in range(len(candidates)):
        x, y, z = candidates[index, 0], candidates[index, 1], candidates[index, 2]
        tally[:] = 0
        for i in range(total):
            height[i] = points[0, i] * x + points[1, i] * y + points[2, i] * z
        for i in range(total):
            tally[np.uint16(min(max(height[i] * 32 + 256, 0), 511))] += 1
        below = 0
        for place in range(512):
            low[index] = (place - 256) / 32 if below <= total // 100 else low[index]
            high[index] = (place - 256) / 32 if below < total - total // 100 else high[index]
            below += tally[place]
        bottom = low[index]
        for i in range(total):
            facing = normals[0, i] * x + normals[1, i] * y + normals[2, i] * z
            kind = 0 if facing > 0.96 else 1 if facing < -0.96 else 2 if abs(facing) < 0.2 else 3
            drop = rise = 0
            for edge in range(len(_DROPS)):
                drop += -height[i] > _DROPS[edge]
            for edge in range(len(_RISES)):
                rise += height[i] - bottom > _RISES[edge]
            bins[0, i], bins[1, i] = drop, drops + kind * rises + rise
        for i in range(total):
            counts[index, bins[1, i]] += 1 / total
            if bins[1, i] < drops + rises:
                counts[index, bins[0, i]] += 1 / total
    return counts, low, high


@kernel
def _wall_angles(normals: Array, right: Array, ahead: Array) -> tuple[float, float]:
    """The commonest direction of upright things' normals, and the commonest well apart from it, from `right`."""
    votes = np.zeros(90)
    for i in range(normals.shape[1]):
        x = normals[0, i] * right[0] + normals[1, i] * right[1] + normals[2, i] * right[2]
        y = normals[0, i] * ahead[0] + normals[1, i] * ahead[1] + normals[2, i] * ahead[2]
        if x * x + y * y > 0.9:
            place = np.arctan2(y, x) * (90 / np.pi) + 180
            for near in range(int(place) - 3, int(place) + 5):
                votes[near % 90] += 4 - abs(near - place)
    main = second = 0
    for place in range(90):
        main = place if votes[place] > votes[main] else main
    second = (main + 45) % 90
    most = votes[second] + 0.1 * votes[main]  # square, unless the view says otherwise
    for place in range(main + 15, main + 76):
        if votes[place % 90] > most:
            second, most = place % 90, votes[place % 90]
    before, peak, after = votes[(main - 1) % 90], votes[main], votes[(main + 1) % 90]
    shift = 0.5 * (after - before) / (2 * peak - before - after + 1e-9)
    return (main + shift) * np.pi / 90, (second + shift) * np.pi / 90
