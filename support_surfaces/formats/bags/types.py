"""rosbags' message types, for either generation of ROS."""

from functools import cache
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError, import_extra
from support_surfaces.formats.messages.geometry import Fields
from support_surfaces.formats.messages.topics import TF

_BLANK = {"bool": False, "string": "", "float32": 0.0, "float64": 0.0}


class BagTypes:
    """The definitions of the messages that we read have not changed, so a bag's own are not needed."""

    def __init__(self, ros1: bool) -> None:
        typesys = import_extra("rosbags.typesys", "bags")
        self.store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if ros1 else typesys.Stores.ROS2_JAZZY)
        if TF not in self.store.types:
            self.store.register(typesys.get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
        self._serialize = self.store.serialize_ros1 if ros1 else self.store.serialize_cdr
        self._deserialize = self.store.deserialize_ros1 if ros1 else self.store.deserialize_cdr

    def build(self, kind: str, fields: Fields) -> Any:
        """Fields that are left out get ROS's defaults. ROS 1 spells those of CameraInfo in capitals."""
        values = {name: self._value(node, fields.get(name.lower())) for name, node in self.store.fielddefs[kind][1]}
        return self.store.types[kind](**values)

    def serialize(self, kind: str, fields: Fields) -> memoryview:
        return self._serialize(self.build(kind, fields), kind)

    def deserialize(self, kind: str, data: bytes) -> Any:
        try:
            return self._deserialize(data, kind)
        except Exception as error:  # generated code, which fails in whatever way the bytes lead it to
            raise InputError(f"a {kind} message is damaged") from error

    def _value(self, node: Any, given: Any) -> Any:
        form, detail = node
        if form.name == "BASE":
            return _BLANK.get(detail[0], 0) if given is None else given
        if form.name == "NAME":
            return self.build(detail, given or {})
        element, length = detail
        if element[0].name == "NAME" or element[1][0] == "string":
            return [self._value(element, one) for one in given or ()]
        return np.zeros(length, element[1][0]) if given is None else np.asarray(given, element[1][0])


@cache
def bag_types(ros1: bool = False) -> BagTypes:
    return BagTypes(ros1)
