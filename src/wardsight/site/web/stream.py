"""The live stream sends the store's messages as they come and, for the dashboard, the state of every camera."""

import sqlite3
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Header, Request
from pydantic import BaseModel
from starlette.responses import StreamingResponse

from wardsight.core import joints
from wardsight.core.window import sightings
from wardsight.reports.stick_figures import figure
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.health import WATCHED
from wardsight.site.outputs.receipts import Delivery, deliveries_of
from wardsight.site.status import CameraStatus, ZoneAdvice, id_of
from wardsight.site.store import messages
from wardsight.site.store.alerts import Alert
from wardsight.site.store.database import last_audit_entry
from wardsight.site.web.guard import VIEWING, CurrentSite
from wardsight.site.web.sse import RATE, event_stream, server_sent_event

router = APIRouter(prefix="/api", tags=["Site"], dependencies=VIEWING)

MOST_ALERTS = 100
"""The status holds this many open alerts, the most pressing."""
WIDTH = 1000
"""The live view's coordinates are scaled to a picture of this width."""


class Status(BaseModel):
    """The status is how the site stands now: its faults, open alerts, cameras and zones.

    time: the site's clock.
    unanswered: the count of urgent alerts that nobody has acknowledged, of which `alerts` may hold only a part.
    answered: the urgent alerts that were acknowledged in the last 15 minutes, and have no outcome yet.
    tests: where each open test alert has arrived, by its id.
    """

    time: datetime
    faults: list[str]
    alerts: list[Alert]
    unanswered: int
    answered: list[Alert]
    tests: dict[int, list[Delivery]]
    cameras: list[CameraStatus]
    zones: list[ZoneAdvice]


@router.get("/status")
def status(site: CurrentSite) -> Status:
    """Get the site's faults, open alerts, cameras and zones."""
    open_alerts = site.alerts.open_alerts()
    alerts = open_alerts[:MOST_ALERTS]
    tests, answered = {}, []
    with suppress(sqlite3.DatabaseError):  # the rest comes from memory, and tells of the store's fault
        tests = {it.id: deliveries_of(it, site.deliveries, site.database) for it in alerts if it.kind == "test"}
        answered = site.alerts.lately_answered()[-MOST_ALERTS:]
    return Status(
        time=datetime.now(UTC),
        faults=site.faults(),
        alerts=alerts,
        unanswered=sum(alert.is_waiting for alert in open_alerts),
        answered=answered,
        tests=tests,
        cameras=site.cameras(),
        zones=site.advice(),
    )


@router.get("/stream", response_class=StreamingResponse)
def stream(
    request: Request,
    site: CurrentSite,
    live: bool = False,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
) -> StreamingResponse:
    """Follow `event` and `alert` messages as server-sent events, from after `Last-Event-ID`.

    `live` adds `status` and `figures`, which the dashboard draws, and `changed`, at which it reads the store again.
    """
    with site.database.reading() as db:
        last = min(messages.last_message(db), 2**63 if last_event_id is None else last_event_id)

    last_from_memory = audited = 0
    announced, config = (-1, -1), None

    def poll(count: int) -> str:
        nonlocal last, last_from_memory, audited, announced, config
        text = ""
        if count % (10 * RATE) == 0:  # keeps a quiet connection open, and tells the client where to resume
            text += f"retry: 1000\nid: {last}\n\n"
        with suppress(sqlite3.DatabaseError), site.database.reading() as db:
            for number, message in messages.messages_after(db, last).items():
                text += f"id: {number}\n{server_sent_event(message.kind, message.to_json())}" if message else ""
                last = number
            audited = last_audit_entry(db) if live else 0
        # These carry no id, since earlier events may not be stored yet. They come again once they are.
        for message in site.outbox.from_memory():
            if message.id > last_from_memory:
                text += server_sent_event(message.kind, message.to_json())
                last_from_memory = message.id
        if live:
            if announced != (last, audited) or config is not site.config:
                has_new_settings, config, announced = config is not site.config, site.config, (last, audited)
                text += server_sent_event("changed", {"settings": has_new_settings})
            if text or count % RATE == 0:
                text += server_sent_event("status", status(site).model_dump(mode="json"))
            text += server_sent_event("figures", {id_of(each.camera.name): _figures(each) for each in site.workers})
        return text

    return event_stream(request, site, poll)


def _figures(worker: CameraWorker) -> dict[str, Any] | None:
    """Return the boxes and stick figures of a camera's latest frame, or None if it is not being watched."""
    if not (people := worker.latest) or worker.health.state not in WATCHED:
        return None
    zoom = WIDTH / people.size[0]
    drawn = [
        {
            "person": number,
            "box": np.round(seen.box * zoom).tolist(),
            "path": figure(seen.pose[:, :2] * zoom, seen.pose[:, 3] >= joints.SEEN, round(0.11 * seen.metre * zoom)),
            "readable": bool(seen.metre),
        }
        for number, seen in sightings(people).items()
    ]
    return {"height": round(people.size[1] * zoom), "people": drawn}
