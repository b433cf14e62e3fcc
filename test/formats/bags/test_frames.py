import os
import sqlite3
import tracemalloc
from itertools import repeat

import numpy as np
import pytest
from recordings import HEADER, OPTICAL, START, camera_rows, message, raw, room, write_bag
from scipy.spatial.transform import Rotation, Slerp

from support_surfaces.core.errors import InputError
from support_surfaces.formats.bags.frames import ColorImages, DepthFrames
from support_surfaces.formats.bags.names import is_bag
from support_surfaces.formats.bags.salvage import zstd
from support_surfaces.formats.bags.storage import Bag
from support_surfaces.formats.bags.transforms import TransformTree
from support_surfaces.formats.messages.geometry import BODY_FROM_OPTICAL, SECOND, header_fields, rigid, tf_fields
from support_surfaces.formats.messages.images import image_fields
from support_surfaces.formats.messages.topics import IMAGE, INFO, TF

rosbag1, rosbag2 = pytest.importorskip("rosbags.rosbag1"), pytest.importorskip("rosbags.rosbag2")
DEPTH, CAMERA, COLOR = room(4)
DEPTHS = [DEPTH + np.uint16(index) for index in range(12)]
CONTAINERS = ["ros1.bag", "folder", "one.mcap", "one.db3"]


