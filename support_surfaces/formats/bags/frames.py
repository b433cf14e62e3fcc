"""A bag's depth frames and colour images, one at a time."""

import logging
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from support_surfaces.core.errors import InputError
from support_surfaces.core.files import Array
from support_surfaces.formats.bags.salvage import Record
from support_surfaces.formats.bags.storage import Bag
from support_surfaces.formats.bags.transforms import TransformTree
from support_surfaces.formats.messages import topics
from support_surfaces.formats.messages.frames import FOOTPRINT_FRAME, DepthFrame, FrameAxes, decode_frame, nearest
from support_surfaces.formats.messages.geometry import SECOND, stamp_of
from support_surfaces.formats.messages.images import decode_color, decode_image, is_depth
from support_surfaces.room.camera import Camera

FIXED_FRAMES = ("map", "odom", "world")
_LOOK_AHEAD = SECOND // 2  # how long a frame waits for its transforms and colour
_MOST_HELD = 48
_log = logging.getLogger(__name__)


class ColorImage(NamedTuple):
    stamp: int
    frame_id: str
    rgb: Array


class _Stream:
    """Opens a bag for one pass. `skipped` counts the messages that could not be used, by cause."""

    def __init__(self, path: str | Path) -> None:
        self.bag = Bag(path)
        self.skipped: Counter[str] = Counter()
        self._last_name: tuple[int, int] = (-1, 0)

    def name(self, stamp: int) -> str:
        """A file name for the next frame. Names sort in the order of recording, even where stamps do not."""
        last, repeats = self._last_name
        self._last_name = last, repeats = (stamp, 0) if stamp > last else (last, repeats + 1)
        return f"{last // SECOND:010d}_{last % SECOND:09d}" + (f"_{repeats:06d}" if repeats else "")

    def _choose(self, given: str | None, found: Sequence[str], kinds: Sequence[str], what: str, option: str) -> str:
        usable = sorted(name for name, kind in self.bag.topics.items() if kind in kinds)
        if given and (named := [name for name in usable if name.lstrip("/") == given.lstrip("/")]):
            return named[0]
        if not given and len(found) == 1:
            return found[0]
        if not given and found:
            raise InputError(f"{self.bag.path}: several {what} streams; choose one with {option}: {', '.join(found)}")
        listing = f"choose with {option} from: {', '.join(usable)}" if usable else "it holds no images"
        raise InputError(f"{self.bag.path}: no {what} topic{f' {given}' if given else ''}; {listing}")

    def _holding(self, depth: bool) -> list[str]:
        """The image streams that hold depth, or that do not, by their first image."""
        found = []
        for topic in topics.image_streams(self.bag.topics):
            with suppress(InputError):
                if (first := self.bag.first(topic)) and is_depth(decode_image(first)) == depth:
                    found.append(topic)
        return found

    def skip(self, topic: str, error: InputError) -> None:
        if str(error) not in self.skipped and len(self.skipped) < 10:
            _log.warning("%s: skipping a message of %s: %s", self.bag.path, topic, error)
        self.skipped[str(error)] += 1


class ColorImages(_Stream):
    def __init__(self, path: str | Path, topic: str | None = None) -> None:
        super().__init__(path)
        held = self._holding(depth=False)
        named = [name for name in topics.color_topics(self.bag.topics) if name in held]
        self.topic = self._choose(topic, named or held, topics.IMAGE_TYPES, "colour", "--topic")

    def __iter__(self) -> Iterator[ColorImage]:
        with self.bag:
            for record in self.bag.records([self.topic]):
                try:
                    message = self.bag.decode(record)
                    yield ColorImage(stamp_of(message) or record.time, message.header.frame_id, decode_color(message))
                except InputError as error:
                    self.skip(self.topic, error)


