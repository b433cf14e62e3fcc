"""What a user can change about training a photo model."""

from dataclasses import dataclass

from support_surfaces.core.settings import Checked, setting


@dataclass(frozen=True)
class PhotoTraining(Checked):
    dino: bool = setting(False, "classify DINOv2 features instead of textons (needs the dino extra)")
    one_photo: bool = setting(False, "take each polygon guess whole from one training photo, as suits rooms")
    radius: int = setting(49, "reach of the context template on a 400x300 photo", unit="pixels", low=5, high=480)
    rounds: int = setting(3, "rounds of auto-context before the final one", low=1, high=10)
    spread: bool = setting(True, "start the rounds from the visible background spread sideways, unlike the paper")
    linear: bool = setting(False, "make each round a logistic regression, as in the paper")
    effort: float = setting(1.0, "scales the number of trees and of fitting steps", low=0.01, high=20)
    seed: int = setting(0, "seed of every random choice", low=0, high=2**31)
