"""Plays a bag into the node. It also takes every argument of camera.launch.py."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource

from launch import LaunchDescription


def player(context):
    given = context.launch_configurations
    bag = str(Path(given["bag"]).expanduser().resolve(strict=True))
    options = ["--rate", given["rate"], "--delay", "1", *(["--loop"] if given["loop"] == "true" else []), "--clock"]
    return [ExecuteProcess(cmd=["ros2", "bag", "play", bag, *options], output="screen")]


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
