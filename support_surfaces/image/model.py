"""A photo model, and its file of plain arrays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from support_surfaces.core.context import Context
from support_surfaces.core.errors import InputError, import_extra
from support_surfaces.core.files import Array, checking, load_arrays, nested, part, save_arrays
from support_surfaces.core.overlap import MaskBank
from support_surfaces.image import dino
from support_surfaces.image.classes import Classes
from support_surfaces.image.completion import EXTRA_CHANNELS, Completer
from support_surfaces.image.crf import Crf, Weights
from support_surfaces.image.detections import ASPECT_EDGES, MASK_SIZE, PROPOSAL_FEATURES, ObjectDetector
from support_surfaces.image.network import Network
from support_surfaces.image.settings import SHIPPED, LabelSettings
from support_surfaces.image.transfer import GRID, PolygonBank
from support_surfaces.image.trees import Trees
from support_surfaces.image.unary import Unary

FOLDER = Path(__file__).resolve().parents[1] / "data" / "models"
_KIND, _VERSION = "photo model", 1
_HALF_PRECISION = ("network.hidden", "network.output", "trees.leaves", "bank.points")
_INDICES = ("trees.features", "masks.runs", "masks.first_run", "bank.owners", "bank.first_point")
_LARGEST = 60_000  # of any weight, so that no sum overflows


@dataclass(frozen=True)
class PhotoModel:
    classes: Classes
    unary: Unary
    detector: ObjectDetector
    crf: Crf
    completer: Completer

    @classmethod
    def load(cls, name_or_path: str | Path) -> PhotoModel:
        path = model_path(name_or_path)
        arrays = load_arrays(path, _KIND, _VERSION)
        with checking(path, _KIND):
            return cls.from_arrays(arrays)

    def save(self, path: str | Path) -> None:
        unary, bank = self.unary, self.completer.bank
        arrays: dict[str, Any] = {
            **nested("classes", vars(self.classes)),
            **nested("vocabulary", {str(index): words for index, words in enumerate(unary.vocabularies)}),
            **nested("network", vars(unary.network)),
            "trust": unary.trust,
            **nested("trees", vars(unary.trees)),
            **nested("detector", vars(self.detector)),
            **nested("crf", vars(self.crf)),
            **nested("context", self.completer.context.arrays()),
            "spread": self.completer.spread,
            **nested("masks", {"runs": bank.masks.runs, "first_run": bank.masks.first_run}),
            **nested("bank", {name: value for name, value in vars(bank).items() if name != "masks"}),
        }
        save_arrays(path, _KIND, _VERSION, arrays | {name: arrays[name].astype(np.float16) for name in _HALF_PRECISION})

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Array]) -> PhotoModel:
        """For use inside `checking`."""
        arrays = {name: _as_kernels_expect(name, array) for name, array in stored.items()}
        classes = Classes(*(tuple(map(str, arrays[f"classes.{group}"])) for group in ("background", "foreground")))
        words = part("vocabulary", arrays)
        vocabularies = tuple(words[str(index)] for index in range(len(words)))
        masks = MaskBank((len(classes.background), *GRID), **part("masks", arrays))
        bank: dict[str, Any] = {**part("bank", arrays), "one_photo": bool(arrays["bank.one_photo"])}
        model = cls(
            classes,
            Unary(vocabularies, Network(**part("network", arrays)), arrays["trust"], Trees(**part("trees", arrays))),
            ObjectDetector(**part("detector", arrays)),
            Crf(**part("crf", arrays)),
            Completer(Context.from_arrays(part("context", arrays)), PolygonBank(masks, **bank), bool(arrays["spread"])),
        )
        model._check()
        return model

    def _check(self) -> None:
        """The kernels check no bounds, so a file's parts must fit each other before a photo meets them."""
        count, background = len(self.classes.names), len(self.classes.background)
        context, bank = self.completer.context, self.completer.bank
        first = count + EXTRA_CHANNELS
        rounds = [
            (first + background * bool(index or self.completer.spread), background)
            for index in range(len(context.rounds))
        ]
        fits = {
            "detector": self.detector.weights.shape == (PROPOSAL_FEATURES,)
            and self.detector.masks.shape == (len(ASPECT_EDGES) + 1, MASK_SIZE, MASK_SIZE),
            "CRF": self.crf.weights.shape == (len(Weights()),) and self.crf.cooccurrence.shape == (count, count),
            "context": [(each.channels, each.classes) for each in [*context.rounds, context.final] if each]
            == [*rounds, (first + 2 * background, background)],
            "polygon bank": bank.first_point.shape == (bank.owners.size + 1,)
            and bank.owners.ndim == 1
            and bank.first_point[0] == 0
            and bank.points.shape == (bank.first_point[-1], 2)
            and (np.diff(bank.first_point) >= 3).all(),
        }
        for name, fitting in fits.items():
            if not fitting:
                raise ValueError(f"its {name} does not fit the rest")
        self.unary.check(count)


def model_path(name_or_path: str | Path) -> Path:
    if name_or_path in SHIPPED:
        return FOLDER / f"{name_or_path}.npz"
    if not Path(name_or_path).is_file():
        raise InputError(f"no model {str(name_or_path)!r}: give one of {', '.join(SHIPPED)}, or a trained model's path")
    return Path(name_or_path)


def check_extras(model: PhotoModel, settings: LabelSettings) -> None:
    """Fail before the first photo, not on each one."""
    if "graph-cut" in (settings.solver, settings.completion):
        import_extra("maxflow", "graphcut")
    if not model.unary.vocabularies:
        dino.load(dino.BACKBONE)
    if settings.detector == "detr":
        dino.load(dino.DETECTOR)


def _as_kernels_expect(name: str, array: Array) -> Array:
    if name == "format" or name.startswith("classes."):
        return array
    if name in _INDICES:
        return array.astype(np.int32, order="C", casting="same_kind")
    # A branch that ends early has the largest float as its threshold.
    largest = np.finfo(np.float32).max if name == "trees.thresholds" else np.float32(_LARGEST)
    if not np.abs(array).max(initial=0) <= largest:
        raise ValueError(f"its {name} holds numbers that are too large, or not finite")
    return array.astype(np.float32, order="C", casting="same_kind")
