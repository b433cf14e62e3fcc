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
from support_surfaces.formats.messages.outputs import GRID
from support_surfaces.formats.messages.scene import scene_outputs
from support_surfaces.formats.messages.topics import IMAGE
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
    left_out = shutil.ignore_patterns(".*", "*.egg-info", "build", "__pycache__")
    shutil.copytree(ROOT, workspace / "src" / "support_surfaces", ignore=left_out)  # colcon leaves files in the source
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=workspace, check=True, capture_output=True)
    # The installed kernels share the checkout's Numba cache, so that a cold run compiles them once.
    packages = next((workspace / "install").glob("*/lib/python*/*-packages"))
    for folder in {file.parent for file in packages.glob("support_surfaces/**/*.py")}:
        cache = ROOT / folder.relative_to(packages) / "__pycache__"
        cache.mkdir(exist_ok=True)
        shutil.rmtree(folder / cache.name, ignore_errors=True)
        (folder / cache.name).symlink_to(cache)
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


@pytest.mark.parametrize(
    ("file", "target", "output", "kind"),
    [
        ("camera.launch.py", "support_surfaces", "raised", GRID),
        ("image.launch.py", "support_labels", "complete", IMAGE),
    ],
)
def test_launch_finds_a_running_camera(workspace, file, target, output, kind):
    pytest.importorskip("ros2launch", reason="`ros2 launch` comes only with a ROS 2 distribution")
    from rig import Rig, wait

    with (
        sourced(workspace, "ros2 run support_surfaces demo_camera"),
        sourced(workspace, f"ros2 launch support_surfaces {file}") as launch,
        Rig(target) as rig,
    ):
        heard = rig.listen(output, kind)
        launch.wait_for("Active")
        wait(lambda: any(len(set(one.data)) > 2 for one in list(heard)), 60)
        assert launch.interrupt() == 0 and "Traceback" not in launch.log and "process has died" not in launch.log
