"""Finds a camera's topics among those of a running system or a bag, by type and by name."""

import re
from collections.abc import Mapping

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CLOUD, INFO, TF = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"
IMAGE_TYPES, DEPTH_TYPES = (IMAGE, COMPRESSED), (IMAGE, COMPRESSED, CLOUD)
Topics = Mapping[str, str]  # the type of each name

_TRANSPORTS = ("/compressedDepth", "/compressed")
_DEPTH = re.compile(r"depth|/stereo/", re.IGNORECASE)
_ALIGNED = re.compile(r"aligned_depth|depth_registered|depth_to_(rgb|color)")
_NOT_DEPTH = re.compile(r"confidence|disparity|visual|(rgb|color)_to_depth|/(left|right)/image")
_NOT_COLOR = re.compile(r"infra|/ir\b|confidence|disparity|/mask|support_surfaces|support_labels")
_COLOR = re.compile(r"rgb|colou?r")


def base_topic(topic: str) -> str:
    """The name without image_transport's suffix."""
    return next((topic.removesuffix(suffix) for suffix in _TRANSPORTS if topic.endswith(suffix)), topic)


def depth_topics(topics: Topics) -> list[str]:
    """One topic for each stream that is named like depth, best first. Point clouds count only without images.

    Depth warped to colour comes last: it sees less, costs the driver more, and is silent while colour is off.
    """
    images = [name for name in image_streams(topics) if _named_depth(name)]
    clouds = [name for name, kind in topics.items() if kind == CLOUD and re.search(r"depth|camera", name)]
    return sorted(images or clouds, key=lambda name: (bool(_ALIGNED.search(name)), "raw" not in name, name))


def color_topics(topics: Topics, near: str = "") -> list[str]:
    """One topic for each colour stream, with those of the camera that publishes `near` first."""
    names = [name for name in image_streams(topics) if not _named_depth(name) and not _NOT_COLOR.search(name)]
    return sorted(
        names, key=lambda name: (-_shared(name, near, 1), not _COLOR.search(name), -_shared(name, near), name)
    )


def info_topic(image_topic: str) -> str:
    """Where image_transport puts an image's CameraInfo."""
    return base_topic(image_topic).rpartition("/")[0] + "/camera_info"


def depth_info_topic(depth_topic: str, topics: Topics) -> str:
    """The CameraInfo beside it. Depth warped to colour may have none, as from openni2_camera, and takes colour's."""
    beside = info_topic(depth_topic)
    if beside in topics or not _ALIGNED.search(depth_topic):
        return beside
    camera = beside.rsplit("/", 2)[0]
    return next(
        (name for name in (f"{camera}/rgb/camera_info", f"{camera}/color/camera_info") if name in topics), beside
    )


def is_rectified(topic: str) -> bool:
    return bool(re.search(r"(^|[/_])rect(ified)?($|[/_])", topic))


def image_streams(topics: Topics) -> list[str]:
    """Each image stream once: raw where it exists, otherwise in its best compression. zstd is not decoded."""
    streams: dict[str, str] = {}
    for name in sorted(name for name, kind in topics.items() if kind in IMAGE_TYPES and not name.endswith("/zstd")):
        if base_topic(name) not in streams or (name.endswith("/compressedDepth") and _replaces(name, streams)):
            streams[base_topic(name)] = name
    return list(streams.values())


def _replaces(compressed_depth: str, streams: Mapping[str, str]) -> bool:
    """Drivers advertise both compressions of every image, but only one of them suits it."""
    return _named_depth(compressed_depth) and streams[base_topic(compressed_depth)].endswith("/compressed")


def _named_depth(topic: str) -> bool:
    name = base_topic(topic)
    colour_stream = re.search(r"/(rgb|colou?r)/", name) and not re.search(r"/(rgb|colou?r)/.*depth", name)
    return bool(_DEPTH.search(name) and not _NOT_DEPTH.search(name) and not colour_stream)


def _shared(topic: str, other: str, most: int = 99) -> int:
    """How many leading names the two have in common."""
    same = [a == b for a, b in zip(topic.split("/")[1:], other.split("/")[1:], strict=False)]
    return min([*same, False].index(False), most)
