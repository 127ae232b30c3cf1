"""This module writes tables as JSON Lines and CSV."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

from wardsight.core.files import atomic_write
from wardsight.core.records import Event

NAMES = ("events.jsonl", "events.csv")
_COLUMNS = (
    "source", "person", "label", "start", "end", "confidence", "x1", "y1", "x2", "y2", "start_utc", "end_utc",
    "evidence",
)  # fmt: skip


class EventTables:
    """EventTables writes a run's events to `events.jsonl` and `events.csv`, neither of which may exist yet.

    Each event is flushed as it comes, so the files are whole whenever a run stops.
    """

    def __init__(self, folder: Path) -> None:
        self._lines = (folder / NAMES[0]).open("x", encoding="utf-8", buffering=1)
        self._sheet = (folder / NAMES[1]).open("x", encoding="utf-8", buffering=1, newline="")
        self._rows = csv.DictWriter(self._sheet, _COLUMNS, extrasaction="ignore")
        self._rows.writeheader()

    def add(self, event: Event) -> None:
        """Append an event to both files."""
        record = event.to_json()
        self._lines.write(json.dumps(record) + "\n")
        corners = dict(zip(("x1", "y1", "x2", "y2"), event.box, strict=True))
        self._rows.writerow(record | corners | {"source": _as_text(event.source), "label": _as_text(event.label)})

    def close(self) -> None:
        """Close both files."""
        self._lines.close()
        self._sheet.close()


def write_table(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write the rows as a CSV file, with a column for each key that any of them has."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    with atomic_write(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace", newline="") as sheet:
        lines: Iterable[Sequence[object]] = chain([columns], ([row.get(name) for name in columns] for row in rows))
        sheet.writelines(csv_lines(lines))


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Return each row as a line of CSV, with text that a spreadsheet will not run as a formula."""
    writer = csv.writer(SimpleNamespace(write=str))  # `writerow` returns what `write` does
    return (writer.writerow([_as_text(cell) if isinstance(cell, str) else cell for cell in row]) for row in rows)


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
