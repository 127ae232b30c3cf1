"""Frames a second of the whole `watch` command on the BIISC test clips, beside the peer's in the same run.

python benchmarks/speed.py FOLDER    keeps the peer's environment there: Ultralytics is AGPL, and no dependency
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from common import rows, wardsight

from wardsight.media.sources import Source
from wardsight.media.video import open_recording

PEER = ["ultralytics", "torch==2.14.1", "torchvision==0.29.1", "transformers", "openvino", "nncf"]
PEER_EVERY = 12
"""Frames between the peer's X-CLIP runs for each person. Each of these clips shows one."""


def peer_times(folder):
    python = folder / "venv/bin/python"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "openvino-telemetry>=2026.5.0", *PEER], check=True)
        (folder / "installed").touch()
    subprocess.run([python, Path(__file__).with_name("peer.py"), folder], check=True, stdout=sys.stderr)
    return json.loads((folder / "times.json").read_text())


if __name__ == "__main__":
    peer = peer_times(Path(sys.argv[1]))
    files = [row["file"] for row in rows("biisc", "test")]
    frames = sum(1 for file in files for _ in open_recording(Source.at(file)).frames())
    wardsight("models")
    start = time.perf_counter()
    wardsight("watch", *files)
    ours = frames / (time.perf_counter() - start)
    print(f"wardsight watch: {ours:.1f} frames a second, over {frames} frames of {len(files)} clips")
    floats = {net: {way: s for way, s in ways.items() if "float" in way} for net, ways in peer["openvino"].items()}
    for engine, times in (peer | {"openvino without int8": floats}).items():
        best = {network: min(ways.items(), key=lambda way: way[1]) for network, ways in times.items()}
        rate = 1 / (best["yolo"][1] + best["xclip"][1] / PEER_EVERY)
        how = "; ".join(f"{network} {seconds * 1000:.1f} ms ({way})" for network, (way, seconds) in best.items())
        print(f"peer, {engine}: {rate:.1f} frames a second [{how}]; wardsight is {ours / rate:.1f} times as fast")
