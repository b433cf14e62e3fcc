"""Subscriptions that take their type and QoS from whoever publishes."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from support_surfaces.formats.messages.topics import DEPTH_TYPES, INFO, Topics
from support_surfaces.ros.types import ros_type


def published_topics(node: Any) -> dict[str, str]:
    """Those that a camera may have. The graph also lists topics that only have subscribers, our own among them."""
    names = [name for name, kinds in node.get_topic_names_and_types() if {*DEPTH_TYPES, INFO}.intersection(kinds)]
    offers = {name: node.get_publishers_info_by_topic(name) for name in names}
    return {name: found[0].topic_type for name, found in offers.items() if found}


def is_chosen(node: Any, topic: str, default: str) -> bool:
    """Whether the user has set or remapped it."""
    return topic != default or node.resolve_topic_name(topic) != node.resolve_topic_name(topic, only_expand=True)


class Input:
    """A best-effort subscriber loses most large images, and a reliable one hears no best-effort publisher.

    `find` lists the topics that "auto" may stand for, best first. `latched` also takes what was sent before we came,
    which suits calibration but would pass an old image off as new.
    """

    def __init__(
        self,
        node: Any,
        kinds: Sequence[str],
        callback: Callable[[Any], None],
        find: Callable[[Topics], list[str]] = lambda _: [],
        latched: bool = False,
        depth: int = 1,
    ) -> None:
        self._node, self._kinds, self._callback, self._find = node, kinds, callback, find
        self._latched, self._depth = latched, depth
        self._subscription: Any = None
        self._plan: tuple[str, str, bool, bool] | None = None
        self._offers: list[Any] = []
        self._name = self._found = self._delivered = ""
        self.topic = ""  # in full, after remapping
        self.last_heard = time.monotonic()

    def follow(self, name: str, reliability: str = "auto") -> None:
        """Call it often. An empty name lets go."""
        if name == "auto":
            # Once a camera has spoken we wait for it, and never drift to another while its driver restarts.
            if not self._found or self._found != self._delivered:
                found, ours = self._find(published_topics(self._node)), self._node.get_namespace().rstrip("/") + "/"
                self._found = min(found, key=lambda topic: not topic.startswith(ours), default="")
            topic = self._found
        else:
            topic = name
        self.topic = topic and self._node.resolve_topic_name(topic)
        offers = self._node.get_publishers_info_by_topic(self.topic) if topic else []
        if name != self._name or (offers and not self._offers):  # a driver that has just come is not yet silent
            self._name, self.last_heard = name, time.monotonic()
        self._offers = offers
        plan = self._planned(topic, reliability) if topic else None
        if plan != self._plan and self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        # The executor frees a subscription a turn later, and until then DDS refuses its topic another type.
        retyped, self._plan = bool(plan and self._plan and plan[1] != self._plan[1]), plan
        if plan and not (self._subscription or retyped):
            _, kind, reliable, latched = plan
            qos = QoSProfile(
                depth=self._depth,
                reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
            )
            self._subscription = self._node.create_subscription(ros_type(kind), topic, self._heard, qos)

    @property
    def reliability(self) -> str:
        return "reliable" if self._plan and self._plan[2] else "best_effort"

    def silence(self) -> str:
        """Why nothing might be arriving."""
        if not self.topic:
            return "no topic looks like the camera's"
        if not self._offers:
            return f"nothing publishes {self.topic}"
        if not any(offer.topic_type in self._kinds for offer in self._offers):
            return f"{self.topic} is a {self._offers[0].topic_type}, not a {' or '.join(self._kinds)}"
        if self.reliability == "reliable" and not any(map(_is_reliable, self._offers)):
            return f"{self.topic} is best effort, which reliability:=reliable cannot hear"
        return f"{self.topic} has a publisher but is silent"

    def _planned(self, topic: str, reliability: str) -> tuple[str, str, bool, bool]:
        offers = [offer for offer in self._offers if offer.topic_type in self._kinds]
        if offers:
            kind, reliable = offers[0].topic_type, all(map(_is_reliable, offers))
            latched = all(offer.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        else:  # a driver that comes back will offer what it did before
            _, kind, reliable, latched = self._plan or (topic, self._kinds[0], True, False)
        return topic, kind, reliable if reliability == "auto" else reliability == "reliable", latched and self._latched

    def _heard(self, message: Any) -> None:
        self.last_heard, self._delivered = time.monotonic(), self.topic
        self._callback(message)


def _is_reliable(offer: Any) -> bool:
    return bool(offer.qos_profile.reliability == ReliabilityPolicy.RELIABLE)
