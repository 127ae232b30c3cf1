"""This module stores what must outlive a restart: who is in each room, and which zones need cleaning."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wardsight.actions.activity import Activity
from wardsight.core.arrays import Floats
from wardsight.room.monitor import RoomMemory
from wardsight.site.store.database import Db


def save_room(db: Db, camera: str, memory: RoomMemory, last_person: int) -> None:
    """Store the state of a camera's room. last_person: the highest person number given out."""
    row = camera, *map(_boxes_to_json, (memory.people, memory.down, memory.lost)), last_person
    db.execute("INSERT OR REPLACE INTO rooms (camera, people, down, lost, numbered) VALUES (?, ?, ?, ?, ?)", row)


def load_room(db: Db, camera: str) -> tuple[RoomMemory, int]:
    """Return `memory` and `last_person` as they were last saved.

    Events may have been stored since then, so `last_person` is raised to the highest number among them.
    """
    row = db.execute("SELECT people, down, lost, numbered FROM rooms WHERE camera = ?", (camera,)).fetchone()
    [[highest]] = db.execute("SELECT coalesce(max(person), 0) FROM events WHERE camera = ?", (camera,))
    if row is None:
        return RoomMemory(), highest
    people, down, lost = (_boxes_from_json(row[column]) for column in ("people", "down", "lost"))
    return RoomMemory(people, down, lost), max(row["numbered"], highest)


def _boxes_to_json(boxes: Sequence[Floats]) -> str:
    return json.dumps([box.tolist() for box in boxes])


def _boxes_from_json(text: str) -> list[Floats]:
    return [np.array(box) for box in json.loads(text)]


def add_contamination(db: Db, zone: str, activity: Activity, time: float) -> None:
    """Record that a contaminating activity took place in a zone at this time."""
    db.execute("INSERT OR REPLACE INTO soiled VALUES (?, ?, ?, ?)", (zone, activity.label, activity.confidence, time))


def contaminated_zones(db: Db) -> dict[str, list[Activity]]:
    """Return the contaminating activities in each zone since it was last cleaned, the oldest first."""
    found = defaultdict(list)
    for zone, label, confidence, _ in db.execute("SELECT * FROM soiled ORDER BY time"):
        found[zone].append(Activity(label, confidence))
    return found


def mark_cleaned(db: Db, zone: str, began: float) -> None:
    """Clear a zone's contamination up to the time at which the cleaning began. What came later still counts."""
    db.execute("DELETE FROM soiled WHERE zone = ? AND time <= ?", (zone, began))
