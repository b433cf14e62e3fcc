from dataclasses import replace

import numpy as np
import pytest
from staged import empty_scene, staged_scene

from support_surfaces.draw import ink
from support_surfaces.draw.picture import draw_picture


@pytest.fixture
def words(monkeypatch):
    written, write = [], ink.write
    monkeypatch.setattr(
        ink, "write", lambda image, text, *rest, **named: written.append(text) or write(image, text, *rest, **named)
    )
    return written


def test_the_legend_names_each_surface(words):
    picture = draw_picture(staged_scene())
    assert picture.dtype == np.uint8 and picture.shape[1] > 1400
    assert {"floor", "table at 0.75 m", "seen", "inferred", "unknown"} <= set(words)
    assert not any("guess" in word for word in words)


def test_guesses_are_marked(words):
    draw_picture(replace(staged_scene(), floor_seen=False))
    draw_picture(replace(staged_scene(), up_confidence=0.1))
    assert {"~0.75 m", "The floor was not seen: its height is a guess.", "The direction of up is a guess."} <= set(
        words
    )


def test_an_empty_scene_says_so(words):
    draw_picture(empty_scene())
    assert "No surfaces were found." in words


def test_hundreds_of_specks_are_summed_up(words):
    scene = staged_scene()
    scene.probability[1] = 0
    scene.probability[1, 40::3, 20:60:3] = 1
    draw_picture(replace(scene, min_area=0))
    assert "and 186 smaller surfaces" in words
