"""Finds surfaces in a running camera's stream."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

CONFIG = Path(get_package_share_directory("support_surfaces")) / "config"
CAMERAS = sorted(path.stem for path in (CONFIG / "cameras").glob("*.yaml"))
SHORTCUTS = ("depth_topic", "color_topic", "imu_topic", "camera_file", "fixed_frame", "model")


def nodes(context):
    given = context.launch_configurations
    namespace = given["namespace"].strip("/")
    floor_frame = f"{namespace}/support_floor".lstrip("/")
    clock = {"use_sim_time": given["use_sim_time"].lower() == "true"}
    shortcuts = {name: ParameterValue(given[name], value_type=str) for name in SHORTCUTS if given[name]}
    files = [str(CONFIG / "cameras" / f"{given['camera']}.yaml")]
    if given["params_file"]:
        files.append(str(Path(given["params_file"]).resolve(strict=True)))  # launch would only warn of a missing one
    actions = [
        Node(
            package="support_surfaces",
            executable="surface_node",
            namespace=namespace,
            parameters=[{"floor_frame": floor_frame}, *files, shortcuts | clock],
            output="screen",
            on_exit=Shutdown(),
        )
    ]
    if given["rviz"].lower() == "true":
        arguments = ["-d", str(CONFIG / "surfaces.rviz"), "-f", given["fixed_frame"] or floor_frame]
        actions.append(
            Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=arguments, parameters=[clock])
        )
    return actions


def generate_launch_description():
    switch = {"default_value": "false", "choices": ["true", "false", "True", "False"]}
    return LaunchDescription(
        [
            DeclareLaunchArgument("camera", default_value="auto", choices=CAMERAS, description="The driver's preset."),
            DeclareLaunchArgument("rviz", description="Open RViz.", **switch),
            DeclareLaunchArgument("use_sim_time", description="Follow /clock.", **switch),
            DeclareLaunchArgument("namespace", default_value="", description="Of the node and the preset's topics."),
            DeclareLaunchArgument("params_file", default_value="", description="Parameters over the preset's."),
            *(DeclareLaunchArgument(name, default_value="", description="Sets this parameter.") for name in SHORTCUTS),
            OpaqueFunction(function=nodes),
        ]
    )
