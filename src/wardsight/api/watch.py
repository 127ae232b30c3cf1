"""This module holds the public calls `wardsight.watch` and `wardsight.watch_records`."""

import logging
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import tzinfo
from functools import partial
from pathlib import Path

from wardsight.actions.model_folder import read_manifest
from wardsight.actions.thresholds import THRESHOLD, GivenThresholds, thresholds_of
from wardsight.api.flu import BAYESIAN, flu_network
from wardsight.api.inputs import (
    Folder,
    Locations,
    Mask,
    corrections_of,
    folder_of,
    raise_all,
    sources_of,
    warm_up,
    watcher_in,
)
from wardsight.api.jobs import WatchJob
from wardsight.api.placing import GivenRooms, GivenStarts, placed, time_zone_of
from wardsight.core.errors import InputError
from wardsight.core.records import Event, Record, Summary
from wardsight.reports.output_folder import OutputFolder
from wardsight.reports.screening import RunScreening
from wardsight.reports.source_files import SourceFileOptions
from wardsight.reports.watch_report import WatchReport
from wardsight.runtime.cluster import files_at_once, spread_over
from wardsight.runtime.devices import running_on
from wardsight.runtime.threads import merged
from wardsight.sources.source import CLIP_SUFFIXES, Source

log = logging.getLogger(__name__)

Progress = Callable[[str, float, float | None, int], None]
"""Worker threads call this with a source's name, its seconds done, its length if known, and the count of sources."""


def watch(
    sources: Locations,
    *,
    model: Folder | None = None,
    out: Folder | None = None,
    save_tracks: bool = False,
    annotate: bool = False,
    threshold: GivenThresholds = THRESHOLD,
    flu: Folder = BAYESIAN,
    start: GivenStarts | None = None,
    timezone: str | tzinfo | None = None,
    room: GivenRooms | None = None,
    rotate: int | None = None,
    aspect: float | str | None = None,
    fps: float | str | None = None,
    masks: Iterable[Mask] | None = None,
    axes: str | None = None,
    sound: bool | None = None,
    device: str = "cpu",
    ray: str | None = None,
    stop: threading.Event | None = None,
) -> Generator[Event]:
    """Yield the events in one or more videos, sound files, folders, streams, webcams or tracks, as they happen.

    A source that cannot be read does not stop the others: `InputError` is raised once they are done. Setting `stop`
    or closing the generator ends the run, and leaves the files in `out` whole. Called again with the same files and
    `out`, it goes on with those that it had not finished.

    model: a trained model's folder. By default, the built-in model is used.
    out: a folder for `events.jsonl`, `events.csv`, `rates.csv` and `report.html`.
    save_tracks: also write each source's boxes and poses there.
    annotate: also write an annotated video there, which holds camera pictures.
    threshold: the confidence from which a bout is an event, or one for each label, as in `{"cough": 0.8}`. The key
        `default` stands for the other labels. Only the key `fall` raises the fall's threshold.
    flu: the report's network, as in `flu_support`.
    start: the time of a recording's first frame, in place of that in its name or its metadata; or which of those to
        believe: `name`, `metadata` or `local-metadata`. A mapping gives one for each file or folder.
    timezone: the zone of times that state none, and of the rates' hours. By default, it is this machine's.
    room: the room under which the rates are given, in place of each file's folder; or a mapping, as for `start`.
    rotate: the clockwise degrees that make the picture upright.
    aspect: the picture's true shape.
    fps: its true frame rate, which skeleton files need.
    masks: parts of the picture to ignore, each as x1, y1, x2, y2 or as a list of corners, in shares of the picture.
    axes: `xy` or `yx`, the order of the coordinates in skeleton files. By default it is found from how people move.
    sound: whether to listen. By default a recording's sound is used, and a live source's is not even asked for.
    device: `cuda` runs the networks on a GPU.
    ray: the address of a Ray cluster to share the files out to.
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
        start=start,
        timezone=timezone,
        room=room,
        rotate=rotate,
        aspect=aspect,
        fps=fps,
        masks=masks,
        axes=axes,
        sound=sound,
        device=device,
        ray=ray,
        stop=stop,
    )
    with closing(records):
        for record in records:
            if isinstance(record, Event):
                yield record
            elif isinstance(record, Summary):
                errors += [record.error] if record.error else []
                for note in record.warnings:
                    log.warning("%s: %s", record.source, note)
    raise_all(errors)


def watch_records(
    sources: Locations,
    *,
    model: Folder | None = None,
    out: Folder | None = None,
    save_tracks: bool = False,
    annotate: bool = False,
    threshold: GivenThresholds = THRESHOLD,
    flu: Folder = BAYESIAN,
    start: GivenStarts | None = None,
    timezone: str | tzinfo | None = None,
    room: GivenRooms | None = None,
    rotate: int | None = None,
    aspect: float | str | None = None,
    fps: float | str | None = None,
    masks: Iterable[Mask] | None = None,
    axes: str | None = None,
    sound: bool | None = None,
    device: str = "cpu",
    ray: str | None = None,
    stop: threading.Event | None = None,
    progress: Progress | None = None,
) -> Generator[Record]:
    """Watch as `watch` does, but also yield each `Visit` and `Gap`, and end each source with a `Summary`.

    A source that cannot be read raises nothing here: its `Summary` holds the error.

    progress: called with a source's name, its seconds done, its length if known, and the count of sources.
    """
    if out is None and (save_tracks or annotate):
        raise InputError("saved tracks and annotated video need an output folder: add --out DIR")
    thresholds, zone = thresholds_of(threshold), time_zone_of(timezone)
    corrections = corrections_of(rotate=rotate, aspect=aspect, fps=fps, masks=masks)
    # Streams go first and each adds a worker, since they never end and cannot wait.
    listed = sorted(sources_of(sources, CLIP_SUFFIXES, corrections, sound, axes), key=lambda each: each.kind == "file")
    streams = [source.name for source in listed if source.kind != "file"]
    if streams and ray:
        raise InputError(f"{streams[0]}: --ray shares out files; give each machine its own cameras with `serve`")
    trained = watcher_in(model)
    thresholds.check_labels(trained.labels)
    listed = placed(listed, zone, start, room, for_rates=out is not None)
    halt = stop or threading.Event()
    job = WatchJob(
        None if model is None else Path(model).absolute(), thresholds, SourceFileOptions(save_tracks, annotate)
    )
    with ExitStack() as stack:
        if not (cluster := stack.enter_context(spread_over(ray, device))):
            stack.enter_context(running_on(device))
        if streams:
            warm_up(trained, bool(sound))
        outputs = None
        if out is not None:
            report = WatchReport(trained.labels, RunScreening(flu_network(flu, model)), trained.finder.personal)
            digest = read_manifest(folder_of(model)).sha256
            options = repr([digest, thresholds, job.file_options, corrections, axes, sound is not False, str(zone)])
            outputs = stack.enter_context(closing(OutputFolder(Path(out), listed, report, options, zone)))
            listed = outputs.pending

        def run(source: Source) -> Iterator[Record]:
            def advance(done: float, seconds: float | None) -> None:
                if progress:
                    progress(source.name, done, seconds, len(listed))

            stem = outputs.stem(source) if outputs else Path()
            if cluster:
                advance(0, None)
                records = job.run_on_cluster(cluster, source, stem, halt)
            else:
                records = job.run_locally(trained, source, stem, halt, advance)
            for record in records:
                if outputs:
                    outputs.add(source, record)
                yield record

        yield from merged([partial(run, source) for source in listed], len(streams) + files_at_once(), 1000, halt)
