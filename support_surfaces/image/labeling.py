"""One photo's answers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.image.classes import Classes
from support_surfaces.image.detections import Box
from support_surfaces.image.photo import Bytes, Floats
from support_surfaces.image.polygons import Layout
from support_surfaces.image.upsampling import Upsampler


@dataclass(frozen=True, eq=False, repr=False)
class Labeling:
    """Label images are uint8 at the photo's size, and index `classes.names`."""

    classes: Classes
    visible: Bytes
    complete: Bytes  # background classes only, as if the foreground were not there
    layouts: tuple[Layout, ...]  # best first
    boxes: tuple[Box, ...]
    visible_probability: Floats  # (rows, columns, classes) on the lattice, which spans the photo
    complete_probability: Floats
    _upsampler: Upsampler

    @classmethod
    def of(
        cls, rgb: Bytes, classes: Classes, visible: Floats, complete: Floats, layouts: list[Layout], boxes: list[Box]
    ) -> Labeling:
        """Bring probabilities and boxes on the lattice, and polygons in shares, to the photo's pixels."""
        (height, width), (rows, columns) = rgb.shape[:2], visible.shape[:2]
        upsampler = Upsampler(rgb, (rows, columns))
        seen = visible[:, :, : len(classes.background)].sum(axis=2) ** 4
        return cls(
            classes,
            upsampler.labels(visible),
            upsampler.labels(complete, seen),
            tuple(tuple(polygon.scaled(width, height) for polygon in layout) for layout in layouts),
            tuple(box.scaled(width / columns, height / rows) for box in boxes),
            visible,
            complete,
            upsampler,
        )

    @property
    def inferred(self) -> Bytes:
        """True where `complete` is not simply what is seen."""
        return self.complete != self.visible

    def regrouped(self, groups: Mapping[str, Iterable[str]]) -> Bytes:
        """The visible labels in another label set, such as `classes.GEOMETRIC`, as indices into `groups`.

        Each group lists the classes in it; those that none lists go to the last group.
        """
        if not 0 < len(groups) <= len(self.classes.names):
            raise InputError(f"a label set needs 1 to {len(self.classes.names)} groups, not {len(groups)}")
        group_of = np.full(len(self.classes.names), len(groups) - 1)
        for group, names in enumerate(groups.values()):
            group_of[[label for label in map(self.classes.find, names) if label is not None]] = group
        return self._upsampler.labels(self.visible_probability @ np.eye(len(groups), dtype=np.float32)[group_of])

    def __repr__(self) -> str:
        return f"<Labeling of a {self.visible.shape[1]}x{self.visible.shape[0]} photo, {len(self.layouts)} layouts>"
