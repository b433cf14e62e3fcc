"""The work of `label`, apart from its arguments so that `--help` imports none of it."""

import argparse
import hashlib
import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from support_surfaces.cli.batch import Batch
from support_surfaces.cli.labelling import LabelerChoice, file_digest, fingerprint_of
from support_surfaces.cli.options import given_settings
from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.draw.labels import picture
from support_surfaces.formats.bags.names import is_bag
from support_surfaces.formats.images import read_color, write_image
from support_surfaces.formats.labelings import write_labeling, written_fingerprint
from support_surfaces.formats.photos import list_photos
from support_surfaces.image.classes import GEOMETRIC
from support_surfaces.image.overhead import ground_labels, overhead_view
from support_surfaces.image.settings import LabelSettings, OverheadSettings

_BAG_WINDOW = 32  # images held in memory
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Job:
    labeler: LabelerChoice
    out: Path
    pictures: bool
    geometric: bool
    camera_height: float | None
    view: OverheadSettings

    def label_file(self, path: Path) -> bool:
        return self._update(path.stem, file_digest(path), lambda: read_color(path))

    def label_image(self, named: tuple[str, Array]) -> bool:
        name, rgb = named
        return self._update(name, hashlib.sha256(rgb.tobytes()).hexdigest(), lambda: rgb)

    def _update(self, name: str, digest: str, read: Callable[[], Array]) -> bool:
        """Labels a photo, unless an earlier run has done so in just the same way."""
        # Files from a run with other options may still lie there, so the choice of outputs counts too.
        fingerprint = fingerprint_of(self.labeler, self.pictures, self.geometric, self.camera_height, self.view, digest)
        whole = all(output.is_file() for output in self.outputs(name).values())
        if whole and written_fingerprint(self.out, name) == fingerprint:
            return False
        self._label(name, read(), fingerprint)
        return True

    def outputs(self, name: str) -> dict[str, Path]:
        parts = ["visible", "complete"] + ["pictures"] * self.pictures + ["geometric"] * self.geometric
        parts += ["overhead-visible", "overhead-complete"] * (self.camera_height is not None)
        return {part: self.out / part / f"{name}.{'jpg' if part == 'pictures' else 'png'}" for part in parts}

    def _label(self, name: str, rgb: Array, fingerprint: str) -> None:
        labeling, paths, overhead = self.labeler.load().label(rgb), self.outputs(name), None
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
    labeler = LabelerChoice.of(arguments.model, LabelSettings(**given_settings(arguments, LabelSettings)))
    view = OverheadSettings(**given_settings(arguments, OverheadSettings))
    if arguments.camera_height is not None:
        ground_labels(labeler.load().classes, arguments.camera_height)
    job = _Job(labeler, out, arguments.pictures, arguments.geometric, arguments.camera_height, view)
    if is_bag(source):
        return _label_bag(job, arguments)

    photos = list(list_photos(source).values()) if source.is_dir() else [source]
    if photos[0].parent.resolve() in {path.parent.resolve() for path in job.outputs("any").values()}:
        raise InputError(f"{out}: the results would land among the photos; choose another --out")
    batch = Batch(job.label_file, photos, arguments, unit="photo", items_per_process=30)
    _report(out, list(batch))
    return int(batch.failures > 0)


def _label_bag(job: _Job, arguments: argparse.Namespace) -> int:
    from support_surfaces.formats.bags.frames import ColorImages

    images = ColorImages(arguments.source, arguments.topic)
    named = ((images.name(image.stamp), image.rgb) for image in tqdm(images, unit="photo", disable=None, leave=False))
    done: list[bool] = []
    while window := list(islice(named, _BAG_WINDOW)):
        batch = Batch(job.label_image, window, arguments, unit="photo", items_per_process=_BAG_WINDOW // 2)
        done += batch
        if batch.failures:  # the images are decoded already, so it is the writing that fails
            return 1
    if not done:
        raise InputError(f"{arguments.source}: none of its colour images could be read")
    _report(job.out, done)
    return int(bool(images.skipped))


def _report(out: Path, done: list[bool]) -> None:
    if done:
        _log.info("%s: %d labelled, %d already up to date", out, sum(done), len(done) - sum(done))
