"""This module serves the application on a thread, with or without TLS."""

import math
import os
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from wardsight.core.errors import InputError
from wardsight.site.config import Http
from wardsight.site.supervisor import Supervisor, Worker
from wardsight.site.web.connections import MOST_CONNECTIONS, TimedConnection


def listen_socket(http: Http, port: int | None) -> socket.socket:
    """Return a socket that listens where the settings say.

    port: overrides that of the settings, and 0 takes any that is free.
    """
    port = http.port if port is None else port
    try:
        listener = socket.create_server(
            (http.host, port), family=socket.AF_INET6 if ":" in http.host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"{http.host}, port {port}: {os.strerror(error.errno or 0)}; --port picks another") from None
    # asyncio leaves Nagle's algorithm on for a socket that it did not make, which adds 40 ms to every answer.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def check_certificate(http: Http) -> None:
    """Raise `InputError` if the settings name a certificate that cannot be served."""
    try:
        if http.certificate:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(http.certificate, http.key)
    except OSError:
        raise InputError(f"http.certificate: {http.certificate} or its key is missing, or they do not match") from None


def address_of(http: Http, listener: socket.socket) -> str:
    """Return the address at which a socket serves the dashboard."""
    host = f"[{http.host}]" if ":" in http.host else http.host
    return f"{'https' if http.certificate else 'http'}://{host}:{listener.getsockname()[1]}/"


@contextmanager
def serving(app: ASGIApp, http: Http, listener: socket.socket, supervisor: Supervisor) -> Iterator[None]:
    """Serve the application for as long as the block lasts."""
    config = uvicorn.Config(
        app, log_config=None, access_log=False, server_header=False, ws="none", lifespan="off", http=TimedConnection,
        proxy_headers=bool(http.proxies), forwarded_allow_ips=list(map(str, http.proxies)),
        ssl_certfile=http.certificate, ssl_keyfile=http.key,
        limit_concurrency=MOST_CONNECTIONS + 1, timeout_graceful_shutdown=1,
    )  # fmt: skip
    config.load()

    def serve(stop: threading.Event) -> None:
        with listener.dup() as own:  # the server closes its socket, and a restart needs one
            _StoppableServer(config, stop).run([own])

    supervisor.start(worker := Worker("The web server", serve, patience=math.inf))
    try:
        yield
    finally:
        supervisor.stop(worker.name)


class _StoppableServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stop: threading.Event) -> None:
        super().__init__(config)
        self._stop = stop

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stop.is_set()
