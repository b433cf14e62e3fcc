"""Feeds both nodes a looping recording, with a fault every few seconds, and watches them recover.

python scripts/soak.py MINUTES [FRAME_FOLDER]. It needs rclpy and pytest, and keeps DDS on loopback.
"""

import argparse
import re
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import cycle, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from recordings import DEMO, START, raw
from rig import BEST_EFFORT, RELIABLE, Process, Rig

from support_surfaces.formats.datasets import read_shots
from support_surfaces.formats.messages.geometry import SECOND, stamp_of
from support_surfaces.formats.messages.outputs import GRID, MARKERS, POSES
from support_surfaces.formats.messages.topics import CLOUD, IMAGE

RATE, FAULT_EVERY, MOST_RECOVERY, MOST_GROWTH = 5, 10, 2.0, 0.05
HEARD = {"raised": GRID, "markers": MARKERS, "hazards": CLOUD, "places": POSES}


class Soak:
    def __init__(self, surfaces, labels, source):
        self._rigs, self._shots, self._qos = (surfaces, labels), cycle(islice(read_shots(source), 50)), RELIABLE
        self._heard = [surfaces.listen(name, kind) for name, kind in HEARD.items()]
        self._watched = [self._heard[0], labels.listen("complete", IMAGE)]
        self._parameters = cycle([(False, 0.6, 4), (True, 0.5, 8)])

    def send(self, spoil=lambda form: form, **shot):
        rig, frame = self._rigs[0], next(self._shots)
        kind, fields = spoil(raw(frame.color[::4, ::4], "rgb8"))
        rig.shoot((kind, fields), frame.camera, qos=self._qos, topic="/rgb/image", **shot)
        stamp = rig.shoot(spoil(raw(frame.depth[::2, ::2], "16UC1")), frame.camera, qos=self._qos, **shot)
        time.sleep(1 / RATE)
        return stamp

    def recovery(self):
        """Seconds until both nodes have answered a new frame."""
        for heard in (*self._heard, *self._watched):
            heard.clear()
        began, first = time.monotonic(), self._rigs[0].stamp
        while time.monotonic() < began + 30:
            last = self.send()
            if all(any(first < stamp_of(one) <= last for one in list(heard)) for heard in self._watched):
                break
        return time.monotonic() - began

    def faults(self):
        def spoiled(**fields):
            return partial(self.send, lambda form: (form[0], form[1] | fields))

        return {
            "driver restart": self._restart,
            "truncated image": spoiled(height=4000),
            "unknown encoding": spoiled(encoding="noise"),
            "K of zeros": partial(self.send, info={"k": [0.0] * 9, "p": [0.0] * 12}),
            "zero stamp": partial(self.send, stamp=0),
            "loop": lambda: setattr(self._rigs[0], "stamp", min(START, self._rigs[0].stamp - SECOND)),
            "parameters": self._change_parameters,
            "pause": partial(self._transitions, "deactivate", "activate"),
            "reconfigure": partial(self._transitions, "deactivate", "cleanup", "configure", "activate"),
        }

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
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.popen.pid}/status").read_text())[0]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float)
    parser.add_argument("source", nargs="?", default=DEMO)
    arguments = parser.parse_args()
    nodes = Process.module("surface_node", track=True), Process.module("image_node", max_rate=1.0)
    with nodes[0], nodes[1], Rig() as surfaces, Rig("support_labels") as labels:
        for node in nodes:
            node.wait_for("Active")
        soak, began = Soak(surfaces, labels, arguments.source), time.monotonic()
        recoveries, early = defaultdict(list), None
        for name, fault in cycle(soak.faults().items()):
            calm = time.monotonic() + FAULT_EVERY
            while time.monotonic() < calm:
                soak.send()
            elapsed = (time.monotonic() - began) / 60
            if early is None and elapsed >= min(5, arguments.minutes / 2):
                early = [megabytes(node) for node in nodes]
            if elapsed >= arguments.minutes:
                break
            fault()
            recoveries[name].append(soak.recovery())
        late = [megabytes(node) for node in nodes]
        clean = all(node.interrupt() == 0 and "unexpected" not in node.log for node in nodes)
    for name, seconds in recoveries.items():
        print(f"{name:18}{len(seconds):3} times, output again within {max(seconds):.1f} s")
    for name, before, after in zip(("surface_node", "image_node"), early, late, strict=True):
        print(f"{name:18}{before:.0f} MB early, {after:.0f} MB at the end")
        clean &= after <= before * (1 + MOST_GROWTH)
    return int(not clean or max(map(max, recoveries.values())) > MOST_RECOVERY)


if __name__ == "__main__":
    sys.exit(main())
