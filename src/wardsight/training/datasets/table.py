"""Labels are read from a CSV table, as spreadsheets save it and people type it."""

import csv
import io
import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path

from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER, clean_label
from wardsight.core.settings import read_text
from wardsight.sources.skeleton_files import holds_frames
from wardsight.training.datasets.samples import Sample, Span

MAX_BYTES = 64 << 20
MAX_ROWS = 250_000
MARGIN_SECONDS = 5.0
"""This long on either side of a timed action is taken to hold no action."""
TEST = ("test", "testing")
VALIDATION = ("val", "valid", "validation")
HELD_OUT = {"": False, "train": False, "training": False} | dict.fromkeys((*TEST, *VALIDATION), True)
_COLUMNS = ("file", "label", "subject", "split", "start", "end")


def read_table(path: Path) -> list[Sample]:
    """Return a table's samples. Raises `InputError`, which names the line, for the first wrong row.

    Validation rows are the test rows of a table that has no others, and are otherwise left out.
    """
    samples: dict[Sample, bool] = {}
    if len(rows := list(islice(_rows(path), MAX_ROWS + 1))) > MAX_ROWS:
        raise InputError(f"{path}: is over the limit of {MAX_ROWS:,} rows")
    has_test = any(row["split"].lower() in TEST for _, row in rows)
    for line, row in rows:
        try:
            sample = _sample(path.parent, row)
            used = not (has_test and row["split"].lower() in VALIDATION)
            samples[sample] = used or samples.get(sample, False)
        except (ValueError, OSError) as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not samples:
        raise InputError(f"{path}: has no rows below its header")
    spans = defaultdict(list)
    for sample in samples:
        if sample.span:
            spans[sample.file].append(sample.span)
    timelines = {file: _Timeline(own) for file, own in spans.items()}
    return [timelines[each.file].with_margin(each) if each.span else each for each, used in samples.items() if used]


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = read_text(path, MAX_BYTES, "a table", "CSV UTF-8")
    # The header is the first line that names both required columns, under whichever separator shows them.
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=separator != "\t")
        try:
            lines = ([cell.strip() for cell in cells] for cells in reader)
            names = ([clean_label(cell) for cell in cells] for cells in lines)
            if not (header := next((cells for cells in names if {"file", "label"} <= set(cells)), None)):
                continue
            if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                raise InputError(f"{path}: has two columns named {twice[0]}")
            for cells in lines:
                if any(cells[len(header) :]):
                    raise InputError(f"{path}, line {reader.line_num}: more cells than columns; is a comma unquoted?")
                if any(cells) and [clean_label(cell) for cell in cells] != header:
                    yield reader.line_num, dict.fromkeys(_COLUMNS, "") | dict(zip(header, cells, strict=False))
            return
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    begins = text.strip().partition("\n")[0].strip()[:80]
    raise InputError(f"{path}: needs a header line with the columns file and label; it begins with {begins!r}")


def _sample(folder: Path, row: dict[str, str]) -> Sample:
    for name in ("file", "label"):
        if not row[name]:
            raise ValueError(f"the {name} column is empty")
    file = folder / row["file"].replace("\\", "/")
    if not (file.is_file() or holds_frames(file)):
        raise ValueError(f"no such file: {file}")
    if row["split"].lower() not in HELD_OUT:
        raise ValueError(f"the split {row['split']!r} is neither train nor test")
    span = None
    if row["start"] or row["end"]:
        span = _seconds(row["start"], "start"), _seconds(row["end"], "end")
        if span[1] <= span[0]:
            raise ValueError(f"the end {row['end']} is not after the start {row['start']}")
    cohorts = tuple(
        (name, clean_label(value)) for name, value in row.items() if name and value and name not in _COLUMNS
    )
    subject = clean_label(row["subject"]) or None
    test = HELD_OUT[row["split"].lower()]
    return Sample(file, clean_label(row["label"]), subject, test, span, cohorts=cohorts)


def _seconds(text: str, column: str) -> float:
    if not re.fullmatch(r"(\d{1,3}:){0,2}(\d{1,7}([.,]\d*)?|[.,]\d+)([eE][+-]?0?\d)?", text):
        raise ValueError(f"the {column} {text!r} is not a time such as 62.5 or 1:02.5")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.replace(",", ".").split(":"))))


class _Timeline:
    """A timeline holds the labelled spans of one file."""

    def __init__(self, spans: list[Span]) -> None:
        by_start = sorted(spans)
        by_end = sorted(spans, key=lambda span: span[1])
        self._starts = [start for start, _ in by_start]
        self._ends = [end for _, end in by_end]
        self._latest_end = [0.0, *accumulate((end for _, end in by_start), max)]
        self._earliest_start = [math.inf, *accumulate((start for start, _ in reversed(by_end)), min)][::-1]

    def with_margin(self, sample: Sample) -> Sample:
        """Set the sample's `around`. The margin stops short of every span that starts earlier or ends later."""
        if not sample.span or sample.label == OTHER:
            return replace(sample, around=sample.span)
        start, end = sample.span
        before = self._latest_end[bisect_left(self._starts, start)]
        after = self._earliest_start[bisect_right(self._ends, end)]
        return replace(
            sample, around=(max(start - MARGIN_SECONDS, min(before, start)), min(end + MARGIN_SECONDS, max(after, end)))
        )
