"""This module sends server-sent events, for as long as the site runs and the user's key holds."""

import asyncio
import itertools
import json
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from wardsight.site.site import Site
from wardsight.site.web.guard import user_of

RATE = 5
"""A stream looks for news this many times a second."""


def event_stream(request: Request, site: Site, poll: Callable[[int], str]) -> StreamingResponse:
    """Return a stream of the text that `poll` gives. It is called with the count of its earlier calls."""

    def next_chunk(count: int) -> str | None:
        with suppress(sqlite3.DatabaseError):  # a store that cannot be read must not cut off the news of that
            if count % RATE == 0 and not user_of(request, site.database):
                return None
        return None if site.stopping.is_set() else poll(count)

    async def chunks() -> AsyncIterator[str]:
        for count in itertools.count():
            if (text := await run_in_threadpool(next_chunk, count)) is None:
                return
            if text:
                yield text
            await asyncio.sleep(1 / RATE)

    return StreamingResponse(chunks(), headers={"X-Accel-Buffering": "no"}, media_type="text/event-stream")


def server_sent_event(kind: str, body: dict[str, Any]) -> str:
    """Return the text of one event."""
    return f"event: {kind}\ndata: {json.dumps(body)}\n\n"
