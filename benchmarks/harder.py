"""Coughs and sneezes in the BIISC test clips as worse cameras would show them.

python benchmarks/harder.py FOLDER [CELL...]    builds the clips there once, and watches them

These changes share no code with the views that training makes, and compress with H.264 where those use JPEG.
"""

import sys
from collections import defaultdict
from pathlib import Path

import av
import cv2
import numpy as np
from common import SYMPTOMS, read_mot, rows, wardsight
from scipy.ndimage import gaussian_filter1d

WIDTH, HEIGHT = 480, 290


def cut_off(share, zoom):
    """A fixed camera that sees this share of the person's height, from the top."""

    def change(pictures, boxes, _):
        left, top, width, height = boxes.T
        tall = np.median(height)
        x1, x2 = int(max(left.min() - 0.45 * tall, 0)), int((left + width).max() + 0.45 * tall)
        y1, y2 = int(max(top.min() - 0.2 * tall, 0)), int(np.median(top + share * height))
        return [cv2.resize(each[y1:y2, x1:x2], None, fx=zoom, fy=zoom) for each in pictures]

    return change


def halved(pictures, *_):
    return [cv2.resize(each, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for each in pictures]


def noisy(pictures, _, rng):
    greys = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) + rng.normal(0, 8, (HEIGHT, WIDTH)) for each in pictures)
    return [np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3) for grey in greys]


def shaken(pictures, _, rng):
    """By about 4 pixels and half a degree."""
    path = gaussian_filter1d(rng.normal(size=(len(pictures), 3)), 1, axis=0)
    path *= [4, 4, 0.5] / path.std(0)
    moves = [
        cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), a, 1) + np.array([[0, 0, x], [0, 0, y]]) for x, y, a in path
    ]
    pairs = zip(pictures, moves, strict=True)
    return [cv2.warpAffine(each, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE) for each, move in pairs]


def unchanged(pictures, *_):
    return pictures


# The change, frames a second, H.264's constant rate factor, and clips in one picture.
CELLS = {
    "waist": (cut_off(0.5, 2), 10, 20, 1),
    "shoulders": (cut_off(0.3, 3), 10, 20, 1),
    "half": (halved, 10, 20, 1),
    "noisy": (noisy, 10, 20, 1),
    "slow": (lambda pictures, *_: pictures[::2], 5, 20, 1),
    "compressed": (unchanged, 10, 36, 1),
    "shaking": (shaken, 10, 20, 1),
    "two": (unchanged, 10, 20, 2),
    "four": (unchanged, 10, 20, 4),
}


def pictures_in(file):
    with av.open(file) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def tiled(clips):
    """Two in a row. A clip that ends first holds its last picture."""
    for tick in range(max(map(len, clips))):
        tiles = [clip[min(tick, len(clip) - 1)] for clip in clips]
        yield np.vstack([np.hstack(tiles[first : first + 2]) for first in range(0, len(tiles), 2)])


def write(path, pictures, rate, crf):
    height, width = (side // 2 * 2 for side in pictures[0].shape[:2])
    with av.open(scratch := path.with_suffix(".part"), "w", "mp4") as video:
        stream = video.add_stream("libx264", rate, {"crf": str(crf), "preset": "veryfast"}, width=width, height=height)
        for picture in pictures:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture[:height, :width].copy(), "rgb24")))
        video.mux(stream.encode())
    scratch.rename(path)


def boxes_of(row, folder):
    """Those of its main person."""
    found = read_mot(folder / "plain" / f"{Path(row['file']).stem}.mot.txt")
    return found[found[:, 1] == np.bincount(found[:, 1].astype(int)).argmax(), 2:]


def built(cell, clips, folder):
    """The rows that each of the cell's videos shows."""
    (change, rate, crf, count), videos = CELLS[cell], {}
    (folder / cell).mkdir(exist_ok=True)
    for number, places in enumerate(np.random.default_rng(0).permutation(len(clips)).reshape(-1, count)):
        videos[path := folder / cell / f"{number}.mp4"] = shown = [clips[place] for place in places]
        if not path.exists():
            rng = np.random.default_rng(number)
            changed = [change(pictures_in(row["file"]), boxes_of(row, folder), rng) for row in shown]
            write(path, list(tiled(changed)), rate, crf)
    return videos


def score(cell, videos):
    flagged = defaultdict(set)
    for event in wardsight("watch", *videos):
        if event["label"] in SYMPTOMS:
            x, y = np.reshape(event["box"], (2, 2)).mean(0)
            flagged[Path(event["source"])].add(int(x // WIDTH + y // HEIGHT * 2) if CELLS[cell][3] > 1 else 0)
    ill, well = (
        [
            place in flagged[path]
            for path, shown in videos.items()
            for place, row in enumerate(shown)
            if (row["label"] in SYMPTOMS) == wanted
        ]
        for wanted in (True, False)
    )
    found, false = (f"{sum(hits)} of {len(hits)} ({np.mean(hits):.1%})" for hits in (ill, well))
    print(f"{cell}: {found} found, {false} of the others flagged", flush=True)


def main(folder, cells, clips):
    if not (folder / "plain/report.html").exists():
        wardsight("watch", *(row["file"] for row in clips), "--out", folder / "plain", "--save-tracks")
    for cell in cells or CELLS:
        score(cell, built(cell, clips, folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:], rows("biisc", "test"))
