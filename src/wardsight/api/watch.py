"""`wardsight.watch`."""

import logging
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from wardsight.api.flu import BAYESIAN, flu_network
from wardsight.api.inputs import Folder, Locations, raise_all, sources_of, watcher_in
from wardsight.api.models import warm_up
from wardsight.datasets.samples import CLIP_SUFFIXES
from wardsight.errors import InputError
from wardsight.events.records import Event, Record, Summary
from wardsight.events.watching import Watcher
from wardsight.media.frame import FPS, Frame
from wardsight.media.sources import Source
from wardsight.people.people import People
from wardsight.recognition.decisions import THRESHOLD
from wardsight.reports.outputs import Outputs
from wardsight.reports.page import Report
from wardsight.reports.screening import Screening
from wardsight.runtime.threads import FILES_AT_ONCE, merged

log = logging.getLogger(__name__)

Progress = Callable[[str, float, float | None, int], None]
"""Called from worker threads with a source's name, its seconds done, its length if known, and the count of sources."""


def watch(
    sources: Locations,
    *,
    model: Folder | None = None,
    out: Folder | None = None,
    save_tracks: bool = False,
    annotate: bool = False,
    threshold: float = THRESHOLD,
    flu: Folder = BAYESIAN,
    stop: threading.Event | None = None,
) -> Generator[Event, None, None]:
    """Yield the events in one or more videos, folders, streams, webcams or track files, as they happen.

    A source that cannot be read does not stop the others: `InputError` is raised once they are done. Setting `stop`
    or closing the generator ends the run, and leaves the files in `out` whole.

    threshold: the confidence from which a bout is an event. flu: the report's network, as in `flu_support`.
    """
    errors = []
    records = watch_records(
        sources,
        model=model,
        out=out,
        save_tracks=save_tracks,
        annotate=annotate,
        threshold=threshold,
        flu=flu,
        stop=stop,
    )
    with closing(records):
        for record in records:
            if isinstance(record, Event):
                yield record
            elif isinstance(record, Summary):
                errors += [record.error] if record.error else []
                for note in record.notes:
                    log.warning("%s: %s", record.source, note)
    raise_all(errors)


def watch_records(
    sources: Locations,
    *,
    model: Folder | None = None,
    out: Folder | None = None,
    save_tracks: bool = False,
    annotate: bool = False,
    threshold: float = THRESHOLD,
    flu: Folder = BAYESIAN,
    stop: threading.Event | None = None,
    progress: Progress | None = None,
) -> Generator[Record, None, None]:
    """As `watch`, but also yield each `Visit` and `Gap`, and end each source with a `Summary` that holds any error."""
    if out is None and (save_tracks or annotate):
        raise InputError("saved tracks and annotated video need an output folder: add --out DIR")
    if not 0 < threshold <= 1:
        raise InputError(f"threshold: {threshold} is not above 0 and at most 1")
    # Streams go first and each adds a worker, since they never end and cannot wait.
    listed = sorted(sources_of(sources, CLIP_SUFFIXES), key=lambda source: source.kind == "file")
    streams = sum(source.kind != "file" for source in listed)
    trained, halt = watcher_in(model), stop or threading.Event()
    if streams:
        warm_up(trained)
    outputs = None
    if out is not None:
        report = Report(trained.classes.names, Screening(flu_network(flu, model)), trained.finder.personal)
        outputs = Outputs(Path(out), listed, report, save_tracks, annotate)

    def run(source: Source) -> Iterator[Record]:
        def observe(frame: Frame | None, people: People, seconds: float | None) -> None:
            if outputs:
                outputs.see(source, frame, people)
            if progress:
                progress(source.name, (people.tick + 1) / FPS, seconds, len(listed))

        for record in Watcher(source, trained, threshold, halt, observe):
            if outputs:
                outputs.add(source, record)
            yield record

    try:
        yield from merged([partial(run, source) for source in listed], streams + FILES_AT_ONCE, 1000, halt)
    finally:
        if outputs:
            outputs.close()
