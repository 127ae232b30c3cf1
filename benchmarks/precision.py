"""The share of events that stay the same in a lower precision, on every thirteenth BIISC training clip.

python benchmarks/precision.py [PRECISION...]    int8 unless others are named; bf16 needs a CPU that has it
"""

import os
import sys

from common import rows, wardsight

SAME_WITHIN = 0.25
"""Seconds by which an event's start and end may differ."""


def events_in(files, precision):
    os.environ["WARDSIGHT_PRECISION"] = precision
    return wardsight("watch", *files)


def same(one, other):
    alike = all(one[name] == other[name] for name in ("source", "person", "label"))
    return alike and all(abs(one[name] - other[name]) <= SAME_WITHIN for name in ("start", "end"))


if __name__ == "__main__":
    files = [row["file"] for row in rows("biisc", "train")[::13]]
    exact = events_in(files, "f32")
    for precision in sys.argv[1:] or ["int8"]:
        found = events_in(files, precision)
        kept = sum(any(same(event, other) for other in found) for event in exact)
        print(f"{precision}: {kept} of {len(exact)} events are the same, and {len(found) - kept} are new")
