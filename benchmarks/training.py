"""The time that `train` takes on 200 clips that the cache has not met, and then again, and how quiet its model is.

The clips are four of BIISC's classes under new names, with no `other` clips.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from common import COMMAND, DATA, rows, wardsight

from wardsight.runtime.cache import cache_folder

NAMES = {"cough": "coughing fit", "drink": "taking fluids", "stretch": "exercise", "wave": "calling staff"}


def main(scratch):
    for label, name in NAMES.items():
        (scratch / "clips" / name).mkdir(parents=True)
        for number, row in enumerate([row for row in rows("biisc", "train") if row["label"] == label][:50]):
            (scratch / "clips" / name / f"{number}.avi").symlink_to(row["file"])
    (scratch / "cache").mkdir()
    for kept in ("weights", "networks", "compiled"):
        (scratch / "cache" / kept).symlink_to(cache_folder() / kept)
    os.environ["WARDSIGHT_CACHE"] = str(scratch / "cache")
    for state in ("cold", "cached"):
        started = time.perf_counter()
        subprocess.run([COMMAND, "train", scratch / "clips", "--out", scratch / state], check=True)
        print(f"{state}: {time.perf_counter() - started:.0f} s", flush=True)
    acting = {row["file"]: NAMES[row["label"]] for row in rows("biisc", "test") if row["label"] in NAMES}
    events = wardsight("watch", *acting, "--model", scratch / "cached")
    found = {event["source"] for event in events if event["label"] == acting[event["source"]]}
    print(f"found in new people: {len(found)} of {len(acting)}")
    quiet = {
        "a street": [DATA / "scenes/tud-stadtmitte.mp4"],
        "HMDB51's walking": [row["file"] for row in rows("hmdb", "test") if row["label"] == "walk"],
    }
    for name, files in quiet.items():
        print(f"events in {name}, {len(files)} clips: {len(wardsight('watch', *files, '--model', scratch / 'cached'))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
