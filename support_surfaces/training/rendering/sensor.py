"""What depth cameras do to perfect depth. Depth is in metres, and 0 is no reading.

This works on any depth image, so it can also give a real sensor's faults to in-painted frames.
"""

import cv2
import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array

SENSORS = ("structured-light", "stereo", "time-of-flight", "in-painted", "perfect")
_SQUARE = np.ones((3, 3), np.uint8)
_FAR = 100.0


def corrupt_depth(
    depth: Array, focal_length: float, rng: np.random.Generator, sensor: str, absorption: Array | None = None
) -> Array:
    """A noisy float32 copy with holes, from one sensor of that kind whose quality is drawn from `rng`.

    `focal_length` is in pixels. `absorption`, 0 to 1 for each pixel, is the share of readings that a dark, shiny
    or clear material loses. "in-painted" is structured light with its holes filled in and its edges smeared.
    """
    if sensor not in SENSORS:
        raise InputError(f"there is no sensor {sensor!r}; choose from {', '.join(SENSORS)}")
    valid = np.isfinite(depth) & (depth > 0)
    if sensor == "perfect" or not valid.any():
        return np.where(valid, depth, 0).astype(np.float32)
    clean = np.where(valid, depth, _FAR).astype(np.float32)
    # Real cameras come in short-range models, and nobody points a long-range one at something 0.3 m away.
    scale = min(float(np.median(clean[::8, ::8])) / 1.2, 1.0)
    measure = {"stereo": _stereo, "time-of-flight": _time_of_flight}.get(sensor, _structured_light)
    measured = measure(clean, focal_length, scale, rng)

    chance = _patches(clean.shape, rng, 30)
    lost = ~valid | (measured < 0.3 * scale) | (measured > rng.uniform(5.5, 12))
    lost |= _incidence(clean, focal_length) < rng.uniform(0.04, 0.2) * (0.4 + 1.2 * chance)
    lost |= _edges(clean) & (_patches(clean.shape, rng, 70) < rng.uniform(0, 0.7))
    lost |= chance < rng.exponential(0.004)
    if absorption is not None:
        lost |= _patches(clean.shape, rng, rng.uniform(6, 30)) < absorption
    measured[lost] = 0
    return _in_painted(measured) if sensor == "in-painted" else measured


def knock_out(depth: Array, fraction: float, rng: np.random.Generator) -> Array:
    """A copy, in any unit, with that fraction of the pixels set to 0 in blobs of several sizes."""
    blobs = _noise(depth.shape, rng, rng.uniform(6, 16)) + 0.35 * _noise(depth.shape, rng, 40)
    result = depth.copy()
    if fraction > 0:
        result[blobs <= np.quantile(blobs, min(fraction, 1))] = 0
    return result


def _noise(shape: tuple[int, ...], rng: np.random.Generator, bumps: float) -> Array:
    """Smooth, roughly standard normal noise, with about `bumps` bumps across the image."""
    coarse = rng.standard_normal((int(bumps * shape[0] / shape[1]) + 2, int(bumps) + 2), dtype=np.float32)
    return np.asarray(cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC) * 1.15)


