import numpy as np
import pytest
from shapely.geometry import box

from support_surfaces.training.rendering.finishes import GLASS, WHITE
from support_surfaces.training.rendering.furnishing import Furnisher
from support_surfaces.training.rendering.piece import Kind
from support_surfaces.training.rendering.plan import Chamber, Plan
from support_surfaces.training.rendering.room import Room


@pytest.fixture(scope="session")
def plain_room():
    """4 x 4 m. A 1.2 x 0.9 m top, 0.75 m up at (2, 2.5), with a carton at its front; a glass top; a high shelf."""
    furnisher = Furnisher(np.random.default_rng(0), Plan([Chamber(box(0, 0, 4, 4))], 2.5), mess=0)
    furnisher.contents.slab((2, 2.5, 0.75), (1.2, 0.9, 0.03), WHITE, Kind.TABLE)
    furnisher.contents.solid((2, 2.2, 0.75), (0.4, 0.2, 0.4), WHITE)
    furnisher.contents.slab((3.3, 3, 0.5), (0.6, 0.6, 0.01), GLASS._replace(absorption=1), Kind.TABLE)
    furnisher.contents.slab((2, 3.85, 1.8), (1.0, 0.3, 0.03), WHITE, Kind.SHELF)
    return Room.assemble("plain", furnisher)
