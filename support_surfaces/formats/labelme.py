"""LabelMe polygons: the XML of the web tool, as StreetScenes and SUN09 use it, and the JSON of the desktop tool."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array

SUFFIXES = (".xml", ".json")
MAX_BYTES = 64 << 20  # the JSON form may embed its photo
_MAX_COORDINATE = 1e6


def read_polygons(path: Path, shape: tuple[int, ...]) -> list[tuple[str, Array]]:
    """Each polygon's name and its (n, 2) corners as shares of the width and height of a photo of `shape`.

    A size stated in the file replaces `shape`, so that annotations outlive a rescaling of their photo.
    """
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB")
    parse = _from_xml if path.suffix.lower() == ".xml" else _from_json
    try:
        (width, height), shapes = parse(path.read_bytes())
        size = np.array([float(width or 0) or shape[1], float(height or 0) or shape[0]])
        polygons = [(name, np.array(points, float).reshape(len(points), 2)) for name, points in shapes]
        if not ((size >= 1).all() and all((np.abs(points) < _MAX_COORDINATE).all() for _, points in polygons)):
            raise ValueError("a size or coordinate is missing or out of range")
    except KeyError as error:
        raise InputError(f"{path}: not a LabelMe file (it has no {error})") from error
    except (ElementTree.ParseError, ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: not a LabelMe file ({error})") from error
    return [(name, (points + 0.5) / size) for name, points in polygons if len(points) >= 3]


def _from_xml(data: bytes) -> tuple[tuple[Any, Any], Iterator[tuple[str, Any]]]:
    root = ElementTree.fromstring(data)
    if root.tag != "annotation":
        raise ValueError("its root is not <annotation>")
    shapes = (
        (item.findtext("name", ""), [(pt.findtext("x"), pt.findtext("y")) for pt in item.iterfind("polygon/pt")])
        for item in root.iterfind("object")
        if item.findtext("deleted", "").strip() != "1"
    )
    return (root.findtext("imagesize/ncols", "").strip(), root.findtext("imagesize/nrows", "").strip()), shapes


def _from_json(data: bytes) -> tuple[tuple[Any, Any], Iterator[tuple[str, Any]]]:
    document = json.loads(data)
    shapes = ((str(shape["label"]), _corners(shape)) for shape in document["shapes"])
    return (document.get("imageWidth"), document.get("imageHeight")), shapes


def _corners(shape: dict[str, Any]) -> Any:
    kind, points = shape.get("shape_type") or "polygon", shape["points"]
    if kind == "rectangle" and len(points) == 2:
        (left, top), (right, bottom) = points
        return [(left, top), (right, top), (right, bottom), (left, bottom)]
    if kind == "circle":
        centre, rim = np.array(points, float)
        angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        return centre + np.linalg.norm(rim - centre) * np.column_stack([np.cos(angles), np.sin(angles)])
    if kind == "mask":
        raise ValueError("it holds a mask; redraw that as a polygon")
    return [] if kind in ("point", "points", "line", "linestrip") else points
