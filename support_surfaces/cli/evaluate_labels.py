"""`evaluate --labels`: score a photo model against a folder's labels."""

import argparse
import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from support_surfaces.cli.batch import Batch, add_batch_arguments
from support_surfaces.cli.label import add_model_argument
from support_surfaces.cli.options import add_settings, given_settings
from support_surfaces.core.errors import InputError
from support_surfaces.image.settings import LabelSettings
from support_surfaces.training.photos.settings import PhotoTraining

if TYPE_CHECKING:
    from support_surfaces.cli.labelling import LabelerChoice
    from support_surfaces.formats.photos import PhotoFiles
    from support_surfaces.training.photos.evaluation import PhotoScores

_GUESSES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="with classes.yaml, rgb/, and visible/ or LabelMe polygons/")
    add_model_argument(parser)
    parser.add_argument("--ablations", action="store_true", help="also score each ablation and baseline")
    parser.add_argument("--sweep", type=Path, nargs="+", metavar="FOLDER", help="train on these at each of --radii")
    parser.add_argument("--radii", type=int, nargs="+", default=[7, 15, 49, 120, 240], metavar="PIXELS")
    parser.add_argument("--out", type=Path, help="folder for figures.json, the plots, and scores to resume from")
    add_batch_arguments(parser)
    add_settings(parser, LabelSettings)
    add_settings(parser, PhotoTraining, "training, for --sweep")


def run(arguments: argparse.Namespace) -> int:
    from support_surfaces.formats.photos import list_labelled

    files = list_labelled([arguments.folder])
    return _sweep(arguments, files) if arguments.sweep else _score(arguments, files)


def _score(arguments: argparse.Namespace, files: list["PhotoFiles"]) -> int:
    from support_surfaces.cli.labelling import LabelerChoice
    from support_surfaces.training.photos.evaluation import VARIANTS
    from support_surfaces.training.photos.metrics import accuracies, polygon_figures

    given = {"layouts": _GUESSES, **given_settings(arguments, LabelSettings)}
    variants = {"model": {}, **(VARIANTS if arguments.ablations else {})}
    choices = [LabelerChoice.of(arguments.model, LabelSettings(**given | changes)) for changes in variants.values()]
    classes = choices[0].load().classes
    if classes != files[0].classes:
        raise InputError(
            f"{arguments.folder}: its classes are not the model's ({', '.join(classes.names)}); set --model"
        )
    job = partial(_score_photo, choices, arguments.out)
    batch = Batch(job, files, arguments, unit="photo", items_per_process=30)
    results = list(batch)
    if not results:
        return 1
    counts, outcomes = [each.counts for each in results], [each.polygons for each in results]
    labels = {name: accuracies(each) for name, each in zip(variants, zip(*counts, strict=True), strict=True)}
    polygons = (
        polygon_figures(outcomes, classes, given["layouts"]) if any(len(each.guessed) for each in outcomes) else {}
    )

    _print_table(f"{len(results)} photos", labels["model"])
    if arguments.ablations:
        _print_table(
            "pixel accuracy", {name: {g: f["pixel"] for g, f in each.items()} for name, each in labels.items()}
        )
    shown = sorted({1, min(5, given["layouts"]), given["layouts"]})
    rows = {
        name: {"ap": f["ap"], **{f"recall_at_{k}": f["recall_at"][k - 1] for k in shown}}
        for name, f in polygons.items()
    }
    _print_table("polygons", rows)
    if arguments.out:
        from support_surfaces.draw.label_plots import plot_polygons

        _write_figures(arguments.out, {"photos": len(results), "labels": labels, "polygons": polygons})
        if polygons:
            curves, recalls = ({name: f[key] for name, f in polygons.items()} for key in ("curve", "recall_at"))
            plot_polygons(arguments.out / "polygons.png", curves, recalls)
    return int(batch.failures > 0)


def _score_photo(choices: list["LabelerChoice"], out: Path | None, files: "PhotoFiles") -> "PhotoScores":
    """With a folder to keep them in, scores outlast an interrupted run."""
    from support_surfaces.cli.labelling import file_digest, fingerprint_of
    from support_surfaces.training.photos.evaluation import PhotoScores, score_photo

    labelers = [choice.load() for choice in choices]
    if not out:
        return score_photo(labelers, files.read())
    path = out / "scores" / f"{files.rgb.stem}.npz"
    fingerprint = fingerprint_of(choices, *map(file_digest, filter(None, (files.rgb, files.labels, files.complete))))
    if kept := PhotoScores.kept(path, fingerprint):
        return kept
    scores = score_photo(labelers, files.read())
    scores.keep(path, fingerprint)
    return scores


def _sweep(arguments: argparse.Namespace, files: list["PhotoFiles"]) -> int:
    from support_surfaces.draw.label_plots import plot_sweep
    from support_surfaces.formats.photos import list_labelled
    from support_surfaces.training.photos.evaluation import sweep

    training = PhotoTraining(**given_settings(arguments, PhotoTraining))
    figures = sweep(list_labelled(arguments.sweep), files, arguments.radii, training)
    for group in ("complete", "occluded"):
        rows = {
            f"radius {radius}": {f"round {n}": each[group] for n, each in enumerate(rounds, 1) if group in each}
            for radius, rounds in figures.items()
        }
        _print_table(group, rows)
    if arguments.out:
        _write_figures(arguments.out, {"sweep": figures})
        plot_sweep(arguments.out / "sweep.png", figures)
    return 0


def _print_table(title: str, rows: dict[str, dict[str, float]]) -> None:
    if not any(rows.values()):
        return
    width, columns = max(map(len, [title, *rows])), list(next(iter(rows.values())))
    print(title.ljust(width), *(name.rjust(6) for name in columns), sep="  ")
    for name, row in rows.items():
        print(name.ljust(width), *(f"{row[column]:.3f}".rjust(max(len(column), 6)) for column in columns), sep="  ")
    print()


def _write_figures(folder: Path, figures: dict[str, Any]) -> None:
    from support_surfaces.core.files import write_text

    write_text(folder / "figures.json", json.dumps(figures, indent=1, ensure_ascii=False) + "\n")
