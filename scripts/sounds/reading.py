"""This module reads the training rows that have sound."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import av

from sounds.clips import Clip
from wardsight.training.datasets.sounds import samples_in

SOURCES = ("covid19", "esc10", "ovos", "speech", "pfizer", "snoring", "tvhi", "ucf101", "urfunny")
"""These are folders within `sound/` and `everyday/`. The first four are CC0, public domain or CC BY."""


def training_clips(data: Path, sources: Sequence[str]) -> list[Clip]:
    """Return a clip for each file of these sources."""
    rows = defaultdict(list)
    for folder in ("sound", "everyday"):
        with (data / folder / "labels.csv").open() as table:
            for row in csv.DictReader(table):
                if row["split"] == "train" and Path(row["file"]).parts[0] in sources:
                    rows[f"{folder}/{row['file']}"].append(row)
    return [_clip(data, file, own) for file, own in rows.items() if _has_sound(data / file)]


def _has_sound(path: Path) -> bool:
    with av.open(path) as container:
        return bool(container.streams.audio)


def _clip(data: Path, file: str, rows: list[dict[str, str]]) -> Clip:
    spans = tuple((float(row["start"]), float(row["end"])) for row in rows if row.get("start"))
    return Clip(file, Path(file).parts[1], rows[0]["subject"], rows[0]["label"], samples_in(data / file), spans)
