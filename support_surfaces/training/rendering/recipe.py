"""What a set of rendered frames is made from. Importing this is quick, so that `--help` is."""

from dataclasses import dataclass

from support_surfaces.core.errors import InputError
from support_surfaces.core.settings import Checked, setting

VIEWS = {"hand": 0.53, "floor": 0.08, "robot": 0.14, "high": 0.07, "wrist": 0.11, "above": 0.07}
# Height in metres and pitch in degrees, on a drive.
MOUNTS = {"mixed": (0.7, 20), "robot": (0.7, 20), "floor": (0.2, 5), "hand": (1.4, 28), "high": (1.9, 38)}
LENSES = {45: 0.08, 57: 0.27, 63: 0.27, 72: 0.14, 87: 0.16, 110: 0.08}
SENSOR_MIX = {"structured-light": 0.42, "stereo": 0.2, "time-of-flight": 0.16, "in-painted": 0.22, "perfect": 0.0}
STYLE_NAMES = (
    *("training", "kitchen", "dining", "living", "bedroom", "office", "classroom", "utility", "hall"),
    *("held-out", "workshop", "cafe", "studio"),
)


@dataclass(frozen=True)
class Recipe(Checked):
    seed: int = setting(0, "the same seed gives the same frames", low=0, high=2**32 - 1)
    style: str = setting("training", "kind of room; training and held-out are mixes", choices=STYLE_NAMES)
    view: str = setting("mixed", "how the camera is carried", choices=("mixed", *VIEWS))
    sensor: str = setting("mixed", "whose faults the depth has", choices=("mixed", *SENSOR_MIX))
    width: int = setting(320, "of the images, which are 4:3", unit="pixels", low=64, high=1920)
    drive: bool = setting(False, "render one robot's way through one building, with stairs going down")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.drive and self.view not in MOUNTS:
            raise InputError(f"a drive's view must be one of {', '.join(MOUNTS)}, not {self.view!r}")
