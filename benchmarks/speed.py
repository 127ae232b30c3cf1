"""Frames a second of the whole `watch` command, beside the peer's in the same run, and the cost of an empty scene.

python benchmarks/speed.py FOLDER [CHECK...]    keeps the peer's environment there: Ultralytics is AGPL, no dependency

To hold both to AVX2, set ONEDNN_MAX_CPU_ISA=AVX2 OV_CPU_MAX_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import av
from common import DATA, rows, wardsight
from crowds import six_who_cross

from wardsight.sources.source import Source
from wardsight.sources.trackfile import read_tracks
from wardsight.sources.video import open_recording

FOLDER = Path(sys.argv[1])
PEER = ["ultralytics", "transformers", "openvino", "nncf"]
PEER_EVERY = 12
"""Frames between the peer's X-CLIP runs for each person."""


@cache
def peer_times():
    python = FOLDER / "venv/bin/python"
    if not (FOLDER / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "openvino-telemetry>=2026.5.0", *PEER], check=True)
        (FOLDER / "installed").touch()
    subprocess.run([python, Path(__file__).with_name("peer.py"), FOLDER], check=True, stdout=sys.stderr)
    return json.loads((FOLDER / "times.json").read_text())


def timed(*arguments):
    start = time.perf_counter()
    wardsight("watch", *arguments)
    return time.perf_counter() - start


def beside_peer(title, ours, people):
    """ours: frames a second. people: in an average frame."""
    print(f"{title}: {ours:.1f} frames a second")
    for engine, times in peer_times().items():
        best = {network: min(ways.items(), key=lambda way: way[1]) for network, ways in times.items()}
        rate = 1 / (best["yolo"][1] + people * best["xclip"][1] / PEER_EVERY)
        how = "; ".join(f"{network} {seconds * 1000:.1f} ms ({way})" for network, (way, seconds) in best.items())
        print(f"  peer, {engine}: {rate:.1f} frames a second [{how}]; wardsight is {ours / rate:.1f} times as fast")


def biisc():
    files = [row["file"] for row in rows("biisc", "test")]
    frames = sum(1 for file in files for _ in open_recording(Source.at(file)).frames())
    beside_peer(f"{len(files)} clips, {frames} frames", frames / timed(*files), people=1)


def street():
    """The peer is charged for the frames that wardsight analyses, and the people whom it finds in them."""
    with tempfile.TemporaryDirectory() as out:
        seconds = timed(DATA / "scenes/tud-stadtmitte.mp4", "--out", out, "--save-tracks")
        counts = [len(people.ids) for people in read_tracks(Path(out, "tud-stadtmitte.tracks"))]
    people = sum(counts) / len(counts)
    beside_peer(f"A street, {len(counts)} frames of {people:.1f} people", len(counts) / seconds, people)


def six():
    """The peer is charged for six people in every frame."""
    video = six_who_cross(FOLDER)
    beside_peer("Six people who cross, 600 frames", 600 / timed(video), people=6)


def empty(minutes=10):
    """The first picture of an empty room, at 1080p and 25 frames a second, with a sensor's noise."""
    if not (video := FOLDER / "empty.mp4").exists():
        still = "scale=1920:1080,trim=end_frame=1,tpad=stop=-1:stop_mode=clone,fps=25,noise=alls=4:allf=t"
        ffmpeg, part = ["ffmpeg", "-v", "error", "-y"], FOLDER / "part.mp4"
        encode = ["-vf", still, "-t", "10", "-preset", "veryfast", "-b:v", "4M", "-g", "50", part]
        subprocess.run([*ffmpeg, "-i", DATA / "urfall/videos/adl-13.mp4", *encode], check=True)
        subprocess.run([*ffmpeg, "-stream_loop", str(6 * minutes - 1), "-i", part, "-c", "copy", video], check=True)
    start, used = time.perf_counter(), time.process_time()
    with av.open(video) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass
    decoding = time.perf_counter() - start, time.process_time() - used
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    watching = timed(video), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    for name, ours, bare in zip(("By the clock", "In CPU time"), watching, decoding, strict=True):
        print(f"An empty room. {name}: {ours:.1f} s to watch, {bare:.1f} s to decode, {ours / bare:.2f} times")


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    wardsight("watch", DATA / "awkward/same/clean.mp4")  # so that no network is converted while the clock runs
    checks = {check.__name__: check for check in (biisc, street, six, empty)}
    for name in sys.argv[2:] or checks:
        checks[name]()
