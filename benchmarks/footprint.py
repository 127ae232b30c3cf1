"""Time and peak memory of each command and Python call, on a small input and on one ten times as large.

python benchmarks/footprint.py [JOB...]

Times include start-up. Every run has the weights at hand, and an empty feature cache.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import COMMAND, DATA, rows, wardsight

from wardsight.runtime.cache import cache_folder

CLIP, PAIR = DATA / "awkward/same/clean.mp4", DATA / "awkward/two-people.mp4"
ACTIVITIES = ("dancing", "drinking", "running")


def measure(*command):
    with tempfile.TemporaryDirectory() as scratch:
        for kept in ("weights", "networks", "compiled"):
            Path(scratch, kept).symlink_to(cache_folder() / kept)
        start, quiet = time.perf_counter(), dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        process = subprocess.Popen(command, cwd=scratch, env=os.environ | {"WARDSIGHT_CACHE": scratch}, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return f"{time.perf_counter() - start:6.1f} s {usage.ru_maxrss / 1024:5.0f} MB"


def looped(clip, times, folder, *options):
    options, path = options or ("-c", "copy"), folder / "video.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", str(times - 1), "-i", clip, *options, path], check=True)
    return path


def pair(folder, scale):
    return looped(PAIR, 3 * scale, folder)


def full_hd(folder, scale):
    return looped(CLIP, 2 * scale, folder, "-vf", "scale=1920:1080,fps=25", "-preset", "ultrafast")


def tracks(folder, scale):
    wardsight("watch", pair(folder, scale), "--out", folder, "--save-tracks")
    return folder / "video.tracks"


def clips(folder, scale):
    """People at home, whom the tracker's pace was not set on."""
    for row in [row for row in rows("urfall", "test") if row["label"] == "other"][:scale]:
        (folder / "other").mkdir(exist_ok=True)
        shutil.copy(row["file"], folder / "other")
    return folder


def pictures(folder, scale, each=1):
    for name in ACTIVITIES:
        (folder / name).mkdir()
        for file in sorted((DATA / "stills" / name).iterdir())[-each * scale :]:
            shutil.copy(file, folder / name)
    return folder


def album(folder, scale):
    return pictures(folder, scale, 4)


WORDS, VARIED = ",".join(ACTIVITIES), "vary=('names', [True, False]), protocol=w.Protocol(folds=2)"
JOBS = {
    "watch": (pair, "watch {} --out out --save-tracks", "list(w.watch({!r}, out='out', save_tracks=True))"),
    "watch-1080p": (full_hd, "watch {}", None),
    "watch-tracks": (tracks, "watch {}", "list(w.watch({!r}))"),
    "classify": (clips, "classify {}", "list(w.classify({!r}))"),
    "words": (album, f"classify {{}} --labels {WORDS}", f"list(w.classify({{!r}}, labels={WORDS!r}))"),
    "advise": (pictures, "advise {}", "list(w.advise({!r}))"),
    "advise-video": (pair, "advise {}", None),
    "train": (album, "train {} --out out", "w.train({!r}, 'out')"),
    "evaluate": (clips, "evaluate {} --out out", "w.evaluate({!r}, out='out')"),
    "compare": (
        album,
        "compare {} --recipes default --vary names=true,false --folds 2",
        f"w.compare({{!r}}, ['default'], {VARIED})",
    ),
    "help": (None, "--help", None),
    "recipes": (None, "recipes", None),
    "models": (None, "models --check", "w.models(download=False)"),
    "flu": (None, None, "w.flu_support(coughs=6, seconds=900)"),
}

if __name__ == "__main__":
    wardsight("models")
    for name in sys.argv[1:] or JOBS:
        make, command, call = JOBS[name]
        for scale in (1, 10) if make else (1,):
            with tempfile.TemporaryDirectory() as folder:
                given = str(make(Path(folder), scale)) if make else ""
                typed = measure(COMMAND, *(word.format(given) for word in command.split())) if command else ""
                called = measure(sys.executable, "-c", f"import wardsight as w; {call.format(given)}") if call else ""
            print(f"{name:13} x{scale:<2}  command {typed:17}  call {called}", flush=True)
