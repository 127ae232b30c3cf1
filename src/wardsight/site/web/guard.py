"""The guard checks each request's credentials, rate, origin and size before any route sees it."""

import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Scope

from wardsight.site.alerts import links
from wardsight.site.site import Site
from wardsight.site.store import accounts
from wardsight.site.store.accounts import Right, User
from wardsight.site.store.database import Database
from wardsight.site.web.base_guard import HEADERS, BaseGuard
from wardsight.site.web.pages import login_page

COOKIE = "wardsight"
RATE = 50
"""Each user may keep up this many requests a second."""
BURST = 500
"""Each user may send this many requests in one go."""
PUBLIC_ROUTES = {("GET", "/health"), ("HEAD", "/health"), ("GET", "/login"), ("POST", "/login"), ("POST", "/")}
"""These need no credentials, and nor does the link in a message, which its routes check."""
STATIC_HEADERS = HEADERS | {"Cache-Control": "private, no-cache"}
"""Scripts and styles hold no data, so a browser may keep them. It asks each time whether they have changed."""


class GuardMiddleware(BaseGuard):
    """The GuardMiddleware also refuses requests without credentials, and those over their user's rate.

    It leaves the user in `request.state.user`. That is None only on a public route.
    """

    def __init__(self, app: ASGIApp, database: Database) -> None:
        super().__init__(app)
        self._database = database
        self._busy_until: dict[str, float] = {}  # by user, on the monotonic clock
        self._rate_lock = threading.Lock()

    def headers_for(self, scope: Scope) -> Mapping[str, str]:
        """Return the headers to add to the response."""
        return STATIC_HEADERS if _is_static(scope) else HEADERS

    def refusal(self, request: Request) -> Response | None:
        """Return the response that refuses a request, or None if it may go on."""
        route = request.method, request.scope["path"]
        is_public = route in PUBLIC_ROUTES or route[1].startswith(links.PATH)
        try:
            request.state.user = None if is_public else user_of(request, self._database)
        except sqlite3.DatabaseError as error:
            return store_unavailable(error)
        is_static = _is_static(request.scope)  # not counted, as a browser may open many tabs at once
        if request.state.user and not is_static and not self._within_rate(request.state.user.name):
            return JSONResponse({"detail": f"over the limit of {RATE} requests a second"}, 429, {"Retry-After": "1"})
        if not (request.state.user or is_public):
            if route == ("GET", "/"):
                return login_page()
            return JSONResponse({"detail": "sign in, or send a token"}, 401, {"WWW-Authenticate": "Bearer"})
        return super().refusal(request)

    def _within_rate(self, user: str) -> bool:
        """Count a request against a user's leaky bucket, and return False if that is full."""
        with self._rate_lock:
            now = time.monotonic()
            busy_until = max(self._busy_until.get(user, 0), now) + 1 / RATE
            if busy_until - now > BURST / RATE:
                return False
            self._busy_until[user] = busy_until
            return True


def store_unavailable(error: Exception) -> Response:
    """Return the answer to a request that the store has failed."""
    return JSONResponse({"detail": f"the store cannot be used: {error}"}, 503)


def _is_static(scope: Scope) -> bool:
    return str(scope["path"]).startswith("/static/")


def key_of(request: Request) -> str:
    """Return a request's bearer token, or else its session cookie, or else an empty string."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")


def user_of(request: Request, database: Database) -> User | None:
    """Return the user whose key a request carries, or None."""
    with database.reading() as db:
        return accounts.user_with_key(db, key_of(request))


def require_right(right: Right) -> Callable[[Request], User]:
    """Return a dependency that gives the request's user, and answers 403 if they lack this right."""

    def check(request: Request) -> User:
        if right not in request.state.user.rights:
            raise HTTPException(403, f"a {request.state.user.role} may not do this")
        return request.state.user

    return check


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


def _site(request: Request) -> Site:
    return request.app.state.site


# Routes take these as parameters, and each type of user requires its right. `VIEWING` requires the right alone.
CurrentSite = Annotated[Site, Depends(_site)]
Form = Annotated[dict[str, str], Depends(_form)]
Responder = Annotated[User, Depends(require_right("respond"))]
Reporter = Annotated[User, Depends(require_right("report"))]
Admin = Annotated[User, Depends(require_right("administer"))]
VIEWING = [Depends(require_right("view"))]