def _patches(shape: tuple[int, ...], rng: np.random.Generator, bumps: float) -> Array:
    """Smooth noise, roughly uniform on 0 to 1."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.85 * _noise(shape, rng, bumps)))


def _edges(depth: Array) -> Array:
    return np.asarray(cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, _SQUARE) > 0.04 + 0.06 * depth)


def _incidence(depth: Array, focal_length: float) -> Array:
    """About the cosine between ray and normal. The gentler side of each pixel counts, so that a jump is no slope."""
    padded = np.pad(depth, 1, mode="reflect")
    across = np.minimum(np.abs(padded[1:-1, 2:] - depth), np.abs(padded[1:-1, :-2] - depth))
    down = np.minimum(np.abs(padded[2:, 1:-1] - depth), np.abs(padded[:-2, 1:-1] - depth))
    return np.asarray(depth / np.sqrt(depth**2 + float(focal_length) ** 2 * (across**2 + down**2)))


def _ragged(depth: Array, rng: np.random.Generator, pixels: float) -> Array:
    """Matching by windows frays outlines. `pixels` is at a width of 320."""
    height, width = depth.shape
    x = np.arange(width, dtype=np.float32) + _noise(depth.shape, rng, 110) * (pixels * width / 320)
    y = np.arange(height, dtype=np.float32)[:, None] + _noise(depth.shape, rng, 110) * (pixels * width / 320)
    frayed = cv2.remap(depth, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    return np.where(np.abs(frayed - depth) > 0.02 + 0.03 * depth, frayed, depth)


def _shadowed(depth: Array, focal_baseline: float) -> Array:
    """What a projector or second camera to the right cannot see; to the left if the baseline is negative."""
    if focal_baseline < 0:
        return _shadowed(depth[:, ::-1], -focal_baseline)[:, ::-1]
    column = np.arange(depth.shape[1], dtype=np.float32) - focal_baseline / depth
    return np.asarray(column > np.minimum.accumulate(column[:, ::-1], axis=1)[:, ::-1] + 0.3)


def _structured_light(depth: Array, focal_length: float, scale: float, rng: np.random.Generator) -> Array:
    depth = _ragged(depth, rng, rng.uniform(0.2, 0.6))
    step = rng.uniform(0.0018, 0.0034)  # of inverse depth: a first Kinect's readings are 2.85 mm apart at 1 m
    wobble = rng.uniform(0.2, 0.5) * _noise(depth.shape, rng, 120) + rng.uniform(0, 0.5) * _noise(depth.shape, rng, 3)
    measured = 1 / (np.maximum(np.rint(1 / (depth * step) + wobble), 1) * step)
    baseline = rng.uniform(0.03, 0.08) * scale * (1 if rng.random() < 0.5 else -1)
    return np.where(_shadowed(depth, focal_length * baseline), np.float32(0), measured)


def _stereo(depth: Array, focal_length: float, scale: float, rng: np.random.Generator) -> Array:
    baseline = rng.uniform(0.045, 0.095) * scale
    fattened = cv2.erode(depth, _SQUARE)
    depth = _ragged(np.where(_edges(depth) & (_noise(depth.shape, rng, 40) > 0), fattened, depth), rng, 0.7)
    inverse = cv2.GaussianBlur(1 / depth, (0, 0), rng.uniform(0.3, 0.9))
    waves = _noise(depth.shape, rng, rng.uniform(20, 50)) + 0.5 * _noise(depth.shape, rng, 110)
    measured = 1 / np.maximum(np.rint((inverse + waves * (rng.uniform(0.001, 0.0035) / scale)) * 1000) / 1000, 1 / _FAR)
    unmatched = np.arange(depth.shape[1]) < focal_length * baseline / depth
    unmatched |= _shadowed(depth, focal_length * baseline) | (_patches(depth.shape, rng, 14) < rng.exponential(0.015))
    return np.where(unmatched, np.float32(0), measured)


def _time_of_flight(depth: Array, focal_length: float, scale: float, rng: np.random.Generator) -> Array:
    mixed = _edges(depth) & (rng.random(depth.shape, dtype=np.float32) < rng.uniform(0.1, 0.7))
    measured = np.where(mixed, cv2.blur(depth, (3, 3)), depth)  # flying pixels
    corners = (cv2.GaussianBlur(depth, (0, 0), depth.shape[1] / 100) - depth).clip(-0.02, 0.02)
    measured += rng.uniform(0, 0.4) * corners + rng.uniform(0, 0.003) * depth * _noise(depth.shape, rng, 4)  # multipath
    measured += rng.standard_normal(depth.shape, dtype=np.float32) * rng.uniform(0.001, 0.003) * (0.5 + depth)
    y, x = np.ogrid[-1 : 1 : depth.shape[0] * 1j, -1 : 1 : depth.shape[1] * 1j]  # type: ignore[misc]
    return np.where(x**2 + y**2 > rng.uniform(1.3, 2.8), np.float32(0), measured)  # its light fades to the corners


def _filled(depth: Array) -> Array:
    """Each hole takes its value from an image of half the size, whose own holes are filled likewise."""
    known = depth > 0
    if known.all() or not known.any():
        return depth
    size = ((depth.shape[1] + 1) // 2, (depth.shape[0] + 1) // 2)
    total, weight = (cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (depth, known.astype(np.float32)))
    coarse = _filled(total / np.maximum(weight, 1e-6))
    return np.where(known, depth, cv2.resize(coarse, (depth.shape[1], depth.shape[0])))


def _in_painted(depth: Array) -> Array:
    return np.asarray(cv2.GaussianBlur(_filled(depth), (0, 0), 0.6 * depth.shape[1] / 320))
