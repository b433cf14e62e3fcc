"""Loops a bag into both nodes, with a fault every few seconds, and watches them recover.

python scripts/soak.py BAG --minutes 60. It needs rclpy, rosbags and pytest, and keeps DDS on loopback.
With tf2_ros and a bag that has TF, the surface node also builds a map.
"""

import argparse
import math
import re
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import cycle
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from recordings import OPTICAL, raw
from rig import BEST_EFFORT, RELIABLE, Process, Rig

from support_surfaces.formats.bags.frames import DepthFrames
from support_surfaces.formats.messages.geometry import stamp_of, tf_fields
from support_surfaces.formats.messages.outputs import GRID, MARKERS, POSES
from support_surfaces.formats.messages.topics import CLOUD, IMAGE, TF
from support_surfaces.ros.types import optional_type

FAULT_EVERY, MOST_RECOVERY, MOST_GROWTH = 10, 2.0, 0.05
HEARD = {"raised": GRID, "markers": MARKERS, "hazards": CLOUD, "places": POSES}
NODES = ("surface_node", "image_node")


class Soak:
    """Images keep the bag's stamps, so time jumps back at each loop."""

    def __init__(self, surfaces, labels, bag, rate):
        self._rigs, self._bag, self._rate, self._qos = (surfaces, labels), bag, rate, RELIABLE
        self._frames = iter(())
        self._heard = [surfaces.listen(name, kind) for name, kind in HEARD.items()]
        self._watched = [self._heard[0], labels.listen("complete", IMAGE)]
        self._parameters = cycle([(False, 0.6, 4), (True, 0.5, 8)])
        self.sent = self.loops = 0
        self.mapping = bool(optional_type(TF)) and self._next().pose is not None
        assert not self.mapping or not surfaces.set(fixed_frame="odom", mapping=True)

    def send(self, spoil=lambda form: form, **shot):
        rig, frame = self._rigs[0], self._next()
        shot = {"stamp": frame.stamp, "camera": frame.camera, "qos": self._qos} | shot
        if self.mapping and frame.pose is not None:
            rig.publish("/tf", TF, tf_fields(frame.stamp, "odom", OPTICAL, frame.pose))
        # Small enough to survive best effort, which loses most VGA images.
        rig.shoot(spoil(raw(frame.color[::4, ::4], "rgb8")), topic="/rgb/image", **shot)
        rig.shoot(spoil(raw(frame.depth[::2, ::2], "32FC1" if frame.depth.dtype.kind == "f" else "16UC1")), **shot)
        self.sent += 1
        time.sleep(1 / self._rate)
        return frame.stamp

    def recovery(self):
        """Seconds until each node has answered a new frame, rounded up to the next image."""
        for heard in (*self._heard, *self._watched):
            heard.clear()
        began, stamps, seconds = time.monotonic(), set(), [math.inf] * len(NODES)
        while math.inf in seconds and time.monotonic() < began + 30:
            stamps.add(self.send())
            for index, heard in enumerate(self._watched):
                if any(stamp_of(one) in stamps for one in list(heard)):
                    seconds[index] = min(seconds[index], time.monotonic() - began)
        return seconds

    def faults(self):
        return {
            "driver restart": self._restart,
            "truncated image": partial(self._spoil, {"height": 4000}),
            "unknown encoding": partial(self._spoil, {"encoding": "noise"}),
            "K of zeros": partial(self._spoil, {}, info={"k": [0.0] * 9, "p": [0.0] * 12}),
            "zero stamp": partial(self._spoil, {}, stamp=0),
            "rewind": self._rewind,
            "parameters": self._change_parameters,
            "pause": partial(self._transitions, "deactivate", "activate"),
            "reconfigure": partial(self._transitions, "deactivate", "cleanup", "configure", "activate"),
        }

    def _next(self):
        while not (frame := next(self._frames, None)):
            self._rewind()
        return frame

    def _rewind(self):
        self._frames = iter(DepthFrames(self._bag, fixed_frame="auto"))
        self.loops += 1

    def _spoil(self, fields, **shot):
        """For longer than the image node's period, or it might drop the bad message unread."""
        end = time.monotonic() + 1.5
        while time.monotonic() < end:
            self.send(lambda form: (form[0], form[1] | fields), **shot)

    def _restart(self):
        self._rigs[0].unplug()
        self._qos = BEST_EFFORT if self._qos is RELIABLE else RELIABLE
        time.sleep(3)

    def _change_parameters(self):
        complete, threshold, neighbours = next(self._parameters)
        assert not self._rigs[0].set(complete=complete, threshold=threshold)
        assert not self._rigs[1].set(neighbours=neighbours)

    def _transitions(self, *labels):
        assert all(rig.transition(label) for rig in self._rigs for label in labels)


def megabytes(process):
    """Without the pages of libraries, which the kernel may drop, and so hide a leak."""
    return int(re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.popen.pid}/status").read_text())[0]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", help="with depth and colour")
    parser.add_argument("--minutes", type=float, default=60.0)
    parser.add_argument("--rate", type=float, default=10.0, help="images a second (default 10)")
    arguments = parser.parse_args()
    nodes = Process.module(NODES[0], track=True), Process.module(NODES[1], max_rate=1.0)
    with nodes[0], nodes[1], Rig() as surfaces, Rig("support_labels") as labels:
        for node in nodes:
            node.wait_for("Active")
        soak, began = Soak(surfaces, labels, arguments.bag, arguments.rate), time.monotonic()
        recoveries, early = defaultdict(list), None
        for name, fault in cycle(soak.faults().items()):
            calm = time.monotonic() + FAULT_EVERY
            while time.monotonic() < calm:
                soak.send()
            elapsed, late = (time.monotonic() - began) / 60, [megabytes(node) for node in nodes]
            if early is None and elapsed >= min(5, arguments.minutes / 2):
                early = late
            if elapsed >= arguments.minutes:
                break
            fault()
            recoveries[name].append(soak.recovery())
            took = " ".join(f"{seconds:.1f}" for seconds in recoveries[name][-1])
            print(f"{elapsed:5.1f} min {late[0]:.0f} {late[1]:.0f} MB {name} {took} s", flush=True)
        clean = all(node.interrupt() == 0 and "unexpected" not in node.log for node in nodes)
    print(f"{soak.sent} frames in {soak.loops} loops, {'with' if soak.mapping else 'without'} the map")
    for name, seconds in recoveries.items():
        worst = [max(own) for own in zip(*seconds, strict=True)]
        print(f"{name:18}{len(seconds):3} times, grids again within {worst[0]:.1f} s, labels within {worst[1]:.1f} s")
        clean &= max(worst) <= MOST_RECOVERY
    for name, before, after in zip(NODES, early, late, strict=True):
        print(f"{name:18}{before:.0f} MB early, {after:.0f} MB at the end")
        clean &= after <= before * (1 + MOST_GROWTH)
    return int(not clean)


if __name__ == "__main__":
    sys.exit(main())
