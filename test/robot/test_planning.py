import numpy as np
import pytest
from boxroom import CARTON, HIDDEN_TOP, ROOM, standing
from drives import AWAY, FRONT, scene_of
from shapely.geometry import Point
from shapely.ops import unary_union

from support_surfaces.robot.planning import PlanningScene
from support_surfaces.robot.room_map import RoomMap

MUG = ((0.4, 1.95, 0.75), (0.5, 2.05, 0.87))


def test_bodies_keep_their_ids_and_leave_only_when_seen_to_be_gone():
    room_map, planning = RoomMap(), PlanningScene()

    def bodies(pose, boxes):
        scene = scene_of(pose, boxes)
        room_map.add(scene, pose)
        return dict(planning.update(room_map, scene, pose))

    first = bodies(FRONT, [*ROOM, MUG])
    (table,) = (name for name, boxes in first.items() if "surface" in name and abs(boxes[0].span()[1] - 0.75) < 0.005)
    (mug,) = (name for name, boxes in first.items() if np.linalg.norm(boxes[0].pose[:3, 3] - (0.45, 2, 0.81)) < 0.03)
    slab = unary_union([box.footprint().buffer(1e-6) for box in first[table]])
    assert slab.contains(Point(HIDDEN_TOP[:2]))
    assert slab.area == pytest.approx(sum(box.size[0] * box.size[1] for box in first[table]), abs=1e-3)
    assert slab.area == pytest.approx(1.4, abs=0.25)

    assert bodies(FRONT, [*ROOM, MUG]).keys() == first.keys()
    assert bodies(AWAY, ROOM).keys() >= first.keys()
    assert bodies(standing((0, 0.6, 1.45), yaw=-90, pitch=28), ROOM).keys() >= first.keys(), "right behind it"
    assert {table, mug} <= bodies(standing((0.1, 0.7, 1.5), pitch=30), [*ROOM, MUG]).keys()
    assert mug in bodies(FRONT, [*ROOM, ((0.2, 1.5, 0), (0.5, 1.55, 1.3))]), "hidden is not gone"
    last = bodies(FRONT, [box for box in ROOM if box != CARTON])
    assert table in last and mug not in last
