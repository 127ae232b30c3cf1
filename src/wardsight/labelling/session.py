"""A session holds one folder's clips while they are labelled: their table, proposals and playable videos."""

import logging
import math
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wardsight.core.errors import InputError, listed
from wardsight.core.labels import OTHER
from wardsight.labelling.background import ClipJobs, Job
from wardsight.labelling.edits import Entry, id_of
from wardsight.labelling.first_rows import first_rows
from wardsight.labelling.playback import plays_as_it_is, write_copy
from wardsight.labelling.proposals import Findings, Proposal, Proposer
from wardsight.labelling.table import LabelTable, can_be_named
from wardsight.site.supervisor import Supervisor, Worker
from wardsight.sources.source import CLIP_SUFFIXES, VIDEO_SUFFIXES, Source, files_in
from wardsight.training.datasets.rows import UNLABELLED

log = logging.getLogger(__name__)

MAX_COPIES = 6
"""So many playable copies are kept on disk: those nearest to the open clip in the list."""


class Session:
    """A session knows its clips by their numbers, so that no request names a path.

    labels: those to offer. scratch: a private folder for the playable copies and the people to draw.
    """

    def __init__(self, folder: Path, labels: Sequence[str], proposer: Proposer, scratch: Path) -> None:
        files = files_in(folder, CLIP_SUFFIXES)
        self.clips = [file for file in files if can_be_named(file, folder)]
        if unnamed := sorted(set(files) - set(self.clips)):
            log.warning(
                "left out, as a table cannot hold their names: %s", listed([Source.at(f).name for f in unnamed])
            )
        if not self.clips:
            raise InputError(f"{folder}: holds no videos or track files")
        self.table = LabelTable(folder, lambda: first_rows(folder, labels))
        self.watching = ClipJobs(self._watch, len(self.clips), ahead=len(self.clips))
        self.converting = ClipJobs(self._convert, len(self.clips), ahead=1)
        self._labels = dict.fromkeys(label for label in labels if label != OTHER)  # each keeps its key
        self._proposer, self._scratch = proposer, scratch
        self._findings: dict[int, Findings] = {}
        self._videos: dict[int, Path] = {}

    def overview(self) -> dict[str, Any]:
        """Return the labels with their counts, the subjects, and how far each clip is."""
        tables = self.table.rows(self.clips)
        entries = [[Entry.of(row) for row in rows] for rows in tables]
        counts = Counter(entry.label for own in entries for entry in own if entry.is_action)
        self._labels = self._labels | dict.fromkeys(sorted(counts))
        clips = [
            {
                "name": clip.relative_to(self.table.folder).as_posix(),
                "labelled": any(entry.label != UNLABELLED for entry in own),
                "events": sum(entry.is_action for entry in own),
                "open": len(self._open_proposals(number, own)),
                "watched": self.watching.status(number).done,
                "failed": bool(self.watching.status(number).error),
            }
            for number, (clip, own) in enumerate(zip(self.clips, entries, strict=True))
        ]
        return {
            "table": Source.at(self.table.path).name,
            "labels": [{"name": label, "count": counts[label]} for label in self._labels],
            "subjects": sorted({row["subject"] for rows in tables for row in rows if "subject" in row}),
            "clips": clips,
            "can_undo": self.table.can_undo,
        }

    def view(self, number: int) -> dict[str, Any]:
        """Return a clip's rows and unanswered proposals, and put its background work first."""
        watching, converting = self.watching.want(number), self.converting.want(number)
        [rows] = self.table.rows([self.clips[number]])
        entries = [Entry.of(row) for row in rows]
        labelled = [(row, entry) for row, entry in zip(rows, entries, strict=True) if entry.label != UNLABELLED]
        return {
            "number": number,
            "is_video": self._is_video(number),
            "rows": [asdict(entry) | {"id": id_of(row)} for row, entry in labelled],
            "proposals": [asdict(proposal) for proposal in self._open_proposals(number, entries)],
            "subjects": sorted({row["subject"] for row in rows if "subject" in row}),
            "warnings": self._findings.get(number, Findings()).warnings,
            "watching": asdict(watching),
            "converting": asdict(converting),
        }

    def video(self, number: int) -> Path | None:
        """Return the file that plays a clip, if there is one yet."""
        return self._videos.get(number)

    def people_file(self, number: int) -> Path:
        """Return the file that has a clip's people, once it has been watched."""
        return self._scratch / f"{number}.json"

    def _open_proposals(self, number: int, entries: Sequence[Entry]) -> list[Proposal]:
        def is_open(proposal: Proposal) -> bool:
            proposed = Entry(proposal.label, proposal.span, proposal.box)
            return not any(entry.answers(proposed) for entry in entries)

        return list(filter(is_open, self._findings.get(number, Findings()).proposals))

    def _source(self, number: int) -> Source:
        return Source(self.clips[number].name, "file", str(self.clips[number]), sound=None)

    def _is_video(self, number: int) -> bool:
        return self.clips[number].suffix.lower() in VIDEO_SUFFIXES

    def _watch(self, number: int) -> Job:
        self._findings[number] = Findings()
        return self._proposer.job(self._source(number), self._findings[number], self.people_file(number))

    def _convert(self, number: int) -> Job:
        if not self._is_video(number):
            return
        source = self._source(number)
        if plays_as_it_is(source):
            self._videos[number] = self.clips[number]
            return
        yield from write_copy(source, copy := self._scratch / f"{number}.mp4")
        self._videos[number] = copy
        copied, count = [each for each, path in self._videos.items() if path != self.clips[each]], len(self.clips)
        if len(copied) > MAX_COPIES:
            furthest = max(copied, key=lambda each: min((each - number) % count, (number - each) % count))
            self.converting.forget(furthest)
            self._videos.pop(furthest).unlink()


@contextmanager
def open_session(folder: Path, labels: Sequence[str], proposer: Proposer, supervisor: Supervisor) -> Iterator[Session]:
    """Yield a session whose background work runs for as long as the block lasts. Its copies are then deleted."""
    with tempfile.TemporaryDirectory(prefix="wardsight-label-", ignore_cleanup_errors=True) as scratch:
        session = Session(folder, labels, proposer, Path(scratch))
        workers = {"Finding proposals": session.watching, "Converting videos": session.converting}
        for name, jobs in workers.items():
            supervisor.start(Worker(name, jobs.step, patience=math.inf, finish=jobs.close))
        try:
            yield session
        finally:
            supervisor.stop(*workers, seconds=20)
