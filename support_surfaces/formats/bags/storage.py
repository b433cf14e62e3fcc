"""A recording as one stream of messages, however it is stored, split or compressed."""

import logging
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from support_surfaces.core.errors import InputError, import_extra
from support_surfaces.formats.bags.names import files_in
from support_surfaces.formats.bags.salvage import MAX_CHUNK_BYTES, ZSTD_MAGIC, Record, inflate, salvage, zstd
from support_surfaces.formats.bags.types import bag_types
from support_surfaces.formats.messages.topics import TF

_CONTAINERS = {b"#ROSBAG V2.0\n": ".bag", b"\x89MCAP0\r\n": ".mcap", b"SQLite format 3\0": ".db3"}
_MAX_INFLATION = 1000
_log = logging.getLogger(__name__)


class Bag:
    """A bag file or a folder of them. `topics` gives the type of each topic that holds messages.

    A folder's metadata.yaml is not needed: a recorder that was killed leaves none.
    """

    def __init__(self, path: str | Path) -> None:
        import_extra("rosbags", "bags")
        self.path = Path(path)
        self.cut_short = False
        self.topics: dict[str, str] = {}
        self._stack = ExitStack()
        self._files: list[tuple[Path, str, set[str]]] = []
        try:
            for file in files_in(self.path) if self.path.is_dir() else [self.path]:
                self._add(file)
            if not self.topics:
                raise InputError(
                    f"{self.path}: " + ("cut short before its first message" if self.cut_short else "no messages")
                )
        except BaseException:
            self.close()
            raise
        self._types = bag_types(self._files[0][1] == ".bag")

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for path, container, held in self._files:
            if wanted := held.intersection(topics):
                yield from self._read(path, container, wanted)

    def decode(self, record: Record) -> Any:
        data = record.data
        if data[:4] == ZSTD_MAGIC:  # compressed message by message
            with suppress(zstd().ZstdError):
                data = inflate("zstd", data)
        return self._types.deserialize(self.topics[record.topic], data)

    def first(self, topic: str) -> Any:
        """The topic's first readable message, or None."""
        for record in self.records([topic]):
            with suppress(InputError):
                return self.decode(record)
        return None

    def first_part(self) -> Path | None:
        """Where this is a later file of a split recording, the first, which alone holds the latched topics."""
        first = self.path.with_name(re.sub(r"_\d+(?=\.[a-z3.]+$)", "_0", self.path.name))
        return first if first != self.path and first.is_file() else None

    def _add(self, file: Path) -> None:
        path = self._unpacked(file) if file.suffix.lower() == ".zstd" else file
        with path.open("rb") as opened:
            start = opened.read(16)
        container = next((name for magic, name in _CONTAINERS.items() if start.startswith(magic)), None)
        if container is None:
            if start or not self.path.is_dir():
                raise InputError(f"{file}: not a ROS 1 bag, an MCAP file or an SQLite bag")
            return self._report_cut(file)
        try:
            with _indexed(path, container) as reader:
                kinds = {one.topic: one.msgtype for one in reader.connections if one.msgcount}
        except InputError:
            raise
        except Exception:  # rosbags lets its parsers' own errors through
            self._report_cut(file)
            kinds = {record.topic: record.kind for record in salvage(path, container)}
        self._files.append((path, container, set(kinds)))
        self.topics.update({topic: TF if kind == "tf/msg/tfMessage" else kind for topic, kind in kinds.items()})
        return None

    def _read(self, path: Path, container: str, topics: set[str]) -> Iterator[Record]:
        count = 0
        try:
            with _indexed(path, container) as reader:
                for connection, time, data in reader.messages([c for c in reader.connections if c.topic in topics]):
                    count += 1
                    yield Record(connection.topic, connection.msgtype, time, data)
        except Exception:
            self._report_cut(path)
            if not count:
                yield from (record for record in salvage(path, container) if record.topic in topics)

    def _report_cut(self, file: Path) -> None:
        if not self.cut_short:
            _log.warning("%s: the bag was cut short or is damaged; reading the messages that it holds", file)
        self.cut_short = True

    def _unpacked(self, file: Path) -> Path:
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="support_surfaces-")))
        limit = min(max(file.stat().st_size * _MAX_INFLATION, 1 << 28), shutil.disk_usage(folder).free // 2)
        cut_short = suppress(EOFError, zstd().ZstdError)  # what did come out is salvaged
        with zstd().open(file, "rb") as packed, (folder / file.stem).open("wb") as plain, cut_short:
            while block := packed.read1(1 << 20):
                if plain.tell() > limit:
                    raise InputError(f"{file}: it unpacks to more than {limit >> 20} MB; unpack it with unzstd")
                plain.write(block)
        return folder / file.stem


@contextmanager
def _indexed(path: Path, container: str) -> Iterator[Any]:
    from rosbags.rosbag1 import Reader
    from rosbags.rosbag2.storage_mcap import McapReader
    from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

    if container == ".db3" and path.with_name(path.name + "-wal").exists():
        raise EOFError("rosbags would miss the messages in the write-ahead log")
    reader: Any = {".bag": Reader, ".mcap": McapReader, ".db3": Sqlite3Reader}[container](path)
    reader.open()
    with closing(reader):
        if container == ".mcap" and any(chunk.uncompressed_size > MAX_CHUNK_BYTES for chunk in reader.chunks):
            raise InputError(f"{path}: a chunk unpacks to more than the limit of {MAX_CHUNK_BYTES >> 20} MB")
        yield reader
