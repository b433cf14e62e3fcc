"""The robot's shape, as far as navigation needs it."""

from dataclasses import dataclass

from support_surfaces.core.settings import Checked, setting


@dataclass(frozen=True)
class NavigationSettings(Checked):
    robot_height: float = setting(1.2, "Anything lower than this is in the way.", unit="m", low=0.05, high=2.9)
    step_height: float = setting(0.05, "The robot drives over anything lower than this.", unit="m", low=0.03, high=0.5)
    hazard_range: float = setting(4.0, "Hazards are reported this far round the robot.", unit="m", low=0.5, high=20.0)
