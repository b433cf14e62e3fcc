import cv2
import numpy as np
import pytest
from staged import HIDDEN_TABLE, SEEN_FLOOR, SEEN_TABLE, empty_scene, staged_scene

from support_surfaces.core.errors import InputError
from support_surfaces.draw.overlay import draw_overlay
from support_surfaces.formats.colors import surface_colors

GREY = np.full((480, 640, 3), 128, np.uint8)


@pytest.fixture
def no_tags(monkeypatch):
    monkeypatch.setattr("support_surfaces.draw.ink.tag", lambda *_: None)


def pixel(scene, point):
    optical, camera = scene.camera_from_grid[:3] @ (*point, 1), scene.camera
    distortion = np.array(camera.distortion or [0.0] * 4)
    return np.rint(
        cv2.projectPoints(optical[None], np.zeros(3), np.zeros(3), camera.matrix, distortion)[0].ravel()
    ).astype(int)


def patch(image, scene, point, radius=4):
    x, y = pixel(scene, point)
    return image[y - radius : y + radius + 1, x - radius : x + radius + 1].reshape(-1, 3) - 128.0


def is_tinted(pixels, color):
    tint, wanted = pixels.mean(0), np.subtract(color, 128)
    return tint @ wanted > 0.99 * np.linalg.norm(tint) * np.linalg.norm(wanted) > 0


@pytest.mark.parametrize("options", [{}, {"roll": np.pi / 2}, {"distortion": (-0.25, 0.05, 0, 0)}])
def test_seen_is_plain_and_inferred_is_hatched(options, no_tags):
    scene = staged_scene(**options)
    image, (floor, table) = draw_overlay(scene, GREY), surface_colors(scene.surfaces)
    for point, color, hatched in ((SEEN_FLOOR, floor, False), (SEEN_TABLE, table, False), (HIDDEN_TABLE, table, True)):
        pixels = patch(image, scene, point)
        assert is_tinted(pixels, color)
        assert (pixels.std(0).max() > 10) == hatched
    assert not patch(image, scene, (2, 4, 1.2)).any()
    assert (GREY == 128).all()


def test_outlines_follow_the_lens(no_tags):
    scene = staged_scene(distortion=(-0.25, 0.05, 0, 0))
    image = draw_overlay(scene, GREY)
    assert patch(image, scene, (3.8, 3.88, 0), 1).any()
    assert not patch(image, scene, (3.8, 4, 0.06), 1).any()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_upright_puts_the_floor_at_the_bottom_and_tags_on_their_surfaces(turns, monkeypatch):
    tags = []
    monkeypatch.setattr("support_surfaces.draw.ink.tag", lambda image, given, size: tags.extend(given))
    image = draw_overlay(staged_scene(roll=turns * np.pi / 2), GREY, upright=True)
    assert image.shape[:2] == ((640, 480) if turns % 2 else (480, 640))
    untouched = (image == 128).all(2)
    assert untouched[:60].all() and not untouched[-60:].any()
    assert [text for text, _, _ in tags] == ["floor", "0.75 m"]
    assert all(is_tinted(image[y, x][None] - 128.0, color) for _, color, (x, y) in tags)


def test_sizes():
    scene = staged_scene()
    assert draw_overlay(scene).shape == draw_overlay(scene, GREY[..., 0]).shape == (480, 640, 3)
    assert draw_overlay(scene, GREY[::2, ::2]).shape == draw_overlay(scene, height=240).shape == (240, 320, 3)


def test_an_empty_scene_leaves_the_photo_as_it_is():
    np.testing.assert_array_equal(draw_overlay(empty_scene(), GREY), GREY)


@pytest.mark.parametrize(("color", "cause"), [(GREY[:300], "another aspect ratio"), (GREY / 255, "must be an 8-bit")])
def test_colour_that_cannot_be_drawn_on_is_refused(color, cause):
    with pytest.raises(InputError, match=cause):
        draw_overlay(staged_scene(), color)
