"""The poses around each event, kept as small track files, and the data set that the reviewed ones make."""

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


def add_snippet(db: Db, number: int, event: Event, size: tuple[int, int]) -> None:
    if (window := event.context) is None or not event.start_utc or not window.posed.any():
        return
    content, rows = io.BytesIO(), np.flatnonzero(window.present).tolist()
    with closing(TrackWriter(content)) as writer:
        for row in rows:
            xyxy, poses, metre = (values[row : row + 1] for values in (window.xyxy, window.poses, window.metre))
            writer.add(People(row - rows[0], row - rows[0] + 1, size, np.ones(1, np.int32), xyxy, poses, metre))
    start = event.start_utc.timestamp() + (window.start + rows[0]) / FPS - event.start
    db.execute("INSERT INTO snippets VALUES (?, ?, ?)", (number, start, content.getvalue()))


def snippet_of(db: Db, number: int) -> Window | None:
    """From a second before the event to a second after it."""
    query = "SELECT tracks, e.start - s.start, e.end - s.start FROM snippets s JOIN events e ON id = event WHERE id = ?"
    for tracks, start, end in db.execute(query, (number,)).fetchall():
        [window] = whole_tracks(read_tracks(io.BytesIO(tracks))).values()
        return window.cut(max(round((start - 1) * FPS), 0), min(round((end + 1) * FPS), window.stop))
    return None


def reviewed_files(db: Db) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file of a data set for `train`. It names no camera, zone or time."""
    rows = db.execute(
        "SELECT id, reviewed_label, e.start - s.start, e.end - s.start, tracks,"
        " dense_rank() OVER (ORDER BY camera, person)"
        " FROM events e INDEXED BY events_by_review JOIN snippets s ON id = event"
        " WHERE review IS NOT NULL AND reviewed_label IS NOT NULL"
    )
    table: list[tuple[object, ...]] = [("file", "label", "start", "end", "subject")]
    for number, label, start, end, tracks, subject in rows:
        table.append((f"{number}.tracks", label, max(round(start, 1), 0), round(end, 1), f"track {subject}"))
        yield f"{number}.tracks", tracks
    yield "labels.csv", "".join(csv_lines(table)).encode()
