"""AP without each part of the method. The first rows cut rounds off the model; the others refit the rounds, briefly.

python benchmarks/ablations.py --train FOLDER... --score FOLDER...
"""

import argparse
import tempfile
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path

from support_surfaces import Detector
from support_surfaces.core.context import Context
from support_surfaces.formats.folder import find_frames
from support_surfaces.formats.truth import Truth
from support_surfaces.room.model import Model
from support_surfaces.training.rooms.extent import EarlyStages, fit_extent
from support_surfaces.training.rooms.metrics import sample_scene, tally_scene
from support_surfaces.training.rooms.recipe import Recipe
from support_surfaces.training.rooms.samples import make_samples
from support_surfaces.training.rooms.train import gather_lessons

BRIEF = Recipe(effort=0.25)
RECIPES = {
    "briefly trained": BRIEF,
    "no neighbouring layers": replace(BRIEF, neighbours=False),
    "linear rounds": replace(BRIEF, linear=True),
    "radius 12": replace(BRIEF, radius=12),
    "radius 3": replace(BRIEF, radius=3),
    "no context": replace(BRIEF, radius=0),
}


def report(name, model, folders):
    detector, figures = Detector(model), []
    for frames in folders:
        scenes = ((detector.detect(frame.depth(), frame.camera), Truth.load(frame.truth_path)) for frame in frames)
        tally = reduce(add, (tally_scene(scene, truth, sample_scene(scene, truth)) for scene, truth in scenes))
        figures.append(" / ".join(f"{tally.figures(group)['ap']:.3f}" for group in ("raised", "raised_hidden")))
    print(name, *figures, sep=" | ", flush=True)


def main(training, scored, work):
    model = Model.load("default")
    report("as shipped", model, scored)
    for count in range(len(model.context.rounds), 0, -1):
        report(f"{count} rounds, no shapes", replace(model, context=Context(model.context.rounds[:count])), scored)
    stages = EarlyStages(model.up, model.labels, model.heights)
    lessons = gather_lessons(make_samples(training, 0)[::3], stages, work, map)
    for name, recipe in RECIPES.items():
        report(name, replace(model, context=fit_extent(lessons, model.shapes, recipe, None, work / name)), scored)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option in ("--train", "--score"):
        parser.add_argument(option, type=find_frames, nargs="+", required=True, metavar="FOLDER")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.train, arguments.score, Path(scratch))
