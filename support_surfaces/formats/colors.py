"""The colour of each surface, which is the same in every picture and mesh."""

from collections.abc import Sequence

from support_surfaces.room.surfaces import Surface

Color = tuple[int, int, int]

FLOOR: Color = (64, 160, 216)
RAISED: tuple[Color, ...] = (
    *((160, 104, 70), (150, 180, 30), (235, 180, 20), (226, 76, 160), (134, 96, 224)),
    *((16, 172, 120), (245, 124, 32), (70, 92, 220), (226, 62, 70), (0, 150, 160)),
)
_HEIGHT_PER_COLOR = 0.15


def surface_colors(surfaces: Sequence[Surface]) -> list[Color]:
    """The largest surfaces choose first, by their height, so that a table keeps its colour from frame to frame."""
    colors, taken = [FLOOR] * len(surfaces), set[int]()
    for index in sorted(range(len(surfaces)), key=lambda each: -surfaces[each].area):
        if surfaces[index].layer:
            taken = taken if len(taken) < len(RAISED) else set()
            slot = round(surfaces[index].height / _HEIGHT_PER_COLOR) % len(RAISED)
            while slot in taken:
                slot = (slot + 3) % len(RAISED)
            taken.add(slot)
            colors[index] = RAISED[slot]
    return colors


def mixed(color: Color, other: Color, share: float) -> Color:
    red, green, blue = (round(own + (far - own) * share) for own, far in zip(color, other, strict=True))
    return red, green, blue


def pale(color: Color) -> Color:
    """For the inferred part of a surface."""
    return mixed(color, (255, 255, 255), 0.68)
