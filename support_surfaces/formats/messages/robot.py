"""Places, objects, hazards, the map and MoveIt's bodies as messages."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from support_surfaces.formats.messages.clouds import cloud_fields
from support_surfaces.formats.messages.geometry import IDENTITY, Fields, header_fields, pose_fields, xyz_fields
from support_surfaces.formats.messages.markers import CUBE, LINE_LIST, WHITE, edges, marker, points_at
from support_surfaces.formats.messages.outputs import grid_fields, marker_array
from support_surfaces.formats.messages.scene import Answer
from support_surfaces.robot.navigation import Hazards, NavigationGrid
from support_surfaces.robot.planning import Body
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.room.placement import Placement
from support_surfaces.room.poses import moved

_BOX = 1  # shape_msgs/SolidPrimitive
_ADD, _REMOVE = b"\x00", b"\x01"  # moveit_msgs/CollisionObject; adding an id again replaces its shapes


def place_poses(answer: Answer, places: Sequence[Placement]) -> Fields:
    poses = [pose_fields(answer.frame.frame_from_camera @ place.pose) for place in places]
    return {"header": answer.header, "poses": poses}


def object_markers(answer: Answer) -> Fields:
    markers = []
    for index, thing in enumerate(answer.scene.objects):
        centre = answer.frame.frame_from_camera @ thing.pose
        centre[:3, 3] += centre[:3, 2] * thing.size[2] / 2
        markers.append(
            marker(f"on_{thing.surface}", index, CUBE, pose_fields(centre), list(thing.size), (1, 1, 1, 0.5))
        )
    return marker_array(answer.header, markers)


def hazard_cloud(answer: Answer, hazards: Hazards, in_fixed_frame: bool, clear: bool) -> Fields:
    """In the camera's frame, because Nav2 takes a cloud's origin for the sensor's place, and casts rays from it."""
    frame = answer.frame
    header_from_points = frame.header_from_camera @ (
        np.linalg.inv(frame.frame_from_camera) if in_fixed_frame else np.eye(4)
    )
    header = header_fields(frame.stamp, frame.header_frame)
    if clear:
        return cloud_fields(header, moved(header_from_points, hazards.clear))
    return cloud_fields(header, moved(header_from_points, hazards.points), kind=hazards.kinds)


def navigation_fields(header: Fields, grid: NavigationGrid) -> Fields:
    origin = IDENTITY | {"position": xyz_fields((*grid.origin, grid.floor_height))}
    return grid_fields(header, grid.occupancy, grid.resolution, origin)


def map_markers(header: Fields, room_map: RoomMap) -> Fields:
    markers = [
        marker(
            surface.kind,
            surface.id,
            LINE_LIST,
            IDENTITY,
            (0.02, 0, 0),
            WHITE,
            points=points_at(edges(surface.outline), surface.height),
        )
        for surface in room_map.surfaces()
    ]
    return marker_array(header, markers)


def planning_scene_fields(header: Fields, bodies: Iterable[Body], gone: Iterable[str]) -> Fields:
    """A moveit_msgs/PlanningScene that changes only these objects."""
    objects: list[dict[str, Any]] = [
        {
            "header": header,
            "id": body.id,
            "pose": IDENTITY,
            "primitives": [{"type": _BOX, "dimensions": np.array(size, float)} for _, size in body.boxes],
            "primitive_poses": [pose_fields(pose) for pose, _ in body.boxes],
            "operation": _ADD,
        }
        for body in bodies
    ]
    objects += [{"header": header, "id": name, "operation": _REMOVE} for name in gone]
    # Unless the robot's state is a difference too, MoveIt would drop what the gripper holds.
    return {"is_diff": True, "robot_state": {"is_diff": True}, "world": {"collision_objects": objects}}
