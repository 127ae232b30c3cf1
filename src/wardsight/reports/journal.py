"""The journal records what a run over many files has finished, so that the same command can resume it.

It lies in the output folder until the run is complete. A file's entry counts once all its outputs are whole.
"""

import gzip
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.core.files import atomic_write
from wardsight.core.records import Event, Gap, Record, Summary, Visit
from wardsight.sources.source import Source

NAME = ".unfinished"

_KINDS = {kind.__name__: kind for kind in (Event, Visit, Gap, Summary)}


class Plan(BaseModel):
    """A Plan identifies a run, so that only the same command resumes it.

    options: all that the results depend on, besides the sources.
    stems: the stem of each source's output files, by the source's name.
    """

    version: Literal[1] = 1
    options: str
    stems: dict[str, Annotated[str, Field(pattern=r"^[^/]*$")]]


class Journal:
    """A Journal keeps the records of each finished source, in a hidden folder within `out`.

    It keeps nothing for a single file, or for a run with live sources, since those cannot be resumed.

    earlier: the plan of the stopped run that this one resumes, if any.
    finished: the entry of each source that the stopped run had finished.
    """

    def __init__(self, out: Path, sources: Sequence[Source], options: str) -> None:
        self._folder = out / NAME
        self._options = options
        self._resumable = len(sources) > 1 and all(source.kind == "file" for source in sources)
        self._open: dict[Source, tuple[TextIO, Path]] = {}
        self.earlier = plan = self._read_plan()
        names = {source.name for source in sources}
        if plan and not (self._resumable and plan.options == options and set(plan.stems) <= names):
            raise InputError(f"{out}: holds a stopped run; give its files and options to go on, or name another folder")
        self.finished = {source: entry for source in sources if plan and (entry := self._entry(source)).exists()}

    def _read_plan(self) -> Plan | None:
        try:
            return Plan.model_validate_json((self._folder / "plan.json").read_bytes())
        except OSError, ValidationError:
            return None

    def begin(self, stems: dict[str, str]) -> None:
        """Write the plan of this run."""
        if self._resumable:
            with atomic_write(self._folder / "plan.json") as path:
                path.write_text(Plan(options=self._options, stems=stems).model_dump_json(), encoding="utf-8")

    def records(self) -> Iterator[Record]:
        """Yield the records of the sources that the stopped run had finished."""
        for entry in self.finished.values():
            with gzip.open(entry, "rt", encoding="ascii") as lines:
                for kind, fields in map(json.loads, lines):
                    yield _KINDS[kind](**{name: _from_json(name, value) for name, value in fields.items()})

    def add(self, source: Source, record: Record) -> None:
        """Append a record to its source's entry. A `Summary` completes the entry, unless it failed or was stopped."""
        if not self._resumable:
            return
        if source not in self._open:
            entry = self._entry(source)
            self._open[source] = gzip.open(entry.with_suffix(".part"), "wt", 1, "ascii"), entry  # noqa: SIM115
        lines, entry = self._open[source]
        fields = {name: value for name, value in vars(record).items() if name != "context"}
        print(json.dumps([type(record).__name__, fields], default=_to_json), file=lines)
        if isinstance(record, Summary):
            self._open.pop(source)[0].close()
            if not (record.error or record.stopped):
                entry.with_suffix(".part").replace(entry)

    def close(self, complete: bool) -> None:
        """Close the open entries, and delete the journal if the run is `complete`."""
        for lines, _ in self._open.values():
            lines.close()
        if complete and self._resumable:
            shutil.rmtree(self._folder)

    def _entry(self, source: Source) -> Path:
        """Return the path of a source's entry. A file that has changed since, or whose start has, gets another."""
        status = Path(source.location).stat() if os.path.isfile(source.location) else None  # noqa: PTH113
        start = source.placement and source.placement.start
        identity = repr([source.name, status and (status.st_size, status.st_mtime_ns), str(start)])
        return self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.gz"


def _to_json(value: Floats | datetime) -> Any:
    return value.isoformat() if isinstance(value, datetime) else value.tolist()


def _from_json(name: str, value: Any) -> Any:
    """Restore a record's field from JSON, which has no times, arrays or tuples."""
    if value and name in ("start_utc", "end_utc", "started"):
        return datetime.fromisoformat(value)
    if not isinstance(value, list):
        return value
    return np.array(value, np.float32) if name == "skeleton" else tuple(_from_json("", each) for each in value)
