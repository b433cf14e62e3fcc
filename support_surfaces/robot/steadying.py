"""Blends a scene's grids with the last frame's, so that surfaces do not flicker."""

from dataclasses import replace

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.jit import kernel
from support_surfaces.room.cloud import reading_at
from support_surfaces.room.heights import MAX_LAYERS
from support_surfaces.room.scene import Scene, State
from support_surfaces.room.volume import depth_noise

SAME_HEIGHT = 0.08
_SEEN, _INFERRED, _UNKNOWN = int(State.SEEN), int(State.INFERRED), int(State.UNKNOWN)
_SEEN_WEIGHT, _INFERRED_WEIGHT = 0.45, 0.25  # of the new frame, in a cell that the last one knew too
_GRIDS = ("probability", "state", "elevation", "kind")


def steadied(scene: Scene, last: Scene, last_from_grid: Array) -> Scene:
    """What is seen to be empty is empty at once. A layer that the detector drops fades out, as inferred."""
    # How high each new layer lies in the last grid, under the middle of the new one.
    middle = np.array(scene.probability.shape[:0:-1]) * scene.resolution / 2
    rise = last_from_grid[2, :2] @ middle + last_from_grid[2, 3]
    apart = np.abs(scene.heights[:, None] + rise - last.heights)
    sources = np.where(apart.min(axis=1) < SAME_HEIGHT, apart.argmin(axis=1), -1)
    alive = {patch.at[0] for patch in last.patches if patch.at[0] and last.heights[patch.at[0]] > rise + SAME_HEIGHT}
    dropped = [layer for layer in sorted(alive) if apart[:, layer].min() >= SAME_HEIGHT]
    dropped = dropped[: MAX_LAYERS - len(sources)]

    heights = np.concatenate([scene.heights, last.heights[dropped] - rise])
    order = np.argsort(heights, kind="stable")
    carried = order >= len(sources)
    grids = {name: getattr(scene, name)[np.where(carried, 0, order)] for name in _GRIDS}
    for grid in grids.values():
        grid[carried] = 0
    grids["elevation"][carried] = heights[order][carried, None, None]

    to_last_cells = last_from_grid[:2] * (scene.resolution, scene.resolution, 1, 1) / last.resolution
    pixel_from_grid = scene.view.pixel_from(scene.camera_from_grid)
    for layer, source in enumerate(np.concatenate([sources, dropped]).astype(int)[order].tolist()):
        now = grids["probability"][layer], grids["state"][layer]
        if carried[layer]:
            _carry(now[1], scene.view.depth, pixel_from_grid, scene.resolution, heights[order[layer]])
        # A layer that is new held nothing a frame ago, wherever the last frame knew the floor below it.
        before = last.probability[source] * np.float32(source >= 0), last.state[max(source, 0)]
        _blend(*now, *before, to_last_cells, heights[order[layer]], carried[layer])
    return replace(scene, heights=heights[order], **grids)


@kernel
def _carry(state: Array, depth: Array, m: Array, resolution: float, height: float) -> None:
    """The states of a layer that the detector did not look at."""
    for row in range(state.shape[0]):
        for column in range(state.shape[1]):
            measured, distance = reading_at(depth, m, (column + 0.5) * resolution, (row + 0.5) * resolution, height)
            if measured >= 0:
                through = measured > distance + 2 * depth_noise(np.float32(distance))
                state[row, column] = _SEEN if through else _INFERRED


@kernel
def _blend(
    probability: Array, state: Array, before: Array, state_before: Array, m: Array, height: float, carried: bool
) -> None:
    for row in range(state.shape[0]):
        for column in range(state.shape[1]):
            now, seen = probability[row, column], state[row, column] == _SEEN
            if state[row, column] == _UNKNOWN or (seen and now == 0):
                continue
            x = m[0, 0] * (column + 0.5) + m[0, 1] * (row + 0.5) + m[0, 2] * height + m[0, 3]
            y = m[1, 0] * (column + 0.5) + m[1, 1] * (row + 0.5) + m[1, 2] * height + m[1, 3]
            if 0 <= x < before.shape[1] and 0 <= y < before.shape[0] and state_before[int(y), int(x)] != _UNKNOWN:
                then = before[int(y), int(x)]
                if not (seen and state_before[int(y), int(x)] == _INFERRED and then > 0):  # sight overrules a guess
                    probability[row, column] = then + (now - then) * (_SEEN_WEIGHT if seen else _INFERRED_WEIGHT)
            if carried and probability[row, column] == 0:
                state[row, column] = _UNKNOWN
