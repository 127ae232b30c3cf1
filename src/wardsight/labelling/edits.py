"""These are the changes that the page makes to one clip's rows. Each returns new rows, and leaves the old alone."""

from dataclasses import dataclass

import numpy as np
import xxhash

from wardsight.core import boxes
from wardsight.core.errors import InputError
from wardsight.core.labels import OTHER, clean_label
from wardsight.labelling.table import Cells
from wardsight.training.datasets.rows import CORNERS, TEST, UNLABELLED, Row, cells_of
from wardsight.training.datasets.samples import Box, Span

SAME_PERSON = 0.4
"""Two boxes at one time are of the same person from this intersection over union on."""
MIN_OVERLAP = 0.3
"""A row answers a proposal if they share this much of the shorter one's time."""
MIN_REMAINDER = 1.0
"""What is left of an `other` span beside an event is kept if it lasts so many seconds."""
MAX_TEXT = 80
_OWN_COLUMNS = ("label", "start", "end", *CORNERS)


@dataclass(frozen=True)
class Entry:
    """An entry is what a row or a proposal says: a label, when if not throughout, and of whom if not of anyone.

    problem: what is wrong with a row's times or box, which are then None.
    """

    label: str
    span: Span | None = None
    box: Box | None = None
    problem: str | None = None

    @staticmethod
    def of(cells: Cells) -> Entry:
        """Return a row's entry. An empty label is `UNLABELLED`."""
        row = Row("", cells)
        label = clean_label(row["label"]) or UNLABELLED
        try:
            return Entry(label, row.span(), row.box())
        except ValueError as error:
            return Entry(label, problem=str(error))

    @property
    def is_action(self) -> bool:
        """This is True unless it says that nothing happens, or nothing yet."""
        return self.label not in (OTHER, UNLABELLED)

    def is_throughout(self, label: str) -> bool:
        """Tell whether it gives this label to the whole clip."""
        return self.label == label and not (self.span or self.problem)

    def shared_seconds(self, other: Entry) -> float:
        """Return the time for which both may be about the same person."""
        if not (self.span and other.span):
            return 0
        if self.box and other.box and boxes.iou(np.array(self.box), np.array(other.box)) < SAME_PERSON:
            return 0
        return max(min(self.span[1], other.span[1]) - max(self.span[0], other.span[0]), 0)

    def answers(self, proposal: Entry) -> bool:
        """Tell whether this row confirms, corrects or rejects a proposal."""
        if not (self.span and proposal.span) or self.label == UNLABELLED:
            return self.is_throughout(OTHER)
        shorter = min(end - start for start, end in (self.span, proposal.span))
        return self.shared_seconds(proposal) >= MIN_OVERLAP * shorter


def id_of(cells: Cells) -> str:
    """Name a row by its content, so that no change reaches a row that the page has not seen."""
    return xxhash.xxh3_64_hexdigest(ascii(sorted(cells.items())).encode())


def checked_text(text: str) -> str:
    """Return typed text with single spaces, or raise `InputError` if it does not belong in a table."""
    text = " ".join(text.split())
    if len(text) > MAX_TEXT or not text.isprintable():
        raise InputError(f"give at most {MAX_TEXT} printable characters")
    if text.startswith(("=", "+", "-", "@")):
        raise InputError(f"a spreadsheet would run {text} as a formula; begin with a letter or a digit")
    return text


def checked_label(text: str) -> str:
    """Return a typed label in its clean form, or raise `InputError`."""
    if (label := clean_label(checked_text(text))) in ("", UNLABELLED):
        raise InputError("give the label a name")
    return label


def added(rows: list[Cells], entry: Entry) -> list[Cells]:
    """Add an entry. It takes the row that only stood for the clip, or one that it gives times to or contradicts."""
    entries = [Entry.of(row) for row in rows]
    for label in (entry.label, OTHER, UNLABELLED) if entry.is_action or not entry.span else (UNLABELLED,):
        for place, own in enumerate(entries):
            if own.is_throughout(label):
                return _set(rows, place, entry)
    return _set([*rows, _shared_cells(rows)], len(rows), entry)


def changed(rows: list[Cells], row_id: str, entry: Entry) -> list[Cells]:
    """Give a row another label, time or person. Its other columns stay."""
    return _set(rows, _place_of(rows, row_id), entry)


def removed(rows: list[Cells], row_id: str) -> list[Cells]:
    """Remove a row. If it is the clip's last, its subject, split and cohorts stay in an `UNLABELLED` one."""
    place = _place_of(rows, row_id)
    if len(rows) == 1 and (shared := _shared_cells(rows)).keys() - {"file"}:
        return [shared | {"label": UNLABELLED}]
    return rows[:place] + rows[place + 1 :]


def emptied(rows: list[Cells]) -> list[Cells]:
    """Say that the whole clip holds no event."""
    if any(Entry.of(row).is_action for row in rows):
        raise InputError("this clip has labelled events; reject or delete them first")
    return added(rows, Entry(OTHER))


def with_subject(rows: list[Cells], subject: str) -> list[Cells]:
    """Name who is in the clip, in each of its rows."""
    return [row | {"subject": subject} for row in rows or [{"label": UNLABELLED}] * bool(subject)]


def _place_of(rows: list[Cells], row_id: str) -> int:
    for place, row in enumerate(rows):
        if id_of(row) == row_id:
            return place
    raise InputError("that label has since been changed elsewhere")


def _shared_cells(rows: list[Cells]) -> Cells:
    """Return what the rows say of the clip itself, such as its subject and split: the cells on which none differs.

    A clip with a row for testing never gains one for training.
    """
    values: dict[str, set[str]] = {}
    for row in rows:
        for name in row:
            values.setdefault(name, set()).add(row[name])
    shared = {name: min(texts) for name, texts in values.items() if len(texts) == 1 and name not in _OWN_COLUMNS}
    if any(split.lower() in TEST for split in values.get("split", ())):
        shared.setdefault("split", TEST[0])
    return shared


def _set(rows: list[Cells], place: int, entry: Entry) -> list[Cells]:
    """Write an entry into one row. An event takes its time out of the `other` rows that deny it."""
    row = rows[place] | {"label": entry.label} | cells_of(entry.span, entry.box)
    if problem := Entry.of(row).problem:
        raise InputError(problem)
    parts = ([row] if index == place else _beside(own, entry) for index, own in enumerate(rows))
    return [each for part in parts for each in part]


def _beside(row: Cells, event: Entry) -> list[Cells]:
    """Return what is still true of a row, now that there is this event."""
    own = Entry.of(row)
    if not event.is_action or own.label != OTHER:
        return [row]
    if not (own.span and event.span and own.shared_seconds(event)):
        return [] if own.is_throughout(OTHER) else [row]
    remainders = (own.span[0], event.span[0]), (event.span[1], own.span[1])
    return [row | cells_of(span, own.box) for span in remainders if span[1] - span[0] >= MIN_REMAINDER]
