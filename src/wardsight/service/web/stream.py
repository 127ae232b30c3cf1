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

from wardsight.people import joints
from wardsight.reports.figures import figure
from wardsight.service.health import WATCHED
from wardsight.service.post import Post
from wardsight.service.status import CameraStatus, ZoneAdvice, id_of
from wardsight.service.store import alerts, messages
from wardsight.service.store.alerts import Alert
from wardsight.service.web.guard import VIEWING, TheWard, user_of
from wardsight.windows.window import sightings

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
def status(ward: TheWard) -> Status:
    with ward.database.reading() as db:
        return Status(faults=ward.faults(), alerts=alerts.open_alerts(db), cameras=ward.cameras(), zones=ward.advice())


@router.get("/stream", response_class=StreamingResponse)
def stream(
    request: Request,
    ward: TheWard,
    live: bool = False,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
) -> StreamingResponse:
    """Server-sent `event` and `alert` messages, from after `Last-Event-ID`. `live` adds `status` and `figures`."""
    with ward.database.reading() as db:
        last = min(messages.last_message(db), 2**63 if last_event_id is None else last_event_id)

    def round_of(count: int) -> str | None:
        nonlocal last
        if ward.stopping.is_set() or (not count % RATE and not user_of(request, ward.database)):
            return None
        with ward.database.reading() as db:
            news = messages.messages_after(db, last)
        text = "" if count % (10 * RATE) else f"retry: 1000\nid: {last}\n\n"
        text += "".join(f"id: {each.id}\n{_sent(each.kind, each.to_json())}" for each in news)
        last = news[-1].id if news else last
        if live and (news or not count % RATE):
            text += _sent("status", status(ward).model_dump(mode="json"))
        return text + (_sent("figures", {id_of(p.camera.name): _figures(p) for p in ward.posts}) if live else "")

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


def _figures(post: Post) -> dict[str, Any] | None:
    if not (latest := post.room.latest) or post.health.state not in WATCHED:
        return None
    people = latest[1]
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
