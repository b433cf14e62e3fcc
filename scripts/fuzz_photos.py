"""Fuzzes the readers of the 2D mode's files with atheris. Anything but a result or an InputError is a finding.

python scripts/fuzz_photos.py TARGET -runs=100000, where TARGET is xml, json, classes, photo or model.
"""

import sys

from fuzz import STORED, fuzz, saved, through_file, with_damaged_arrays  # first, because it configures Numba

# isort: split
import atheris
import numpy as np
from PIL import Image

from support_surfaces import Labeler
from support_surfaces.formats import labelme, photos
from support_surfaces.formats.images import read_color
from support_surfaces.image import model, photo
from support_surfaces.image.classes import GEOMETRIC, Classes
from support_surfaces.image.features import Appearance
from support_surfaces.image.segments import Segments

CLASSES = Classes(("sky", "road"), ("car",))
STREET = np.repeat(np.array([(140, 190, 250), (170, 120, 80), (90, 90, 95)], np.uint8), 8, axis=0)[:, None].repeat(
    24, 1
)
STREET[12:20, 4:14] = 220, 20, 30


def paint_polygons(path):
    blank = np.zeros((120, 160, 3), np.uint8)
    photos._from_polygons(blank, labelme.read_polygons(path, blank.shape), CLASSES)


def photo_files():
    image, exif = Image.fromarray(STREET[::3, ::3]), Image.Exif()
    exif[0x0112] = 6
    kinds = "JPEG", "PNG", "PPM", "BMP", "TIFF", "WEBP"
    return [saved(lambda file, kind: image.save(file, kind, exif=exif.tobytes()), kind) for kind in kinds]


def damaged_models():
    """The smallest lattice, measured once, leaves the time to the stages that read the model."""
    photo.CELLS = 24 * 24
    appearance = Appearance.of(photo.working_image(STREET))
    segments = Segments.of(appearance)
    Appearance.of, Segments.of = lambda _: appearance, lambda _: segments
    return with_damaged_arrays(
        STORED / "photo-model-1.npz", lambda path: Labeler(path).label(STREET).regrouped(GEOMETRIC)
    )


def main():
    readers = labelme._size, labelme._shares, labelme._from_xml, labelme._xml_shape, labelme._json_shape
    for reader in (*readers, labelme.read_polygons, photos.read_classes, Classes.__post_init__, read_color):
        atheris.instrument_func(reader)
    atheris.instrument_func(model.PhotoModel._check)
    targets = {
        "xml": lambda: (through_file(paint_polygons, ".xml"), [(STORED / "labelme.xml").read_bytes()]),
        "json": lambda: (through_file(paint_polygons, ".json"), [(STORED / "labelme.json").read_bytes()]),
        "classes": lambda: (through_file(photos.read_classes), [b"background: [sky, 'road']\nforeground:\n- car\n"]),
        "photo": lambda: (through_file(read_color), photo_files()),
        "model": damaged_models,
    }
    fuzz(*targets[sys.argv[1]]())


if __name__ == "__main__":
    main()
