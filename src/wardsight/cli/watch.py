"""This module holds the command `wardsight watch`."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wardsight.cli.console import (
    Device,
    Json,
    ModelFolder,
    Ray,
    messages,
    plain,
    print_error,
    print_json,
    progress_bar,
    warn,
)
from wardsight.cli.corrections import Aspect, Axes, Fps, Masks, Rotate
from wardsight.cli.placing import Rooms, Starts, TimeZone
from wardsight.cli.rows import StreamingTable
from wardsight.cli.stopping import stop_on_signal
from wardsight.cli.thresholds import Threshold

if TYPE_CHECKING:
    from wardsight.core.records import Summary

_STYLES = {"fall": "bold red", "cough": "yellow", "sneeze": "yellow"}


def watch(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Videos, sound files, folders, streams, webcam numbers or poses."),
    ],
    model: ModelFolder = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write events.jsonl, events.csv, rates.csv and report.html here.")
    ] = None,
    save_tracks: Annotated[
        bool, typer.Option("--save-tracks", help="Also write each source's boxes and poses.")
    ] = False,
    annotate: Annotated[
        bool, typer.Option("--annotate", help="Also write an annotated video, which holds camera pictures.")
    ] = False,
    threshold: Threshold = None,
    flu: Annotated[
        str, typer.Option(metavar="FILE", help="The report's flu support: your own tables, or three-node.")
    ] = "bayesian",
    sound: Annotated[
        bool | None,
        typer.Option("--sound/--no-sound", help="Listen for coughs and sneezes.", show_default="in recordings only"),
    ] = None,
    start: Starts = None,
    timezone: TimeZone = None,
    room: Rooms = None,
    rotate: Rotate = None,
    aspect: Aspect = None,
    fps: Fps = None,
    masks: Masks = None,
    axes: Axes = None,
    device: Device = "cpu",
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Report who did what, and when. Ctrl-C ends the run and completes its files."""
    from wardsight.api.watch import watch_records
    from wardsight.core.frame import clock
    from wardsight.core.records import Event, Summary

    rows = StreamingTable(
        {"Start": 9, "End": 9, "Person": 6, "Event": 10, "Confidence": 10, "Evidence": 8, "Source": 0}
    )
    counts = Counter[str]()  # of events, by label
    summaries: list[Summary] = []
    shares: dict[str, float] = {}  # how far each source that is being watched has come
    with stop_on_signal() as stop, progress_bar() as show:

        def advance(name: str, done: float, length: float | None, count: int) -> None:
            shares[name] = min(done / length, 1) if length else 0
            completed = len(summaries) + sum(list(shares.values()))
            total = count if length or count > 1 else None
            show(f"{name[-40:]} {clock(done)}", completed, total)

        records = watch_records(
            sources,
            model=model,
            out=out,
            save_tracks=save_tracks,
            annotate=annotate,
            threshold=threshold or (),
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
            progress=advance,
        )
        with closing(records):
            for record in records:
                if isinstance(record, Event):
                    counts[record.label] += 1
                    if as_json:
                        print_json(record.to_json())
                    else:
                        rows.add(
                            clock(record.start),
                            clock(record.end),
                            "" if record.person is None else str(record.person),
                            record.label,
                            f"{record.confidence:.0%}",
                            record.evidence,
                            record.source,
                            style=_STYLES.get(record.label, ""),
                        )
                elif isinstance(record, Summary):
                    shares.pop(record.source, None)
                    summaries.append(record)
                    for note in record.warnings:
                        warn(f"{record.source}: {note}")
                    if record.error:
                        print_error(record.error)
    if not all(summary.empty for summary in summaries):
        messages.print(plain(_totals(counts, summaries)))
        if out:
            messages.print(plain(f"Report: {out / 'report.html'}"))
    if any(summary.error for summary in summaries):
        raise typer.Exit(2)
    raise typer.Exit(1 if any(summary.stopped for summary in summaries) else 0)


def _totals(counts: Counter[str], summaries: list[Summary]) -> str:
    """Return the line that sums up a run: its events, its people, and what could not be judged."""
    from wardsight.core.frame import clock

    seconds = sum(summary.seconds for summary in summaries)
    people = sum(summary.people for summary in summaries)
    in_view = sum(summary.person_seconds for summary in summaries)
    unreadable = sum(summary.unreadable_seconds for summary in summaries)
    dropped = sum(summary.dropped for summary in summaries)
    events = ", ".join(f"{count} {label}" for label, count in counts.most_common()) or "No events"
    text = f"{events} in {clock(seconds)}"
    if any(summary.frames for summary in summaries):
        text += f"; {people} {'person' if people == 1 else 'people'}"
    unwatched = sum(seconds for summary in summaries for _, seconds in summary.unwatched)
    text += f", too small or hidden to judge {unreadable / in_view:.0%} of their time" if unreadable else ""
    text += f"; {clock(unwatched)} not watched" if unwatched else ""
    listened = sum(summary.listened for summary in summaries)
    text += f"; listened to {clock(listened)}" if listened else ""
    return text + (f"; {dropped} frames dropped to keep up." if dropped else ".")
