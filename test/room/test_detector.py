from dataclasses import replace

import cv2
import numpy as np
import pytest
from boxroom import (
    BESIDE_TOP,
    CAMERA,
    FLOOR,
    HIDDEN_FLOOR,
    HIDDEN_TOP,
    ROOM,
    SEEN_FLOOR,
    SEEN_TOP,
    WALLS,
    cell_at,
    depth_of,
    standing,
)
from shapely.geometry import Point

from support_surfaces import Camera, Detector, InputError, State

POSE = standing()
DEPTH = depth_of(POSE)


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture(scope="module")
def scene(detector):
    return detector.detect(DEPTH, CAMERA)


def table_of(scene):
    return max((each for each in scene.surfaces if abs(each.height - 0.75) < 0.05), key=lambda each: each.area)


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(a @ b, -1, 1)))


@pytest.mark.parametrize("model", ["default", "rendered"])
@pytest.mark.parametrize(
    ("point", "state"),
    [(SEEN_TOP, State.SEEN), (HIDDEN_TOP, State.INFERRED), (SEEN_FLOOR, State.SEEN), (HIDDEN_FLOOR, State.INFERRED)],
)
def test_surfaces_go_on_behind_clutter_and_say_so(model, point, state):
    scene = Detector(model).detect(DEPTH, CAMERA)
    assert scene.probability[cell_at(scene, POSE, point)] > 0.5
    assert scene.state[cell_at(scene, POSE, point)] == state


def test_empty_space_and_space_out_of_view_are_told_apart(scene):
    beside, at_our_feet = cell_at(scene, POSE, BESIDE_TOP), cell_at(scene, POSE, (0, 0.3, 0))
    assert (scene.probability[beside], scene.state[beside]) == (0, State.SEEN)
    assert (scene.probability[at_our_feet], scene.state[at_our_feet]) == (0, State.UNKNOWN)


def test_the_table_is_listed_with_its_measures(scene):
    table = table_of(scene)
    assert (table.kind, scene.surfaces[0].kind, scene.floor_seen) == ("table", "floor", True)
    assert table.height == pytest.approx(0.75, abs=0.01)
    assert scene.camera_height == pytest.approx(1.45, abs=0.01)
    assert table.area == pytest.approx(1.4, abs=0.2)
    assert table.outline.area == pytest.approx(table.area, rel=0.1)
    assert 0.1 < table.area - table.seen_area < 0.5
    assert table.headroom > 0.4
    _, row, column = cell_at(scene, POSE, HIDDEN_TOP)
    assert table.outline.contains(Point(column * scene.resolution, row * scene.resolution))


def test_headroom_ends_at_what_hangs_above(detector):
    covered = detector.detect(depth_of(POSE, [*ROOM, ((-0.9, 1.9, 1.2), (0.9, 3.0, 1.22))]), CAMERA)
    assert table_of(covered).headroom < 0.45


def test_the_floor_ends_at_the_wall(scene):
    assert scene.probability[cell_at(scene, POSE, (1.2, 4.25, 0))] < 0.5


def test_the_best_configuration_is_a_shape_like_the_table(scene):
    configurations = scene.configurations(3)
    assert len(configurations) == 3
    assert configurations[0].score >= configurations[1].score >= configurations[2].score
    table = table_of(scene).outline
    assert max(table.intersection(shape).area / table.union(shape).area for _, shape in configurations[0].shapes) > 0.7


def test_without_completion_only_seen_cells_are_support():
    scene = Detector(complete=False).detect(DEPTH, CAMERA)
    assert State.INFERRED not in scene.state
    assert scene.probability[cell_at(scene, POSE, SEEN_TOP)] > 0.5
    assert scene.probability[cell_at(scene, POSE, HIDDEN_TOP)] == 0


@pytest.mark.parametrize("roll", [0, 90, 180, 270, 7])
def test_up_is_found_however_the_camera_is_mounted(detector, roll):
    pose = standing(yaw=97, roll=roll)
    scene = detector.detect(depth_of(pose), CAMERA)
    assert degrees_between(scene.up, pose[2, :3]) < 0.5
    assert table_of(scene).height == pytest.approx(0.75, abs=0.01)
    assert np.abs(scene.walls @ pose[:3, :3].T).max(axis=1) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("yaw", "pitch"), [(90, 0), (90, 20), (70, 10), (105, -10)])
def test_a_bare_wall_is_no_support_and_leaves_up_a_guess(detector, yaw, pitch):
    pose = standing((0, 3.0, 1.3), yaw, pitch)
    guessed, given = (detector.detect(depth_of(pose, WALLS), CAMERA, up=up) for up in (None, 5 * pose[2, :3]))
    assert guessed.up_confidence < 0.5 < given.up_confidence == 1
    assert given.up == pytest.approx(pose[2, :3])
    for scene in (guessed, given):
        assert not scene.floor_seen
        assert [each for each in scene.surfaces if each.seen_area > 0.01] == []


@pytest.mark.parametrize("pitch", [35, 60])
def test_a_bare_floor_is_still_support(detector, pitch):
    scene = detector.detect(depth_of(standing((0, 0, 0.5), pitch=pitch), [FLOOR]), CAMERA)
    largest = max(scene.surfaces, key=lambda each: each.seen_area)
    assert scene.camera_height - largest.height == pytest.approx(0.5, abs=0.01)


