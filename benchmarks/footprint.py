"""Start-up time, and the speed and peak memory of the command and the Python call as inputs grow."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import COMMAND, DATA, wardsight

CLIP = DATA / "awkward/same/clean.mp4"
PAIR = DATA / "awkward/two-people.mp4"


def measure(name, *command, repeats=1):
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    seconds, busy, megabytes = sorted(runs)[repeats // 2]
    print(f"{name:44} {seconds:7.2f} s  {busy / seconds:4.1f} cores  {megabytes:6.0f} MB", flush=True)


def looped(clip, times, folder, *options):
    path = Path(folder, f"{clip.stem}-{times}.mp4")
    subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", str(times - 1), "-i", clip, *options, path], check=True)
    return path


if __name__ == "__main__":
    wardsight("models")
    measure("--help", COMMAND, "--help", repeats=5)
    measure("watch, 5 s clip", COMMAND, "watch", CLIP, repeats=5)
    measure("classify, 5 s clip", COMMAND, "classify", CLIP, repeats=5)
    call = "import sys, wardsight; list(wardsight.watch(sys.argv[1]))"
    measure("wardsight.watch, 5 s clip", sys.executable, "-c", call, CLIP, repeats=5)
    with tempfile.TemporaryDirectory() as scratch:
        for times in (12, 120):
            video, length = looped(PAIR, times, scratch, "-c", "copy"), f"{5.1 * times:.0f} s, two people"
            out = Path(scratch, str(times))
            measure(f"watch --out --save-tracks, {length}", COMMAND, "watch", video, "--out", out, "--save-tracks")
            measure(f"wardsight.watch, {length}", sys.executable, "-c", call, video)
            measure(f"watch saved tracks, {length}", COMMAND, "watch", out / f"{video.stem}.tracks")
        full_hd = looped(CLIP, 12, scratch, "-vf", "scale=1920:1080,fps=25", "-preset", "veryfast")
        measure("watch, 61 s of 1080p at 25 fps, one person", COMMAND, "watch", full_hd)
