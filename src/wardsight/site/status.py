"""How cameras and zones stand now, as the API and MQTT tell it."""

import hashlib
import re
import time
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel

from wardsight.room.advice import Action, Activity, Situation, advice_for
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.health import State
from wardsight.site.store.database import moment

LASTS = 5.0
"""Seconds after its last picture for which advice holds."""


class CameraStatus(BaseModel):
    """delay: seconds from a picture's arrival to its analysis. The counts are since the site started."""

    id: str
    name: str
    state: State
    cause: str | None
    people: int
    lost: int
    delay: float
    frames: int
    dropped: int


class ZoneAdvice(BaseModel):
    """observed: the time of the oldest picture that it rests on. Once it `expires`, treat it as `defer`."""

    id: str
    zone: str
    advice: Action
    reason: str
    activity: str | None
    confidence: float | None
    people: int
    soiled: bool
    observed: datetime | None
    expires: datetime


def id_of(name: str) -> str:
    """Safe in a topic and an address, and different for different names."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    return name if plain == name else f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("_")


def camera_status(post: CameraWorker) -> CameraStatus:
    health, now = post.health, post.room.situation(state := post.health.state)
    return CameraStatus(
        id=id_of(post.camera.name), name=post.camera.name, state=state, cause=health.cause, people=now.people,
        lost=now.lost, delay=round(health.delay, 2), frames=health.frames, dropped=health.dropped,
    )  # fmt: skip


def zone_advice(zone: str, posts: Sequence[CameraWorker], soiled: Sequence[Activity], doubt: str | None) -> ZoneAdvice:
    """Ultraviolet light does not stop at a zone's border, so anyone whom its cameras see counts."""
    own = [post for post in posts if zone in post.camera.zone_names]
    times = [latest[1].utc if (latest := post.room.latest) else None for post in own]
    each = [post.room.situation(post.health.state) for post in own]
    doubt = next((now.doubt for now in each if now.doubt), doubt)
    people, lost = max(now.people for now in each), max(now.lost for now in each)
    advice = advice_for(zone, Situation(people, lost, doubt, None, soiled), "video")
    observed = min(filter(None, times)) if all(times) else None
    expires = moment((observed.timestamp() if observed and advice.advice != "defer" else time.time()) + LASTS)
    return ZoneAdvice(id=id_of(zone), zone=zone, observed=observed, expires=expires, **vars(advice))
