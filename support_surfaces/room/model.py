"""Everything that the 3D detector learns, and its file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from support_surfaces.core.classifier import Classifier
from support_surfaces.core.context import Context
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array, checking, load_arrays, nested, part, save_arrays
from support_surfaces.core.shapes import ShapeBank
from support_surfaces.room.alignment import UP_CHANNELS
from support_surfaces.room.assembly import KIND_CHANNELS
from support_surfaces.room.configurations import HINTS
from support_surfaces.room.evidence import CHANNELS, COUPLINGS
from support_surfaces.room.heights import AGGREGATE_CHANNELS, HIGHEST_RAISED, PROFILE_CHANNELS, HeightModel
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
        reader, prior, svm, threshold = self.heights
        arrays = {"shapes": self.shapes.masks, "calibration": self.calibration}
        arrays |= nested("heights", {"prior": prior, "svm": svm, "threshold": threshold})
        for name in ("up", "labels", "context", "kinds"):
            arrays |= nested(name, getattr(self, name).arrays())
        save_arrays(path, "surface model", FORMAT_VERSION, arrays | nested("profile", reader.arrays()))

    @classmethod
    def load(cls, model: str | Path) -> "Model":
        """`model` is the name of a shipped model, or a path."""
        path = SHIPPED.get(model, Path(model)) if isinstance(model, str) else model
        if not path.is_file():
            raise InputError(f"{model}: no such model; give {', '.join(SHIPPED)} or the path of a file from `train`")
        arrays = load_arrays(path, "surface model", FORMAT_VERSION)
        with checking(path, "surface model"):
            up, labels, reader, kinds = (
                Classifier.from_arrays(part(name, arrays)) for name in ("up", "labels", "profile", "kinds")
            )
            prior = _finite(arrays["heights.prior"], HIGHEST_RAISED + 1)
            svm = _finite(arrays["heights.svm"], AGGREGATE_CHANNELS + 1)
            heights = HeightModel(reader, prior, svm, float(arrays["heights.threshold"].item()))
            context, shapes = Context.from_arrays(part("context", arrays)), ShapeBank(arrays["shapes"])
            loaded = cls(up, labels, heights, context, shapes, _finite(arrays["calibration"], 2, 2), kinds)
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


def _finite(array: Array, *shape: int) -> Array:
    values = array.astype(np.float32).reshape(shape)
    if not np.isfinite(values).all():
        raise ValueError("it holds numbers that are not finite")
    return values
