"""A CSV file of labels is split into its header and rows, as spreadsheets save it and people type it."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wardsight.core.errors import InputError
from wardsight.core.labels import clean_label
from wardsight.core.settings import read_text
from wardsight.training.datasets.rows import COLUMNS, MAX_ROWS, Row

MAX_BYTES = 64 << 20


@dataclass(frozen=True)
class Sheet:
    """A sheet holds every cell of a CSV file, so that it can be written again.

    records: the cells of each record, titles and empty ones included. lines: the line on which each begins.
    header: the index of the record that names the columns.
    """

    path: Path
    separator: str
    records: list[list[str]]
    lines: list[int]
    header: int

    @property
    def columns(self) -> list[str]:
        """These are the columns' names, in the form in which they are compared."""
        return _names(self.records[self.header])

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Yield each record below the header after its index, but for empty ones and repeats of the header."""
        columns = self.columns
        for index in range(self.header + 1, len(self.records)):
            cells = [cell.strip() for cell in self.records[index]]
            if not any(cells) or (clean_label(cells[0]) == columns[0] and _names(cells) == columns):
                continue
            problem = "more cells than columns; is a comma unquoted?" if any(cells[len(columns) :]) else None
            place = f"{self.path}, line {self.lines[index]}"
            yield index, Row(place, dict(zip(columns, cells, strict=False)), problem)


def read_sheet(path: Path) -> Sheet:
    """Read a table. One that has no header, or cannot be split into cells, raises `InputError`."""
    text = read_text(path, MAX_BYTES, "a table", "CSV UTF-8")
    # The header is the first line that names both required columns, under whichever separator shows them.
    for separator in ",;\t|":
        if any({"file", "label"} <= set(_names(cells)) for _, cells in _records(path, text, separator, False)):
            return _sheet(path, text, separator)
    begins = text.strip().partition("\n")[0].strip()[:80]
    raise InputError(f"{path}: needs a header line with the columns file and label; it begins with {begins!r}")


def _sheet(path: Path, text: str, separator: str) -> Sheet:
    lines, records, filled = [], [], 0
    for line, cells in _records(path, text, separator, True):
        lines.append(line)
        records.append(cells)
        if (filled := filled + any(cells)) > MAX_ROWS + 1 or len(records) > 8 * MAX_ROWS:
            raise InputError(f"{path}: is over the limit of {MAX_ROWS:,} rows")
    header = next(index for index, cells in enumerate(records) if {"file", "label"} <= set(_names(cells)))
    if twice := [name for name in COLUMNS if _names(records[header]).count(name) > 1]:
        raise InputError(f"{path}: has two columns named {twice[0]}")
    return Sheet(path, separator, records, lines, header)


def _records(path: Path, text: str, separator: str, whole: bool) -> Iterator[tuple[int, list[str]]]:
    """Yield each record after its first line. whole: True to refuse a quotation mark that swallows the rest."""
    # The empty line that is added here is a record of its own, unless it falls within a quotation.
    lines = io.StringIO(text.rstrip("\r\n") + "\n\n", newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
    begins, last = 1, None
    try:
        for cells in reader:
            if last:
                yield last
            last, begins = (begins, cells), reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {begins}: {error}") from None
    if whole and last and last[1]:
        raise InputError(f"{path}, line {last[0]}: a quotation mark is never closed")


def _names(cells: list[str]) -> list[str]:
    return [clean_label(cell) for cell in cells]
