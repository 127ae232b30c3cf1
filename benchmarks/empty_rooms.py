"""Pictures of empty rooms, made from clips. `empty_rooms.csv` is model-labelled: each row's picture shows nobody."""

import csv
from pathlib import Path

import av
import cv2
import numpy as np
from common import DATA


def empty_rows(split):
    with Path(__file__).with_suffix(".csv").open() as table:
        return [row for row in csv.DictReader(table) if row["split"] == split]


def pictures_in(file, count):
    """Return this many pictures, spread from the first to the last."""
    with av.open(file) as video:
        frames = list(video.decode(video=0))
    return [frames[place].to_ndarray(format="rgb24") for place in np.linspace(0, len(frames) - 1, count).astype(int)]


def empty_room(row):
    """Return a clip's first picture, its median, or its last with the person patched out from the first."""
    files = [DATA / clip for clip in row["clips"].split()]
    if row["method"] == "median":
        return np.median([np.median(pictures_in(file, 15), axis=0) for file in files], axis=0).astype(np.uint8)
    first, last = pictures_in(files[0], 2)
    if row["method"] == "first":
        return first
    x1, y1, x2, y2 = np.maximum(np.array(row["patch"].split(), int), 0)
    patch = np.zeros(last.shape, np.float32)
    patch[y1:y2, x1:x2] = 1
    patch = cv2.blur(patch, (7, 7))
    return (last * (1 - patch) + first * patch).astype(np.uint8)
