"""Colours, and how badly each material treats a depth sensor."""

import colorsys

from support_surfaces.training.rendering.piece import Finish, Label, Random, Triple, pick

_WOODS = [(0.72, 0.53, 0.33), (0.55, 0.36, 0.2), (0.34, 0.21, 0.13), (0.83, 0.7, 0.5), (0.9, 0.89, 0.85)]
METAL = Finish((0.62, 0.64, 0.66), 0.15)
BLACK = Finish((0.09, 0.09, 0.1), 0.25)
WHITE = Finish((0.92, 0.92, 0.9))
SCREEN = Finish((0.05, 0.06, 0.09), 0.7)
GLASS = Finish((0.72, 0.84, 0.88), 0.97)


def _color(rng: Random, saturation: float, darkest: float) -> Triple:
    return colorsys.hsv_to_rgb(rng.random(), rng.random() * saturation, darkest + rng.random() * (0.95 - darkest))


def wood(rng: Random) -> Finish:
    return Finish(pick(rng, _WOODS))


def worktop(rng: Random) -> Finish:
    """Mostly wood; now and then glass, or so dark or shiny that it returns little."""
    luck = rng.random()
    if luck < 0.04:
        return GLASS
    return Finish((0.13, 0.13, 0.14), rng.uniform(0.3, 1.0)) if luck < 0.13 else wood(rng)


def fabric(rng: Random) -> Finish:
    return BLACK if rng.random() < 0.08 else Finish(_color(rng, 0.5, 0.3))


def plastic(rng: Random) -> Finish:
    luck = rng.random()
    return GLASS if luck < 0.04 else BLACK if luck < 0.14 else Finish(_color(rng, 0.8, 0.45))


def paint(rng: Random) -> Finish:
    return Finish(_color(rng, 0.2, 0.75), label=Label.WALL)


def flooring(rng: Random, dark: bool) -> Finish:
    if dark:
        return Finish((0.1, 0.1, 0.11), rng.uniform(0.25, 0.8), Label.FLOOR)
    return Finish(pick(rng, [*_WOODS, _color(rng, 0.2, 0.4)]), label=Label.FLOOR)
