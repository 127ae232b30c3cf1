"""What every request passes before any route sees it: its size, its origin and its credentials."""

import threading
import time
from collections.abc import Callable
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wardsight.site.site import Site
from wardsight.site.store import accounts
from wardsight.site.store.accounts import Right, User
from wardsight.site.store.database import Database
from wardsight.site.web.pages import login_page

COOKIE = "wardsight"
MAX_BODY = 16 << 10
RATE, BURST = 50, 500
"""Requests a second, and in one go, for each user."""
OPEN = {("GET", "/health"), ("POST", "/login")}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; "
        "img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class GuardMiddleware:
    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app, self._database = app, database
        self._booked, self._booking = dict[str, float](), threading.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (await run_in_threadpool(self._refusal, Request(scope)) or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        route, headers = (request.method, request.scope["path"]), request.headers
        request.state.user = user_of(request, self._database)
        if request.state.user and not self._within_rate(request.state.user.name):
            return JSONResponse({"detail": f"over the limit of {RATE} requests a second"}, 429, {"Retry-After": "1"})
        if not (request.state.user or route in OPEN):
            if route == ("GET", "/"):
                return login_page()
            return JSONResponse({"detail": "sign in, or send a token"}, 401, {"WWW-Authenticate": "Bearer"})
        if request.method not in ("GET", "HEAD") and _from_elsewhere(request):
            return JSONResponse({"detail": "a request from another site is refused"}, 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY:
            return JSONResponse({"detail": f"a body needs a Content-Length of at most {MAX_BODY:,} bytes"}, 413)
        return None

    def _within_rate(self, who: str) -> bool:
        """Each request books a slice of time, and is refused if that lies too far ahead."""
        with self._booking:
            booked = max(self._booked.get(who, 0), now := time.monotonic()) + 1 / RATE
            if within := booked - now <= BURST / RATE:
                self._booked[who] = booked
        return within


def _from_elsewhere(request: Request) -> bool:
    """Browsers say where a request comes from. Programs say nothing, and cannot be tricked into sending one."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    return "origin" in request.headers and urlsplit(request.headers["origin"]).netloc != request.headers.get("host")


def key_of(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")


def user_of(request: Request, database: Database) -> User | None:
    with database.reading() as db:
        return accounts.user_with_key(db, key_of(request))


def require_right(right: Right) -> Callable[[Request], User]:
    def check(request: Request) -> User:
        if right not in request.state.user.rights:
            raise HTTPException(403, f"a {request.state.user.role} may not do this")
        return request.state.user

    return check


def _site(request: Request) -> Site:
    return request.app.state.site


CurrentSite = Annotated[Site, Depends(_site)]
Responder = Annotated[User, Depends(require_right("respond"))]
Reporter = Annotated[User, Depends(require_right("report"))]
Admin = Annotated[User, Depends(require_right("administer"))]
VIEWING = [Depends(require_right("view"))]
