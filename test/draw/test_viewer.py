import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from staged import staged_scene

from support_surfaces.core.errors import InputError
from support_surfaces.draw.viewer import show
from support_surfaces.formats.colors import pale, surface_colors

pytest.importorskip("open3d", reason="the viewer needs the open3d extra")
CAPTURE = """
import sys, numpy, staged
from support_surfaces.draw.viewer import open_window
open_window(staged.empty_scene()).destroy_window()
window = open_window(staged.staged_scene(), numpy.zeros((480, 640, 3), "uint8"))
window.poll_events()
numpy.save(sys.argv[1], numpy.asarray(window.capture_screen_float_buffer(True)))
"""


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="xvfb-run is not installed")
def test_the_window_shows_seen_and_inferred_parts(tmp_path):
    tests = Path(__file__).parents[1]
    environment = os.environ | {"PYTHONPATH": f"{tests}{os.pathsep}{tests.parent}"}
    command = ["xvfb-run", "-a", sys.executable, "-c", CAPTURE, tmp_path / "screen.npy"]
    subprocess.run(command, env=environment, check=True, timeout=120)
    screen, table = np.load(tmp_path / "screen.npy") * 255, surface_colors(staged_scene().surfaces)[1]
    for color in (table, pale(table)):
        assert (np.abs(screen - color).max(2) < 3).sum() > 500


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_is_one_line(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with pytest.raises(InputError, match="there is no display"):
        show(staged_scene())
