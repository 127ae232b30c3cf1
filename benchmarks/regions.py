"""How well and how fast a `classic` model finds people, in videos unlike its own: `regions.py MODEL`.

The reference boxes are model-labelled: they are the built-in model's, from DETR and BlazePose.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DATA, wardsight

from wardsight.core.boxes import iou
from wardsight.sources.trackfile import read_tracks

KTH, CARS = sorted((DATA / "kth").glob("*.mp4")), DATA / "scenes/cars.mp4"


def tracks(files, *options):
    with tempfile.TemporaryDirectory() as out:
        wardsight("watch", *files, "--out", out, "--save-tracks", *options)
        return [people for file in files for people in read_tracks(Path(out, f"{file.stem}.tracks"))]


def main(model):
    found, reference = tracks(KTH, "--model", model), tracks(KTH)
    pairs = [(ours.xyxy, theirs.xyxy[0]) for ours, theirs in zip(found, reference, strict=True) if len(theirs.ids)]
    overlaps = np.array([iou(boxes, box).max(initial=0) for boxes, box in pairs])
    print(f"KTH, {len(pairs)} frames: the person found, at an overlap of 0.5, in {np.mean(overlaps >= 0.5):.1%}")
    print(f"  frames with more than one person: {np.mean([len(people.ids) > 1 for people in found]):.1%}")
    started = time.perf_counter()
    wardsight("watch", *KTH, "--model", model)
    print(f"  whole command: {len(found) / (time.perf_counter() - started):.0f} analysed frames a second")
    numbers = {number for people in tracks([CARS], "--model", model) for number in people.ids}
    print(f"people in {CARS.name}: {len(numbers)}")
    print("held-out regions:", json.loads(Path(model, "model.json").read_text())["training"]["facts"])


if __name__ == "__main__":
    main(sys.argv[1])
