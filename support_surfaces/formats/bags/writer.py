"""Writes a bag that is either whole or absent."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support_surfaces.core.errors import InputError
from support_surfaces.formats.bags.types import bag_types
from support_surfaces.formats.messages.geometry import Fields


class BagWriter:
    def __init__(self, writer: Any, ros1: bool) -> None:
        self._writer, self._ros1, self._types = writer, ros1, bag_types(ros1)
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, kind: str, time: int, fields: Fields, latched: bool = False) -> None:
        if topic not in self._connections:
            offer = {"latching": int(latched)} if self._ros1 else {"offered_qos_profiles": [_reliable(latched)]}
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=self._types.store, **offer)
        self._writer.write(self._connections[topic], time, self._types.serialize(kind, fields))


@contextmanager
def writing_bag(path: str | Path) -> Iterator[BagWriter]:
    """A name ending in .bag gives a ROS 1 bag, .mcap or .db3 that one ROS 2 file, and any other an MCAP folder."""
    path = Path(path)
    ros1 = path.suffix == ".bag"
    bag_types(ros1)
    from rosbags import rosbag1, rosbag2

    if path.exists():
        raise InputError(f"{path}: it exists already, and a bag is never overwritten")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        storage = rosbag2.StoragePlugin.SQLITE3 if path.suffix == ".db3" else rosbag2.StoragePlugin.MCAP
        with rosbag1.Writer(partial) if ros1 else rosbag2.Writer(partial, version=8, storage_plugin=storage) as writer:
            yield BagWriter(writer, ros1)
        single = path.suffix in (".mcap", ".db3")
        (next(file for file in partial.iterdir() if file.suffix == path.suffix) if single else partial).rename(path)


def _reliable(latched: bool) -> Any:
    from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime

    durability, unset = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE, QosTime(0, 0)
    return Qos(
        QosHistory.KEEP_LAST,
        5,
        QosReliability.RELIABLE,
        durability,
        unset,
        unset,
        QosLiveliness.AUTOMATIC,
        unset,
        False,
    )
