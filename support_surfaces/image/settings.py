"""What a user can change about labelling without training again."""

from dataclasses import dataclass

from support_surfaces.core.errors import InputError
from support_surfaces.core.settings import Checked, setting

SHIPPED = ("outdoor", "indoor", "msrc", "outdoor-dino", "indoor-dino", "msrc-dino")
BASELINES = ("most-confident", "nearest", "graph-cut")


@dataclass(frozen=True)
class LabelSettings(Checked):
    solver: str = setting("mean-field", "how the CRF is solved", choices=("mean-field", "graph-cut"))
    terms: str = setting("all", "the CRF's terms to use", choices=("unary", "pairwise", "all"))
    neighbours: int = setting(4, "each cell's neighbours in the contrast term: 4 or 8", low=4, high=8)
    detector: str = setting(
        "regions", "what finds objects when no boxes are given", choices=("regions", "detr", "none")
    )
    completion: str = setting(
        "full",
        "how hidden labels are inferred: in full, by context or polygons alone, or by a baseline",
        choices=("full", "context", "polygons", *BASELINES),
    )
    layouts: int = setting(5, "polygon guesses to return", low=0, high=200)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.neighbours not in (4, 8):
            raise InputError(f"neighbours must be 4 or 8, not {self.neighbours}")


@dataclass(frozen=True)
class OverheadSettings(Checked):
    field_of_view: float = setting(60.0, "the photo's horizontal field of view", unit="degrees", low=1, high=170)
    pitch: float = setting(0.0, "how far the camera looks down", unit="degrees", low=-80, high=90)
    reach: float = setting(20.0, "side of the overhead view", unit="m", low=0.1, high=1000)
