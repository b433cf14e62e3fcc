"""AP without each part of the method. The first rows cut rounds off MODEL; the others refit the rounds, briefly.

python benchmarks/ablations.py MODEL WORK FOLDER..., where WORK is the --work folder that MODEL was trained in.
"""

import sys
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
from support_surfaces.training.rooms.extent import fit_extent, read_lessons
from support_surfaces.training.rooms.metrics import sample_scene, tally_scene
from support_surfaces.training.rooms.recipe import Recipe

BRIEF = Recipe(effort=0.2)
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


def main(model_name, work, *names):
    model, folders = Model.load(model_name), [find_frames(name) for name in names]
    report("as shipped", model, folders)
    for count in range(len(model.context.rounds), 0, -1):
        report(f"{count} rounds, no shapes", replace(model, context=Context(model.context.rounds[:count])), folders)
    lessons = [lesson for path in sorted(Path(work).glob("*/*/lessons/*.npz"))[::4] for lesson in read_lessons(path)]
    for name, recipe in RECIPES.items():
        with tempfile.TemporaryDirectory() as checkpoints:
            context = fit_extent(lessons, model.shapes, recipe, None, Path(checkpoints))
        report(name, replace(model, context=context), folders)


if __name__ == "__main__":
    main(*sys.argv[1:])
