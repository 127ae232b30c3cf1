"""The CPU time of watching and advising on a camera that shakes, beside the same scene from a steady one."""

import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from common import DATA, rows
from harder import HEIGHT, WIDTH, shaken, unchanged

import wardsight
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

TICKS = 300


def pictures_of(file):
    return [cv2.resize(frame.pixels, (WIDTH, HEIGHT)) for frame in open_recording(Source.at(file)).frames()]


def write(path, pictures, change):
    """Play the pictures forwards and backwards, through a change and a sensor's noise."""
    rng, there_and_back = np.random.default_rng(0), pictures + pictures[::-1]
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 10, {"crf": "20", "preset": "veryfast"}, width=WIDTH, height=HEIGHT)
        for pixels in change([there_and_back[tick % len(there_and_back)] for tick in range(TICKS)], None, rng):
            noisy = (pixels + 2 * rng.standard_normal((HEIGHT, WIDTH, 1), np.float32)).clip(0, 255).astype(np.uint8)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "rgb24")))
        video.mux(stream.encode())
    return path


def cost(call, video):
    started = time.process_time()
    list(call(video))
    return time.process_time() - started


if __name__ == "__main__":
    standing = next(row["file"] for row in rows("biisc", "train") if row["pose"] == "standing")
    room = pictures_of(DATA / "urfall/videos/adl-02.mp4")
    scenes = {
        "Someone who acts": (wardsight.watch, pictures_of(standing)),
        "Someone who keeps still": (wardsight.watch, [room[len(room) // 2]]),
        "An empty room": (wardsight.watch, room[:1]),
        "An empty room, with advice": (wardsight.advise, room[:1]),
    }
    with tempfile.TemporaryDirectory() as folder:
        for title, (call, pictures) in scenes.items():
            videos = [write(Path(folder, f"{each.__name__}.mp4"), pictures, each) for each in (unchanged, shaken)]
            cost(call, videos[0])  # loads the networks
            steady, shaking = (cost(call, video) for video in videos)
            print(f"{title}: {steady:.1f} s steady, {shaking:.1f} s shaking, {shaking / steady:.2f} times", flush=True)
