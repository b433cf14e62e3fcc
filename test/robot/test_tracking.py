from dataclasses import replace

import numpy as np
import pytest
from boxroom import HIDDEN_TOP, ROOM, SEEN_TOP, TOP, cell_at, standing
from drives import AWAY, FRONT, scene_of, table_of, walk
from staged import empty_scene

from support_surfaces import InputError, Scene, State
from support_surfaces.robot.tracking import Tracker


def test_a_table_keeps_its_id_while_the_camera_moves_and_turns_away():
    tracker = Tracker()
    frames = [*walk(), *[(scene_of(AWAY), AWAY)] * 40, walk()[0]]
    tracked = [tracker.update(scene, pose) for scene, pose in frames]
    (number,) = {table_of(scene.surfaces).id for scene in (*tracked[:12], tracked[-1])}
    assert number not in tracked[20].ids
    assert tracked[-1].placements((0.1, 0.1, 0.2), heights=(0.7, 0.8))[0].surface == number
    assert number in [thing.surface for thing in tracked[-1].objects]
    assert tracker.cuts == 0


def test_a_tracked_scene_is_the_same_after_saving(tmp_path):
    tracker = Tracker()
    *_, tracked = (tracker.update(*frame) for frame in walk())
    tracked.save(tmp_path / "scene.npz")
    for one, other in zip(tracked.surfaces, Scene.load(tmp_path / "scene.npz").surfaces, strict=True):
        assert (one.id, one.kind, one.area, one.height) == (other.id, other.kind, other.area, other.height)


def test_a_still_camera_needs_no_poses_and_a_cut_resets_it():
    tracker, scene = Tracker(), scene_of(FRONT)
    first = tracker.update(scene)
    assert tracker.update(empty_scene()).surfaces == []
    assert tracker.update(scene).ids == first.ids
    assert tracker.update(scene, FRONT).ids == first.ids, "poses may start late"
    assert tracker.update(scene).ids == first.ids, "and may fail for a frame"
    elsewhere = scene_of(standing((-1, 2.2, 1.2), yaw=130))
    after = tracker.update(elsewhere)
    assert tracker.cuts == 1 and not set(after.ids) & set(first.ids)
    assert np.array_equal(after.probability, elsewhere.probability)


def test_someone_who_walks_past_is_no_cut():
    tracker, person = Tracker(), ((-0.3, 1.2, 0), (0.2, 1.4, 1.7))
    first, _, last = (tracker.update(scene_of(FRONT, [*ROOM, *more])) for more in ([], [person], []))
    assert tracker.cuts == 0 and table_of(first.surfaces).id == table_of(last.surfaces).id


def test_one_frame_in_which_the_detector_misses_a_layer_does_not_lose_the_table():
    tracker, scene = Tracker(), scene_of(FRONT)
    grids = {name: getattr(scene, name)[:1] for name in ("probability", "state", "elevation", "kind", "heights")}
    before = table_of(tracker.update(scene).surfaces)
    during = table_of(tracker.update(replace(scene, **grids)).surfaces)
    assert (during.id, during.kind, during.seen_area) == (before.id, before.kind, 0)
    assert table_of(tracker.update(scene).surfaces).id == before.id
    for _ in range(5):
        faded = tracker.update(replace(scene, **grids))
    assert [surface.kind for surface in faded.surfaces if surface.layer] == []


def test_a_guess_that_wavers_does_not_flicker():
    tracker, scene = Tracker(), scene_of(FRONT)
    at, hidden = cell_at(scene, FRONT, HIDDEN_TOP), scene.state == State.INFERRED
    for guess in (0.8, 0.4, 0.8, 0.4, 0.8, 0.4):
        tracked = tracker.update(replace(scene, probability=np.where(hidden, np.float32(guess), scene.probability)))
        assert tracked.probability[at] > 0.5 and tracked.state[at] == State.INFERRED


def test_what_is_seen_to_be_gone_goes_at_once():
    tracker = Tracker()
    tracker.update(scene_of(FRONT), FRONT)
    after = tracker.update(scene_of(FRONT, [box for box in ROOM if box != TOP]), FRONT)
    _, row, column = cell_at(after, FRONT, (*SEEN_TOP[:2], 0))
    assert not after.probability[1:, row, column].any()


def test_a_pose_that_is_not_rigid_is_refused():
    with pytest.raises(InputError, match="not rigid"):
        Tracker().update(empty_scene(), FRONT * 2)
