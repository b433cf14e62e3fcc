"""The 3D pipeline: from one depth image to a Scene."""

from pathlib import Path
from typing import Any

import numpy as np

from support_surfaces.core.files import Array
from support_surfaces.core.threads import using_threads
from support_surfaces.room.alignment import align_room, checked_up, unaligned
from support_surfaces.room.assembly import Beliefs, assemble_scene
from support_surfaces.room.beliefs import calibrated, is_hidden, seen_beliefs
from support_surfaces.room.camera import Camera
from support_surfaces.room.configurations import match_shapes
from support_surfaces.room.evidence import gather_evidence
from support_surfaces.room.heights import find_layers, height_profile
from support_surfaces.room.model import Model
from support_surfaces.room.overhead import Overhead, project_overhead, see_room
from support_surfaces.room.points import lattice_of, pool_blocks
from support_surfaces.room.scene import Scene
from support_surfaces.room.settings import Settings
from support_surfaces.room.view import working_view

FEWEST_POINTS = 20


class Detector:
    """Finds support surfaces. It keeps nothing between frames, so threads may share one.

    `model` is "default", "rendered", a path or a loaded Model. The keywords are the fields of Settings.
    """

    def __init__(self, model: str | Path | Model | None = None, **settings: Any) -> None:
        self.settings = Settings(**settings)
        self.model = model if isinstance(model, Model) else Model.load(model or "default")

    def detect(
        self, depth: Array, camera: Camera, color: Array | None = None, up: Any = None, mask: Array | None = None
    ) -> Scene:
        """`depth` is integer millimetres or float metres. `up` points against gravity in the optical frame, and is
        estimated when not given. Pixels where `mask` is not zero, such as the robot's own arm, are left out.
        `color` never changes the result, so it need not be registered to depth."""
        model, up = self.model, None if up is None else checked_up(up)
        view = working_view(depth, camera, self.settings, mask)
        camera = camera.resized(*np.shape(depth)[1::-1])
        fine, coarse = pool_blocks(view)
        points = lattice_of(coarse, view, np.eye(3))
        if np.count_nonzero(points.area) < FEWEST_POINTS:
            return Scene.empty(camera, view, unaligned(up), float(up is not None))

        alignment = align_room(points, model.up if up is None else up)
        visible = see_room(view, fine, coarse, alignment, model.labels)
        layers = find_layers(height_profile(visible.lattice, visible.labels), model.heights, not self.settings.complete)
        with using_threads(self.settings.threads):
            overhead = project_overhead(visible, layers)
            beliefs = self._complete(overhead) if self.settings.complete else seen_beliefs(overhead)
        return assemble_scene(overhead, beliefs, model.kinds, camera, self.settings)

    def _complete(self, overhead: Overhead) -> Beliefs:
        model = self.model
        stack = gather_evidence(overhead, overhead.open_cells())
        logits = model.context.run(stack)
        shapes, hints = match_shapes(stack.cells, logits, overhead.sight, model.shapes)
        logits = model.context.finish(stack, logits, hints)
        return Beliefs(stack, calibrated(logits, is_hidden(stack.cells, overhead.sight), model.calibration), shapes)
