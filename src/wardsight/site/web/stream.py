"""The live stream: messages from the store as they come and, for the dashboard, the state of every camera."""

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
"""Rounds a second."""
WIDTH = 1000
"""Of the live view's coordinates."""


class Status(BaseModel):
    faults: list[str]
    alerts: list[Alert]
    cameras: list[CameraStatus]
    zones: list[ZoneAdvice]


@router.get("/status")
def status(site: CurrentSite) -> Status:
    with site.database.reading() as db:
        return Status(faults=site.faults(), alerts=alerts.open_alerts(db), cameras=site.cameras(), zones=site.advice())


@router.get("/stream", response_class=StreamingResponse)
def stream(
    request: Request,
    site: CurrentSite,
    live: bool = False,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
) -> StreamingResponse:
    """Server-sent `event` and `alert` messages, from after `Last-Event-ID`. `live` adds `status` and `figures`."""
    with site.database.reading() as db:
        last = min(messages.last_message(db), 2**63 if last_event_id is None else last_event_id)

    def round_of(count: int) -> str | None:
        nonlocal last
        if site.stopping.is_set() or (not count % RATE and not user_of(request, site.database)):
            return None
        with site.database.reading() as db:
            news = messages.messages_after(db, last)
        text = "" if count % (10 * RATE) else f"retry: 1000\nid: {last}\n\n"
        text += "".join(f"id: {each.id}\n{_sent(each.kind, each.to_json())}" for each in news)
        last = news[-1].id if news else last
        if live and (news or not count % RATE):
            text += _sent("status", status(site).model_dump(mode="json"))
        return text + (_sent("figures", {id_of(p.camera.name): _figures(p) for p in site.workers}) if live else "")

    async def rounds() -> AsyncIterator[str]:
        for count in itertools.count():
            if (text := await run_in_threadpool(round_of, count)) is None:
                return
            if text:
                yield text
            await asyncio.sleep(1 / RATE)

    return StreamingResponse(rounds(), headers={"X-Accel-Buffering": "no"}, media_type="text/event-stream")


def _sent(kind: str, body: dict[str, Any]) -> str:
    return f"event: {kind}\ndata: {json.dumps(body)}\n\n"


def _figures(worker: CameraWorker) -> dict[str, Any] | None:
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
