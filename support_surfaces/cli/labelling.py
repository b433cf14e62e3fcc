"""What `label` and `evaluate --labels` share: a labeler for other processes, and a way to know finished work."""

import hashlib
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

from support_surfaces import __version__
from support_surfaces.image.labeler import Labeler
from support_surfaces.image.model import model_path
from support_surfaces.image.settings import LabelSettings


@dataclass(frozen=True)
class LabelerChoice:
    """Cheap to send to another process, which then loads it once."""

    path: Path = field(repr=False)  # a model that has moved gives the same answers
    digest: str
    settings: LabelSettings

    @classmethod
    def of(cls, model: str, settings: LabelSettings) -> "LabelerChoice":
        path = model_path(model).resolve()
        choice = cls(path, file_digest(path), settings)
        choice.load()  # a bad model or a missing extra gets one line, not one a photo
        return choice

    def load(self) -> Labeler:
        return _load(self)


@lru_cache(maxsize=16)
def _load(choice: LabelerChoice) -> Labeler:
    return Labeler(choice.path, **asdict(choice.settings))


def fingerprint_of(*sources: object) -> str:
    """Changes whenever a result made from `sources` would."""
    return hashlib.sha256(repr((__version__, sources)).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
