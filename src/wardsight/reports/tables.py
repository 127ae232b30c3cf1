"""Events as JSON Lines and CSV. Each is flushed as it comes, so the files are whole whenever a run stops."""

import csv
import json
from pathlib import Path

from wardsight.events.records import Event

NAMES = ("events.jsonl", "events.csv")
_COLUMNS = ("source", "person", "label", "start", "end", "confidence", "x1", "y1", "x2", "y2", "start_utc", "end_utc")


class EventTables:
    def __init__(self, folder: Path) -> None:
        self._lines = (folder / NAMES[0]).open("x", encoding="utf-8", buffering=1)
        self._sheet = (folder / NAMES[1]).open("x", encoding="utf-8", buffering=1, newline="")
        self._rows = csv.DictWriter(self._sheet, _COLUMNS, extrasaction="ignore")
        self._rows.writeheader()

    def add(self, event: Event) -> None:
        record = event.to_json()
        self._lines.write(json.dumps(record) + "\n")
        corners = dict(zip(("x1", "y1", "x2", "y2"), event.box, strict=True))
        self._rows.writerow(record | corners | {"source": _as_text(event.source), "label": _as_text(event.label)})

    def close(self) -> None:
        self._lines.close()
        self._sheet.close()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
