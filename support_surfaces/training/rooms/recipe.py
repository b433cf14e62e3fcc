"""The settings of training the 3D detector."""

from dataclasses import dataclass

from support_surfaces.core.settings import Checked, setting


@dataclass(frozen=True)
class Recipe(Checked):
    seed: int = setting(0, "The same seed and frames give the same model.", low=0, high=2**31)
    effort: float = setting(1.0, "Scales the number of training steps.", low=0.001, high=100.0)
    held_out: float = setting(0.05, "Share of the frames kept for calibration and figures.", low=0.0, high=0.5)
    rounds: int = setting(3, "Rounds of auto-context before shape matching.", low=1, high=8)
    radius: int = setting(49, "Reach of the ray template, in 5 cm cells; 0 for no context.", low=0, high=49)
    neighbours: bool = setting(True, "Let each layer read the layers above and below it.")
    shapes: bool = setting(True, "Add a last round that reads the matched shapes.")
    linear: bool = setting(False, "Use logistic regression in every round, as the paper does.")

    def steps(self, usual: int) -> int:
        return max(round(usual * self.effort), 2)
