"""Labels what a colour camera shows and what it hides."""

from launch.actions import DeclareLaunchArgument, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription

PARAMETERS = {
    "color_topic": ("auto", "An Image or CompressedImage topic."),
    "model": ("outdoor", "A shipped model's name, or a model file."),
    "boxes_topic": ("", "A vision_msgs/Detection2DArray topic."),
}


def generate_launch_description():
    values = {name: ParameterValue(LaunchConfiguration(name), value_type=str) for name in PARAMETERS}
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=value, description=text)
                for name, (value, text) in PARAMETERS.items()
            ),
            DeclareLaunchArgument("namespace", default_value="", description="Of the node."),
            DeclareLaunchArgument("use_sim_time", default_value="false", description="Follow /clock."),
            Node(
                package="support_surfaces",
                executable="image_node",
                namespace=LaunchConfiguration("namespace"),
                parameters=[values | {"use_sim_time": LaunchConfiguration("use_sim_time")}],
                output="screen",
                on_exit=Shutdown(),
            ),
        ]
    )
