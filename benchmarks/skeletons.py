"""How far other programs' skeletons give the events of a track file.

Each clip's tracks are cut down to COCO's 17 flat joints, without person numbers, saved as an array, and read back. The
clips are training rows. The lifter has learnt from none of them, except the everyday video.
"""

import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import SYMPTOMS, rows

from wardsight.api.inputs import model_in
from wardsight.core.frame import FPS
from wardsight.perception.finders import POSES
from wardsight.pipeline.reading import read_tracked
from wardsight.sources.skeleton_files import SkeletonOptions
from wardsight.sources.skeletons import coco
from wardsight.sources.skeletons.lifting import ANCHORS
from wardsight.sources.skeletons.reading import read_skeletons
from wardsight.training.clip_features import clip_features_of
from wardsight.training.datasets.inspection import content_digest

LEFT_OUT_PEOPLE = ("S001", "S007", "S008", "S009")
MODEL = model_in(None)


def clip_sets():
    biisc, urfall = rows("biisc", "train"), rows("urfall", "train")
    return {
        "Coughs and sneezes": [row for row in biisc if row["label"] in SYMPTOMS and row["subject"] in LEFT_OUT_PEOPLE],
        "Six other actions": [row for row in biisc if row["label"] not in SYMPTOMS][::5],
        "Falls": [row for row in urfall if row["label"] == "fall"],
        "Daily activities": [row for row in urfall if row["label"] != "fall"],
        "Everyday video": rows("everyday", "train")[::5],
    }


def save_array(frames, path):
    points = np.zeros((frames[-1].tick + 1, max(len(people.ids) for people in frames) + 1, coco.COUNT, 3), np.float32)
    for people in frames:
        points[people.tick, : len(people.ids)] = people.poses[:, coco.IN_BLAZEPOSE][..., [0, 1, 3]]
    np.savez(path, keypoint=points.swapaxes(0, 1))


def through_an_array(frames):
    with tempfile.TemporaryDirectory() as folder:
        save_array(frames, path := Path(folder, "poses.npz"))
        return list(read_skeletons(path, SkeletonOptions(FPS, "xy"), []))


def without_the_lifter(frames):
    """No depth, and each finger at its wrist. The scale and the person numbers are still the true ones."""
    return [replace(each, poses=each.poses[:, coco.IN_BLAZEPOSE][:, ANCHORS] * [1, 1, 0, 1]) for each in frames]


def judged(frames):
    """A clip's label, and its events as kinds with their first and last ticks. Coughs and sneezes are one kind."""
    reading = read_tracked(MODEL, [(None, people) for people in frames])
    decided = [(MODEL.classes.decide(verdict.probabilities), verdict.bout) for verdict in reading.verdicts]
    events = [(kind_of(decision[0]), bout.start, bout.stop) for decision, bout in decided if decision]
    return MODEL.classes.label(reading.probabilities()), events


def kind_of(label):
    return SYMPTOMS[0] if label in SYMPTOMS else label


def shared(events, others):
    """Count the events that overlap one of their kind, each of which is used once."""
    left = list(others)
    for kind, start, stop in events:
        if match := next((each for each in left if each[0] == kind and each[1] < stop and start < each[2]), None):
            left.remove(match)
    return len(others) - len(left)


def agreement(clips, convert):
    counts = Counter()
    for row, frames, (label, events) in clips:
        new_label, new_events = judged(convert(frames))
        kept = shared(events, new_events)
        counts.update(events=len(events), kept=kept, added=len(new_events) - kept, same_label=label == new_label)
        counts.update(right_from_tracks=label == row["label"], right=new_label == row["label"])
    return dict(counts)


def main():
    for name, chosen in clip_sets().items():
        clips = []
        for row in chosen:
            [features] = clip_features_of(Path(row["file"]), content_digest(Path(row["file"])), POSES)
            clips.append((row, frames := features.people(), judged(frames)))
        print(f"{name}, {len(clips)} clips")
        for convert in (through_an_array, without_the_lifter):
            started = time.process_time()
            print(
                f"  {convert.__name__}: {agreement(clips, convert)}, {time.process_time() - started:.0f} s", flush=True
            )


if __name__ == "__main__":
    main()
