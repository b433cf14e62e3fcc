"""Fuzzes the reader of map files, and all that is then done with a map. See fuzz.py, whose `archive` covers the bytes.

python scripts/fuzz_maps.py -runs=100000
"""

import sys

from fuzz import CAMERA, DEPTH, STORED, atheris, damaged, fuzz, np, with_damaged_arrays

from support_surfaces import Detector
from support_surfaces.formats import maps
from support_surfaces.robot.navigation import navigation_grid

SCENE = Detector().detect(DEPTH, CAMERA)


def use_map(path):
    room_map = maps.load_map(path)
    maps.map_document(room_map, room_map.surfaces())
    room_map.layers()
    room_map.add(SCENE, SCENE.grid_from_camera)
    navigation_grid(room_map, around=np.zeros(2)).hazards()


if __name__ == "__main__":
    for function in (maps.load_map, maps._possible, damaged):
        atheris.instrument_func(function)
    sys.argv.insert(1, "map")
    fuzz(*with_damaged_arrays(STORED / "map-1.npz", use_map))
