"""A watch job watches one source, on this machine or on a worker in a cluster."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from wardsight.actions.model import Model
from wardsight.actions.thresholds import Thresholds
from wardsight.api.inputs import watcher_in
from wardsight.core.frame import FPS
from wardsight.core.heard import Heard
from wardsight.core.records import Record, Summary
from wardsight.pipeline.observations import Opened, Seen
from wardsight.pipeline.stream import PipelineSettings, observe
from wardsight.reports.source_files import SourceFileOptions, SourceFiles, paths_of
from wardsight.runtime.cluster import Cluster, StoppedError
from wardsight.sources.source import Source

Advance = Callable[[float, float | None], None]
"""This is called with the seconds done, and the source's length if it has one."""


@dataclass(frozen=True)
class WatchJob:
    """A WatchJob holds what is the same for every source of a run.

    A cluster's worker must find the model's folder and the files at the same paths.

    model: the model's folder, or None for the built-in one.
    thresholds: the confidence from which a bout is an event, for each label.
    """

    model: Path | None
    thresholds: Thresholds
    file_options: SourceFileOptions

    def run_locally(
        self, model: Model, source: Source, stem: Path, stop: threading.Event, advance: Advance
    ) -> Iterator[Record]:
        """Watch a source on this machine, and yield its records as they come.

        stem: the path of the source's own output files, without their suffixes.
        """
        length, has_frames = None, False
        with closing(SourceFiles(source, stem, self.file_options)) as source_files:
            for observation in observe(source, model, PipelineSettings(self.thresholds), stop):
                if isinstance(observation, Opened):
                    length = observation.seconds
                elif isinstance(observation, Seen):
                    people = observation.people
                    source_files.add_frame(observation.frame, people if model.finder.personal else people.nobody())
                    advance((people.tick + 1) / FPS, length)
                    has_frames = True
                elif isinstance(observation, Heard):
                    source_files.add_heard(observation)
                    if not has_frames:
                        advance(observation.end, length)
                elif isinstance(observation, Record):
                    source_files.add(observation)
                    yield observation

    def run_on_cluster(self, cluster: Cluster, source: Source, stem: Path, stop: threading.Event) -> Iterator[Record]:
        """Watch a file on one of the cluster's workers, and then yield its records.

        Nothing is written or yielded until the whole file is done, so that another worker can take it over.
        """
        absolute = replace(source, location=source.location and str(Path(source.location).absolute()))
        try:
            records, contents = cluster.call(self._run_on_worker, absolute, stop=stop)
        except StoppedError:
            yield Summary(source.name, stopped=True)
            return
        for place, content in contents.items():
            paths_of(stem)[place].write_bytes(content)
        yield from records

    def _run_on_worker(self, source: Source) -> tuple[list[Record], dict[int, bytes]]:
        """Watch a whole file, and return its records and its output files' contents, by place in `paths_of`."""
        with tempfile.TemporaryDirectory() as scratch:
            stem = Path(scratch, "source")
            records = list(
                self.run_locally(_cached_model(self.model), source, stem, threading.Event(), lambda *_: None)
            )
            return records, {place: path.read_bytes() for place, path in enumerate(paths_of(stem)) if path.exists()}


# A worker keeps its model from one file to the next.
_cached_model = lru_cache(1)(watcher_in)
