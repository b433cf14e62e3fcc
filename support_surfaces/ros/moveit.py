"""Sends the map's bodies to MoveIt on request, where moveit_msgs is installed."""

from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.task import Future
from std_srvs.srv import Trigger

from support_surfaces.core.errors import InputError
from support_surfaces.formats.messages.robot import planning_scene_fields
from support_surfaces.formats.messages.scene import Answer
from support_surfaces.robot.planning import Body
from support_surfaces.ros.requests import FreshFrames
from support_surfaces.ros.types import build, optional_type

APPLY = "moveit_msgs/srv/ApplyPlanningScene"
_TIMEOUT = 10.0


class MoveIt:
    """It uses the service and not the topic, because only the service confirms an update."""

    def __init__(self, node: Any, frames: FreshFrames, bodies: Callable[[Answer], list[Body]]) -> None:
        self._node, self._frames, self._bodies = node, frames, bodies
        self._sent: set[str] = set()
        self._client: Any = (
            node.create_client(service, "apply_planning_scene", callback_group=frames.group)
            if (service := optional_type(APPLY))
            else None
        )
        node.create_service(Trigger, "~/update_planning_scene", self._update, callback_group=frames.group)

    async def _update(self, _: Any, response: Any) -> Any:
        try:
            if not self._client:
                raise InputError("moveit_msgs is not installed")
            if not self._client.service_is_ready():
                raise InputError(f"nothing offers {self._client.srv_name}; is move_group running?")
            answer = await self._frames.next()
            bodies = self._bodies(answer)
            names = {body.id for body in bodies}
            gone, self._sent = self._sent - names, self._sent | names
            if gone:  # on their own, because MoveIt reports failure when one has already gone, as into the gripper
                await self._apply(planning_scene_fields(answer.header, [], sorted(gone)))
                self._sent -= gone
            if not await self._apply(planning_scene_fields(answer.header, bodies, [])):
                raise InputError(f"MoveIt refused the update; does it know the frame {answer.frame.frame_id}?")
            response.success, response.message = True, f"{len(bodies)} objects sent, {len(gone)} removed"
        except InputError as error:
            response.message = str(error)
        return response

    async def _apply(self, scene: dict[str, Any]) -> bool:
        call, over = self._client.call_async(build(f"{APPLY}_Request", {"scene": scene})), Future()

        def end(_: object = None) -> None:
            if not over.done():
                over.set_result(True)

        call.add_done_callback(end)
        timer = self._node.create_timer(_TIMEOUT, end, self._frames.group, Clock(clock_type=ClockType.STEADY_TIME))
        await over
        self._node.destroy_timer(timer)
        if not call.done():
            self._client.remove_pending_request(call)
            raise InputError("MoveIt did not answer")
        return bool(call.result().success)
