"""What the benchmark scripts share: the data folder, the installed command and the identity metric."""

import csv
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from wardsight.core.boxes import iou

DATA = Path(os.environ.get("WARDSIGHT_DATA", "../shared/data")).resolve()
COMMAND = str(Path(sys.executable).with_name("wardsight"))
SYMPTOMS = ("cough", "sneeze")


def rows(folder, split):
    """A data set's rows, with `file` as a full path."""
    with (DATA / folder / "labels.csv").open() as table:
        return [r | {"file": str(DATA / folder / r["file"])} for r in csv.DictReader(table) if r["split"] == split]


def wardsight(*arguments):
    """Run the installed command with `--json`, and return what it printed."""
    done = subprocess.run([COMMAND, *map(str, arguments), "--json"], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def read_mot(path):
    return np.loadtxt(path, delimiter=",", usecols=range(6), ndmin=2)


def idf1(truth, found):
    """Identity F1 (Ristani et al., 2016) at an overlap of 0.5, of rows of frame, id, left, top, width, height."""
    matches = Counter()
    for frame in np.unique(truth[:, 0]):
        a, b = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
        xyxy = [np.hstack([side[:, 2:4], side[:, 2:4] + side[:, 4:6]]) for side in (a, b)]
        matches.update((int(a[i, 1]), int(b[j, 1])) for i, j in np.argwhere(iou(xyxy[0][:, None], xyxy[1]) >= 0.5))
    table = np.zeros((int(truth[:, 1].max()) + 1, int(found[:, 1].max(initial=0)) + 1))
    for pair, count in matches.items():
        table[pair] = count
    return 2 * table[linear_sum_assignment(table, maximize=True)].sum() / (len(truth) + len(found))
