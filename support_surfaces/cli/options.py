"""Command-line options derived from settings dataclasses."""

import argparse
from typing import Any

from support_surfaces.core.settings import describe


def add_settings(parser: argparse.ArgumentParser, settings: type, title: str = "settings") -> None:
    group = parser.add_argument_group(title)
    for declared in describe(settings):
        kind = type(declared.default)
        details = "; ".join(filter(None, (declared.span, f"default {declared.default}")))
        how: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if kind is bool
            else {"type": kind, "choices": declared.choices or None}
        )
        text = f"{declared.help} ({details})".replace("%", "%%")
        group.add_argument("--" + declared.name.replace("_", "-"), help=text, **how)


def given_settings(arguments: argparse.Namespace, settings: type) -> dict[str, Any]:
    """The settings that the user gave, as keyword arguments."""
    values = {declared.name: getattr(arguments, declared.name) for declared in describe(settings)}
    return {name: value for name, value in values.items() if value is not None}
