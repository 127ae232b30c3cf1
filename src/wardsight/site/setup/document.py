"""This module edits TOML as people write it: its comments, line ends and spelling of keys stay as they are."""

import re
import uuid
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import AoT, InlineTable, Item, String, StringType, Trivia

from wardsight.core.settings import setting_name

type Table = Any
"""This is any of tomlkit's mappings: a document, a table with a heading or dotted keys, or an inline one."""

_HEADING = re.compile(r"""\s*\[\[?\s*[\w"'][\w\s"'.-]*\]\]?\s*(#.*)?""")
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), 127)} | {10: "\\n", 34: '\\"', 92: "\\\\"}


class Document:
    """A Document is a valid TOML text, whose `root` may be changed.

    tomlkit counts the comments above a heading to the table before it, so they would vanish with that table, or end up
    above a new one. They are therefore set aside, and a mark on the heading's line says where they go back.
    """

    def __init__(self, text: str) -> None:
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._mark = f" #{uuid.uuid4().hex}:"
        self._preambles: list[list[str]] = []
        lines: list[str] = []
        for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n"):
            if _HEADING.fullmatch(line):
                self._preambles.append(_take_preamble(lines, adjacent=True))
                line += f"{self._mark}{len(self._preambles) - 1}"
            lines.append(line)
        self._end = _take_preamble(lines, adjacent=False)
        self.root: Table = tomlkit.parse("".join(f"{line}\n" for line in lines))

    def text(self) -> str:
        """Return the text as it now stands."""
        parts = [line.partition(self._mark) for line in self.root.as_string().rstrip("\n").split("\n")]
        kept = {int(number) for _, mark, number in parts if mark}
        # A table that is removed takes along only the comments right above it. The others pass to the next heading.
        preambles, orphans = {}, list[str]()
        for place, preamble in enumerate(self._preambles):
            if place in kept:
                preambles[place], orphans = orphans + preamble, []
            else:
                orphans += _detached_comments(preamble)
        lines: list[str] = []
        for line, mark, number in parts:
            if mark:
                while lines and not lines[-1]:  # tomlkit's own spacing
                    lines.pop()
                lines += preambles[int(number)]
            elif _HEADING.fullmatch(line) and lines and lines[-1]:
                lines.append("")
            lines.append(line)
        return "".join(line + self._line_end for line in (*lines, *orphans, *self._end))


def _take_preamble(lines: list[str], adjacent: bool) -> list[str]:
    """Remove and return the comments and blank lines at the end, from the first blank one.

    adjacent: True to take the comments even if there is no blank line.
    """
    start = len(lines)
    while start and lines[start - 1].strip()[:1] in ("", "#"):
        start -= 1
    blank = (place for place in range(start, len(lines)) if not lines[place].strip())
    start = next(blank, start if adjacent else len(lines))
    preamble, lines[start:] = lines[start:], []
    return preamble


def _detached_comments(preamble: list[str]) -> list[str]:
    """Return a preamble up to its last blank line, which leaves out the comments right above the heading."""
    return preamble[: max((place for place, line in enumerate(preamble) if not line.strip()), default=0)]


def key_in(table: Table, name: str) -> str:
    """Return a key as this table spells it, or as it is given if the table lacks it."""
    return next((key for key in table if setting_name(key) == name), name)


def update(table: Table, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    """Write the values that differ between `old` and `new`. One that is None, False or an empty list is removed."""
    for name, value in new.items():
        if value == old.get(name):
            continue
        key = key_in(table, name)
        if value is None or value is False or value == []:
            table.pop(key, None)
        else:
            table[key] = _item(value)


def subtable(table: Table, name: str) -> Table:
    """Return the table under a key, which is made if there is none."""
    return table.setdefault(key_in(table, name), tomlkit.table())


def entries(table: Table, name: str) -> list[Table]:
    """Return the tables that are listed under a key."""
    return list(table.get(key_in(table, name), []))


def add_entry(table: Table, name: str, values: Mapping[str, Any], place: int | None = None) -> Table:
    """Add a table to those under a key, written as they are, and return it. By default it comes last."""
    key = key_in(table, name)
    if not table.get(key):
        table.pop(key, None)
        table[key] = tomlkit.array() if isinstance(table, InlineTable) else tomlkit.aot()
    entry = tomlkit.table() if isinstance(table[key], AoT) else tomlkit.inline_table()
    update(entry, {}, values)
    table[key].insert(place := len(table[key]) if place is None else place, entry)
    return table[key][place]


def remove_entry(table: Table, name: str, place: int) -> None:
    """Remove one of the tables under a key."""
    del table[key_in(table, name)][place]


def _item(value: Any) -> Item:
    if isinstance(value, str):  # tomlkit's own escapes include some that only TOML 1.1 has
        return String(StringType.SLB, value, value.translate(_ESCAPES), Trivia())
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    return tomlkit.item(int(value) if isinstance(value, float) and value.is_integer() else value)
