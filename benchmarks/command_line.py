"""Times whole processes: start-up with and without compiled kernels, and a large folder on one core and on two.

python benchmarks/command_line.py FOLDER, where FOLDER is a frame folder whose frames are repeated to make a thousand.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path


def run(*words, **variables):
    """Seconds, and the peak megabytes of the command's largest process."""
    command, start = [sys.executable, "-m", "support_surfaces", *map(str, words)], time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def report(title, *runs):
    seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
    print(f"{title:40}{seconds:7.2f} s{megabytes:6.0f} MB", flush=True)


def repeated(source, count, folder):
    (folder / "depth").mkdir(parents=True)
    shutil.copy(source / "camera.yaml", folder)
    for number, depth in zip(range(count), cycle(sorted(source.glob("depth/*.png")))):
        (folder / "depth" / f"{number:04}.png").symlink_to(depth.resolve())
    return folder


def main(source, work):
    frame = min(source.glob("depth/*.png"))
    report("--help", *(run("--help") for _ in range(5)))
    report(
        "predict, first run ever", run("predict", frame, "--out", work / "cold", NUMBA_CACHE_DIR=str(work / "cache"))
    )
    report("predict, one frame", *(run("predict", frame, "--out", work / f"one{n}") for n in range(5)))
    report("  with a picture", *(run("predict", frame, "--out", work / f"drawn{n}", "--pictures") for n in range(3)))
    for count, jobs in ((100, 1), (1000, 1), (1000, 2)):
        folder = repeated(source, count, work / f"{count}-{jobs}")
        report(
            f"predict, {count} frames, --jobs {jobs}", run("predict", folder, "--out", folder / "out", "--jobs", jobs)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
