"""What the surface node keeps between frames, the topics that come of it, and the map's services."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from std_srvs.srv import Trigger

from support_surfaces.core.errors import InputError
from support_surfaces.formats.maps import export_navigation, load_map, save_map
from support_surfaces.formats.messages import robot as messages
from support_surfaces.formats.messages.frames import DepthFrame
from support_surfaces.formats.messages.geometry import Fields
from support_surfaces.formats.messages.outputs import GRID, MARKERS, PICTURE_PERIOD, POSES, Output
from support_surfaces.formats.messages.scene import Answer
from support_surfaces.formats.messages.topics import CLOUD
from support_surfaces.robot.navigation import Hazards, frame_hazards, navigation_grid
from support_surfaces.robot.planning import Body, PlanningScene
from support_surfaces.robot.room_map import RoomMap
from support_surfaces.robot.settings import NavigationSettings
from support_surfaces.robot.tracking import Tracker
from support_surfaces.room.scene import Scene
from support_surfaces.ros.settings import RobotSettings

_NEEDS_MAP = "needs the map: set mapping:=true and a fixed_frame"
_WHOLE_MAP_PERIOD = 1.0  # seconds; drawing all of the map costs more the larger it is


class Memory:
    """Every method runs under the node's lock."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._tracker, self._map, self._planning = Tracker(), RoomMap(), PlanningScene()
        self._settings, self._navigation, self._fixed_frame = RobotSettings(), NavigationSettings(), ""
        self._hazards: Hazards | None = None

    def configure(self, settings: RobotSettings, navigation: NavigationSettings, fixed_frame: str) -> None:
        self._settings, self._navigation, self._fixed_frame = settings, navigation, fixed_frame.lstrip("/")

    def forget_tracks(self) -> None:
        self._tracker.reset()

    def update(self, scene: Scene, frame: DepthFrame) -> Scene:
        self._hazards = None
        if self._settings.mapping:
            if not self._map.frame_id:
                self._map.frame_id = self._fixed_frame
            if self._map.frame_id != self._fixed_frame:
                self._report(f"the map is in {self._map.frame_id}, not the fixed_frame; call ~/reset_map")
            else:
                self._map.add(scene, frame.pose, frame.floor)
        return self._tracker.update(scene, frame.pose) if self._settings.track else scene

    def facts(self) -> dict[str, str]:
        counts = {"map_frames": self._map.frames, "map_unposed": self._map.unposed, "map_jumps": self._map.jumps}
        return {name: str(count) for name, count in counts.items()} if self._settings.mapping else {}

    def outputs(self) -> dict[str, Output[Answer]]:
        return {
            # When frames stop, these must fall silent: any cloud would tell Nav2 that the sensor is alive.
            "hazards": Output(CLOUD, partial(self._hazard_cloud, clear=False), clearable=False),
            "clear_floor": Output(CLOUD, partial(self._hazard_cloud, clear=True), clearable=False),
            "places": Output(POSES, self._places),
            "objects": Output(MARKERS, messages.object_markers, PICTURE_PERIOD),
            "navigation": Output(GRID, self._navigation_grid, _WHOLE_MAP_PERIOD),
            "map": Output(MARKERS, self._map_markers, _WHOLE_MAP_PERIOD),
        }

    def bodies(self, answer: Answer) -> list[Body]:
        if not self._is_mapped(answer):
            raise InputError(f"the planning scene {_NEEDS_MAP} that TF reaches")
        return self._planning.update(self._map, answer.scene, answer.frame.frame_from_camera)

    def offer_services(self, node: Any) -> None:
        def respond(action: Callable[[], str], _: Any, response: Any) -> Any:
            try:
                with node.lock:
                    response.success, response.message = True, action()
            except (InputError, OSError) as error:
                response.message = str(error)
            return response

        for name, action in {"save_map": self._save, "load_map": self._load, "reset_map": self._reset}.items():
            node.create_service(Trigger, f"~/{name}", partial(respond, action))

    def _is_mapped(self, answer: Answer) -> bool:
        return self._settings.mapping and self._map.frame_id == answer.frame.fixed_frame != ""

    def _places(self, answer: Answer) -> Fields:
        size = self._settings.place_x, self._settings.place_y, self._settings.place_z
        return messages.place_poses(answer, answer.scene.placements(size))

    def _hazard_cloud(self, answer: Answer, clear: bool) -> Fields:
        if self._hazards is None and self._is_mapped(answer):
            around = tuple(answer.frame.frame_from_camera[:2, 3])
            self._hazards = navigation_grid(self._map, self._navigation, around).hazards()
        elif self._hazards is None:
            self._hazards = frame_hazards(answer.scene, self._navigation, answer.frame.camera_height)
        return messages.hazard_cloud(answer, self._hazards, self._is_mapped(answer), clear)

    def _navigation_grid(self, answer: Answer) -> Fields | None:
        if self._is_mapped(answer):
            return messages.navigation_fields(answer.header, navigation_grid(self._map, self._navigation))
        self._report(f"~/navigation {_NEEDS_MAP}")
        return None

    def _map_markers(self, answer: Answer) -> Fields | None:
        if self._is_mapped(answer):
            return messages.map_markers(answer.header, self._map)
        self._report(f"~/map {_NEEDS_MAP}")
        return None

    def _file(self) -> Path:
        if not self._settings.map_file:
            raise InputError("set the parameter map_file first")
        return Path(self._settings.map_file).expanduser().absolute()

    def _save(self) -> str:
        path = self._file()
        if not self._map.surfaces():
            raise InputError(f"the map is empty, so {path} is left as it is")
        save_map(self._map, path)
        export_navigation(navigation_grid(self._map, self._navigation), path.with_name(f"{path.stem}_navigation.yaml"))
        return f"saved {path}, and {path.stem}_navigation.yaml for map_server"

    def _load(self) -> str:
        loaded = load_map(self._file())
        if loaded.frame_id not in ("", self._fixed_frame):
            raise InputError(
                f"that map is in {loaded.frame_id}, but the fixed_frame is {self._fixed_frame or 'not set'}"
            )
        self._map, self._planning = loaded, PlanningScene()
        return f"loaded {self._file()}"

    def _reset(self) -> str:
        self._map.reset()
        self._map.frame_id, self._planning = "", PlanningScene()
        self._tracker.reset()
        return "the map is empty"
