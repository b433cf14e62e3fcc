"""sensor_msgs/PointCloud2: organised clouds as depth images, and clouds of our own."""

from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.messages.geometry import Fields
from support_surfaces.formats.messages.images import check_size
from support_surfaces.room.camera import Camera

_FLOAT32, _FLOAT64 = 7, 8
_SAMPLES_PER_SIDE = 64
_MAX_FIT_ERROR = 0.01  # of the focal length: 1 cm at 1 m


def depth_from_cloud(cloud: Any) -> tuple[Array, Camera, bool]:
    """The depth image, the pinhole camera that explains the points, and whether their axes are a body's."""
    if cloud.height < 2 or cloud.width < 2:
        raise InputError("the point cloud is not organised in rows and columns; give the depth image instead")
    check_size(cloud.width, cloud.height)
    x, y, z = (_coordinate(cloud, name) for name in "xyz")
    stride = max(1, min(x.shape) // _SAMPLES_PER_SIDE)
    with np.errstate(all="ignore"):
        sx, sy, sz = (values[::stride, ::stride].astype(float) for values in (x, y, z))
        for body, depth, sample in ((False, z, (sx, sy, sz)), (True, x, (-sy, -sz, sx))):
            if intrinsics := _fit_pinhole(*sample, stride):
                return depth.astype(np.float32, order="C"), Camera(*intrinsics, cloud.width, cloud.height), body
    raise InputError("no pinhole camera at the point cloud's origin explains its points; give the depth image instead")


def cloud_fields(header: Fields, points: Array, **channels: Array) -> Fields:
    """An unorganised cloud of x, y, z and further float32 channels."""
    table = np.column_stack([np.reshape(points, (-1, 3)), *channels.values()]).astype("<f4", order="C")
    names = ["x", "y", "z", *channels]
    return {
        "header": header,
        "height": 1,
        "width": len(table),
        "fields": [{"name": name, "offset": 4 * i, "datatype": _FLOAT32, "count": 1} for i, name in enumerate(names)],
        "point_step": 4 * len(names),
        "row_step": table.nbytes,
        "data": table.reshape(-1).view(np.uint8),
        "is_dense": True,
    }


def _coordinate(cloud: Any, name: str) -> Array:
    field = next((field for field in cloud.fields if field.name == name), None)
    if field is None or field.datatype not in (_FLOAT32, _FLOAT64):
        raise InputError(f"the point cloud has no floating-point field {name}")
    stored = np.dtype((">" if cloud.is_bigendian else "<") + ("f4" if field.datatype == _FLOAT32 else "f8"))
    data, row = memoryview(cloud.data), cloud.width * cloud.point_step
    # Some drivers state the whole cloud's size, or nothing, as the step of rows that have no padding.
    row_step = row if len(data) == row * cloud.height else cloud.row_step
    if field.offset + stored.itemsize > cloud.point_step or row_step < row or len(data) < row_step * cloud.height:
        raise InputError(f"the point cloud is truncated: {cloud.width}x{cloud.height} came with {len(data)} bytes")
    return np.ndarray((cloud.height, cloud.width), stored, data, field.offset, (row_step, cloud.point_step))


def _fit_pinhole(right: Array, down: Array, ahead: Array, stride: int) -> tuple[float, float, float, float] | None:
    valid = (ahead > 0) & np.isfinite(right / ahead) & np.isfinite(down / ahead) & np.isfinite(ahead)
    rows, columns = np.nonzero(valid)
    lines = []
    for pixels, slopes in ((columns * stride, (right / ahead)[valid]), (rows * stride, (down / ahead)[valid])):
        if len(pixels) < 16 or pixels.min() == pixels.max():
            return None
        step = np.cov(pixels, slopes)[0, 1] / np.var(pixels, ddof=1)
        centre = pixels.mean() - slopes.mean() / step
        if not (step > 0 and np.std(slopes - (pixels - centre) * step) < _MAX_FIT_ERROR):
            return None
        lines.append((round(1 / step, 3), round(centre, 3)))  # rounded, so that a stream keeps one camera
    (fx, cx), (fy, cy) = lines
    return fx, fy, cx, cy
