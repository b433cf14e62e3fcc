"""Plays a bag into the node. It also takes every argument of camera.launch.py."""

from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessIO
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription


def player(context):
    """It starts once the node is active, which on a first run takes longer than many a bag."""
    given = context.launch_configurations
    bag = str(Path(given["bag"]).expanduser().resolve(strict=True))
    # The delay lets the node find the topics. The player would repeat it in every loop, and a loop has no need of it.
    options = ["--rate", given["rate"], *(["--loop"] if given["loop"] == "true" else ["--delay", "2"]), "--clock"]
    waiting = [
        ExecuteProcess(
            cmd=["ros2", "bag", "play", bag, *options],
            output="screen",
            on_exit=lambda exited, now: Shutdown() if exited.returncode and not now.is_shutdown else None,
        )
    ]

    def start(output):
        return waiting.pop() if waiting and b"Active. " in output.text else None

    return [RegisterEventHandler(OnProcessIO(on_stdout=start, on_stderr=start))]


def generate_launch_description():
    camera = PythonLaunchDescriptionSource(str(Path(__file__).with_name("camera.launch.py")))
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A ROS 2 bag."),
            DeclareLaunchArgument("loop", default_value="true", choices=["true", "false"], description="Repeat it."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Speed of play."),
            OpaqueFunction(function=player),
            IncludeLaunchDescription(camera, launch_arguments=[("use_sim_time", "true")]),
        ]
    )
