"""TF for bags, where there is no tf2: the last few seconds of a tree of transforms."""

from bisect import bisect_left, insort
from typing import Any

import numpy as np

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.messages.geometry import SECOND, frame_of, numbers_of, rigid, stamp_of

_KEPT = 10 * SECOND


class TransformTree:
    """Like tf2, it interpolates and never extrapolates."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Any] = {}
        self._history: dict[str, list[Any]] = {}

    def add(self, message: Any, static: bool) -> None:
        for stamped in message.transforms:
            child, stamp = stamped.child_frame_id.lstrip("/"), stamp_of(stamped)
            self._parents[child] = frame_of(stamped)
            if static:
                self._static[child] = numbers_of(stamped.transform)
                continue
            history = self._history.setdefault(child, [])
            insort(history, (stamp, *numbers_of(stamped.transform)))
            del history[bisect_left(history, (stamp + _KEPT,)) :], history[: bisect_left(history, (stamp - _KEPT,))]

    def ancestors(self, frame: str) -> list[str]:
        """From the frame itself to its root."""
        chain = [frame]
        while (parent := self._parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        return chain

    def lookup(self, target: str, source: str, stamp: int) -> Array | None:
        """Target from source, or None where the tree cannot tell."""
        from_source, from_target = self.ancestors(source), self.ancestors(target)
        common = next((frame for frame in from_source if frame in from_target), None)
        if common is None:
            return None
        try:
            common_from_source, common_from_target = (
                self._chained(chain[: chain.index(common)], stamp) for chain in (from_source, from_target)
            )
        except (LookupError, InputError):
            return None
        return np.linalg.inv(common_from_target) @ common_from_source

    def _chained(self, frames: list[str], stamp: int) -> Array:
        matrix = np.eye(4)
        for frame in frames:
            matrix = rigid(*(self._static.get(frame) or _interpolated(self._history[frame], stamp))) @ matrix
        return matrix


def _interpolated(history: list[Any], stamp: int) -> Any:
    index = bisect_left(history, (stamp,))
    end, position, quaternion = history[index]
    if end == stamp:
        return position, quaternion
    if not index:
        raise LookupError
    start, earlier_position, earlier_quaternion = history[index - 1]
    share = (stamp - start) / (end - start)
    cosine = np.dot(earlier_quaternion, quaternion)
    angle = np.arccos(min(abs(cosine), 1.0)) / np.pi
    weights = np.array([1 - share, np.copysign(share, cosine)]) * np.sinc(np.array([1 - share, share]) * angle)
    between = np.array([1 - share, share]) @ [earlier_position, position]
    return between, weights @ [earlier_quaternion, quaternion] / np.sinc(angle)
