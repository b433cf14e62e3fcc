from pathlib import Path

import numpy as np
import pytest

import support_surfaces
from support_surfaces.formats.folder import list_frames
from support_surfaces.training.rendering.demo import write_demo

pytest.importorskip("open3d", reason="rendering needs the open3d extra")


def test_the_shipped_frame_is_what_the_code_renders(tmp_path):
    write_demo(tmp_path, passes=1)
    (fresh,), (shipped,) = list_frames(tmp_path), list_frames(Path(support_surfaces.__file__).parent / "data" / "demo")
    assert fresh.camera == shipped.camera
    assert np.isclose(fresh.depth(), shipped.depth(), rtol=0.02).mean() > 0.99
    assert np.abs(fresh.color().astype(int) - shipped.color()).mean() < 15