class DepthFrames(_Stream):
    """`fixed_frame` may be "auto", for the first of FIXED_FRAMES above the camera. `unposed` counts where TF failed.

    `color_topic` may be "auto" too, or None to leave colour out.
    """

    def __init__(
        self,
        path: str | Path,
        depth_topic: str | None = None,
        color_topic: str | None = "auto",
        camera: Camera | None = None,
        fixed_frame: str | None = None,
        frame_axes: str = "auto",
    ) -> None:
        super().__init__(path)
        self.depth_topic = self._choose(
            depth_topic, self._depth_streams(), topics.DEPTH_TYPES, "depth", "--depth-topic"
        )
        if color_topic == "auto":
            color_topic = next(iter(topics.color_topics(self.bag.topics, self.depth_topic)), None)
        self.color_topic = color_topic and self._choose(color_topic, [], topics.IMAGE_TYPES, "colour", "--color-topic")
        self.unposed = 0
        self._camera, self._fixed_frame, self._axes = camera, (fixed_frame or "").lstrip("/"), FrameAxes(frame_axes)
        self._info_topic = topics.depth_info_topic(self.depth_topic, self.bag.topics)
        self._tf_topics = [name for name, kind in self.bag.topics.items() if kind == topics.TF and fixed_frame]
        self._tree, self._info = TransformTree(), None
        self._read_latched(self.bag)
        if first_part := self.bag.first_part():
            with suppress(InputError), Bag(first_part) as earlier:
                self._read_latched(earlier)
        if not (camera or self._info or self.bag.topics[self.depth_topic] == topics.CLOUD):
            raise InputError(f"{self.bag.path}: no CameraInfo on {self._info_topic}; give a calibration with --camera")

    def __iter__(self) -> Iterator[DepthFrame]:
        waiting: deque[tuple[Record, Any]] = deque()
        colors: deque[tuple[int, Any]] = deque(maxlen=_MOST_HELD)
        with self.bag:
            for record in self.bag.records(
                {self.depth_topic, self._info_topic, self.color_topic or "", *self._tf_topics}
            ):
                while waiting and (record.time > waiting[0][0].time + _LOOK_AHEAD or len(waiting) >= _MOST_HELD):
                    yield from self._frame(*waiting.popleft(), colors)
                try:
                    self._take(record, waiting, colors)
                except InputError as error:
                    self.skip(record.topic, error)
            while waiting:
                yield from self._frame(*waiting.popleft(), colors)

    def _take(self, record: Record, waiting: deque[tuple[Record, Any]], colors: deque[tuple[int, Any]]) -> None:
        if record.topic == self.depth_topic:
            waiting.append((record, self._info))
            return
        message = self.bag.decode(record)
        if record.topic == self.color_topic:
            colors.append((stamp_of(message) or record.time, message))
        elif record.topic in self._tf_topics:
            self._tree.add(message, static=record.topic.endswith("tf_static"))
        elif self.bag.topics[record.topic] == topics.INFO:
            self._info = message
            if waiting and waiting[-1][0].time >= record.time - SECOND // 100:  # it was recorded just after its image
                waiting[-1] = waiting[-1][0], message

    def _frame(self, record: Record, info: Any, colors: deque[tuple[int, Any]]) -> Iterator[DepthFrame]:
        try:
            frame = decode_frame(self.bag.decode(record), info, self._camera, topics.is_rectified(self.depth_topic))
        except InputError as error:
            self.skip(self.depth_topic, error)
            return
        frame = replace(frame, stamp=frame.stamp or record.time)
        if color := nearest(colors, frame.stamp):
            try:
                frame = replace(frame, color=decode_color(color))
            except InputError as error:
                self.skip(self.color_topic or "", error)
        yield self._placed(frame)

    def _placed(self, frame: DepthFrame) -> DepthFrame:
        if self._fixed_frame == "auto":
            above = self._tree.ancestors(frame.frame_id)
            self._fixed_frame = next((name for name in FIXED_FRAMES if name in above), "auto")
        pose = self._tree.lookup(self._fixed_frame, frame.frame_id, frame.stamp)
        if pose is None:
            self.unposed += bool(self._fixed_frame)
            return self._axes.corrected(frame, None)
        footprint = self._tree.lookup(self._fixed_frame, FOOTPRINT_FRAME, frame.stamp)
        floor = None if footprint is None else float(footprint[2, 3])
        return self._axes.corrected(frame, pose[2, :3]).placed(self._fixed_frame, pose, floor)

    def _depth_streams(self) -> list[str]:
        held, named = self._holding(depth=True), topics.depth_topics(self.bag.topics)
        clouds = [name for name, kind in self.bag.topics.items() if kind == topics.CLOUD]
        organised = [name for name in clouds if not held and getattr(self.bag.first(name), "height", 0) > 1]
        return [name for name in named if name in held] or held or organised or named

    def _read_latched(self, bag: Bag) -> None:
        """What a live subscriber would be handed on joining, wherever in the bag it was recorded."""
        if not self._info and bag.topics.get(self._info_topic) == topics.INFO:
            self._info = bag.first(self._info_topic)
        static = [name for name, kind in bag.topics.items() if kind == topics.TF and name.endswith("tf_static")]
        for record in bag.records(static if self._fixed_frame else ()):
            with suppress(InputError):
                self._tree.add(bag.decode(record), static=True)
