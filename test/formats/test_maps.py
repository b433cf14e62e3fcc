import multiprocessing
import os
import signal
from pathlib import Path

import numpy as np
import pytest
import yaml
from drives import map_of, walk
from PIL import Image

from support_surfaces import InputError
from support_surfaces.core.files import MAX_ARCHIVE_BYTES, read_npz, write_npz
from support_surfaces.formats.maps import export_navigation, load_map, save_map
from support_surfaces.robot.navigation import navigation_grid
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.robot.tiles import COLUMN, MOST_TILES, TILE


def test_a_loaded_map_goes_on_as_if_it_had_never_been_saved(tmp_path):
    room_map = map_of(walk()[:6])
    room_map.frame_id, ids = "odom", [surface.id for surface in room_map.surfaces()]
    save_map(room_map, tmp_path / "map.npz")
    loaded = load_map(tmp_path / "map.npz")
    assert (loaded.frame_id, [surface.id for surface in loaded.surfaces()]) == ("odom", ids)
    for frame in walk()[6:]:
        assert loaded.add(*frame) and room_map.add(*frame)
    assert np.array_equal(loaded.layers().probability, room_map.layers().probability)
    assert np.array_equal(navigation_grid(loaded).cells, navigation_grid(room_map).cells)


def test_a_stored_map_of_version_1_loads():
    room_map = load_map(Path(__file__).parents[1] / "stored" / "map-1.npz")
    table = room_map.surfaces()[1]
    assert (room_map.frame_id, room_map.frames, table.id, table.kind) == ("odom", 12, 2, "table")
    assert (table.height, table.area, table.seen_area) == pytest.approx((0.75, 1.445, 1.25), abs=0.001)
    assert (navigation_grid(room_map).occupancy == 0).sum() == 1192


def test_the_largest_map_is_not_too_large_to_load():
    assert MOST_TILES * TILE**2 * COLUMN.itemsize < MAX_ARCHIVE_BYTES


def test_an_empty_map_can_be_saved(tmp_path):
    save_map(RoomMap(), tmp_path / "map.npz")
    assert load_map(tmp_path / "map.npz").surfaces() == []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_during_a_save_leaves_the_last_map_whole(tmp_path):
    save_map(map_of(walk()[:1]), tmp_path / "map.npz")
    larger = map_of(walk())

    def save_and_die():
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        save_map(larger, tmp_path / "map.npz")

    process = multiprocessing.get_context("fork").Process(target=save_and_die)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert load_map(tmp_path / "map.npz").frames == 1


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("format_version", lambda version: version + 1, "map format version 2 is newer than this release"),
        ("belief", lambda belief: belief * np.nan, "cells are impossible"),
        ("height", lambda height: height + np.float32(1e9), "cells are impossible"),
        ("kind", lambda kind: kind + 9, "cells are impossible"),
        ("tiles", lambda tiles: tiles * 0, "tiles overlap"),
        ("tiles", lambda tiles: tiles * 500, "past the limit"),
        ("resolution", lambda resolution: resolution * 2, "cells are not 0.05 m"),
        ("last_id", lambda last: last + 2**40, "last_id is impossible"),
        ("id", lambda ids: ids + 1, "cells are impossible"),
        ("free", lambda free: free[1:], "damaged map file"),
    ],
)
def test_a_damaged_map_is_refused(tmp_path, name, change, cause):
    save_map(map_of(walk()[:1]), tmp_path / "map.npz")
    arrays = read_npz(tmp_path / "map.npz")
    write_npz(tmp_path / "map.npz", arrays | {name: change(arrays[name])})
    with pytest.raises(InputError, match=cause):
        load_map(tmp_path / "map.npz")


def test_the_export_reads_back_by_map_servers_rules(tmp_path):
    grid = navigation_grid(map_of(walk()))
    export_navigation(grid, tmp_path / "floor: 1.yaml")
    about = yaml.safe_load((tmp_path / "floor: 1.yaml").read_text())
    darkness = 1 - np.array(Image.open(tmp_path / about["image"]))[::-1] / 255
    read = np.select([darkness > about["occupied_thresh"], darkness < about["free_thresh"]], [100, 0], -1)
    assert np.array_equal(read, grid.occupancy) and set(np.unique(read)) == {-1, 0, 100}
    assert about["origin"] == pytest.approx([*grid.origin, 0])
    assert (about["resolution"], about["negate"], about["mode"]) == (0.05, 0, "trinary")
