"""An invented past for a site's store, written straight into its tables."""

import random
from contextlib import closing

from wardsight.site.store.database import HOUR, Database

LABELS = ["cough"] * 4 + ["sneeze"] * 2 + ["drink", "wave"]
ALERTS = [("fall", "A fall in {}")] * 2 + [("bed_exit", "Bed exit in {}: someone has sat up")]


def fill(data, rooms, since, until, events, falls, seed=0):
    """Room N has Bed N, as in `scripted`. Each room is watched but for a few gaps, and has people in most hours."""
    chance = random.Random(seed)
    zones = {room: f"Bed {place}" for place, room in enumerate(rooms, 1)}
    columns = "events (camera, zone, person, label, start, end, confidence, scores, box, counted)"
    insert = f"INSERT INTO {columns} VALUES (?, ?, ?, ?, ?, ?, 0.9, '{{}}', '[0, 0, 9, 9]', ?)"

    def event(label, start):
        room = chance.choice(rooms)
        return room, zones[room], chance.randint(1, 40), label, start, start + 1, label in ("cough", "sneeze")

    with closing(Database(data)) as database, database.writing() as db:
        db.execute("PRAGMA cache_size = -200000")
        for room in rooms:
            start = since
            while start < until:
                end = min(start + chance.uniform(10, 70) * HOUR, until)
                db.execute("INSERT INTO watched VALUES (?, ?, ?)", (room, start, end))
                start = end + chance.uniform(0.05, 1.5) * HOUR
            hours = [
                (zone, hour, room, seconds, seconds)
                for zone in (room, zones[room])
                for hour in range(int(since // HOUR), int(until // HOUR))
                for seconds in [chance.uniform(0, HOUR)]
            ]
            columns = "zone, hour, camera, person_seconds, readable_seconds, watched"
            db.executemany(f"INSERT INTO hours ({columns}) VALUES (?, ?, ?, ?, ?, {HOUR})", hours)
        starts = sorted(chance.uniform(since, until) for _ in range(events))
        db.executemany(insert, (event(chance.choice(LABELS), start) for start in starts))
        for raised in sorted(chance.uniform(since, until - HOUR) for _ in range(falls)):
            room, zone, *_ = row = event("fall", raised)
            kind, text = chance.choice(ALERTS)
            number = db.execute(insert, row).lastrowid if kind == "fall" else None
            outcome = chance.choice(["hurt", "not hurt", "not hurt", "no fall", None]) if number else None
            answer = raised + chance.uniform(10, 200), chance.choice(["day shift", "night shift"]), outcome
            db.execute(
                "INSERT INTO alerts (kind, camera, zone, text, event, raised, announced, acknowledged,"
                " acknowledged_by, outcome) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (kind, room, zone, text.format(zone), number, raised, raised, *answer),
            )
