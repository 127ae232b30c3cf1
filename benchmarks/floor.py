"""Does someone on the floor raise a `floor` alert within 45 s with no zones, and someone on a bed or a chair not?

python benchmarks/floor.py FOLDER train|test [--sample N]

Each clip is one picture that is held, with a sensor's noise, so no fall is seen. It goes through a site's pipeline and
room monitor on the recording's own clock. FOLDER keeps the clips and the results, as for `clearance.py`.
"""

import argparse
import subprocess
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clearance import film, resumed, spread
from common import rows
from empty_rooms import pictures_in

from wardsight.api.inputs import model_in
from wardsight.core.frame import FPS
from wardsight.pipeline.observations import Seen
from wardsight.pipeline.stream import PipelineSettings, observe
from wardsight.room.monitor import RoomMonitor
from wardsight.site.config import Alerts
from wardsight.sources.source import Source

DEADLINE = 45
SEATED_OR_IN_BED = {f"adl-{number:02}" for number in (7, 8, 10, 11, 19, 20, 22, 23, 25, 29, 37)}
"""UR Fall's training clips that end so. They are model-labelled."""
MODEL = model_in(None)


def alerted(clip):
    """Return the clip's name, and the second at which a site would raise the alert, or None."""
    with tempfile.TemporaryDirectory() as scratch:
        command = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", clip, "-t", str(DEADLINE), "-c", "copy"]
        subprocess.run([*command, held := Path(scratch, clip.name)], check=True)
        seconds, settings = 0.0, PipelineSettings(search_for_people=True, positions=True)
        monitor = RoomMonitor(lambda: seconds)
        for observation in observe(Source.at(held), MODEL, settings, threading.Event()):
            seconds = observation.people.tick / FPS if isinstance(observation, Seen) else seconds
            monitor.update(observation)
            if monitor.on_floor(Alerts().floor_seconds):
                return clip.stem, seconds
    return clip.stem, None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("split", choices=["train", "test"])
    parser.add_argument("--sample", type=int, metavar="N", help="take only so many of each kind")
    options = parser.parse_args()
    (folder := options.folder.resolve()).mkdir(parents=True, exist_ok=True)
    table = [row | {"file": Path(row["file"])} for name in ("urfall", "rooms") for row in rows(name, options.split)]
    resting = ("sitting", "getting into bed", "turning in bed")
    kinds = {
        "fall": [row["file"] for row in table if row["label"] == "fall"],
        "rest": [row["file"] for row in table if row.get("kind") in resting or row["file"].stem in SEATED_OR_IN_BED],
    }
    for kind, files in kinds.items():
        files = spread(files, options.sample)
        paths = [folder / f"{kind}-{file.parent.name}-{file.stem}-plain.mp4" for file in files]
        with ThreadPoolExecutor(3) as pool:
            clips = list(
                pool.map(lambda path, file: film(path, lambda: pictures_in(file, 2)[1], "plain"), paths, files)
            )
            results = resumed(folder / "floor.jsonl", clips, lambda batch: pool.map(alerted, batch), len(clips))
        every = Counter(name.split("-")[1] for name in results)
        raised = Counter(name.split("-")[1] for name, seconds in results.items() if seconds is not None)
        print(
            f"{kind}: {raised.total()} of {every.total()} raise the alert;",
            *(f"{room} {raised[room]} of {every[room]};" for room in every),
        )
        print("  wrong:", *(name for name, seconds in results.items() if (seconds is None) == (kind == "fall")))


if __name__ == "__main__":
    main()
