"""`predict` on image files. A frame whose answer is already there, from the same input and options, is skipped."""

import argparse
import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from support_surfaces import __version__
from support_surfaces.cli.batch import Batch
from support_surfaces.cli.detecting import DetectorChoice
from support_surfaces.cli.predict_robot import RobotAnswers
from support_surfaces.core.errors import InputError, blame, import_extra
from support_surfaces.core.files import Array, write_text
from support_surfaces.formats.folder import Frame, find_frames
from support_surfaces.formats.images import write_image
from support_surfaces.formats.surfaces import scene_document, scene_table
from support_surfaces.room.alignment import checked_up
from support_surfaces.room.camera import Camera
from support_surfaces.room.scene import Scene

_log = logging.getLogger(__name__)


def predict_frames(arguments: argparse.Namespace) -> int:
    if arguments.out_bag:
        raise InputError("--out-bag needs a bag to read; make one with `support-surfaces bag`")
    frames, job = _frames(arguments), Prediction.of(arguments)
    inputs = {path.resolve() for frame in frames for path in vars(frame).values() if isinstance(path, Path)}
    inputs |= {path.resolve() for path in (arguments.camera, Path(arguments.model)) if path}
    for path in (path for frame in frames for path in job.paths(frame.name).values()):
        if path.resolve() in inputs:
            raise InputError(f"{path}: writing here would overwrite an input; choose another --out")
    if job.pictures and frames[0].color_path and not job.choice.settings.color_registered:
        _log.info("Drawing on depth. If the photos are registered to it, add --color-registered.")
    if job.answers.sequential or job.show:
        arguments.jobs, arguments.scheduler = 1, None

    batch, done = Batch(job, frames, arguments), 0
    for frame_name, table in batch:
        done += 1
        if table and (len(frames) == 1 or not job.out):
            print(table if len(frames) == 1 else f"{frame_name}: {table}\n")
    if job.out and done:
        print(f"{done} of {len(frames)} frames are in {job.out}")
    return int(batch.failures > 0)


def _frames(arguments: argparse.Namespace) -> list[Frame]:
    source, camera = arguments.source, Camera.from_yaml(arguments.camera) if arguments.camera else None
    if source.is_dir():
        if arguments.color:
            raise InputError("--color goes with one depth image; a frame folder keeps its photos in rgb/")
        return find_frames(source, camera)
    folder = source.absolute().parent
    calibration = (folder.parent if folder.name == "depth" else folder) / "camera.yaml"
    if not camera and not calibration.exists():
        raise InputError(f"{source}: there is no {calibration}; give its calibration with --camera FILE")
    return [Frame(source.stem, camera or Camera.from_yaml(calibration), source, arguments.color)]


@dataclass(frozen=True)
class Prediction:
    """The work on one frame, as a job that other processes can run."""

    choice: DetectorChoice
    up: Array | None
    answers: RobotAnswers
    out: Path | None
    pictures: bool
    mesh: bool
    show: bool
    options: str  # all but the frame itself that its answer depends on

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> "Prediction":
        if (arguments.pictures or arguments.mesh) and not arguments.out:
            raise InputError("--pictures and --mesh write files, so they need --out FOLDER")
        if arguments.mesh or arguments.show:
            import_extra("open3d", "open3d")
        choice, up = DetectorChoice.of(arguments), checked_up(arguments.up) if arguments.up else None
        where = ("source", "out", "jobs", "scheduler", "camera", "color", "model")
        options = {name: value for name, value in vars(arguments).items() if name not in where}
        given = arguments.out, arguments.pictures, arguments.mesh, arguments.show
        described = f"{__version__} {choice.load().model.fingerprint()} {options}"
        return cls(choice, up, RobotAnswers.from_arguments(arguments), *given, described)

    def paths(self, name: str) -> dict[str, Path]:
        wanted = {"scene": f"{name}.npz", "surfaces": f"{name}.json"}
        wanted |= {"picture": f"pictures/{name}.png"} if self.pictures else {}
        wanted |= {"mesh": f"meshes/{name}.ply"} if self.mesh else {}
        return {kind: self.out / path for kind, path in wanted.items()} if self.out else {}

    def __call__(self, frame: Frame) -> tuple[str, str]:
        detector, paths, depth = self.choice.load(), self.paths(frame.name), frame.depth()
        mask = self.answers.mask_for(frame.name, depth.shape)
        color = frame.color() if detector.settings.color_registered and (self.pictures or self.show) else None
        digest = hashlib.sha256(f"{self.options} {frame.camera} {depth.dtype} {depth.shape}".encode())
        for image in (depth, mask, color):
            digest.update(b"" if image is None else image.tobytes())
        if paths and not (self.answers.sequential or self.show) and _written(paths, digest.hexdigest()):
            return frame.name, ""

        with blame(frame.depth_path):
            scene = detector.detect(depth, frame.camera, up=self.up, mask=mask)
        scene = self.answers.steadied(scene, frame.pose() if self.answers.sequential else None)
        if paths:
            self.write(scene, color, paths, digest.hexdigest())
        if self.show:
            from support_surfaces.draw.viewer import show

            show(scene, color)
        return frame.name, scene_table(scene) + self.answers.summary(scene)

    def write(self, scene: Scene, color: Array | None, paths: dict[str, Path], digest: str = "") -> None:
        """The JSON goes first out and last in, so that it vouches for the other files."""
        document = scene_document(scene) | self.answers.describe(scene) | {"input_digest": digest}
        paths["surfaces"].unlink(missing_ok=True)
        scene.save(paths["scene"])
        if self.pictures:
            from support_surfaces.draw.picture import draw_picture

            write_image(paths["picture"], draw_picture(scene, color))
        if self.mesh:
            from support_surfaces.formats.mesh import write_mesh

            write_mesh(scene, paths["mesh"])
        write_text(paths["surfaces"], json.dumps(document) + "\n")


def _written(paths: dict[str, Path], digest: str) -> bool:
    with suppress(OSError):
        return digest.encode() in paths["surfaces"].read_bytes() and all(path.exists() for path in paths.values())
    return False
