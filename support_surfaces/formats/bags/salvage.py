"""Reads what is whole in a file that was cut short. rosbags needs the index, which recorders write last."""

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

MAX_CHUNK_BYTES = 1 << 29
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Record(NamedTuple):
    topic: str
    kind: str
    time: int  # when it was recorded
    data: bytes


def zstd() -> Any:
    """The module that rosbags itself depends on."""
    return __import__("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd", fromlist=["open"])


def inflate(compression: str, data: bytes) -> bytes:
    """As much as there is, up to the limit."""
    import lz4.frame

    if compression in ("", "none"):
        return data
    kind = {"bz2": bz2.BZ2Decompressor, "lz4": lz4.frame.LZ4FrameDecompressor, "zstd": zstd().ZstdDecompressor}
    return bytes(kind[compression]().decompress(data, MAX_CHUNK_BYTES))


def salvage(path: Path, container: str) -> Iterator[Record]:
    """The records before the first damage."""
    damage = (EOFError, KeyError, ValueError, OSError, RuntimeError, struct.error, sqlite3.Error, zstd().ZstdError)
    with suppress(*damage):
        if container == ".db3":
            yield from _sqlite(path)
            return
        with path.open("rb") as file:
            file.seek(len(b"\x89MCAP0\r\n" if container == ".mcap" else b"#ROSBAG V2.0\n"))
            yield from _mcap(file, {}, {}) if container == ".mcap" else _ros1(file, {})


def _sized(file: IO[bytes], code: str = "<I", whole: bool = True) -> bytes:
    (size,) = struct.unpack(code, file.read(struct.calcsize(code)))
    data = file.read(min(size, MAX_CHUNK_BYTES))
    if whole and len(data) < size:
        raise EOFError
    return data


def _mcap(file: IO[bytes], kinds: dict[bytes, str], channels: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    schema, channel, message, chunk = b"\x03", b"\x04", b"\x05", b"\x06"
    while opcode := file.read(1):
        body = io.BytesIO(_sized(file, "<Q", whole=opcode != chunk))
        if opcode == schema:
            key = body.read(2)
            kinds[key] = _sized(body).decode()
        elif opcode == channel:
            key, kind = body.read(2), kinds.get(body.read(2), "")
            channels[key] = _sized(body).decode(), kind
        elif opcode == message:
            key, _, time, _ = struct.unpack("<2sIQQ", body.read(22))
            yield Record(*channels[key], time, body.read())
        elif opcode == chunk:
            body.seek(28)  # past its times, size and checksum
            records = inflate(_sized(body).decode(), _sized(body, "<Q", whole=False))
            yield from _mcap(io.BytesIO(records), kinds, channels)


def _ros1(file: IO[bytes], connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    message, chunk, connection = b"\x02", b"\x05", b"\x07"
    while size := file.read(4):
        header = _ros1_fields(file.read(min(int.from_bytes(size, "little"), MAX_CHUNK_BYTES)))
        data = _sized(file, whole=header[b"op"] != chunk)
        if header[b"op"] == connection:
            package, name = _ros1_fields(data)[b"type"].decode().split("/")
            connections[header[b"conn"]] = header[b"topic"].decode(), f"{package}/msg/{name}"
        elif header[b"op"] == message:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(*connections[header[b"conn"]], seconds * 10**9 + nanoseconds, data)
        elif header[b"op"] == chunk:  # one still being written states no size, and its records simply follow
            yield from _ros1(io.BytesIO(inflate(header[b"compression"].decode(), data)), connections)


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(data), {}
    while file.tell() < len(data):
        name, _, value = _sized(file).partition(b"=")
        fields[name] = value
    return fields


def _sqlite(path: Path) -> Iterator[Record]:
    # Only a read-only connection reads a write-ahead log, and only an immutable one never writes beside the bag.
    mode = "mode=ro" if path.with_name(path.name + "-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # accepts a file shorter than its header says
        topics = {key: (name, kind) for key, name, kind in database.execute("SELECT id, name, type FROM topics")}
        # One query a row: a cursor reads a row ahead, and would lose the last whole one with the first broken.
        query, key = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1", -1
        while row := database.execute(query, (key,)).fetchone():
            key, topic, time, data = row
            yield Record(*topics[topic], int(time), bytes(data))
