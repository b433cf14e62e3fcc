"""The work of `label`, apart from its arguments so that `--help` imports none of it."""

import argparse
import hashlib
import logging
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from tqdm import tqdm

from support_surfaces import __version__
from support_surfaces.cli.batch import Batch
from support_surfaces.cli.options import given_settings
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.draw.labels import picture
from support_surfaces.formats.bags.storage import is_bag
from support_surfaces.formats.images import read_color, write_image
from support_surfaces.formats.labelings import write_labeling, written_fingerprint
from support_surfaces.formats.photos import list_photos
from support_surfaces.image.classes import GEOMETRIC
from support_surfaces.image.labeler import Labeler
from support_surfaces.image.model import model_path
from support_surfaces.image.overhead import ground_labels, overhead_view
from support_surfaces.image.settings import LabelSettings, OverheadSettings

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """A labeler in a form that is cheap to send to another process, which then loads it once."""

    path: Path
    digest: str
    settings: LabelSettings

    @classmethod
    def of(cls, model: str, settings: LabelSettings) -> "Recipe":
        path = model_path(model).resolve()
        recipe = cls(path, _digest(path), settings)
        labeler_for(recipe)  # a bad model or a missing extra gets one line, not one a photo
        return recipe


@lru_cache(maxsize=16)
def labeler_for(recipe: Recipe) -> Labeler:
    return Labeler(recipe.path, **asdict(recipe.settings))


@dataclass(frozen=True)
class _Job:
    recipe: Recipe
    out: Path
    pictures: bool
    geometric: bool
    camera_height: float | None
    view: OverheadSettings

    def __call__(self, path: Path) -> bool:
        """Labels a photo, unless an earlier run has done so in just the same way."""
        made_from = __version__, self.recipe.digest, self.recipe.settings, self.camera_height, self.view, _digest(path)
        fingerprint = hashlib.sha256(repr(made_from).encode()).hexdigest()[:32]
        whole = all(output.is_file() for output in self.outputs(path.stem).values())
        if whole and written_fingerprint(self.out, path.stem) == fingerprint:
            return False
        self.label(path.stem, read_color(path), fingerprint)
        return True

    def outputs(self, name: str) -> dict[str, Path]:
        parts = ["visible", "complete"] + ["pictures"] * self.pictures + ["geometric"] * self.geometric
        parts += ["overhead-visible", "overhead-complete"] * (self.camera_height is not None)
        return {part: self.out / part / f"{name}.{'jpg' if part == 'pictures' else 'png'}" for part in parts}

    def label(self, name: str, rgb: Array, fingerprint: str = "") -> None:
        labeling, paths, overhead = labeler_for(self.recipe).label(rgb), self.outputs(name), None
        (self.out / "layouts" / f"{name}.json").unlink(missing_ok=True)  # it vouches for the other files
        if self.camera_height is not None:
            overhead = overhead_view(labeling, self.camera_height, **asdict(self.view))
            write_image(paths["overhead-visible"], overhead.visible)
            write_image(paths["overhead-complete"], overhead.complete)
        if self.geometric:
            write_image(paths["geometric"], labeling.regrouped(GEOMETRIC))
        if self.pictures:
            write_image(paths["pictures"], picture(rgb, labeling, overhead))
        write_labeling(self.out, name, labeling, fingerprint)


def label_source(arguments: argparse.Namespace) -> int:
    source, out = arguments.source, arguments.out
    if not source.exists():
        raise InputError(f"{source}: no such photo, folder or bag")
    if (out / "classes.yaml").exists() or (out / "rgb").exists():
        raise InputError(f"{out}: this is a data folder, whose own labels would be overwritten; choose another --out")
    recipe = Recipe.of(arguments.model, LabelSettings(**given_settings(arguments, LabelSettings)))
    view = OverheadSettings(**given_settings(arguments, OverheadSettings))
    if arguments.camera_height is not None:
        ground_labels(labeler_for(recipe).classes, arguments.camera_height)
    job = _Job(recipe, out, arguments.pictures, arguments.geometric, arguments.camera_height, view)
    if is_bag(source):
        return _label_bag(job, source, arguments.topic)

    photos = list(list_photos(source).values()) if source.is_dir() else [source]
    if photos[0].parent.resolve() in {path.parent.resolve() for path in job.outputs("any").values()}:
        raise InputError(f"{out}: the results would land among the photos; choose another --out")
    batch = Batch(job, photos, arguments, unit="photo", items_per_process=30)
    done = list(batch)
    if done:
        _log.info("%s: %d labelled, %d already up to date", out, sum(done), len(done) - sum(done))
    return int(batch.failures > 0)


def _label_bag(job: _Job, bag: Path, topic: str | None) -> int:
    from support_surfaces.formats.bags.frames import ColorImages

    images, count = ColorImages(bag, topic), 0
    for image in tqdm(images, unit="photo", disable=None, leave=False):
        job.label(images.name(image.stamp), image.rgb)
        count += 1
    if not count:
        raise InputError(f"{bag}: none of its colour images could be read")
    _log.info("%s: %d labelled", job.out, count)
    return 0


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
