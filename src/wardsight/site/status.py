"""These records tell how cameras and zones stand now, for the API and MQTT."""

import hashlib
import re
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from wardsight.actions.activity import Activity
from wardsight.room.advice import Action, advice_for
from wardsight.room.monitor import RoomState, RoomStatus
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.health import State
from wardsight.site.store.database import utc_datetime
from wardsight.sources.masking import masked_share

ADVICE_LASTS = 5.0
"""Seconds after its last picture for which advice holds."""


class CameraStatus(BaseModel):
    """This is the state of one camera, and of its room.

    needs_check: True if the room may stay closed to robots until someone looks in it and reports it checked.
    bed_exit_on: the names of its zones whose hours for bed-exit alerts include this moment.
    sound: `off` unless its settings turn it on. It is then `silent` while no sound comes, or only a muted one.
    delay: seconds from a picture's arrival to its analysis.
    frames, dropped: the counts since the site started.
    """

    id: str
    name: str
    state: State
    cause: str | None
    room: RoomState
    people: int
    lost: int
    needs_check: bool
    bed_exit_on: list[str]
    sound: Literal["off", "listening", "silent"]
    delay: float
    frames: int
    dropped: int


class ZoneAdvice(BaseModel):
    """This is a disinfection robot's advice for one zone.

    observed: the time of the oldest picture that it rests on.
    expires: from then on, treat it as `defer`.
    """

    id: str
    zone: str
    advice: Action
    state: RoomState
    reason: str
    activity: str | None
    confidence: float | None
    people: int
    soiled: bool
    observed: datetime | None
    expires: datetime


def id_of(name: str) -> str:
    """Return a form of a name that is safe in a topic and an address, and differs for different names."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    return name if plain == name else f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("_")


def camera_status(worker: CameraWorker) -> CameraStatus:
    """Return the state of a worker's camera."""
    health, room = worker.health, worker.room()
    listening = health.listening and health.state != "offline"
    return CameraStatus(
        id=id_of(worker.camera.name),
        name=worker.camera.name,
        state=health.state,
        cause=health.cause,
        room=room.state,
        people=room.people,
        lost=room.lost,
        needs_check=room.needs_check,
        bed_exit_on=worker.zones_alerting_bed_exits(),
        sound=("listening" if listening else "silent") if worker.camera.sound else "off",
        delay=round(health.delay, 2),
        frames=health.frames,
        dropped=health.dropped,
    )


def zone_advice(
    zone: str, workers: Sequence[CameraWorker], soiled: Sequence[Activity], doubt: str | None
) -> ZoneAdvice:
    """Return a zone's advice. Ultraviolet light does not stop at its border, so anyone whom its cameras see counts.

    doubt: a reason of the site's own for which no room is clear.
    """
    own = [worker for worker in workers if zone in worker.camera.zone_names]
    times = [people.utc if (people := worker.latest) else None for worker in own]
    rooms = [worker.room() for worker in own]
    joined = RoomStatus(
        people=max(room.people for room in rooms),
        lost=max(room.lost for room in rooms),
        doubt=doubt or next((room.doubt for room in rooms if room.doubt), None),
        fault=next((room.fault for room in rooms if room.fault), None),
    )
    masked = max(masked_share(worker.camera.live_source.corrections.masks) for worker in own)
    advice = advice_for(zone, joined, "video", soiled, masked=masked)
    observed = min(filter(None, times)) if all(times) else None
    expires = utc_datetime(
        (observed.timestamp() if observed and advice.advice != "defer" else time.time()) + ADVICE_LASTS
    )
    return ZoneAdvice(id=id_of(zone), zone=zone, observed=observed, expires=expires, **vars(advice))
