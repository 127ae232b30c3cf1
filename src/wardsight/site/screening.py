"""This module gives flu support for the people who were lately in view, with any evidence from other instruments."""

import json
import time
from dataclasses import asdict
from datetime import datetime
from functools import lru_cache

from pydantic import BaseModel

from wardsight.core.errors import InputError
from wardsight.core.settings import Strict
from wardsight.site.store.database import HOUR, Db, utc_datetime
from wardsight.symptoms.flu import MOST_EVENTS, Evidence, FluNetwork, FluSupport, ThreeNode

RECENT_HOURS = 12
"""People are screened for this many hours after they were last seen."""
MAX_CANDIDATES = 60
"""The network weighs this many of them, those with the most signs."""
MAX_SHOWN = 12

_INSTRUMENT_FIELDS = (("microphone_coughs", "microphone_seconds"), ("fever", "temperature"))


# The names of these two classes are those of their schemas in the OpenAPI file, from which clients are generated.
class Outside(Strict):
    """Outside evidence is what a microphone or a thermometer found of a person in view.

    It replaces what was posted from the same kind of instrument before.

    person: their number at that camera.
    microphone_seconds: the time in which the microphone's coughs were counted.
    temperature: a reading in degrees Celsius, in place of `fever`.
    """

    camera: str
    person: int
    microphone_coughs: int = 0
    microphone_seconds: float = 0
    fever: bool | None = None
    temperature: float | None = None


class Screened(BaseModel):
    """A screened person has shown signs lately, and is given with their evidence and their chance of flu."""

    camera: str
    person: int
    zone: str
    last_seen: datetime
    evidence: Evidence
    support: FluSupport


def add_evidence(db: Db, outside: Outside, in_view: bool) -> None:
    """Store other instruments' evidence on a person, or raise `InputError` if the camera has not seen them.

    in_view: True if they are in the camera's latest frame.
    """
    key = outside.camera, min(max(outside.person, 0), 2**62)  # SQLite's integers have 64 bits
    if in_view:  # someone who has only just come is not yet stored
        stay = *key, outside.camera, time.time()
        db.execute("INSERT OR IGNORE INTO stays (camera, person, zone, end) VALUES (?, ?, ?, ?)", stay)
    row = db.execute("SELECT evidence FROM stays WHERE (camera, person) = (?, ?)", key).fetchone()
    if not row:
        raise InputError(f"person: {outside.camera} has seen no person {outside.person}")
    given = asdict(Evidence(**outside.model_dump(exclude={"camera", "person"})))
    merged = json.loads(row["evidence"] or "{}")
    for fields in _INSTRUMENT_FIELDS:
        if outside.model_fields_set & set(fields):
            merged |= {name: given[name] for name in fields}
    db.execute("UPDATE stays SET evidence = ? WHERE (camera, person) = (?, ?)", (json.dumps(merged), *key))


class SiteScreening:
    """A SiteScreening ranks the people in the store by their chance of flu."""

    def __init__(self, network: FluNetwork | ThreeNode) -> None:
        self._support = lru_cache(4 * MAX_CANDIDATES)(network.support)

    def people(self, db: Db) -> list[Screened]:
        """Return the recent people who have shown signs, the likeliest first."""
        rows = db.execute(
            "SELECT camera, person, zone, end, readable_seconds, listened_seconds, coughs, sneezes, evidence FROM stays"
            " WHERE end > ? AND (coughs + sneezes > 0 OR evidence IS NOT NULL)"
            " ORDER BY evidence IS NULL, coughs + sneezes DESC, end DESC LIMIT ?",
            (time.time() - RECENT_HOURS * HOUR, MAX_CANDIDATES),
        )
        found = []
        for camera, person, zone, end, seconds, listened, *counts, outside in rows.fetchall():
            coughs, sneezes = (min(max(count, 0), MOST_EVENTS) for count in counts)
            seconds = round(max(seconds, coughs + sneezes))
            listened = min(max(round(listened), 0), seconds)
            evidence = Evidence(coughs, sneezes, seconds, listened=listened, **json.loads(outside or "{}"))
            where = {"camera": camera, "person": person, "zone": zone, "last_seen": utc_datetime(end)}
            found.append(Screened(**where, evidence=evidence, support=self._support(evidence)))
        return sorted(found, key=lambda each: -each.support.probability)[:MAX_SHOWN]
