"""The node on the shipped frames, with no hardware. It also takes the arguments of camera.launch.py."""

from pathlib import Path

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription


def generate_launch_description():
    camera = PythonLaunchDescriptionSource(str(Path(__file__).with_name("camera.launch.py")))
    has_rviz = str("rviz2" in get_packages_with_prefixes()).lower()
    return LaunchDescription(
        [
            DeclareLaunchArgument("source", default_value="", description="A frame folder to play instead."),
            DeclareLaunchArgument("rviz", default_value=has_rviz, description="Open RViz; on where it is installed."),
            IncludeLaunchDescription(camera, launch_arguments=[("camera", "kinect")]),
            Node(
                package="support_surfaces",
                executable="demo_camera",
                namespace=LaunchConfiguration("namespace"),
                parameters=[{"source": ParameterValue(LaunchConfiguration("source"), value_type=str)}],
                output="screen",
                on_exit=Shutdown(),
            ),
        ]
    )
