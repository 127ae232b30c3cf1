"""Flu support for the people who were lately in view, with any evidence from outside."""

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

HOURS, WEIGHED, SHOWN = 12, 60, 12


class Outside(Strict):
    """What other instruments found of a person in view. It replaces what was posted of the same kind before."""

    camera: str
    person: int
    microphone_coughs: int = 0
    microphone_seconds: float = 0
    fever: bool | None = None
    temperature: float | None = None


class Screened(BaseModel):
    camera: str
    person: int
    zone: str
    last_seen: datetime
    evidence: Evidence
    support: FluSupport


def add_evidence(db: Db, outside: Outside, in_view: bool) -> None:
    key = outside.camera, min(max(outside.person, 0), 2**62)
    if in_view:  # someone who has only just come is not yet stored
        stay = *key, outside.camera, time.time()
        db.execute("INSERT OR IGNORE INTO stays (camera, person, zone, end) VALUES (?, ?, ?, ?)", stay)
    if not (row := db.execute("SELECT evidence FROM stays WHERE (camera, person) = (?, ?)", key).fetchone()):
        raise InputError(f"person: {outside.camera} has seen no person {outside.person}")
    given, merged = asdict(Evidence(**outside.model_dump(exclude={"camera", "person"}))), json.loads(row[0] or "{}")
    for kind in (("microphone_coughs", "microphone_seconds"), ("fever", "temperature")):
        merged |= {name: given[name] for name in kind if outside.model_fields_set & set(kind)}
    db.execute("UPDATE stays SET evidence = ? WHERE (camera, person) = (?, ?)", (json.dumps(merged), *key))


class SiteScreening:
    def __init__(self, network: FluNetwork | ThreeNode) -> None:
        self._support = lru_cache(4 * WEIGHED)(network.support)

    def people(self, db: Db) -> list[Screened]:
        """The likeliest first, of those with the most signs."""
        rows = db.execute(
            "SELECT * FROM stays WHERE end > ? AND (coughs + sneezes > 0 OR evidence IS NOT NULL)"
            " ORDER BY evidence IS NULL, coughs + sneezes DESC, end DESC LIMIT ?",
            (time.time() - HOURS * HOUR, WEIGHED),
        )
        found = []
        for camera, person, zone, end, seconds, *counts, outside in rows.fetchall():
            coughs, sneezes = (min(max(count, 0), MOST_EVENTS) for count in counts)
            evidence = Evidence(coughs, sneezes, round(max(seconds, coughs + sneezes)), **json.loads(outside or "{}"))
            where = {"camera": camera, "person": person, "zone": zone, "last_seen": utc_datetime(end)}
            found.append(Screened(**where, evidence=evidence, support=self._support(evidence)))
        return sorted(found, key=lambda each: -each.support.probability)[:SHOWN]
