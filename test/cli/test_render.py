import numpy as np
import pytest

from support_surfaces.cli.main import main
from support_surfaces.formats.folder import find_frames
from support_surfaces.formats.truth import Truth

pytest.importorskip("open3d", reason="rendering needs the open3d extra")


def render(out, count, *options):
    return main(["render", "--out", str(out), "--count", str(count), "--width", "64", *options])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_frames_are_the_same_when_resumed_or_made_in_parallel(tmp_path, capsys):
    assert render(tmp_path / "resumed", 4) == 0
    next((tmp_path / "resumed").glob("*/depth/000001.png")).unlink()
    assert render(tmp_path / "resumed", 8) == 0
    assert "rendered 5 frames; 3 were there already" in capsys.readouterr().out
    assert render(tmp_path / "parallel", 8, "--jobs", "2") == 0
    assert contents(tmp_path / "resumed") == contents(tmp_path / "parallel")

    frames = find_frames(tmp_path / "parallel")
    assert len(frames) == 8
    for frame in frames:
        assert frame.depth().shape == frame.color().shape[:2] == (frame.camera.height, frame.camera.width) == (48, 64)
        assert frame.visible_path
        world_from_grid = frame.pose() @ (truth := Truth.load(frame.truth_path)).camera_from_grid
        assert world_from_grid[2, 3] + truth.floor_height == pytest.approx(0, abs=1e-5)


def test_a_drive_is_one_posed_folder(tmp_path):
    assert render(tmp_path, 14, "--drive", "--style", "hall") == 0
    positions = np.array([frame.pose()[:3, 3] for frame in find_frames(tmp_path)])
    assert (tmp_path / "camera.yaml").exists() and len(positions) == 14
    np.testing.assert_allclose(positions[:, 2], 0.7)
    assert np.linalg.norm(np.diff(positions, axis=0), axis=1).max() < 0.101


def test_other_files_are_never_written_over(tmp_path, capsys):
    assert render(tmp_path / "set", 1) == 0
    before = contents(tmp_path)
    assert render(tmp_path / "set", 2, "--seed", "9") == 1
    assert "was rendered with other options" in capsys.readouterr().err
    assert render(tmp_path, 1) == 1
    assert "is not empty, and was not made by render" in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--count", "0"], "--count must be 1 to"),
        (["--seed", "-1"], "seed must be 0 to"),
        (["--width", "9000"], "width must be 64 to 1920"),
        (["--jobs", "-1"], "--jobs cannot be negative"),
        (["--drive", "--view", "wrist"], "a drive's view must be one of"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(tmp_path, capsys, options, cause):
    assert render(tmp_path / "out", 1, *options) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()
