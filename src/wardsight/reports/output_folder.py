"""This module manages the output folder of a `watch` run."""

import itertools
import logging
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from pathlib import Path

from wardsight.core.errors import InputError, listed
from wardsight.core.frame import clock
from wardsight.core.records import Event, Record, Summary
from wardsight.core.time_zones import zone_name
from wardsight.reports import html, rates_table, source_files, tables
from wardsight.reports.journal import Journal
from wardsight.reports.rates_section import RatesSection
from wardsight.reports.watch_report import WatchReport
from wardsight.sources.source import Source
from wardsight.symptoms.counting import RateCounter
from wardsight.symptoms.rates import rates_of

log = logging.getLogger(__name__)


class OutputFolder:
    """An OutputFolder takes records from each source's thread, for the tables, report and journal.

    It never writes over a file that it did not make.

    options: all that the results depend on. A stopped run over several files is resumed if they are the same.
    zone: the one whose hours and days the rates go by, or None for this machine's.
    pending: the sources that are yet to be watched.
    """

    def __init__(
        self, folder: Path, sources: Sequence[Source], report: WatchReport, options: str, zone: tzinfo | None
    ) -> None:
        self._folder = folder
        self._report = report
        self._zone = zone
        self._placements = {source.name: source.placement for source in sources if source.placement}
        self._counter = RateCounter(self._placements)
        self._lock = threading.Lock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._journal = journal = Journal(folder, sources, options)
            self._stems = _free_stems(folder, sources, journal.earlier.stems if journal.earlier else {})
            self.pending = [source for source in sources if source not in journal.finished]
            if journal.earlier:
                self._clear_unfinished(len(journal.finished))
            else:
                self._check_unused()
            journal.begin(self._stems)
            self._tables = tables.EventTables(folder)
        except OSError as error:
            raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
        self._sources_left = len(self.pending)
        for record in journal.records():
            self._write(record)

    def _check_unused(self) -> None:
        if earlier := [name for name in (*tables.NAMES, rates_table.NAME, html.NAME) if (self._folder / name).exists()]:
            raise InputError(f"{self._folder}: holds {earlier[0]} from an earlier run; name another folder")

    def _clear_unfinished(self, finished: int) -> None:
        log.info("Going on: %d of %d files were finished before", finished, finished + len(self.pending))
        partial = [path for source in self.pending for path in source_files.paths_of(self.stem(source))]
        for path in (*partial, *(self._folder / name for name in tables.NAMES)):
            path.unlink(missing_ok=True)

    def stem(self, source: Source) -> Path:
        """Return the path of a source's own files, without their suffixes."""
        return self._folder / self._stems[source.name]

    def add(self, source: Source, record: Record) -> None:
        """Take one of a source's records."""
        self._journal.add(source, record)
        with self._lock:
            self._write(record)
            if isinstance(record, Summary) and not record.stopped:
                self._sources_left -= 1

    def _write(self, record: Record) -> None:
        self._report.add(record)
        self._counter.add(record)
        if isinstance(record, Event):
            self._tables.add(record)

    def close(self) -> None:
        """Complete the tables and write the report, or leave nothing if no picture or sound was read."""
        self._tables.close()
        if self._report.empty:  # a mistyped name should not use up the folder
            for name in tables.NAMES:
                (self._folder / name).unlink()
        else:
            self._write_rates_and_report()
        self._journal.close(complete=not self._sources_left or self._report.empty)

    def _write_rates_and_report(self) -> None:
        rooms = {name: rates_of(room, self._zone) for name, room in self._counter.rooms().items() if room.quarters}
        doubts = {name: placement.doubt for name, placement in self._placements.items() if placement.doubt}
        rates = RatesSection(rooms, self._report.labels, zone_name(self._zone), doubts)
        rates_table.write_rates(self._folder, rooms, rates.labels)
        self._report.write(self._folder, rates)
        for name, room in rooms.items():
            if len(cameras := sorted(room.total.cameras)) > 1:
                log.info(
                    "%s: the people and events of %d cameras are added up: %s", name, len(cameras), listed(cameras, 8)
                )
        if rates.overlap or rates.repeated:
            log.info(
                "Recordings of one camera overlap by %s, with %d of the events; rates.csv counts those once",
                clock(rates.overlap),
                rates.repeated.total(),
            )


def _free_stems(folder: Path, sources: Sequence[Source], given: Mapping[str, str]) -> dict[str, str]:
    """Return the stem of each source's files, by its name. A stem that is taken gets a number.

    given: the stems that a stopped run had chosen, which are kept.
    """
    names = [path.name.casefold() for path in folder.iterdir()]
    taken = {name.removesuffix(end) for name in names for end in source_files.SUFFIXES if name.endswith(end)}
    taken |= {stem.casefold() for stem in given.values()}
    stems = dict(given)
    numbers: dict[str, Iterator[int]] = {}
    for source in (source for source in sources if source.name not in given):
        own = Path(source.name).stem if source.kind == "file" else re.sub(r"\W+", "-", source.name.split("://")[-1])
        stem = own = own.encode()[:200].decode(errors="ignore")
        while stem.casefold() in taken:
            stem = f"{own}-{next(numbers.setdefault(own, itertools.count(2)))}"
        taken.add(stem.casefold())
        stems[source.name] = stem
    return stems
