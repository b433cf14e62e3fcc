"""Declares each setting once. Command-line options, ROS parameters and docs derive from the declaration."""

import dataclasses
import numbers
from typing import Any, NamedTuple, TypeVar

from support_surfaces.core.errors import InputError

Value = TypeVar("Value", bool, int, float, str)
_ACCEPTED: dict[type, Any] = {bool: bool, int: numbers.Integral, float: numbers.Real, str: str}


class Setting(NamedTuple):
    name: str
    default: Any
    help: str
    unit: str
    low: float | None
    high: float | None
    choices: tuple[str, ...]

    def check(self, value: Any) -> Any:
        """Returns the value as the setting's own type, or raises an InputError that says what is allowed."""
        kind = type(self.default)
        if not isinstance(value, _ACCEPTED[kind]) or (isinstance(value, bool) and kind is not bool):
            raise InputError(f"{self.name} must be of type {kind.__name__}, not {value!r}")
        if self.low is not None and not self.low <= value <= self.high:
            raise InputError(f"{self.name} must be {self.span}, not {value}")
        if self.choices and value not in self.choices:
            raise InputError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}")
        return kind(value)

    @property
    def span(self) -> str:
        return "" if self.low is None else f"{self.low:g} to {self.high:g} {self.unit}".strip()


def setting(
    default: Value,
    help: str,
    *,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
) -> Value:
    """A dataclass field whose type is that of its default. Give `low` and `high` together."""
    return dataclasses.field(default=default, metadata={"setting": (help, unit, low, high, choices)})


def describe(settings: Any) -> list[Setting]:
    """The declarations of a settings class or instance."""
    return [Setting(field.name, field.default, *field.metadata["setting"]) for field in dataclasses.fields(settings)]


class Checked:
    """Base of frozen settings dataclasses: no instance holds a value outside its declaration."""

    def __post_init__(self) -> None:
        for declared in describe(self):
            object.__setattr__(self, declared.name, declared.check(getattr(self, declared.name)))
