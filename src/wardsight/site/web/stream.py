"""The live stream sends the store's messages as they come and, for the dashboard, the state of every camera."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Header, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from wardsight.core import joints
from wardsight.core.window import sightings
from wardsight.reports.stick_figures import figure
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.health import WATCHED
from wardsight.site.status import CameraStatus, ZoneAdvice, id_of
from wardsight.site.store import alerts, messages
from wardsight.site.store.alerts import Alert
from wardsight.site.web.guard import VIEWING, CurrentSite, user_of

router = APIRouter(prefix="/api", tags=["Site"], dependencies=VIEWING)

RATE = 5
"""The stream looks for news this many times a second."""
WIDTH = 1000
"""The live view's coordinates are scaled to a picture of this width."""


class Status(BaseModel):
    """The status is how the site stands now: its faults, open alerts, cameras and zones."""

    faults: list[str]
    alerts: list[Alert]
    cameras: list[CameraStatus]
    zones: list[ZoneAdvice]


@router.get("/status")
def status(site: CurrentSite) -> Status:
    """Get the site's faults, open alerts, cameras and zones."""
    with site.database.reading() as db:
        return Status(faults=site.faults(), alerts=alerts.open_alerts(db), cameras=site.cameras(), zones=site.advice())


@router.get("/stream", response_class=StreamingResponse)
def stream(
    request: Request,
    site: CurrentSite,
    live: bool = False,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
) -> StreamingResponse:
    """Follow `event` and `alert` messages as server-sent events, from after `Last-Event-ID`.

    `live` adds `status` and `figures`, which the dashboard draws.
    """
    with site.database.reading() as db:
        last = min(messages.last_message(db), 2**63 if last_event_id is None else last_event_id)

    def next_chunk(count: int) -> str | None:
        """Return the text to send at the stream's `count`th poll, or None to end the stream."""
        nonlocal last
        new_second = count % RATE == 0
        # The user is checked each second, so that a revoked key also ends a stream that is open.
        if site.stopping.is_set() or (new_second and not user_of(request, site.database)):
            return None
        with site.database.reading() as db:
            news = messages.messages_after(db, last)
        text = ""
        if count % (10 * RATE) == 0:  # keeps a quiet connection open, and tells the client where to resume
            text += f"retry: 1000\nid: {last}\n\n"
        for message in news:
            text += f"id: {message.id}\n{_server_sent_event(message.kind, message.to_json())}"
            last = message.id
        if live:
            if news or new_second:
                text += _server_sent_event("status", status(site).model_dump(mode="json"))
            text += _server_sent_event(
                "figures", {id_of(worker.camera.name): _figures(worker) for worker in site.workers}
            )
        return text

    async def chunks() -> AsyncIterator[str]:
        for count in itertools.count():
            if (text := await run_in_threadpool(next_chunk, count)) is None:
                return
            if text:
                yield text
            await asyncio.sleep(1 / RATE)

    return StreamingResponse(chunks(), headers={"X-Accel-Buffering": "no"}, media_type="text/event-stream")


def _server_sent_event(kind: str, body: dict[str, Any]) -> str:
    return f"event: {kind}\ndata: {json.dumps(body)}\n\n"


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
