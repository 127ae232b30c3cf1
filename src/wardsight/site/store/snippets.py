"""A snippet is a small track file of the poses around one event. Reviewed snippets make a data set."""

import io
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from wardsight.core.frame import FPS
from wardsight.core.people import People
from wardsight.core.records import Event
from wardsight.core.window import Window, whole_tracks
from wardsight.reports.tables import csv_lines
from wardsight.site.store.database import Db
from wardsight.sources.trackfile import TrackWriter, read_tracks

_REVIEWED = (
    "FROM events e INDEXED BY events_by_review JOIN snippets s ON id = event"
    " WHERE review IS NOT NULL AND reviewed_label IS NOT NULL"
)


def add_snippet(db: Db, number: int, event: Event, size: tuple[int, int]) -> None:
    """Store the poses on which an event was judged, if it has any.

    number: the event's id in the store.
    size: the picture's width and height, in pixels.
    """
    window = event.context
    if window is None or not event.start_utc or not window.posed.any():
        return
    rows = np.flatnonzero(window.present).tolist()
    content = io.BytesIO()
    with closing(TrackWriter(content)) as writer:
        for row in rows:
            tick = row - rows[0]
            xyxy, poses, metre = (values[row : row + 1] for values in (window.xyxy, window.poses, window.metre))
            writer.add(People(tick, tick + 1, size, np.ones(1, np.int32), xyxy, poses, metre))
    start = event.start_utc.timestamp() + (window.start + rows[0]) / FPS - event.start
    db.execute("INSERT INTO snippets VALUES (?, ?, ?)", (number, start, content.getvalue()))


def get_snippet(db: Db, number: int) -> Window | None:
    """Return an event's poses from a second before it to a second after it, or None if they are not kept."""
    query = "SELECT tracks, e.start - s.start, e.end - s.start FROM snippets s JOIN events e ON id = event WHERE id = ?"
    for tracks, start, end in db.execute(query, (number,)).fetchall():
        [window] = whole_tracks(read_tracks(io.BytesIO(tracks))).values()
        return window.cut(max(round((start - 1) * FPS), 0), min(round((end + 1) * FPS), window.stop))
    return None


def any_reviewed(db: Db) -> bool:
    """Return whether a data set would hold any event."""
    return bool(db.execute(f"SELECT 1 {_REVIEWED} LIMIT 1").fetchall())


def reviewed_files(db: Db) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file of a data set for `train`. It names no camera, zone or time."""
    rows = db.execute(
        "SELECT id, reviewed_label, e.start - s.start, e.end - s.start, tracks,"
        f" dense_rank() OVER (ORDER BY camera, person) {_REVIEWED}"
    )
    table: list[tuple[object, ...]] = [("file", "label", "start", "end", "subject")]
    for number, label, start, end, tracks, subject in rows:
        table.append((f"{number}.tracks", label, max(round(start, 1), 0), round(end, 1), f"track {subject}"))
        yield f"{number}.tracks", tracks
    yield "labels.csv", "".join(csv_lines(table)).encode()
