"""Training examples: each photo, mirrored and cropped copies, and copies with another photo's objects pasted in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from support_surfaces.formats.photos import LabelledPhoto
from support_surfaces.image.classes import UNKNOWN, Classes
from support_surfaces.image.photo import STRIDE, Bytes, Floats, blur, resize, resize_labels, working_image

FOLDS = 4
_WANTED, _MOST_COPIES = 1400, 3


@dataclass(frozen=True)
class Example:
    """A working image with its labels."""

    image: Bytes
    visible: Bytes
    complete: Bytes
    photo: int  # where it came from, so that no stage learns from its own photo's answers
    pasted: bool = False

    @property
    def fold(self) -> int:
        return self.photo % FOLDS

    @property
    def half(self) -> int:
        return self.fold % 2


def shrink(photo: LabelledPhoto) -> LabelledPhoto:
    """The photo at the working size."""
    image = working_image(photo.rgb)
    complete = None if photo.complete is None else resize_labels(photo.complete, image.shape)
    return replace(photo, rgb=image, visible=resize_labels(photo.visible, image.shape), complete=complete)


def complete_labels(photo: LabelledPhoto, classes: Classes) -> Bytes:
    """Without hidden labels, only the visible background is known."""
    if photo.complete is not None:
        return photo.complete
    return np.where(photo.visible < len(classes.background), photo.visible, UNKNOWN).astype(np.uint8)


def class_shares(labels: Bytes, count: int) -> Floats:
    """(rows, columns, count): how much of each lattice cell each class covers. Unknown pixels cover nothing."""
    rows, columns = labels.shape[0] // STRIDE, labels.shape[1] // STRIDE
    cells = (np.arange(rows * STRIDE) // STRIDE)[:, None] * columns + np.arange(columns * STRIDE) // STRIDE
    counts = np.bincount(
        (cells * (count + 1) + np.minimum(labels, count)).ravel(), minlength=rows * columns * (count + 1)
    )
    return counts.reshape(rows, columns, count + 1)[:, :, :count].astype(np.float32) / STRIDE**2


def make_examples(photos: Sequence[LabelledPhoto], classes: Classes, rng: np.random.Generator) -> list[Example]:
    """Up to three examples a photo, fewer for large sets. `photos` are at the working size."""
    originals = [
        Example(photo.rgb, photo.visible, complete_labels(photo, classes), n) for n, photo in enumerate(photos)
    ]
    donors: list[list[Example]] = [[] for _ in range(FOLDS)]
    for example in originals:
        if 0.02 < foreground(example.visible, classes).mean() < 0.4:
            donors[example.fold].append(example)
    copies = int(np.clip(round(_WANTED / len(photos)), 1, _MOST_COPIES))
    examples = []
    for photo, original in zip(photos, originals, strict=True):
        others = [donor for donor in donors[original.fold] if donor is not original]
        for copy in range(copies) if copies > 1 else [original.photo // FOLDS % 2]:
            example = _reframed(original, rng, mirror=copy == 1 or rng.random() < 0.75) if copy else original
            if copy == 1 and photo.complete is None and others:
                example = _pasted(example, others[rng.integers(len(others))], classes, rng)
            examples.append(example)
    return examples


def foreground(visible: Bytes, classes: Classes) -> Bytes:
    return (visible >= len(classes.background)) & (visible != UNKNOWN)


def _reframed(example: Example, rng: np.random.Generator, mirror: bool) -> Example:
    """Another framing, exposure and white balance."""
    shape = np.array(example.visible.shape)
    size = (shape * rng.uniform(0.75, 0.97)).astype(int)
    top, left = rng.integers(shape - size + 1)

    def cut(pixels: Bytes) -> Bytes:
        return np.ascontiguousarray(pixels[top : top + size[0], left : left + size[1]][:, :: -1 if mirror else 1])

    image = cv2.resize(cut(example.image), example.visible.shape[::-1], interpolation=cv2.INTER_CUBIC)
    image = cv2.transform(image, np.diag(rng.uniform(0.85, 1.15) * rng.uniform(0.96, 1.04, 3)))
    visible, complete = (resize_labels(cut(labels), image.shape) for labels in (example.visible, example.complete))
    return Example(image, visible, complete, example.photo)


def _pasted(example: Example, donor: Example, classes: Classes, rng: np.random.Generator) -> Example:
    """The objects get a soft edge, so that there is no seam to learn."""
    shape = example.visible.shape
    shift = random_shift(shape, rng)
    pixels = cv2.warpAffine(resize(donor.image, shape), shift, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    labels = shifted(resize_labels(donor.visible, shape), shift, UNKNOWN)
    covered = foreground(labels, classes)
    alpha = blur(covered.astype(np.float32), rng.uniform(0.4, 1.2))[:, :, None]
    image = (alpha * pixels + (1 - alpha) * example.image + 0.5).astype(np.uint8)
    return Example(image, np.where(covered, labels, example.visible), example.complete, example.photo, pasted=True)


def random_shift(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """An affine map by whole pixels. Objects keep about their own height in the frame, as real ones do."""
    return np.array([[1, 0, rng.uniform(-0.25, 0.25) * shape[1]], [0, 1, rng.uniform(-0.12, 0.12) * shape[0]]]).round()


def shifted(maps: Bytes, shift: Floats, border: int) -> Bytes:
    right, down = shift[:, 2].astype(int)
    margins = [(max(down, 0), max(-down, 0)), (max(right, 0), max(-right, 0)), (0, 0)][: maps.ndim]
    return np.pad(maps, margins, constant_values=border)[margins[0][1] :, margins[1][1] :][
        : maps.shape[0], : maps.shape[1]
    ]