def assert_holds(path, count=None):
    """Returns how many of the first frames came back."""
    frames = list(DepthFrames(path))
    assert len(frames) == (count or len(frames))
    for index, frame in enumerate(frames):
        assert (frame.stamp, frame.frame_id, frame.camera) == (START + index * SECOND // 10, OPTICAL, CAMERA)
        assert np.array_equal(frame.depth, DEPTHS[index])
    return len(frames)


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_frames(tmp_path, name):
    path = write_bag(tmp_path / "größe 1" / name, camera_rows(DEPTHS, CAMERA))
    assert is_bag(path) and not is_bag(tmp_path)
    assert_holds(path, 12)


def recompressed(tmp_path, how):
    ros1 = how in ("BZ2", "LZ4")
    source = write_bag(tmp_path / ("plain.bag" if ros1 else "plain"), camera_rows(DEPTHS, CAMERA))
    if ros1:
        reader, writer = rosbag1.Reader(source), rosbag1.Writer(tmp_path / "packed.bag")
        writer.set_compression(writer.CompressionFormat[how])
        writer.chunk_threshold = 50_000
    else:
        storage = rosbag2.StoragePlugin.MCAP if how == "STORAGE" else rosbag2.StoragePlugin.SQLITE3
        reader, writer = rosbag2.Reader(source), rosbag2.Writer(tmp_path / "packed", version=9, storage_plugin=storage)
        writer.set_compression(rosbag2.CompressionMode[how], rosbag2.CompressionFormat.ZSTD)
    from support_surfaces.formats.bags.types import bag_types

    with reader, writer:
        made = {
            c.id: writer.add_connection(c.topic, c.msgtype, typestore=bag_types(ros1).store) for c in reader.connections
        }
        for connection, time, data in reader.messages():
            writer.write(made[connection.id], time, data)
    return writer.path


def cut(path, share):
    file = max(path.iterdir(), key=lambda one: one.stat().st_size) if path.is_dir() else path
    os.truncate(file, int(file.stat().st_size * share))
    (path / "metadata.yaml").unlink() if path.is_dir() else None


@pytest.mark.parametrize("how", ["BZ2", "LZ4", "FILE", "MESSAGE", "STORAGE"])
def test_compressed_bags_whole_and_cut(tmp_path, how):
    path = recompressed(tmp_path, how)
    assert_holds(path, 12)
    cut(path, 0.7)
    assert 3 <= assert_holds(path) < 12


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_bag_cut_short_gives_what_it_holds_and_says_so(tmp_path, name, caplog):
    path = write_bag(tmp_path / name, camera_rows(DEPTHS, CAMERA))
    cut(path, 0.55)
    assert assert_holds(path) in (5, 6)
    assert caplog.text.count("cut short") == 1


def test_messages_still_in_a_write_ahead_log_are_read(tmp_path):
    path = write_bag(tmp_path / "live.db3", camera_rows(DEPTHS, CAMERA))
    recorder = sqlite3.connect(path, isolation_level=None)
    last = recorder.execute("SELECT * FROM messages WHERE id > 20").fetchall()
    recorder.execute("DELETE FROM messages WHERE id > 20")
    recorder.execute("PRAGMA journal_mode = WAL")
    recorder.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", last)
    assert_holds(path, 12)
    recorder.close()


@pytest.mark.parametrize("name", CONTAINERS[::2] + CONTAINERS[3:])
def test_damaged_files_are_read_or_refused(tmp_path, name):
    path = write_bag(tmp_path / name, camera_rows([DEPTH[::10, ::10]] * 3, CAMERA))
    rng, whole, outcomes = np.random.default_rng(1), np.fromfile(path, np.uint8), set()
    for _ in range(40):
        data = whole[: rng.choice([len(whole), rng.integers(1, len(whole))])].copy()
        data[rng.integers(0, len(data), 8)] = rng.integers(0, 256, 8)
        data.tofile(path)
        try:
            outcomes.add(len(list(DepthFrames(path))) > 0)
        except InputError:
            outcomes.add(False)
    assert outcomes == {False, True}


def test_a_small_file_that_unpacks_to_gigabytes_is_refused(tmp_path):
    (tmp_path / "bomb.db3.zstd").write_bytes(zstd().compress(bytes(1 << 24)) * 200)
    with pytest.raises(InputError, match="unpacks to more than 256 MB"):
        Bag(tmp_path / "bomb.db3.zstd")


def posed_rows(depths, start=START, frame_id=OPTICAL, lag=0):
    for topic, time, kind, fields in camera_rows(depths, CAMERA, frame_id=frame_id, start=start):
        yield topic, time, kind, fields
        if kind == IMAGE:
            pose = rigid(((time - START) / SECOND, 0, 1), (0, 0, 0, 1))
            yield "/tf", time + lag, TF, tf_fields(time, "odom", "camera_link", pose)


MOUNT = ("/tf_static", START, TF, tf_fields(START, "camera_link", OPTICAL, BODY_FROM_OPTICAL))


@pytest.mark.parametrize("suffix", [".mcap", ".bag"])
def test_a_split_bag_reads_in_order_and_a_later_part_finds_the_static_transforms(tmp_path, suffix):
    for part in range(12):
        rows = list(posed_rows(DEPTHS[part : part + 1], START + part * SECOND // 10))
        write_bag(tmp_path / f"run_{part}{suffix}", rows if part else [MOUNT, *rows])
    assert_holds(tmp_path, 12)
    (frame,) = DepthFrames(tmp_path / f"run_10{suffix}", fixed_frame="auto")
    assert frame.frame_id == "odom" and frame.pose[:3, 3] == pytest.approx([1, 0, 1])
    (tmp_path / f"run_0{suffix}").unlink()
    frames = DepthFrames(tmp_path / f"run_10{suffix}", fixed_frame="odom")
    assert [frame.pose for frame in frames] == [None] and frames.unposed == 1


@pytest.mark.parametrize("frame_id", [OPTICAL, "/camera_link"], ids=["optical", "a simulator's body frame"])
def test_poses_come_from_transforms_that_lag(tmp_path, frame_id):
    rows = sorted([MOUNT, *posed_rows(DEPTHS, frame_id=frame_id, lag=SECOND // 3)], key=lambda row: row[1])
    frames = list(DepthFrames(write_bag(tmp_path / "b", rows), fixed_frame="odom"))
    assert [frame.pose[0, 3] for frame in frames] == pytest.approx(np.arange(12) / 10)
    assert frames[0].up == pytest.approx([0, -1, 0])


def test_transforms_are_interpolated_and_never_extrapolated():
    tree, turns = TransformTree(), Rotation.from_rotvec([[0.3, 0.2, 3.0], [0.1, -0.9, -2.7]])
    for index, quaternion in enumerate(turns.as_quat()):
        tree.add(message(TF, tf_fields(START + index * SECOND, "map", "a", rigid((index, 0, 0), quaternion))), False)
    tree.add(message(TF, tf_fields(0, "map", "b", rigid((0, 0, 2), (0, 0, 0, 1)))), True)
    expected = rigid((0.25, 0, -2), Slerp([0, 1], turns)(0.25).as_quat())
    assert tree.lookup("b", "a", START + SECOND // 4) == pytest.approx(expected)
    assert [tree.lookup("b", "a", time) for time in (START - 1, START + SECOND + 1)] == [None, None]


def test_colour_is_paired_by_time_even_without_stamps(tmp_path):
    rows = list(camera_rows(DEPTHS[:3], CAMERA))
    for index in range(3):
        fields = image_fields(header_fields(0, ""), np.full_like(COLOR, index))
        rows.append(("/camera/image_raw", START + index * SECOND // 10 + SECOND // 100, IMAGE, fields))
    path = write_bag(tmp_path / "b", sorted(rows, key=lambda row: row[1]))
    assert [frame.color.max() for frame in DepthFrames(path)] == [0, 1, 2]
    assert [image.rgb.max() for image in ColorImages(path)] == [0, 1, 2]


def test_topics_are_found_by_content_or_asked_for(tmp_path):
    odd = write_bag(
        tmp_path / "odd", [("/range", START, *raw(DEPTH, "16UC1")), ("/depth_view", START, *raw(COLOR, "rgb8"))]
    )
    with pytest.raises(InputError, match="no CameraInfo on /camera_info; give a calibration with --camera"):
        DepthFrames(odd)
    assert DepthFrames(odd, camera=CAMERA).depth_topic == "/range"
    two = write_bag(tmp_path / "two", [*camera_rows([DEPTH], CAMERA, "/a"), *camera_rows([DEPTH], CAMERA, "/b")])
    with pytest.raises(InputError, match="choose one with --depth-topic: /a/depth/image_raw, /b/depth/image_raw"):
        DepthFrames(two)
    assert DepthFrames(two, "b/depth/image_raw").depth_topic == "/b/depth/image_raw"


def test_bad_frames_are_skipped_and_names_stay_apart_and_in_order(tmp_path, caplog):
    kind, fields = raw(DEPTH, "16UC1")
    stamps = [START, START, START + SECOND, START - SECOND, 0]
    rows = [
        ("/depth", START + 2 * SECOND + i, kind, fields | {"header": header_fields(t, "")})
        for i, t in enumerate(stamps)
    ]
    rows += [("/depth", START + 3 * SECOND, kind, fields | {"header": HEADER, "encoding": "what"})] * 2
    frames = DepthFrames(write_bag(tmp_path / "b", rows), camera=CAMERA)
    names = [frames.name(frame.stamp) + ".npz" for frame in frames]
    assert len(set(names)) == 5 and names == sorted(names)
    assert frames.skipped.total() == 2 and caplog.text.count("unknown image encoding") == 1


def test_a_change_of_resolution_takes_the_camera_info_recorded_with_it(tmp_path):
    wide = CAMERA.windowed((0, 10, 160, 90), (1, 1))
    rows = [*camera_rows([DEPTH], CAMERA), *camera_rows([DEPTH[10:100]], wide, start=START + SECOND)]
    late = sorted(
        ((topic, time + (kind == INFO), kind, fields) for topic, time, kind, fields in rows), key=lambda r: r[1]
    )
    assert [frame.camera for frame in DepthFrames(write_bag(tmp_path / "b", late))] == [CAMERA, wide]


@pytest.mark.parametrize("suffix", [".mcap", ".db3", ".bag"])
def test_memory_does_not_grow_with_the_bag(tmp_path, suffix):
    depth, camera, _ = room(1)
    write_bag(tmp_path / f"warm{suffix}", camera_rows([depth], camera))
    tracemalloc.start()
    path = write_bag(tmp_path / f"long{suffix}", camera_rows(repeat(depth, 100), camera))
    assert sum(1 for _ in DepthFrames(path)) == 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4


def test_a_bag_is_whole_or_absent_and_never_overwritten(tmp_path):
    def failing():
        yield from camera_rows([DEPTH], CAMERA)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_bag(tmp_path / "b", failing())
    assert not list(tmp_path.iterdir())
    path = write_bag(tmp_path / "b", camera_rows(DEPTHS, CAMERA))
    with pytest.raises(InputError, match="never overwritten"):
        write_bag(path, [])
