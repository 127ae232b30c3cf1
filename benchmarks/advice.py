"""What `advise` says of pictures of people, of clips that end with someone in the room, and of an empty road."""

import subprocess
import sys
import tempfile
from collections import Counter

from common import DATA, rows, wardsight


def count(title, *paths):
    records = wardsight("advise", *paths)
    print(f"{title}: {dict(Counter(record['advice'] for record in records))}", flush=True)
    for record in records:
        if len(records) == 1 or record["advice"] != "defer":
            print(f"  {record['source']}: {record['advice']}, {record['reason']}")


def lying_still():
    """The last picture of a fall is held for three minutes, with a sensor's noise."""
    with tempfile.TemporaryDirectory() as folder:
        fall = next(row["file"] for row in rows("urfall", "test") if row["label"] == "fall")
        held = "fps=10,tpad=stop=1800:stop_mode=clone,noise=alls=4:allf=t"
        subprocess.run(["ffmpeg", "-v", "error", "-i", fall, "-vf", held, f"{folder}/lying.mp4"], check=True)
        count("lying still", folder)


RUNS = {
    "cars": lambda: count("cars", DATA / "scenes/cars.mp4"),
    "lying": lying_still,
    "urfall": lambda: count("urfall", DATA / "urfall/videos"),
    "stills": lambda: count("stills", DATA / "stills"),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or RUNS:
        RUNS[name]()
