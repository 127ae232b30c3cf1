"""Rows of labels, from a table or from a labelling tool's export, are checked and made into samples."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from unicodedata import normalize

from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER, clean_label
from wardsight.sources.skeleton_files import holds_frames
from wardsight.training.datasets.samples import Box, Sample, Span

MAX_ROWS = 250_000
MAX_PROBLEMS = 1000
"""So many wrong rows are named. Any others are counted."""
MARGIN_SECONDS = 5.0
"""This long on either side of a timed action is taken to hold no action."""
TEST = ("test", "testing")
VALIDATION = ("val", "valid", "validation")
HELD_OUT = {"": False, "train": False, "training": False} | dict.fromkeys((*TEST, *VALIDATION), True)
UNLABELLED = "?"
"""A row with this label keeps a clip's subject, split and cohorts until it is labelled, and is no sample."""
CORNERS = ("x1", "y1", "x2", "y2")
COLUMNS = ("file", "label", "subject", "split", "start", "end", *CORNERS)

_NUMBER = r"(\d{1,7}([.,]\d*)?|[.,]\d+)([eE][+-]?0?\d)?"


@dataclass(frozen=True)
class Row:
    """A row holds one label's text, by column. A column that it lacks is empty.

    place: where it stands, for messages. problem: why its cells cannot be trusted, if they cannot.
    extent: the seconds of the file that were labelled, if the rest was not.
    """

    place: str
    cells: Mapping[str, str]
    problem: str | None = None
    extent: Span | None = None

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def file_in(self, folder: Path) -> Path:
        """Return the path that it names, from this folder. A Mac stores a name's accents apart from their letters."""
        name = self["file"].replace("\\", "/")
        if name.isascii():
            return folder / name
        spellings = [folder / each for each in (name, normalize("NFC", name), normalize("NFD", name))]
        return next(filter(Path.is_file, spellings), spellings[0])

    def span(self) -> Span | None:
        """Return its start and end in seconds, if it has them. Wrong ones raise `ValueError`."""
        if not (self["start"] or self["end"]):
            return None
        start, end = _seconds(self["start"], "start"), _seconds(self["end"], "end")
        if end <= start:
            raise ValueError(f"the end {self['end']} is not after the start {self['start']}")
        return start, end

    def box(self) -> Box | None:
        """Return the box of the person who acts, if it has one. A wrong one raises `ValueError`."""
        texts = [self[corner] for corner in CORNERS]
        if not any(texts):
            return None
        if all(re.fullmatch(f"-?{_NUMBER}", text) for text in texts):
            x1, y1, x2, y2 = (float(text.replace(",", ".")) for text in texts)
            if x2 - x1 > 1 and y2 - y1 > 1:
                return x1, y1, x2, y2
        raise ValueError("x1, y1, x2 and y2 are not the top left and bottom right of a box, in pixels")


def cells_of(span: Span | None = None, box: Box | None = None) -> dict[str, str]:
    """Return the cells that `Row.span` and `Row.box` read as these, to a millisecond and a pixel."""
    times = [f"{seconds:.3f}".rstrip("0").removesuffix(".") for seconds in span] if span else ["", ""]
    corners = [str(round(side)) for side in box] if box else [""] * 4
    return dict(zip(("start", "end", *CORNERS), times + corners, strict=True))


def samples_of(rows: Sequence[Row], folder: Path) -> list[Sample]:
    """Return the samples of rows whose paths start from this folder. Raises `InputError` with a line for each bad row.

    Validation rows are the test rows if there are no others, and are otherwise left out.
    """
    has_test = any(row["split"].lower() in TEST for row in rows)
    samples: dict[Sample, bool] = {}
    problems = []
    for row in rows:
        if row["label"] == UNLABELLED:
            continue
        if problem := problem_of(row, folder):
            problems.append(problem)
            continue
        sample = _sample(row, folder)
        used = not (has_test and row["split"].lower() in VALIDATION)
        samples[sample] = used or samples.get(sample, False)
    raise_problems(problems)
    spans = defaultdict(list)
    for sample in samples:
        if sample.span:
            spans[sample.file].append(sample.span)
    timelines = {file: _Timeline(own) for file, own in spans.items()}
    return [timelines[each.file].with_margin(each) if each.span else each for each, used in samples.items() if used]


def raise_problems(problems: Sequence[str]) -> None:
    """Raise one `InputError` with a line for each problem, if there are any."""
    if problems:
        more = [f"and {len(problems) - MAX_PROBLEMS:,} more"] if len(problems) > MAX_PROBLEMS else []
        raise InputError("\n".join([*problems[:MAX_PROBLEMS], *more]))


def problem_of(row: Row, folder: Path) -> str | None:
    """Return one line with the row's place and all that is wrong with it, or None."""
    if row.problem:
        return f"{row.place}: {row.problem}"
    causes = [f"the {name} column is empty" for name in ("file", "label") if not row[name]]
    file = row.file_in(folder)
    if row["file"] and not (file.is_file() or (file.is_dir() and holds_frames(file))):
        causes.append(f"no such file: {file}")
    for name in ("label", "subject"):
        if re.search(r"[\x00-\x1f\x7f]", clean_label(row[name])):
            causes.append(f"the {name} {row[name]!r} holds a control character")
    if row["split"].lower() not in HELD_OUT:
        causes.append(f"the split {row['split']!r} is neither train nor test")
    readers: tuple[Callable[[], object], ...] = (row.span, row.box)
    for read in readers:
        try:
            read()
        except ValueError as error:
            causes.append(str(error))
    return f"{row.place}: {'; '.join(causes)}" if causes else None


def _sample(row: Row, folder: Path) -> Sample:
    named = row.cells.items()
    return Sample(
        row.file_in(folder),
        clean_label(row["label"]),
        subject=clean_label(row["subject"]) or None,
        test=HELD_OUT[row["split"].lower()],
        span=row.span(),
        cohorts=tuple((name, clean_label(value)) for name, value in named if name and value and name not in COLUMNS),
        box=row.box(),
        extent=row.extent,
    )


def _seconds(text: str, column: str) -> float:
    if not re.fullmatch(rf"(\d{{1,3}}:){{0,2}}{_NUMBER}", text):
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
        first, last = sample.extent or (0, math.inf)
        before = max(self._latest_end[bisect_left(self._starts, start)], first)
        after = min(self._earliest_start[bisect_right(self._ends, end)], last)
        return replace(
            sample, around=(max(start - MARGIN_SECONDS, min(before, start)), min(end + MARGIN_SECONDS, max(after, end)))
        )
