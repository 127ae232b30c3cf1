"""An address that gives one picture for each request is polled at the analysis rate."""

import logging
import threading
from collections.abc import Iterator
from contextlib import suppress

import httpx

from wardsight.core.frame import FPS
from wardsight.runtime.trust import trust_context
from wardsight.sources import clock
from wardsight.sources.address import Address
from wardsight.sources.opening import TIMEOUTS

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs whole addresses, whose queries may hold passwords

MAX_BYTES = 64 << 20
"""A longer answer is not taken for a picture."""


def poll_snapshots(address: Address, stop: threading.Event) -> Iterator[tuple[int, bytes]]:
    """Yield each new picture's file after the tick at which it was asked for, until `stop` is set or a login fails.

    FFmpeg would connect and log in again for each picture; this keeps the connection open. A request that fails is
    skipped, as cameras refuse some when they are busy. So is an answer that repeats the last, so that a camera which
    renews its picture only now and then is seen to be slow.
    """
    verify = trust_context() if address.verified else False
    with httpx.Client(verify=verify, timeout=TIMEOUTS.picture, follow_redirects=True, trust_env=False) as client:
        started, tick, last = clock.now(), 0, b""
        while not stop.wait(started + tick / FPS - clock.now()):
            with suppress(httpx.HTTPError):
                answer, picture = _fetch(client, address, stop)
                if answer.status_code == httpx.codes.UNAUTHORIZED and address.login and client.auth is None:
                    digest = "digest" in answer.headers.get("WWW-Authenticate", "").lower()
                    client.auth = (httpx.DigestAuth if digest else httpx.BasicAuth)(*address.credentials)
                elif answer.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
                    return  # asking on would lock the account
                elif answer.is_success and picture not in (b"", last):
                    last = picture
                    yield tick, picture
            tick = max(tick + 1, round((clock.now() - started) * FPS))


def _fetch(client: httpx.Client, address: Address, stop: threading.Event) -> tuple[httpx.Response, bytes]:
    """Return the answer and its body, which is empty if it is too long or was not read to its end."""
    with client.stream("GET", address.url_without_login, headers={"Cache-Control": "no-cache"}) as answer:
        body = bytearray()
        for part in answer.iter_bytes():
            body += part
            if len(body) > MAX_BYTES or stop.is_set():
                return answer, b""
        return answer, bytes(body)
