"""This module stores events and their reviews, and keeps the counts that rest on them in step."""

import json
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.core.records import Event, Senses
from wardsight.site.store.database import DAY, Db, records, utc_datetime, where_given
from wardsight.symptoms.trend import SETTINGS as TREND

ReviewVerdict = Literal["confirmed", "relabelled", "dismissed", "cannot tell"]
Id = Annotated[int, Field(ge=0, lt=2**63)]
UtcDatetime = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]

_SELECT = "SELECT *, EXISTS (SELECT 1 FROM snippets WHERE event = id) AS snippet FROM events"


class StoredEvent(BaseModel):
    """A stored event is one bout of one action, with its review.

    source: the camera's name.
    label: the label that the model gave.
    evidence: whether it was seen, heard, or both. One that was only heard has no person.
    reviewed_label: the label that the review gave, if any.
    snippet: true while its poses are still kept.
    """

    id: int
    source: str
    zone: str
    person: int | None
    label: str
    start_utc: datetime
    end_utc: datetime
    confidence: float
    scores: dict[str, float]
    box: tuple[int, int, int, int]
    evidence: Senses
    review: ReviewVerdict | None
    reviewed_label: str | None
    snippet: bool


class Selection(BaseModel):
    """A selection filters events. A time with no offset is UTC."""

    model_config = ConfigDict(extra="forbid")
    camera: str | None = None
    zone: str | None = None
    label: str | None = None
    review: Literal[ReviewVerdict, "none"] | None = None
    since: UtcDatetime | None = None
    until: UtcDatetime | None = None

    def clause(self) -> tuple[str, list[object]]:
        """Return the SQL condition for these filters, and the values of its parameters."""
        given = {
            "camera = ?": self.camera,
            "zone = ?": self.zone,
            "label = ?": self.label,
            "review = ?": None if self.review == "none" else self.review,
            "start >= ?": self.since and self.since.timestamp(),
            "start < ?": self.until and self.until.timestamp(),
        }
        return where_given(given, "review IS NULL" if self.review == "none" else "1")


def add_event(db: Db, event: Event, zone: str, number: int | None = None, listening: bool = False) -> int:
    """Store an event from a live source, and return its id, which is `number` or else the next.

    listening: True if its camera is listening.
    """
    assert event.start_utc and event.end_utc
    start = event.start_utc.timestamp()
    counted = event.label in SYMPTOMS and _may_count(db, event, start)
    listened = listening or event.evidence != "sight"
    row = number, event.source, zone, event.person, event.label, start, event.end_utc.timestamp(), event.confidence
    [[stored]] = db.execute(
        "INSERT INTO events (id, camera, zone, person, label, start, end, confidence, scores, box, counted,"
        " evidence, listened) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        (*row, json.dumps(event.scores), json.dumps(event.box), counted, event.evidence, listened),
    )
    _add_to_person_counts(db, stored, event.label, 1)
    return stored


def _may_count(db: Db, event: Event | StoredEvent, start: float) -> bool:
    """Return whether one more of this person's symptoms may count towards the trend, within a day of `start`.

    A sound that went to nobody never does, since the trend is a rate for the people in view.
    """
    if event.evidence == "sound":
        return False
    query = "SELECT total(counted) FROM events WHERE camera = ? AND person IS ? AND start BETWEEN ? AND ?"
    [[counted]] = db.execute(query, (event.source, event.person, start - DAY, start + DAY))
    return counted < TREND.daily_cap


def _add_to_person_counts(db: Db, number: int, label: str, change: int) -> None:
    """Add `change` to the coughs or sneezes of an event's person, which flu support reads."""
    if label in SYMPTOMS:
        db.execute(
            "INSERT INTO stays (camera, person, zone, end, coughs, sneezes)"
            " SELECT camera, person, zone, end, max(:coughs, 0), max(:sneezes, 0) FROM events"
            " WHERE id = :id AND person IS NOT NULL"
            " ON CONFLICT DO UPDATE SET coughs = coughs + :coughs, sneezes = sneezes + :sneezes",
            {"id": number, "coughs": change * (label == SYMPTOMS[0]), "sneezes": change * (label == SYMPTOMS[1])},
        )


def get_event(db: Db, number: int) -> StoredEvent | None:
    """Return the event with this id, or None."""
    return next(records(db.execute(f"{_SELECT} WHERE id = ?", (number,)).fetchall(), _event_from_row), None)


def latest_events(db: Db, selection: Selection, limit: int, before: StoredEvent | None = None) -> list[StoredEvent]:
    """Return up to `limit` of the selected events, the newest first.

    before: the last event of the previous page.
    """
    clause, values = selection.clause()
    if before:
        [[start]] = db.execute("SELECT start FROM events WHERE id = ?", (before.id,))
        clause += " AND start <= ? AND (start, id) < (?, ?)"
        values += [start, start, before.id]
    # Each of these indexes holds all the later filters, so a search that finds little still reads no rows.
    first = next((name for name in ("camera", "zone", "label") if getattr(selection, name) is not None), None)
    index = f"INDEXED BY events_by_{first}" if first else ""
    chosen = f"SELECT id FROM events {index} WHERE {clause} ORDER BY start DESC, id DESC LIMIT ?"
    rows = db.execute(f"{_SELECT} WHERE id IN ({chosen}) ORDER BY start DESC, id DESC", (*values, limit))
    return list(records(rows, _event_from_row))


def all_events(db: Db, selection: Selection) -> Iterator[StoredEvent]:
    """Return an iterator over all selected events, the oldest first."""
    clause, values = selection.clause()
    return records(db.execute(f"{_SELECT} WHERE {clause} ORDER BY start", values), _event_from_row)


def review_event(db: Db, event: StoredEvent, verdict: ReviewVerdict | None, label: str | None, user: str) -> None:
    """Store a user's review of an event, and correct the counts of the trend and of flu support to match.

    verdict: None takes the review back.
    label: the right label, if the verdict is `relabelled`.
    """
    label = {"confirmed": event.label, "relabelled": label, "dismissed": OTHER}.get(verdict or "")
    update = "UPDATE events SET review = ?, reviewed_label = ?, reviewer = ?, counted = 0 WHERE id = ?"
    db.execute(update, (verdict, label, verdict and user, event.id))
    if (label or event.label) in SYMPTOMS and _may_count(db, event, event.start_utc.timestamp()):
        db.execute("UPDATE events SET counted = 1 WHERE id = ?", (event.id,))
    _add_to_person_counts(db, event.id, event.reviewed_label or event.label, -1)
    _add_to_person_counts(db, event.id, label or event.label, 1)


def erase_event(db: Db, event: StoredEvent) -> None:
    """Delete an event with its alerts and poses, and take it out of the counts."""
    _add_to_person_counts(db, event.id, event.reviewed_label or event.label, -1)
    db.execute("UPDATE events SET counted = 0 WHERE id = ?", (event.id,))
    db.execute("DELETE FROM alerts WHERE event = ?", (event.id,))
    db.execute("DELETE FROM events WHERE id = ?", (event.id,))


def _event_from_row(row: sqlite3.Row) -> StoredEvent:
    times = {"start_utc": utc_datetime(row["start"]), "end_utc": utc_datetime(row["end"])}
    decoded = {"source": row["camera"], "scores": json.loads(row["scores"]), "box": json.loads(row["box"])}
    return StoredEvent.model_validate(dict(row) | times | decoded)
