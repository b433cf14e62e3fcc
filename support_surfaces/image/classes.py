"""The names behind label indices."""

from __future__ import annotations

from dataclasses import dataclass

from support_surfaces.core.errors import InputError

UNKNOWN = 255
MAX_CLASSES = 64

GROUND = ("road", "sidewalk", "grass", "water", "ground", "field", "floor")
# Stanford Background's second label set, for `Labeling.regrouped`.
GEOMETRIC = {"sky": ("sky",), "horizontal": (*GROUND, "ceiling"), "vertical": ()}


@dataclass(frozen=True)
class Classes:
    """Background classes continue behind foreground ones, and take the first indices."""

    background: tuple[str, ...]
    foreground: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.background) < 2 or not self.foreground:
            raise InputError("name at least two background classes and one foreground class")
        if len(self.names) > MAX_CLASSES:
            raise InputError(f"{len(self.names)} classes are more than the limit of {MAX_CLASSES}")
        if not all(name.strip() for name in self.names):
            raise InputError("a class has no name")
        if len({name.casefold() for name in self.names}) < len(self.names):
            raise InputError("a class is named twice")

    @property
    def names(self) -> tuple[str, ...]:
        return self.background + self.foreground

    def find(self, name: str) -> int | None:
        """The index of a name, whatever its case and the space around it."""
        folded = [known.casefold() for known in self.names]
        name = name.strip().casefold()
        return folded.index(name) if name in folded else None
