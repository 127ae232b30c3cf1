"""The output folder of a run."""

import itertools
import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from wardsight.errors import InputError
from wardsight.events.records import Event, Record, Summary
from wardsight.media.frame import Frame
from wardsight.media.sources import TRACKS_SUFFIX, Source
from wardsight.people.people import People
from wardsight.people.trackfile import TrackWriter
from wardsight.reports import html, tables
from wardsight.reports.annotated import AnnotatedVideo
from wardsight.reports.mot import MotWriter
from wardsight.reports.page import Report

_PER_SOURCE = (TRACKS_SUFFIX, ".mot.txt", ".annotated.mp4")


class Outputs:
    """Takes frames and records from each source's thread. It never writes over a file that it did not make."""

    def __init__(
        self, folder: Path, sources: Sequence[Source], report: Report, save_tracks: bool, annotate: bool
    ) -> None:
        self._folder, self._save_tracks, self._annotate = folder, save_tracks, annotate
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if earlier := [name for name in (*tables.NAMES, html.NAME) if (folder / name).exists()]:
                raise InputError(f"{folder}: holds {earlier[0]} from an earlier run; name another folder")
            self._tables = tables.EventTables(folder)
        except OSError as error:
            raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
        self._report, self._lock = report, threading.Lock()
        self._stems = _free_stems(folder, sources)
        self._writers: dict[Source, list[TrackWriter | MotWriter]] = {}
        self._videos: dict[Source, AnnotatedVideo] = {}

    def see(self, source: Source, frame: Frame | None, people: People) -> None:
        if source not in self._writers:
            tracks, mot, video = (self._folder / f"{self._stems[source]}{suffix}" for suffix in _PER_SOURCE)
            self._writers[source] = [TrackWriter(tracks), MotWriter(mot)] if self._save_tracks else []
            if self._annotate:
                self._videos[source] = AnnotatedVideo(video)
        for writer in self._writers[source]:
            writer.add(people)
        if self._annotate:
            self._videos[source].add(frame, people)

    def add(self, source: Source, record: Record) -> None:
        with self._lock:
            self._report.add(record)
            if isinstance(record, Event):
                self._tables.add(record)
        if isinstance(record, Event) and self._annotate:
            self._videos[source].mark(record)
        if isinstance(record, Summary):
            self._close(source)

    def _close(self, source: Source) -> None:
        for writer in self._writers.pop(source, []):
            writer.close()
        if video := self._videos.pop(source, None):
            video.close()

    def close(self) -> None:
        self._tables.close()
        if self._writers or any(summary.frames for summary in self._report.summaries):
            self._report.write(self._folder)
        else:  # a mistyped name should not use up the folder
            for name in tables.NAMES:
                (self._folder / name).unlink()
        for source in list(self._writers):
            self._close(source)


def _free_stems(folder: Path, sources: Sequence[Source]) -> dict[Source, str]:
    """A file name for each source, numbered where it is taken."""
    taken = {
        p.name.casefold().removesuffix(end) for p in folder.iterdir() for end in _PER_SOURCE if p.name.endswith(end)
    }
    stems: dict[Source, str] = {}
    numbers: dict[str, Iterator[int]] = {}
    for source in sources:
        own = Path(source.name).stem if source.kind == "file" else re.sub(r"\W+", "-", source.name.split("://")[-1])
        stem = own = own.encode()[:200].decode(errors="ignore")
        while stem.casefold() in taken:
            stem = f"{own}-{next(numbers.setdefault(own, itertools.count(2)))}"
        taken.add(stem.casefold())
        stems[source] = stem
    return stems
