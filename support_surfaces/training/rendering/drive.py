"""A robot's tour of a building: past each stair going down, each overhang and the largest tops."""

import math
from itertools import pairwise

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.training.rendering import polygons
from support_surfaces.training.rendering.piece import Kind
from support_surfaces.training.rendering.room import Room
from support_surfaces.training.rendering.views import camera_pose

_CELL = 0.05
_RADIUS = 0.2  # of the robot
_VIEWING_DISTANCE = 1.5
_TURN = math.radians(10)  # between frames, at most


def tour(room: Room, height: float = 0.7, pitch: float = 20, step: float = 0.1) -> list[Array]:
    """World-from-optical poses round a closed loop, at most `step` metres apart. `pitch` is in degrees down."""
    spots, graph = _roadmap(room)
    walls, sights = room.plan.wall_segments(), _sights(room)
    stops = []
    for sight in sights:
        unsuited = np.abs(np.linalg.norm(spots - sight, axis=1) - _VIEWING_DISTANCE)
        stops.append(int((unsuited + 100 * polygons.behind(walls, sight, spots)).argmin()))
    lengths, previous = csgraph.dijkstra(graph, directed=False, indices=stops, return_predecessors=True)
    order = [0]
    while rest := [each for each in range(len(stops)) if each not in order]:
        order.append(rest[lengths[order[-1], [stops[each] for each in rest]].argmin()])

    states = [(*spots[stops[0]], _bearing(sights[0] - spots[stops[0]]))]
    for start, end in pairwise([*order, 0]):
        route = [stops[start]]
        while route[-1] != stops[end]:
            route.append(previous[end, route[-1]])
        path = spots[route]
        for index in range(1, len(path) - 1):
            states.append((*path[index], _bearing(path[min(index + 8, len(path) - 1)] - path[max(index - 4, 0)])))
        facing = _bearing(sights[end] - path[-1])
        states += [(*path[-1], facing + glance) for glance in (0.4, -0.4, 0)]

    x, y, yaw = np.array(states).T
    yaw = np.unwrap(yaw)
    frames = np.r_[0, np.maximum(np.hypot(np.diff(x), np.diff(y)) / step, np.abs(np.diff(yaw)) / _TURN).cumsum()]
    x, y, yaw = (np.interp(np.arange(frames[-1]), frames, each) for each in (x, y, yaw))
    return [camera_pose((x[frame], y[frame], height), yaw[frame], math.radians(pitch)) for frame in range(len(x))]


def _bearing(step: Array) -> float:
    return math.atan2(step[1], step[0])


def _sights(room: Room) -> list[Array]:
    tops = sorted((each.outline for each in room.supports if each.kind == Kind.TABLE), key=lambda each: -each.area)
    first_steps = sorted((each for each in room.supports if each.height < 0), key=lambda each: -each.height)[:1]
    outlines = [each.outline for each in first_steps] + room.overhangs + tops[:4]
    outlines += [each.outline for each in room.plan.chambers if not room.drop.contains(each.outline.centroid)]
    return [np.array(each.centroid.coords[0]) for each in outlines]


def _roadmap(room: Room) -> tuple[Array, csr_matrix]:
    """The cells of the largest stretch of floor that the robot fits on, and the lengths between neighbours."""
    stretches = polygons.pieces(room.open_floor.buffer(-_RADIUS))
    if not stretches:
        raise InputError(f"there is no room to drive in this {room.style}; try another seed")
    edges = polygons.edges(max(stretches, key=lambda each: each.area))
    low, high = edges.min((0, 1)), edges.max((0, 1))
    x, y = np.meshgrid(np.arange(low[0], high[0] + 2 * _CELL, _CELL), np.arange(low[1], high[1] + 2 * _CELL, _CELL))
    spots, columns = np.c_[x.ravel(), y.ravel()], x.shape[1]
    free = polygons.inside(edges, spots)
    start = np.flatnonzero(free).repeat(4)
    end = start + np.tile([1, columns - 1, columns, columns + 1], free.sum())
    start, end = start[free[end]], end[free[end]]
    graph = csr_matrix((np.linalg.norm(spots[start] - spots[end], axis=1), (start, end)), (len(spots), len(spots)))
    _, island = csgraph.connected_components(graph, directed=False)
    kept = np.flatnonzero(island == np.bincount(island, free).argmax())
    return spots[kept], graph[kept][:, kept]