def test_a_wrist_camera_looking_straight_down_gets_finer_cells(detector):
    pose = standing((0.6, 2.3, 1.1), pitch=90)
    scene = detector.detect(depth_of(pose), CAMERA, up=pose[2, :3])
    assert scene.resolution < 0.02
    assert scene.probability[cell_at(scene, pose, (0.67, 2.3, 0.75))] > 0.5
    assert scene.probability[cell_at(scene, pose, (0.73, 2.3, 0.75))] == 0


def test_a_hall_gets_a_larger_grid(detector):
    pose = standing(pitch=12)
    scene = detector.detect(depth_of(pose, [((-9, -1, -0.1), (9, 9, 0)), ((-9, 9, 0), (9, 9.1, 4))]), CAMERA)
    assert scene.probability[cell_at(scene, pose, (3, 8.5, 0))] > 0.5


def test_masked_pixels_are_unknown_and_never_free(detector):
    mask = np.zeros(DEPTH.shape, bool)
    mask[:, 190:] = True
    scene = detector.detect(DEPTH, CAMERA, mask=mask)
    _, row, column = at = cell_at(scene, POSE, SEEN_TOP)
    assert (scene.probability[at], scene.state[at]) == (0, State.UNKNOWN)
    assert not scene.volume.free[row, column].any()


@pytest.mark.parametrize(
    "encode",
    [
        lambda depth: depth / np.float32(1000),
        lambda depth: depth / 1000,
        lambda depth: depth.astype(">u2"),
        lambda depth: depth.astype(np.int64)[..., None],
        np.asfortranarray,
    ],
)
def test_every_encoding_gives_the_same_scene(detector, scene, encode):
    assert np.array_equal(detector.detect(encode(DEPTH), CAMERA).probability, scene.probability)


@pytest.mark.parametrize("nothing", [np.nan, np.inf, -np.inf, -1.0, 65535.0, 25.0])
def test_special_values_are_no_reading(detector, nothing):
    metres, holed = DEPTH / np.float32(1000), DEPTH.copy()
    metres[100:130, 180:220], holed[100:130, 180:220] = nothing, 0
    assert np.array_equal(detector.detect(metres, CAMERA).probability, detector.detect(holed, CAMERA).probability)


@pytest.mark.parametrize("fill", [0, 65535])
def test_no_readings_give_an_empty_scene(detector, fill):
    scene = detector.detect(np.full_like(DEPTH, fill), CAMERA)
    assert (scene.surfaces, len(scene.heights), scene.configurations()) == ([], 0, [])


def test_an_image_larger_than_its_calibration_gives_the_same_table(detector, scene):
    larger = detector.detect(depth_of(POSE, camera=CAMERA.resized(960, 720)), CAMERA)
    assert table_of(larger).area == pytest.approx(table_of(scene).area, abs=0.05)
    assert larger.camera.width == 960


@pytest.mark.parametrize(
    ("model", "distortion"), [("plumb_bob", (0.25, -0.1, 0.002, 0, 0)), ("equidistant", (0.1, 0, 0, 0))]
)
def test_lens_distortion_is_undone(detector, model, distortion):
    wide = Camera(520, 520, 479.5, 359.5, 960, 720)
    lens = replace(CAMERA.resized(640, 480), distortion=distortion, distortion_model=model)
    pixels = np.float32(np.indices((480, 640))[::-1].reshape(2, -1).T[:, None])
    undistort = cv2.fisheye.undistortPoints if model == "equidistant" else cv2.undistortPoints
    source = undistort(pixels, lens.matrix, np.array(distortion, float), P=wide.matrix).reshape(480, 640, 2)
    scene = detector.detect(cv2.remap(depth_of(POSE, camera=wide), source, None, cv2.INTER_NEAREST), lens)
    assert scene.camera_height == pytest.approx(1.45, abs=0.01)
    assert table_of(scene).height == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("threads", [2, 5])
def test_more_threads_give_the_same_scene(scene, threads):
    assert np.array_equal(Detector(threads=threads).detect(DEPTH, CAMERA).probability, scene.probability)


def test_a_later_frame_leaves_an_earlier_scene_alone(detector):
    first = detector.detect(DEPTH, CAMERA)
    before = [array.copy() for array in (first.probability, first.state, first.volume.words, first.view.depth)]
    detector.detect(depth_of(standing(yaw=70), [FLOOR, *WALLS]), CAMERA)
    assert all(map(np.array_equal, before, (first.probability, first.state, first.volume.words, first.view.depth)))


@pytest.mark.parametrize(
    ("depth", "options", "message"),
    [
        ((DEPTH >> 8).astype(np.uint8), {}, "depth has 8 bits"),
        (np.dstack([DEPTH] * 3), {}, "one channel, not 3"),
        (DEPTH[:180], {}, "320x180 but the calibration is for 320x240, another aspect ratio"),
        (DEPTH.astype(np.float32), {}, "floats are metres"),
        (DEPTH // 1000, {}, "integers are units of depth_scale, 0.001 m"),
        (None, {}, "must be an image of numbers"),
        (DEPTH, {"up": (0, 0, 0)}, "up must be a finite direction"),
        (DEPTH, {"up": (0, np.nan, 1)}, "up must be a finite direction"),
        (DEPTH, {"up": "z"}, "up must be three numbers"),
        (DEPTH, {"mask": np.zeros((2, 2))}, "the mask has shape"),
    ],
)
def test_bad_input_names_its_cause(detector, depth, options, message):
    with pytest.raises(InputError, match=message):
        detector.detect(depth, CAMERA, **options)


def test_a_setting_out_of_range_is_refused():
    with pytest.raises(InputError, match=r"max_range must be 0\.3 to 20 m, not -1"):
        Detector(max_range=-1)
