"""`evaluate`: score the 3D detector against a folder's truth, and say where the score was lost."""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from support_surfaces.cli.batch import Batch, add_batch_arguments
from support_surfaces.cli.detecting import DetectorChoice, add_detector_arguments
from support_surfaces.core.errors import InputError, blame

if TYPE_CHECKING:
    from support_surfaces.formats.folder import Frame
    from support_surfaces.training.rooms.metrics import Tally


class Scores(NamedTuple):
    tally: "Tally"
    geometry: dict[str, float]
    worst: list["Frame"]  # every frame, the most errors first
    failures: int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With --labels it scores a photo model instead: see `evaluate --labels --help`."
    parser.add_argument("folder", type=Path, help="a frame folder with truth/, or a folder of them")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="for figures.json, the plots and the worst frames")
    parser.add_argument("--worst", type=int, default=8, metavar="N", help="frames to draw (default 8)")
    add_detector_arguments(parser)
    add_batch_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from support_surfaces.formats.folder import find_frames

    frames = [frame for frame in find_frames(arguments.folder) if frame.truth_path]
    if not frames:
        raise InputError(f"{arguments.folder}: no frame has a file in truth/")
    choice = DetectorChoice.of(arguments)
    scores = score_frames(frames, choice, arguments)
    print_figures(scores.tally)
    lost = {group: scores.tally.lost_by_cause(group) for group in ("raised", "raised_hidden")}
    print("\nAP lost to            raised  raised_hidden")
    for cause in lost["raised"]:
        print(f"{cause:20}  {lost['raised'][cause]:6.3f}  {lost['raised_hidden'][cause]:13.3f}")
    print("", *(f"{name:26}{value:.4f}" for name, value in scores.geometry.items()), sep="\n")
    if arguments.out:
        _write_report(arguments.out, scores, lost)
        _draw_worst(arguments.out / "worst", scores.worst[: max(arguments.worst, 0)], choice)
    return int(scores.failures > 0)


def score_frames(frames: Sequence["Frame"], choice: DetectorChoice, arguments: argparse.Namespace) -> Scores:
    from support_surfaces.training.rooms.geometry import summarise_geometry

    choice.load()  # a bad model is one error, not one a frame
    batch = Batch(partial(_score_frame, choice), frames, arguments)
    total, geometry, errors = None, [], {}
    for frame, tally, measured in batch:
        total, errors[frame] = tally + total if total else tally, tally.raised_errors()
        geometry.append(measured)
    if total is None:
        raise InputError("no frame could be scored")
    return Scores(total, summarise_geometry(geometry), sorted(errors, key=lambda frame: -errors[frame]), batch.failures)


def print_figures(tally: "Tally") -> None:
    from support_surfaces.training.rooms.metrics import GROUPS

    print("                   AP  precision  recall (at 0.5)")
    for group in GROUPS:
        ap, precision, recall, cells = tally.figures(group).values()
        print(f"{group:14}  {ap:.3f}  {precision:9.3f}  {recall:6.3f}" if cells else f"{group:14}  no true cells")


def _score_frame(choice: DetectorChoice, frame: "Frame") -> tuple["Frame", "Tally", Any]:
    from support_surfaces.formats.truth import Truth
    from support_surfaces.training.rooms.geometry import measure_geometry
    from support_surfaces.training.rooms.metrics import sample_scene, tally_scene

    assert frame.truth_path
    truth, depth = Truth.load(frame.truth_path), frame.depth()
    with blame(frame.depth_path):
        scene = choice.load().detect(depth, frame.camera)
    sampled = sample_scene(scene, truth)
    return frame, tally_scene(scene, truth, sampled), measure_geometry(scene, truth, sampled)


def _write_report(folder: Path, scores: Scores, lost: dict[str, dict[str, float]]) -> None:
    from support_surfaces.core.files import write_text
    from support_surfaces.draw.plots import plot_panels
    from support_surfaces.training.rooms.metrics import GROUPS

    tally = scores.tally
    figures = {group: tally.figures(group) for group in GROUPS}
    write_text(folder / "figures.json", json.dumps(figures | {"lost": lost, "geometry": scores.geometry}, indent=1))

    def curves(*groups: str) -> dict[str, Any]:
        found = {f"{group}, AP {figures[group]['ap']:.3f}": tally.curve(group) for group in groups}
        return {
            name: (curve.recall[curve.recall > 0], curve.precision[curve.recall > 0]) for name, curve in found.items()
        }

    panels = {"Raised": curves("raised", "raised_visible", "raised_hidden"), "Floor": curves("floor", "floor_hidden")}
    plot_panels(folder / "precision-recall.png", panels, "recall", "precision")
    lines = {group: tally.reliability(group) for group in ("raised_visible", "raised_hidden")}
    plot_panels(folder / "reliability.png", {"Reliability": lines}, "probability", "share right", diagonal=True)


def _draw_worst(folder: Path, frames: Sequence["Frame"], choice: DetectorChoice) -> None:
    from support_surfaces.formats.images import write_image
    from support_surfaces.formats.truth import Truth
    from support_surfaces.training.rooms.gallery import draw_errors

    for rank, frame in enumerate(frames, 1):
        assert frame.truth_path
        scene = choice.load().detect(frame.depth(), frame.camera)
        picture = draw_errors(
            scene, Truth.load(frame.truth_path), frame.color() if choice.settings.color_registered else None
        )
        write_image(folder / f"{rank:02}-{frame.name.replace('/', '-')}.png", picture)
