"""Times the photo mode on one thread: python benchmarks/photos.py FOLDER [MODEL ...]"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from support_surfaces import Labeler
from support_surfaces.draw.labels import picture
from support_surfaces.formats.images import read_color
from support_surfaces.formats.photos import list_photos
from support_surfaces.image.transfer import Match, PolygonBank

POLYGONS = 17_000


def report(title, job, items):
    job(items[0])
    times = []
    for item in items:
        start = time.perf_counter()
        job(item)
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{title:44}{1000 * np.median(times):8.1f} ms   peak so far {peak:5.0f} MB", flush=True)


def large_bank(labeler):
    """The model's own photos, repeated until they hold as many polygons as the paper's bank."""
    bank, names = labeler.model.completer.bank, labeler.classes.background
    count = bank.owners[-1] // len(names) + 1
    photos = [bank.polygons([Match(photo, label, 1) for label in range(len(names))], names) for photo in range(count)]
    return PolygonBank.of(photos * -(-POLYGONS // len(bank.owners)), len(names), one_photo=False)


def main(folder, first="outdoor", *others):
    os.environ["OMP_NUM_THREADS"] = "1"  # for torch, which is loaded later
    paths = list(list_photos(Path(folder)).values())
    photos = [cv2.resize(read_color(path), (400, 300)) for path in paths[:30]]
    labeler = Labeler(first)
    report(f"{first}, 400x300", labeler.label, photos)
    labelings = [labeler.label(photo) for photo in photos[:10]]
    report("its picture", lambda pair: picture(*pair), list(zip(photos, labelings, strict=False)))
    bank = large_bank(labeler)
    beliefs = [labeling.complete_probability for labeling in labelings]
    report(f"retrieval among {len(bank.owners)} polygons", lambda each: bank.guesses(each, 8), beliefs)
    for size, count in (((128, 96), 10), ((1280, 960), 10), ((8160, 6120), 2)):
        report(f"{first}, {size[0]}x{size[1]}", labeler.label, [cv2.resize(photo, size) for photo in photos[:count]])
    report(f"{first}, 400x300, graph-cut solver", Labeler(first, solver="graph-cut").label, photos[:10])
    for model in others:
        report(f"{model}, 400x300", Labeler(model).label, photos[:15])

    def command(source):
        with tempfile.TemporaryDirectory() as out:
            words = "-m", "support_surfaces", "label", source, "--model", first, "--out", out
            subprocess.run([sys.executable, *words], check=True, capture_output=True)

    report("`label` on one photo, whole process", command, paths[:2])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main(*sys.argv[1:])
