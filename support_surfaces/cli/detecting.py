"""What the commands that run the 3D detector share."""

import argparse
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from support_surfaces.cli.options import add_settings, given_settings
from support_surfaces.room.settings import Settings

if TYPE_CHECKING:
    from support_surfaces.room.detector import Detector

DEMO = Path(__file__).parents[1] / "data" / "demo"


def add_detector_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="default", help="default, rendered, or a file from `train`")
    add_settings(parser, Settings)


class DetectorChoice(NamedTuple):
    """Small enough to send to another process, which loads the detector once."""

    model: str
    settings: Settings

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> "DetectorChoice":
        return cls(arguments.model, Settings(**given_settings(arguments, Settings)))

    def load(self) -> "Detector":
        path = Path(self.model)
        return _load(self, path.stat().st_mtime_ns if path.is_file() else 0)


@cache
def _load(choice: DetectorChoice, modified: int) -> "Detector":
    from support_surfaces.room.detector import Detector

    return Detector(choice.model, **vars(choice.settings))
