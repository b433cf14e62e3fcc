"""LabelMe polygons: the XML of the web tool, as StreetScenes and SUN09 use it, and the JSON of the desktop tool."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from support_surfaces.core.errors import InputError, blame
from support_surfaces.core.files import Array

SUFFIXES = (".xml", ".json")
MAX_BYTES = 64 << 20  # the JSON form may embed its photo
MAX_POLYGONS, MAX_CORNERS = 5_000, 200_000  # in one file
_FURTHEST = 10  # photo sizes that a corner may lie outside the photo
_LONGEST = 500  # photo sizes along one outline; OpenCV can take hours to fill a longer scribble
_MALFORMED = (
    ElementTree.ParseError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)

_Parsed = tuple[tuple[Any, Any], Iterator[tuple[str, Any]]]  # the stated width and height, and each name and corners


def read_polygons(path: Path, shape: tuple[int, ...]) -> list[tuple[str, Array]]:
    """Each polygon's name and its (n, 2) corners as shares of the width and height of a photo of `shape`.

    A size stated in the file replaces `shape`, so that annotations outlive a rescaling of their photo.
    """
    parse = _from_xml if path.suffix.lower() == ".xml" else _from_json
    with blame(path), np.errstate(all="raise", under="ignore"):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MB")
        try:
            stated, shapes = parse(path.read_bytes())
            polygons = list(islice(shapes, MAX_POLYGONS + 1))
            if len(polygons) > MAX_POLYGONS or sum(len(points) for _, points in polygons) > MAX_CORNERS:
                raise InputError(f"past the limit of {MAX_POLYGONS} polygons and {MAX_CORNERS} corners")
            size = _size(stated, shape)
            shares = [(name, _shares(name, points, size)) for name, points in polygons]
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"not a LabelMe file (it has no {error})") from error
        except _MALFORMED as error:
            raise InputError(f"not a LabelMe file ({error})") from error
    return [(name, points) for name, points in shares if len(points) >= 3]


def _size(stated: tuple[Any, Any], shape: tuple[int, ...]) -> Array:
    width, height = (float(side or 0) or actual for side, actual in zip(stated, shape[1::-1], strict=True))
    if not (min(width, height) >= 1 and 0.97 < width * shape[0] / (height * shape[1]) < 1.03):
        raise InputError(
            f"drawn on a {width:g}x{height:g} photo, but this one is {shape[1]}x{shape[0]}: was it cropped or turned?"
        )
    return np.array([width, height])


def _shares(name: str, points: Any, size: Array) -> Array:
    shares = (np.array(points, float).reshape(len(points), 2) + 0.5) / size
    if not (np.abs(shares) < _FURTHEST).all():
        raise InputError(f"a corner of {name.strip()[:40]!r} is missing, or far outside the photo")
    if np.abs(np.diff(shares, axis=0)).sum() > _LONGEST:
        raise InputError(f"the outline of {name.strip()[:40]!r} is past the limit of {_LONGEST} times the photo's size")
    return shares


def _not_a_polygon(name: str) -> InputError:
    return InputError(f"{name.strip()[:40]!r} is a mask or a box of another format; redraw it as a polygon")


def _from_xml(data: bytes) -> _Parsed:
    root = ElementTree.fromstring(data)
    if root.tag != "annotation":
        raise ValueError("its root is not <annotation>")
    shapes = (_xml_shape(item) for item in root.iterfind("object") if item.findtext("deleted", "").strip() != "1")
    return (root.findtext("imagesize/ncols", "").strip(), root.findtext("imagesize/nrows", "").strip()), shapes


def _xml_shape(item: ElementTree.Element) -> tuple[str, Any]:
    name, points = item.findtext("name", ""), item.findall("polygon/pt")
    # Passing over it would teach that the background is seen there. Pascal VOC files have the same root.
    if not points and any(child.tag in ("segm", "bndbox") for child in item):
        raise _not_a_polygon(name)
    return name, [(point.findtext("x"), point.findtext("y")) for point in points]


def _from_json(data: bytes) -> _Parsed:
    document = json.loads(data)
    return (document.get("imageWidth"), document.get("imageHeight")), map(_json_shape, document["shapes"])


def _json_shape(shape: dict[str, Any]) -> tuple[str, Any]:
    name, kind, points = str(shape["label"]), shape.get("shape_type"), shape["points"]
    if kind == "rectangle" and len(points) == 2:
        (left, top), (right, bottom) = points
        return name, [(left, top), (right, top), (right, bottom), (left, bottom)]
    if kind == "circle":
        centre, rim = np.array(points, float)
        angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        return name, centre + np.linalg.norm(rim - centre) * np.column_stack([np.cos(angles), np.sin(angles)])
    if kind == "mask":
        raise _not_a_polygon(name)
    return name, [] if kind in ("point", "points", "line", "linestrip") else points
