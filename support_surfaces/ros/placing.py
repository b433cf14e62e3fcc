"""The placement service, offered where support_surfaces_interfaces is built."""

import math
from dataclasses import replace
from typing import Any

from support_surfaces.core.errors import InputError
from support_surfaces.formats.messages.robot import place_poses
from support_surfaces.room.placement import FIRM, PlaceRequest, find_placements
from support_surfaces.ros.requests import FreshFrames
from support_surfaces.ros.types import build, optional_type

FIND_PLACES = "support_surfaces_interfaces/srv/FindPlaces"


def offer_placement(node: Any, frames: FreshFrames) -> None:
    async def find_places(request: Any, response: Any) -> Any:
        try:
            wanted = _read(request)
            answer = await frames.next()
            places = find_placements(answer.scene, replace(wanted, frame_from_camera=answer.frame.frame_from_camera))
        except InputError as error:
            response.reason = str(error)
            return response
        fields = {"scores": [float(one.score) for one in places], "surfaces": [int(one.surface) for one in places]}
        return build(f"{FIND_PLACES}_Response", place_poses(answer, places) | fields | {"reason": places.reason})

    if service := optional_type(FIND_PLACES):
        node.create_service(service, "~/find_places", find_places, callback_group=frames.group)


def _read(request: Any) -> PlaceRequest:
    def xyz(*points: Any) -> tuple[float, float, float] | None:
        return (points[0].x, points[0].y, points[0].z) if points else None

    return PlaceRequest(
        xyz(request.size),
        yaw=next(iter(request.yaw), None),
        clearance=request.clearance,
        margin=request.margin,
        near=xyz(*request.near),
        surface=next(iter(request.surface), None),
        heights=(request.min_height, request.max_height or math.inf),
        reach=request.reach or math.inf,
        reach_from=xyz(*request.reach_from),
        kinds=tuple(request.kinds) or FIRM,
        inferred=request.inferred,
        count=request.count,
    )
