"""The settings of the 3D detector."""

from dataclasses import dataclass

from support_surfaces.core.settings import Checked, setting


@dataclass(frozen=True)
class Settings(Checked):
    depth_scale: float = setting(
        0.001, "Size of one unit of an integer depth image. Float images are in metres.", unit="m", low=1e-5, high=0.1
    )
    max_range: float = setting(10.0, "Depth beyond this is no reading.", unit="m", low=0.3, high=20.0)
    complete: bool = setting(True, "Infer the hidden parts of surfaces. Without it, only what is seen is returned.")
    threshold: float = setting(0.5, "Probability from which a cell belongs to a listed surface.", low=0.05, high=0.99)
    min_area: float = setting(0.02, "Smaller surfaces are not listed.", unit="m^2", low=0.0, high=10.0)
    threads: int = setting(1, "Threads that share the work on each frame. The result is the same.", low=1, high=16)
    color_registered: bool = setting(
        False, "Colour is registered to depth, so overlays may be drawn on it instead of on the depth image."
    )
