"""Tracking on crowds pasted together from BIISC training clips: the material on which the tracker is tuned.

python benchmarks/crowds.py FOLDER    builds the scenes there once, then scores them
"""

import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
from common import idf1, read_mot, rows, wardsight
from cutouts import HELD_OUT_SUBJECTS, outline_of
from empty_rooms import empty_room, empty_rows

from wardsight.perception.pose import POSE_ESTIMATOR
from wardsight.perception.tracker import Tracker
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

SCENES, TICKS, WIDTH, HEIGHT = 12, 90, 640, 480
SUBJECTS = (*HELD_OUT_SUBJECTS, "S001", "S007")
LAB = {"method": "median", "clips": " ".join(f"rooms/lab/a06-t{take}-c2.mp4" for take in (1, 2, 3))}
"""This cluttered room is new to the small detector. A bystander sits in it, whose box counts as an error."""


@dataclass
class Actor:
    """tall: in pixels. middle: where they are halfway through the scene. pace: pixels a tick, to the right."""

    cutouts: list
    tall: float
    middle: float
    pace: float


@cache
def cut_out(file):
    """The clip's person in each frame that shows all of them: pixels, opacity and box."""
    cutouts, pose = [], None
    for frame, people in Tracker().follow(open_recording(Source.at(file)).frames()):
        if len(people.ids) and people.xyxy[0, 0] > 2 and people.xyxy[0, 2] < frame.size[0] - 2:
            followed = pose and POSE_ESTIMATOR.read(frame.pixels, pose.region)
            if pose := followed or POSE_ESTIMATOR.find(frame.pixels, people.xyxy[0]):
                cutouts.append((frame.pixels, *outline_of(frame.pixels, pose)))
    return cutouts


def actor(subject, walks, rng):
    """Someone who waves or coughs, standing or walking. Each person has one clip of either."""
    wanted = (subject, "wave" if int(subject[1:]) % 2 else "cough", walks)
    row = next(
        row
        for row in rows("biisc", "train")
        if (row["subject"], row["label"], row["pose"] == "walking") == wanted and row["view"] != "front"
    )
    cutouts, tall = cut_out(row["file"]), rng.uniform(100, 230)
    pace = rng.choice([-1, 1]) * rng.uniform(0.02, 0.065) * tall if walks else 0
    return Actor(cutouts[len(cutouts) // 4 :] if walks else cutouts, tall, rng.uniform(60, WIDTH - 60), pace)


def write_scene(path, actors, ticks, rng, turn_back=False):
    """Write a video and its MOTChallenge boxes. turn_back: True to keep walkers in the picture."""
    rooms = [row for row in empty_rows("train") if "/beds/" not in row["clips"]]
    scenery = cv2.resize(empty_room(LAB if rng.random() < 0.5 else rooms[rng.integers(len(rooms))]), (WIDTH, HEIGHT))
    truth = []
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 10, {"crf": "20", "preset": "veryfast"}, width=WIDTH, height=HEIGHT)
        for tick in range(ticks):
            picture = scenery.copy()
            for number, each in enumerate(sorted(actors, key=lambda each: each.tall), 1):
                across, heading = each.middle + each.pace * (tick - ticks / 2), np.sign(each.pace)
                if turn_back:
                    lengths, along = divmod(across - 50, WIDTH - 100)
                    across, heading = (WIDTH - 50 - along, -heading) if lengths % 2 else (50 + along, heading)
                x1, y1, x2, y2 = paste(picture, each, tick, across, heading)
                if 0 < across < WIDTH:
                    truth.append((tick + 1, number, x1, y1, x2 - x1, y2 - y1))
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        video.mux(stream.encode())
    np.savetxt(path.with_suffix(".txt"), truth, "%.1f", ",")


def paste(picture, actor, tick, across, heading):
    """Paste someone with their feet at `across`, facing the way that they walk, and return their box."""
    cutouts = actor.cutouts
    pixels, opacity, box = (cutouts + cutouts[::-1])[tick % (2 * len(cutouts))]
    zoom = actor.tall / np.median([box[3] - box[1] for *_, box in cutouts])
    mirrored = heading * (cutouts[-1][2][0] - cutouts[0][2][0]) < 0
    scale = np.array([-zoom if mirrored else zoom, zoom])
    move = np.array([across, 170 + 0.8 * actor.tall]) - scale * [(box[0] + box[2]) / 2, box[3]]
    place = np.column_stack([np.diag(scale), move])
    alpha = cv2.warpAffine(opacity, place, (WIDTH, HEIGHT))
    cv2.blendLinear(cv2.warpAffine(pixels, place, (WIDTH, HEIGHT)), picture, alpha, 1 - alpha, picture)
    return np.sort(box.reshape(2, 2) * scale + move, axis=0).clip(0, [WIDTH, HEIGHT]).ravel()


def scenes(folder):
    """Scenes of four to seven people, most of whom walk through."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"crowd-{seed}.mp4" for seed in range(SCENES)]
    for seed, path in enumerate(paths):
        if not path.with_suffix(".txt").exists():
            rng = np.random.default_rng(seed)
            subjects = rng.choice(SUBJECTS, rng.integers(4, 8), replace=False)
            write_scene(path, [actor(subject, rng.random() < 0.7, rng) for subject in subjects], TICKS, rng)
    return paths


def six_who_cross(folder):
    """A minute of six people who walk to and fro. It measures speed, and tunes nothing."""
    if not (path := folder / "six.mp4").with_suffix(".txt").exists():
        rng = np.random.default_rng(SCENES)
        write_scene(path, [actor(subject, True, rng) for subject in SUBJECTS[:6]], 600, rng, turn_back=True)
    return path


if __name__ == "__main__":
    paths = scenes(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as out:
        wardsight("watch", *paths, "--out", out, "--save-tracks")
        scores = [idf1(read_mot(p.with_suffix(".txt")), read_mot(Path(out, f"{p.stem}.mot.txt"))) for p in paths]
    print(f"IDF1 {np.mean(scores):.3f}, the mean of {np.round(scores, 2)}")
