"""Made-up street photos whose hidden labels are known: sky, a building, road, and a car in front of both."""

import cv2
import numpy as np

from support_surfaces.formats.images import write_image
from support_surfaces.image.classes import Classes

CLASSES = Classes(("sky", "building", "road"), ("car",))
SKY, BUILDING, ROAD, CAR = range(4)
_COLOURS = np.array([(140, 190, 250), (170, 120, 80), (90, 90, 95), (220, 20, 30)])


def street(seed, shape=(120, 160)):
    """The photo, its visible labels and its complete ones."""
    rng = np.random.default_rng(seed)
    rows, columns = shape
    roof, kerb = (int(rows * share) for share in rng.uniform((0.15, 0.5), (0.3, 0.7)))
    complete = np.full(shape, ROAD, np.uint8)
    complete[:kerb], complete[:roof] = BUILDING, SKY
    left = int(columns * rng.uniform(0.05, 0.6))
    visible = complete.copy()
    visible[kerb - rows // 7 : kerb + rows // 7, left : left + columns // 3] = CAR
    rgb = cv2.GaussianBlur(_COLOURS[visible] + rng.normal(0, 12, (*shape, 3)), (3, 3), 0)
    return rgb.clip(0, 255).astype(np.uint8), visible, complete


def write_folder(folder, seeds, hidden=True):
    for seed in seeds:
        for part, image in list(zip(("rgb", "visible", "complete"), street(seed), strict=True))[: 2 + hidden]:
            write_image(folder / part / f"{seed:03}.png", image)
    (folder / "classes.yaml").write_text("background: [sky, building, road]\nforeground: [car]\n")
    return folder
