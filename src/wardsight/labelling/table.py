"""A folder's table of labels is changed one clip at a time, and all else in it stays as its user had it."""

import codecs
import csv
import io
import os
import shutil
import threading
import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from wardsight.core.errors import InputError
from wardsight.core.files import atomic_write
from wardsight.training.datasets.rows import COLUMNS, Row, raise_problems
from wardsight.training.datasets.sheet import Sheet, read_sheet
from wardsight.training.datasets.table import TABLE_NAME, table_in

MAX_UNDO = 1000

type Cells = dict[str, str]
"""These are one row's cells by column, without the empty ones."""


@dataclass(frozen=True)
class _Change:
    clip: Path
    before: list[Cells]
    after: list[Cells]


class LabelTable:
    """A LabelTable gives and replaces a clip's rows, from any thread. The file is its only state, but for undo.

    It reads the file again whenever that has changed, so edits from a spreadsheet or a second page are kept.

    first_rows: gives the rows with which to begin, if the folder has no table. They are written with the first change.
    """

    def __init__(self, folder: Path, first_rows: Callable[[], Sequence[Cells]]) -> None:
        self.folder = folder
        self.path = table_in(folder) or folder / TABLE_NAME
        self._lock = threading.RLock()
        self._changes: deque[_Change] = deque(maxlen=MAX_UNDO)
        self._status: tuple[int, int, int] | None = None
        blank = Sheet(self.path, ",", [["file", "label", "subject", "start", "end"]], [1], 0)
        self._take(blank if self.path.exists() else _with_rows(blank, [], first_rows()))
        self._refresh()

    @property
    def can_undo(self) -> bool:
        """This is True if a change has been made and not undone."""
        return bool(self._changes)

    def rows(self, clips: Sequence[Path]) -> list[list[Cells]]:
        """Return each clip's rows, in the table's order."""
        with self._lock:
            self._refresh()
            return [list(self._rows.get(_key(clip), {}).values()) for clip in clips]

    def change(self, clip: Path, edit: Callable[[list[Cells]], list[Cells]]) -> None:
        """Replace a clip's rows with what `edit` makes of them, and save the table."""
        with self._lock:
            change = self._apply(clip, edit)
            if change.after != change.before:
                self._changes.append(change)

    def undo(self) -> Path:
        """Take back the last change, and return its clip. Raises `InputError` if that cannot be done."""

        def restore(rows: list[Cells]) -> list[Cells]:
            if rows != last.after:
                self._changes.pop()
                raise InputError(f"the rows of {last.clip.name} have since been changed elsewhere")
            return last.before

        with self._lock:
            if not self._changes:
                raise InputError("there is nothing to undo")
            last = self._changes[-1]
            self._apply(last.clip, restore)
            return self._changes.pop().clip

    def _apply(self, clip: Path, edit: Callable[[list[Cells]], list[Cells]]) -> _Change:
        with FileLock(self.folder / f".{TABLE_NAME}.lock", timeout=10):  # against another process that labels here
            [before] = self.rows([clip])
            named = {"file": file_cell(clip, self.folder)}
            after = [self._as_written(named | row) for row in edit(before)]
            if after != before:
                _write(_with_rows(self._sheet, list(self._rows.get(_key(clip), {})), after, before))
            return _Change(clip, before, after)

    def _as_written(self, row: Cells) -> Cells:
        """Return a row without its empty cells. Where semicolons part the cells, a spreadsheet wants decimal commas."""
        if self._sheet.separator == ";" and self._decimal_commas:
            row = row | {name: row.get(name, "").replace(".", ",") for name in ("start", "end")}
        return {name: text for name, text in row.items() if text}

    def _refresh(self) -> None:
        if not self.path.exists():  # if it was removed, the next change writes all of it again
            return
        status = self.path.stat()
        if (now := (status.st_ino, status.st_size, status.st_mtime_ns)) != self._status:
            self._take(read_sheet(self.path))
            self._status = now

    def _take(self, sheet: Sheet) -> None:
        keys, rows = _keys(sheet), list(sheet.rows())
        # A new column would give a meaning to the cells that have none.
        raise_problems([f"{row.place}: {row.problem}" for _, row in rows if row.problem])
        self._sheet = sheet
        self._decimal_commas = not any("." in row["start"] + row["end"] for _, row in rows)
        self._rows = defaultdict[str, dict[int, Cells]](dict)
        for index, row in rows:
            cells = zip(keys, map(str.strip, sheet.records[index]), strict=False)
            self._rows[_key(row.file_in(self.folder))][index] = {key: text for key, text in cells if text}


def file_cell(clip: Path, folder: Path) -> str:
    """Return a clip's path from the folder, in a form that no spreadsheet takes for a formula."""
    name = clip.relative_to(folder).as_posix()
    return name if name[0].isalnum() else f"./{name}"


def can_be_named(clip: Path, folder: Path) -> bool:
    """Tell whether a table can name a clip, which it cannot if the name has a backslash or is not Unicode."""
    name = file_cell(clip, folder)
    return Row("", {"file": name.encode(errors="replace").decode()}).file_in(folder) == clip


def _key(file: Path) -> str:
    return unicodedata.normalize("NFC", os.path.normcase(os.path.abspath(file)))  # noqa: PTH100 - it also drops `..`


def _keys(sheet: Sheet) -> list[str]:
    """Return a key for each column: its name, or its number if it has none of its own."""
    names = sheet.columns
    return [name if name and name not in names[:place] else f"\0{place}" for place, name in enumerate(names)]


def _with_rows(sheet: Sheet, places: list[int], rows: Sequence[Cells], before: Sequence[Cells] = ()) -> Sheet:
    """Return the sheet with these rows in place of the records at `places`, and with any columns that they need.

    before: the rows that are at `places`. One that stays keeps its record. Further rows follow the last place.
    """
    keys, header = _keys(sheet), sheet.records[sheet.header]
    used = dict.fromkeys(name for row in rows for name in row)
    added = [name for name in dict.fromkeys([*COLUMNS, *used]) if name in used and name not in keys]
    records = list(sheet.records)
    if added:
        with_data = {index for index, _ in sheet.rows()}
        for index in range(sheet.header, len(records)):
            if index in with_data:
                records[index] = (records[index][: len(keys)] + [""] * len(keys + added))[: len(keys + added)]
            elif any(map(str.strip, records[index])):  # the header, or a repeat of it
                records[index] = header + added
    kept = {frozenset(row.items()): records[place] for row, place in zip(before, places, strict=False)}
    new = [kept.get(frozenset(row.items())) or [row.get(key, "") for key in keys + added] for row in rows]
    for place, record in zip(places, new, strict=False):
        records[place] = record
    for place in reversed(places[len(new) :]):
        del records[place]
    end = places[-1] + 1 if places else len(records)
    records[end:end] = new[len(places) :]
    return replace(sheet, records=records, lines=list(range(1, len(records) + 1)))


def _write(sheet: Sheet) -> None:
    """Replace the file in one step, once its content is on the disk. It keeps its mode, line ends and BOM."""
    path = sheet.path.resolve()
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{sheet.path}: is read-only")
    earlier = path.read_bytes() if path.exists() else b""
    text = io.StringIO()
    line_end = "\r\n" if b"\r\n" in earlier else "\n"
    csv.writer(text, delimiter=sheet.separator, lineterminator=line_end).writerows(sheet.records)
    content = text.getvalue().encode("utf-8-sig" if earlier.startswith(codecs.BOM_UTF8) else "utf-8")
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        if earlier:
            shutil.copymode(path, scratch)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
