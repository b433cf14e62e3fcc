"""`train`: fit the 3D detector to frame folders, from nothing or onward from a model."""

import argparse
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from support_surfaces.cli.batch import Batch, add_batch_arguments
from support_surfaces.cli.options import add_settings, given_settings
from support_surfaces.core.errors import InputError
from support_surfaces.training.rooms.recipe import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With --labels it fits a photo model instead: see `train --labels --help`."
    parser.add_argument("folders", type=Path, nargs="+", help="frame folders with truth/, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL.npz", help="the model to write")
    parser.add_argument("--from", dest="start", metavar="MODEL", help="fine-tune default, rendered or a model file")
    parser.add_argument("--every-stage", action="store_true", help="with --from: also refit up, labels and heights")
    parser.add_argument("--work", type=Path, metavar="FOLDER", help="keep the checkpoints here, even when done")
    add_batch_arguments(parser)
    add_settings(parser, Recipe)


def run(arguments: argparse.Namespace) -> int:
    from support_surfaces.cli.detecting import DetectorChoice
    from support_surfaces.cli.evaluate import print_figures, score_frames
    from support_surfaces.formats.folder import find_frames
    from support_surfaces.room.model import Model
    from support_surfaces.room.settings import Settings
    from support_surfaces.training.rooms.samples import split_frames
    from support_surfaces.training.rooms.train import train_model

    recipe, out = Recipe(**given_settings(arguments, Recipe)), arguments.out
    if out.suffix != ".npz" or out.is_dir():
        raise InputError(f"{out}: --out names a model file, which ends in .npz")
    start = Model.load(arguments.start) if arguments.start else None
    if start and out.resolve() == Model.locate(arguments.start).resolve():
        raise InputError(f"{out}: this is the model that training starts from; give --out another name")
    folders, held_out = split_frames([find_frames(folder) for folder in arguments.folders], recipe.held_out)
    work = arguments.work or out.with_name(f".{out.name}.checkpoints")
    work.mkdir(parents=True, exist_ok=True)

    def each(job: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        batch = Batch(job, items, arguments, unit="item", items_per_process=10)
        yield from batch
        if batch.failures:
            raise InputError("training needs every frame: mend or remove those above, then run it again")

    train_model(folders, held_out, recipe, work, start, arguments.every_stage or not start, each).save(out)
    if not arguments.work:
        shutil.rmtree(work)
    print(f"Wrote {out}")
    for title, model in {"before": arguments.start, "after": str(out)}.items():
        if model and held_out:
            print(f"\n{len(held_out)} held-out frames, {title}:")
            print_figures(score_frames(held_out, DetectorChoice(model, Settings()), arguments).tally)
    return 0
