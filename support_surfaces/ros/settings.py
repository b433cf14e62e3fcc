"""The parameters that the nodes have besides those of their models."""

from dataclasses import dataclass

from support_surfaces.core.settings import Checked, setting
from support_surfaces.formats.messages.frames import FOOTPRINT_FRAME
from support_surfaces.image.settings import LabelSettings
from support_surfaces.robot.settings import NavigationSettings
from support_surfaces.room.settings import Settings


@dataclass(frozen=True)
class NodeSettings(Checked):
    autostart: bool = setting(True, "Configure and activate at start. Turn it off under a lifecycle manager.")
    model: str = setting("", "A shipped model's name, or a model file. Empty for the default.")
    max_rate: float = setting(0.0, "Most frames to work on in a second; 0 for no limit.", unit="Hz", low=0, high=1000)
    reliability: str = setting(
        "auto", "QoS of the inputs; auto matches their publishers.", choices=("auto", "reliable", "best_effort")
    )
    timeout: float = setting(
        2.0, "Without a usable frame for this long, clear the outputs and say why.", unit="s", low=0.1, high=3600
    )
    color_topic: str = setting("rgb/image", "Colour: an Image or CompressedImage topic, or auto.")


@dataclass(frozen=True)
class DepthSettings(Checked):
    depth_topic: str = setting(
        "depth/image", "Depth: an Image, CompressedImage or organised PointCloud2 topic, or auto."
    )
    info_topic: str = setting(
        "depth/camera_info", "Depth's CameraInfo. Unless this is set or remapped, the one beside the depth topic."
    )
    camera_file: str = setting("", "A calibration file to use instead of CameraInfo.")
    fixed_frame: str = setting("", "A TF frame whose z points up. It gives up, and outputs are published in it.")
    transform_wait: float = setting(0.5, "How long a frame waits for its transform.", unit="s", low=0.0, high=2.0)
    frame_axes: str = setting(
        "auto", "Axes of the frame that stamps the images; auto judges by TF.", choices=("auto", "optical", "body")
    )
    footprint_frame: str = setting(
        FOOTPRINT_FRAME, "If TF has this frame, hazards and the map take the floor to be at its height."
    )
    imu_topic: str = setting("", "An Imu topic that gives up where no fixed frame does.")
    floor_frame: str = setting("", "Broadcast a level TF frame of this name on the floor under the camera, for RViz.")


@dataclass(frozen=True)
class RobotSettings(Checked):
    track: bool = setting(False, "Steady the surfaces over time, and keep their ids.")
    mapping: bool = setting(False, "Fuse every frame into a map in the fixed frame, even while nothing listens.")
    map_file: str = setting("", "The .npz file of ~/save_map and ~/load_map.")
    place_x: float = setting(0.1, "Length of the box that ~/places is for.", unit="m", low=0.005, high=3.0)
    place_y: float = setting(0.1, "Its width.", unit="m", low=0.005, high=3.0)
    place_z: float = setting(0.2, "Its height.", unit="m", low=0.005, high=3.0)
    mask_topic: str = setting("", "An Image that is not zero on the robot's own pixels. Unstamped, it holds for good.")
    mask_boxes: str = setting("", "The robot's body, as 'FRAME X Y Z [CX CY CZ]; ...': boxes' sizes and centres.")


@dataclass(frozen=True)
class PhotoSettings(Checked):
    boxes_topic: str = setting("", "A vision_msgs/Detection2DArray topic, whose boxes replace the detector's.")
    boxes_wait: float = setting(0.5, "How long an image waits for its boxes.", unit="s", low=0.0, high=2.0)


GROUPS: dict[str, tuple[type, ...]] = {
    "surface_node": (NodeSettings, DepthSettings, Settings, RobotSettings, NavigationSettings),
    "image_node": (NodeSettings, PhotoSettings, LabelSettings),
}
