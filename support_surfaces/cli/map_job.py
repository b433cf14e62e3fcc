"""The work of `map`. A frame that cannot be used is reported, and does not stop the rest."""

import argparse
import json
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from support_surfaces.cli.detecting import DetectorChoice
from support_surfaces.cli.main import error_line
from support_surfaces.cli.options import given_settings
from support_surfaces.cli.predict_robot import read_mask
from support_surfaces.core.errors import InputError, blame
from support_surfaces.core.files import Array, write_text
from support_surfaces.draw.room_map import draw_map
from support_surfaces.formats.bags.names import is_bag
from support_surfaces.formats.folder import Frame, list_frames
from support_surfaces.formats.images import write_image
from support_surfaces.formats.maps import export_navigation, map_document, save_map, save_prediction
from support_surfaces.robot.navigation import navigation_grid
from support_surfaces.robot.room_map import MOST_TILT, RoomMap
from support_surfaces.robot.settings import NavigationSettings
from support_surfaces.room.camera import Camera
from support_surfaces.room.poses import checked_pose
from support_surfaces.room.scene import Scene
from support_surfaces.training.hindsight import TrainingFolder

Detected = tuple[str, Scene, Array, float | None]  # a frame's name, scene, pose and known floor
_AHEAD = 2  # frames that are detected in threads while the map takes in an earlier one
_SAMPLED, _MOST_SAMPLED = 10, 20  # every so many frames, and up to so many, check the poses' idea of up


class MapJob:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments, self._source, self._out = arguments, arguments.source, arguments.out
        self._navigation = NavigationSettings(**given_settings(arguments, NavigationSettings))
        self._camera = Camera.from_yaml(arguments.camera) if arguments.camera else None
        self._detector = DetectorChoice.of(arguments).load()
        self._map = RoomMap()
        self._failures = 0
        self._tilts: list[float] = []  # between up by the poses and up by the depth alone
        written = [self._out / name for name in ("map.npz", "map.png", "navigation.yaml", "navigation.pgm")]
        for given in (arguments.camera, arguments.mask, Path(arguments.model)):
            if given and given.resolve() in [path.resolve() for path in written]:
                raise InputError(f"{given}: writing the map would overwrite this input; choose another --out")
        if arguments.mask and not arguments.mask.exists():
            raise InputError(f"{arguments.mask}: no such mask")
        if arguments.truth and (self._out / "training").exists():
            raise InputError(f"{self._out / 'training'} is there already; remove it, or choose another --out")

    def run(self) -> int:
        jobs = self._bag() if is_bag(self._source) else self._folder()
        self._out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=self._out) as scratch:
            training = TrainingFolder(Path(scratch, "training")) if self._arguments.truth else None
            for outcome in tqdm(_in_order(jobs), unit="frame", disable=None, leave=False):
                try:
                    self._fuse(*outcome.result(), training)
                except InputError as error:
                    self._failures += 1
                    tqdm.write(error_line(error), file=sys.stderr)
            if not self._map.frames:
                cause = "; a bag needs TF to a fixed frame, see --fixed-frame" if self._map.unposed else ""
                raise InputError(f"{self._source}: no frame has both a pose and usable depth{cause}")
            self._write()
            if training:
                count = training.label(self._map)
                training.path.rename(self._out / "training")
                print(f"{count} labelled frames are in {self._out / 'training'}")
        return int(self._failures > 0)

    def _folder(self) -> Iterable[Callable[[], Detected]]:
        frames = list_frames(self._source, self._camera)
        posed = [frame for frame in frames if frame.pose_path]
        if not posed:
            raise InputError(f"{self._source}: no frame has a pose; a map needs pose/NAME.txt beside depth/NAME.png")
        self._map.unposed = len(frames) - len(posed)
        return [partial(self._read, frame) for frame in posed]

    def _read(self, frame: Frame) -> Detected:
        try:
            depth, pose = frame.depth(), frame.pose()
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from error
        with blame(frame.pose_path):
            pose = checked_pose(pose)
        return self._detect(frame.name, depth, frame.camera, pose, None)

    def _bag(self) -> Iterator[Callable[[], Detected]]:
        from support_surfaces.formats.bags.frames import DepthFrames

        frames = DepthFrames(self._source, self._arguments.depth_topic, None, self._camera, self._arguments.fixed_frame)
        for frame in frames:
            if frame.pose is not None:
                self._map.frame_id = frame.fixed_frame
                name = frames.name(frame.stamp)
                yield partial(self._detect, name, frame.depth, frame.camera, frame.pose, frame.floor)
        self._map.unposed = frames.unposed
        self._failures += frames.skipped.total()

    def _detect(self, name: str, depth: Array, camera: Camera, pose: Array, floor: float | None) -> Detected:
        floor = floor if self._arguments.floor is None else self._arguments.floor
        with blame(f"{self._source}, frame {name}"):
            try:
                mask = read_mask(self._arguments.mask, name, np.shape(depth))
            except OSError as error:
                raise InputError(f"{error.filename}: {error.strerror}") from error
            return name, self._detector.detect(depth, camera, up=pose[2, :3], mask=mask), pose, floor

    def _fuse(self, name: str, scene: Scene, pose: Array, floor: float | None, training: TrainingFolder | None) -> None:
        jumps = self._map.jumps
        with blame(f"{self._source}, frame {name}"):
            fused = self._map.add(scene, pose, floor)
        if fused and self._map.frames % _SAMPLED == 1 and len(self._tilts) < _MOST_SAMPLED:
            unaided = self._detector.detect(scene.view.depth.clip(0), scene.view.camera)
            self._tilts.append(float(np.degrees(np.arccos(np.clip(unaided.up @ pose[2, :3], -1, 1)))))
        if self._arguments.frames:
            save_prediction(self._map.layers(pose[:2, 3]), pose, self._out / "frames" / f"{name}.npz")
        if training and self._map.jumps > jumps:
            training.forget()
        if training and fused:
            training.add(name, scene.view, pose)

    def _write(self) -> None:
        room_map, settings = self._map, self._detector.settings
        try:
            surfaces = room_map.surfaces(settings.threshold, settings.min_area)
        finally:  # with its surfaces' ids, or at least without
            save_map(room_map, self._out / "map.npz")
        grid = navigation_grid(room_map, self._navigation)
        export_navigation(grid, self._out / "navigation.yaml")
        write_text(self._out / "map.json", json.dumps(map_document(room_map, surfaces)) + "\n")
        write_image(self._out / "map.png", draw_map(surfaces, grid))
        raised = sum(surface.kind != "floor" for surface in surfaces)
        print(f"{room_map.frames} frames and {raised} raised surfaces are in {self._out / 'map.npz'}")
        for count, what in (
            (room_map.unposed, "frames without a pose were skipped"),
            (room_map.doubted, "frames were skipped because their depth contradicts their pose"),
            (room_map.jumps, "lasting jumps in the poses each dropped what was mapped just before"),
        ):
            if count:
                print(f"{count} {what}")
        if (tilt := np.percentile(self._tilts, 25)) > MOST_TILT:
            print(
                f"warning: the poses' z is {tilt:.0f} degrees or more from what looks like up, so the map is likely "
                "wrong; a pose must be world from optical frame, with the world's z up",
                file=sys.stderr,
            )


def _in_order(jobs: Iterable[Callable[[], Detected]]) -> Iterator["Future[Detected]"]:
    with ThreadPoolExecutor(_AHEAD) as threads:
        started: deque[Future[Detected]] = deque()
        for job in jobs:
            started.append(threads.submit(job))
            if len(started) > _AHEAD:
                yield started.popleft()
        yield from started
