"""Tracking on crowds pasted together from BIISC training clips: the material on which the tracker is tuned.

python benchmarks/crowds.py FOLDER    builds the scenes there once, then scores them
"""

import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from common import DATA, idf1, read_mot, rows, wardsight

from wardsight.perception.pose import POSE_ESTIMATOR
from wardsight.perception.tracker import Tracker
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Tflite
from wardsight.runtime.weights import BLAZEPOSE
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

SCENES, TICKS, WIDTH, HEIGHT = 12, 90, 640, 480
EMPTY_AT_FIRST = ["adl-13", "adl-14", "adl-17", "adl-20", "adl-22", "adl-23"]
MASKS = Network(f"{BLAZEPOSE.tag}-mask-1", Tflite(BLAZEPOSE, "pose_landmark_full.tflite", (2,), 0, 255))


def cut_out(file):
    """The clip's person in each frame: pixels, opacity and box."""
    cutouts = []
    for frame, people in Tracker().follow(open_recording(Source.at(file)).frames()):
        whole = len(people.ids) and people.xyxy[0, 0] > 2 and people.xyxy[0, 2] < frame.size[0] - 2
        if pose := whole and POSE_ESTIMATOR.find(frame.pixels, people.xyxy[0]):
            crop, back = pose.region.cut(frame.pixels, 256)
            opacity = cv2.warpAffine(1 / (1 + np.exp(-MASKS(crop[None])[0][0].clip(-20, 20))), back, frame.size)
            x, y, width, height = cv2.boundingRect((opacity > 0.5).astype(np.uint8))
            cutouts.append((frame.pixels, opacity, np.array([x, y, x + width, y + height])))
    return cutouts


def build(path, rng):
    clips, room = rows("biisc", "train"), DATA / f"urfall/videos/{rng.choice(EMPTY_AT_FIRST)}.mp4"
    scenery = next(open_recording(Source.at(room)).frames()).pixels
    actors = []
    for subject in rng.choice(sorted({row["subject"] for row in clips}), rng.integers(4, 8), replace=False):
        walks = rng.random() < 0.7
        choices = [r for r in clips if r["subject"] == subject and r["view"] != "front"]
        row = rng.choice([r for r in choices if (r["pose"] == "walking") == walks])
        cutouts, tall = cut_out(row["file"]), rng.uniform(100, 230)
        travel = cutouts[-1][2][0] - cutouts[0][2][0]
        pace = np.sign(travel) * rng.uniform(0.02, 0.065) * tall if walks else 0
        actors.append((tall, cutouts[len(cutouts) // 4 :] if walks else cutouts, rng.uniform(60, WIDTH - 60), pace))
    actors.sort(key=lambda actor: actor[0])
    truth = []
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 10, {"crf": "20"}, width=WIDTH, height=HEIGHT)
        for tick in range(TICKS):
            picture = cv2.resize(scenery, (WIDTH, HEIGHT)).astype(np.float32)
            for number, (tall, cutouts, middle, pace) in enumerate(actors, 1):
                pixels, opacity, box = (cutouts + cutouts[::-1])[tick % (2 * len(cutouts))]
                zoom = tall / np.median([box[3] - box[1] for *_, box in cutouts])
                feet = np.array([middle + pace * (tick - TICKS / 2), 170 + 0.8 * tall])
                move = feet - zoom * np.array([(box[0] + box[2]) / 2, box[3]])
                place = np.column_stack([np.eye(2) * zoom, move])
                alpha = cv2.warpAffine(opacity, place, (WIDTH, HEIGHT))[..., None]
                picture += alpha * (cv2.warpAffine(pixels, place, (WIDTH, HEIGHT)) - picture)
                x1, y1, x2, y2 = (box * zoom + np.tile(move, 2)).clip(0, [WIDTH, HEIGHT] * 2)
                if 0 < feet[0] < WIDTH:
                    truth.append((tick + 1, number, x1, y1, x2 - x1, y2 - y1))
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture.astype(np.uint8), "rgb24")))
        video.mux(stream.encode())
    np.savetxt(path.with_suffix(".txt"), truth, "%.1f", ",")


def scenes(folder):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"crowd-{seed}.mp4" for seed in range(SCENES)]
    for seed, path in enumerate(paths):
        if not path.with_suffix(".txt").exists():
            build(path, np.random.default_rng(seed))
    return paths


if __name__ == "__main__":
    paths = scenes(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as out:
        wardsight("watch", *paths, "--out", out, "--save-tracks")
        scores = [idf1(read_mot(p.with_suffix(".txt")), read_mot(Path(out, f"{p.stem}.mot.txt"))) for p in paths]
    print(f"IDF1 {np.mean(scores):.3f}, the mean of {np.round(scores, 2)}")
