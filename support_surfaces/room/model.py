"""Everything that the 3D detector learns, and its file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from support_surfaces.core.classifier import Classifier
from support_surfaces.core.context import Context
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array, checking, finite, load_arrays, nested, part, save_arrays
from support_surfaces.core.shapes import ShapeBank
from support_surfaces.room.alignment import UP_CHANNELS
from support_surfaces.room.assembly import KIND_CHANNELS
from support_surfaces.room.configurations import HINTS
from support_surfaces.room.evidence import CHANNELS, COUPLINGS
from support_surfaces.room.heights import PROFILE_CHANNELS, HeightModel
from support_surfaces.room.labels import LABEL_CHANNELS, LABELS
from support_surfaces.room.surfaces import KINDS

FORMAT_VERSION = 1
SHIPPED = {name: Path(__file__).parents[1] / "data" / "models" / f"{name}.npz" for name in ("default", "rendered")}


@dataclass(frozen=True)
class Model:
    up: Classifier
    labels: Classifier
    heights: HeightModel
    context: Context
    shapes: ShapeBank
    calibration: Array  # (2, 2): for seen and for hidden cells, the scale and the shift of the logits
    kinds: Classifier

    def save(self, path: str | Path) -> None:
        save_arrays(path, "surface model", FORMAT_VERSION, self._arrays())

    def fingerprint(self) -> str:
        """Differs between models that differ in any weight."""
        return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in self._arrays().values())).hexdigest()

    def _arrays(self) -> dict[str, Any]:
        arrays = {"shapes": self.shapes.masks, "calibration": self.calibration}
        for name in ("up", "labels", "heights", "context", "kinds"):
            arrays |= nested(name, getattr(self, name).arrays())
        return arrays

    @staticmethod
    def locate(model: str | Path) -> Path:
        """`model` is the name of a shipped model, or a path."""
        path = SHIPPED.get(model, Path(model)) if isinstance(model, str) else model
        if not path.is_file():
            raise InputError(f"{model}: no such model; give {', '.join(SHIPPED)} or the path of a file from `train`")
        return path

    @classmethod
    def load(cls, model: str | Path) -> "Model":
        path = cls.locate(model)
        arrays = load_arrays(path, "surface model", FORMAT_VERSION)
        with checking(path, "surface model"):
            up, labels, kinds = (Classifier.from_arrays(part(name, arrays)) for name in ("up", "labels", "kinds"))
            heights = HeightModel.from_arrays(part("heights", arrays))
            context, shapes = Context.from_arrays(part("context", arrays)), ShapeBank(arrays["shapes"])
            loaded = cls(up, labels, heights, context, shapes, finite(arrays["calibration"], 2, 2), kinds)
            loaded._check()
            return loaded

    def _check(self) -> None:
        first, *later = self.context.rounds
        with_beliefs = CHANNELS + 1 + COUPLINGS
        expected = [
            (self.up, UP_CHANNELS, 1),
            (self.labels, LABEL_CHANNELS, len(LABELS)),
            (self.heights.reader, PROFILE_CHANNELS, 3),
            (self.kinds, KIND_CHANNELS, len(KINDS)),
            (first, CHANNELS, 1),
            *((classifier, with_beliefs, 1) for classifier in later),
            *([(self.context.final, with_beliefs + HINTS, 1)] if self.context.final else []),
        ]
        if any((each.channels, each.classes) != (channels, classes) for each, channels, classes in expected):
            raise ValueError("it was trained on other evidence than this release gathers")
