"""Folders of labelled photos: `classes.yaml` and `rgb/`, with label images or LabelMe polygons."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from support_surfaces.core.errors import InputError, blame
from support_surfaces.core.files import Array
from support_surfaces.formats import labelme
from support_surfaces.formats.folder import files_by_name
from support_surfaces.formats.images import COLOR_SUFFIXES, read_color, read_labels
from support_surfaces.image.classes import UNKNOWN, Classes
from support_surfaces.image.polygons import Polygon, paint

_MAX_CLASSES_BYTES = 1 << 16


@dataclass(frozen=True)
class LabelledPhoto:
    rgb: Array
    visible: Array
    complete: Array | None = None  # None where nobody labelled what is hidden
    polygons: tuple[Polygon, ...] | None = None  # the background as it was drawn, in shares of the photo's size
    unlisted: tuple[str, ...] = ()  # names of drawn polygons that are not classes


@dataclass(frozen=True)
class PhotoFiles:
    """The files of one labelled photo. Nothing is read until it is asked for."""

    classes: Classes
    rgb: Path
    labels: Path  # a label image or LabelMe polygons
    complete: Path | None

    @property
    def has_hidden_labels(self) -> bool:
        return self.complete is not None or self.labels.suffix.lower() in labelme.SUFFIXES

    def read(self) -> LabelledPhoto:
        rgb = read_color(self.rgb)
        if self.labels.suffix.lower() in labelme.SUFFIXES:
            return _from_polygons(rgb, labelme.read_polygons(self.labels, rgb.shape), self.classes)
        visible = _read_indices(self.labels, rgb.shape, len(self.classes.names))
        complete = _read_indices(self.complete, rgb.shape, len(self.classes.background)) if self.complete else None
        return LabelledPhoto(rgb, visible, complete)


def list_photos(folder: Path) -> dict[str, Path]:
    """The photos in a folder's `rgb/`, or else in the folder itself, by name."""
    photos = files_by_name(folder / "rgb" if (folder / "rgb").is_dir() else folder, COLOR_SUFFIXES)
    if not photos:
        raise InputError(f"{folder}: " + ("no photos in it or in its rgb/" if folder.is_dir() else "no such folder"))
    return photos


def list_labelled(folders: list[Path]) -> list[PhotoFiles]:
    """The photos that have labels, from folders that share one set of classes."""
    found: list[PhotoFiles] = []
    for folder in folders:
        photos, classes = list_photos(folder), read_classes(folder / "classes.yaml")
        if found and classes != found[0].classes:
            raise InputError(f"{folder}: its classes.yaml differs from that of {folders[0]}")
        labels = {
            **files_by_name(next(iter(photos.values())).parent, labelme.SUFFIXES),
            **files_by_name(folder / "polygons", labelme.SUFFIXES),
            **files_by_name(folder / "visible", (".png",)),
        }
        if not labels.keys() & photos.keys():
            raise InputError(f"{folder}: no photo has labels; add visible/NAME.png, or LabelMe files in polygons/")
        complete = files_by_name(folder / "complete", (".png",))
        found += [
            PhotoFiles(classes, photos[name], labels[name], complete.get(name)) for name in photos if name in labels
        ]
    return found


def read_classes(path: Path) -> Classes:
    with blame(path):
        if path.stat().st_size > _MAX_CLASSES_BYTES:
            raise InputError(f"larger than the limit of {_MAX_CLASSES_BYTES >> 10} kB")
        try:
            # BaseLoader makes every value text, so that a class called "no" or "007" keeps its name.
            document = yaml.load(path.read_bytes(), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"not valid YAML ({error})") from error
        groups = [document.get(key) if isinstance(document, dict) else None for key in ("background", "foreground")]
        if not all(isinstance(names, list) and all(isinstance(name, str) for name in names) for names in groups):
            raise InputError("it needs two lists of names, as in `background: [road, sky]` and `foreground: [car]`")
        return Classes(*(tuple(name.strip() for name in names or ()) for names in groups))


def _read_indices(path: Path, shape: tuple[int, ...], count: int) -> Array:
    labels = read_labels(path)
    if labels.shape != shape[:2]:
        raise InputError(f"{path}: labels are one channel at the photo's size, {shape[:2]}, not {labels.shape}")
    stray = labels[(labels >= count) & (labels != UNKNOWN)]
    if stray.size:
        raise InputError(f"{path}: it holds the label {stray[0]}, but only 0 to {count - 1} and {UNKNOWN} can be here")
    return labels.astype(np.uint8)


def _from_polygons(rgb: Array, drawn: list[tuple[str, Array]], classes: Classes) -> LabelledPhoto:
    """Background polygons run behind everything else. What a polygon with an unlisted name covers is unknown."""
    labels = (classes.find(name) for name, _ in drawn)
    polygons = [
        Polygon(UNKNOWN if label is None else label, *shape) for label, shape in zip(labels, drawn, strict=True)
    ]
    background = tuple(polygon for polygon in polygons if polygon.label < len(classes.background))
    complete = paint(background, np.full(rgb.shape[:2], UNKNOWN, np.uint8))
    visible = paint([polygon for polygon in polygons if polygon.label >= len(classes.background)], complete.copy())
    unlisted = tuple(polygon.name.strip() for polygon in polygons if polygon.label == UNKNOWN)
    return LabelledPhoto(rgb, visible, complete, background, unlisted)
