"""The CRF's unary terms: a network scores regions or DINOv2 patches, and boosted trees decide each cell."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from support_surfaces.image import dino
from support_surfaces.image.features import Appearance
from support_surfaces.image.network import Network
from support_surfaces.image.photo import STRIDE, Bytes, Floats, blur, log, resize, softmax
from support_surfaces.image.regions import describe_regions, region_indices, region_means
from support_surfaces.image.segments import Segments
from support_surfaces.image.trees import Trees


@dataclass(frozen=True)
class Observation:
    """Everything that is measured in a working image."""

    cells: Floats  # (rows, columns, features), Lab first
    segments: Segments
    descriptors: Floats  # a row per region, or per patch
    from_patches: bool

    @classmethod
    def of(
        cls, image: Bytes, vocabularies: tuple[Floats, ...], patches: Callable[[Bytes], Floats] = dino.patch_features
    ) -> Observation:
        """Without vocabularies, the descriptors are learned features."""
        appearance = Appearance.of(image)
        segments = Segments.of(appearance)
        descriptors = describe_regions(appearance, segments, vocabularies) if vocabularies else patches(image)
        return cls(appearance.cells, segments, descriptors, not vocabularies)

    @property
    def colour(self) -> Floats:
        return np.ascontiguousarray(self.cells[:, :, :3], np.float32)

    @property
    def patch_grid(self) -> tuple[int, int]:
        return dino.patch_grid((self.cells.shape[0] * STRIDE, self.cells.shape[1] * STRIDE))

    def opinions(self, scores: Floats) -> list[Floats]:
        """Spread the descriptors' log-probabilities over the lattice, at several scales of support."""
        regions = region_indices(self.segments)
        if self.from_patches:
            local = resize(scores.reshape(*self.patch_grid, -1), self.cells.shape)
            probabilities = softmax(local)
            opinions = [local, *log(region_means(self.segments, probabilities))[regions[:2]]]
        else:
            opinions = list(scores[regions])
            probabilities = softmax((opinions[0] + opinions[1] + opinions[2]) / 3)
        coarse = resize(probabilities, (15, 20))
        whole = np.broadcast_to(log(coarse.mean(axis=(0, 1))), probabilities.shape)
        return [*opinions, resize(log(blur(coarse, 1.5)), probabilities.shape), whole]


@dataclass(frozen=True)
class Unary:
    vocabularies: tuple[Floats, ...]
    network: Network
    trust: Floats  # the weight of each opinion in the score that boosting starts from
    trees: Trees

    def scores(self, observation: Observation, descriptor_scores: Floats | None = None) -> Floats:
        """(rows, columns, classes) log-probabilities. Training passes a held-out network's descriptor scores."""
        if descriptor_scores is None:
            descriptor_scores = self.network.log_probabilities(observation.descriptors)
        opinions = observation.opinions(descriptor_scores)
        features = np.dstack([observation.cells, *opinions])
        scores = self.trees.scores(features.reshape(-1, features.shape[2])).reshape(opinions[0].shape)
        for weight, opinion in zip(self.trust, opinions, strict=True):
            scores += weight * opinion
        return log(softmax(scores))

    def check(self, classes: int) -> None:
        """Raises a ValueError unless the parts fit together."""
        count, inner = self.trees.features.shape
        network, units = self.network, self.network.hidden.shape[1]
        shapes = [
            (self.trees.thresholds, (count, inner)),
            (self.trees.leaves, (count, inner + 1, classes)),
            (network.mean, (network.mean.size,)),
            (network.scale, network.mean.shape),
            (self.trust, (self.trust.size,)),
            *((words, (len(words), words.shape[1])) for words in self.vocabularies),
            (network.hidden, (len(network.mean) + 1, units)),
            (network.output, (units + 1, classes)),
        ]
        if inner & (inner + 1) or any(array.shape != shape for array, shape in shapes):
            raise ValueError("its unary terms do not fit together")
        # The code decides how many features there are, so measure a blank photo, just large enough to segment.
        blank = np.zeros((24 * STRIDE, 24 * STRIDE, 3), np.uint8)
        patches = np.zeros((np.prod(dino.patch_grid(blank.shape)), dino.WIDTH), np.float32)
        self.scores(Observation.of(blank, self.vocabularies, lambda _: patches))
