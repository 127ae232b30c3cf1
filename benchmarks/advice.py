"""What `advise` says of pictures of people, of clips that end with someone in the room, and of an empty road."""

import sys
from collections import Counter

from common import DATA, wardsight


def count(title, *paths):
    records = wardsight("advise", *paths)
    print(f"{title}: {dict(Counter(record['advice'] for record in records))}", flush=True)
    for record in records:
        if len(records) == 1 or record["advice"] != "defer":
            print(f"  {record['source']}: {record['advice']}, {record['reason']}")


RUNS = {
    "cars": lambda: count("cars", DATA / "scenes/cars.mp4"),
    "urfall": lambda: count("urfall", DATA / "urfall/videos"),
    "stills": lambda: count("stills", DATA / "stills"),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or RUNS:
        RUNS[name]()
