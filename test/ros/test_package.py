"""The package as colcon builds it, and its launch files under the real `ros2 launch` where that is installed."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from recordings import DEMO

from support_surfaces import __version__
from support_surfaces.cli.main import main
from support_surfaces.core.settings import describe
from support_surfaces.formats.messages.scene import scene_outputs
from support_surfaces.ros.defaults import parameter_file
from support_surfaces.ros.settings import GROUPS, DepthSettings, NodeSettings

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("node", GROUPS)
def test_the_file_of_defaults_is_current(node):
    hint = f"run: python -m support_surfaces.ros.defaults {node} > config/{node}.yaml"
    assert (ROOT / "config" / f"{node}.yaml").read_text() == parameter_file(node), hint


def test_presets_set_only_real_parameters():
    declared = {one.name: one for group in GROUPS["surface_node"] for one in describe(group)}
    for preset in (ROOT / "config" / "cameras").iterdir():
        for name, value in yaml.safe_load(preset.read_text())["/**"]["ros__parameters"].items():
            assert declared[name].check(value) == value


def test_the_manual_and_rviz_know_the_node_s_names():
    manual, outputs = (ROOT / "docs" / "ros.md").read_text(), scene_outputs(print)
    assert [
        one.name for group in (NodeSettings, DepthSettings) for one in describe(group) if f"`{one.name}`" not in manual
    ] == []
    assert [name for name in outputs if f"`~/{name}`" not in manual and not name.startswith("layer_")] == []
    for display in yaml.safe_load((ROOT / "config" / "surfaces.rviz").read_text())["Visualization Manager"]["Displays"][
        1:
    ]:
        kind = outputs[display["Topic"]["Value"].removeprefix("support_surfaces/")].kind.split("/")[-1]
        assert display["Class"] == "rviz_default_plugins/" + kind.replace("OccupancyGrid", "Map")


def test_package_xml_is_valid():
    package = pytest.importorskip("catkin_pkg.package").parse_package(str(ROOT), warnings=(warnings := []))
    assert (package.version, package.get_build_type(), warnings) == (__version__, "ament_python", [])


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    pytest.importorskip("colcon_ros")
    workspace = tmp_path_factory.mktemp("workspace")
    # A copy, because colcon leaves files in the source. Numba's cache stays valid, as the files' times are kept.
    shutil.copytree(
        ROOT, workspace / "src" / "support_surfaces", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build")
    )
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=workspace, check=True, capture_output=True)
    installed = next((workspace / "install").glob("*/lib/python*/*-packages/support_surfaces"))
    shutil.copytree(
        ROOT / "support_surfaces",
        installed,
        dirs_exist_ok=True,
        ignore=lambda folder, names: [] if folder.endswith("__pycache__") else [name for name in names if "." in name],
    )
    return workspace


def sourced(workspace, command):
    from rig import Process

    return Process("bash", "-c", f". install/local_setup.bash && exec {command}", cwd=workspace)


def test_colcon_installs_everything(workspace):
    prefix = workspace / "install" / "support_surfaces"
    for file in (*ROOT.glob("launch/*.py"), *ROOT.glob("config/**/*.*"), ROOT / "package.xml"):
        assert (prefix / "share" / "support_surfaces" / file.relative_to(ROOT)).read_bytes() == file.read_bytes()
    assert (prefix / "share/ament_index/resource_index/packages/support_surfaces").exists()
    executables = {path.name for path in (prefix / "lib" / "support_surfaces").iterdir()}
    assert executables == {"support-surfaces", "surface_node", "image_node", "demo_camera", "doctor"}


def test_the_installed_node_answers_the_installed_demo_camera(workspace):
    from rig import Rig, cells, wait

    programs = "install/support_surfaces/lib/support_surfaces"
    preset = "--ros-args --params-file install/support_surfaces/share/support_surfaces/config/cameras/kinect.yaml"
    with (
        sourced(workspace, f"{programs}/surface_node {preset}") as node,
        sourced(workspace, f"{programs}/demo_camera") as camera,
        Rig() as rig,
    ):
        raised = rig.listen("raised")
        node.wait_for("Active")
        assert cells(wait(lambda: raised)[0]).max() > 50
        assert (camera.interrupt(), node.interrupt()) == (0, 0) and "Traceback" not in camera.log + node.log


@pytest.mark.parametrize("arguments", ["demo.launch.py rviz:=false namespace:=left", "replay.launch.py"])
def test_launch(workspace, tmp_path, arguments):
    pytest.importorskip("ros2launch", reason="`ros2 launch` comes only with a ROS 2 distribution")
    from rig import Rig, cells, wait

    if "replay" in arguments:
        pytest.importorskip("ros2bag", reason="`ros2 bag` comes only with a ROS 2 distribution")
        main(["bag", str(DEMO), "--out", str(tmp_path / "my bag")])
        arguments += " " + shlex.quote(f"bag:={tmp_path / 'my bag'}")
    target = "left/support_surfaces" if "left" in arguments else "support_surfaces"
    with sourced(workspace, f"ros2 launch support_surfaces {arguments}") as launch, Rig(target) as rig:
        raised = rig.listen("raised")
        launch.wait_for("Active")
        wait(lambda: any(cells(grid).max() > 50 for grid in list(raised)), 60)
        assert launch.interrupt() == 0 and "Traceback" not in launch.log and "process has died" not in launch.log
