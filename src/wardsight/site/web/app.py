"""This module assembles the routes into one application, behind the guard."""

import sqlite3
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.responses import JSONResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from wardsight.core.errors import InputError
from wardsight.site.setup.reloader import Reloader
from wardsight.site.site import Site
from wardsight.site.web import (
    alerts,
    answer,
    cameras_and_zones,
    events,
    metrics,
    overview,
    periods,
    receivers,
    sessions,
    setup,
    stream,
    users,
)
from wardsight.site.web.guard import GuardMiddleware, store_unavailable
from wardsight.site.web.pages import STATIC


def create_app(site: Site, reloader: Reloader) -> ASGIApp:
    """Return the ASGI application for a running site."""
    bearer_scheme = Depends(HTTPBearer(auto_error=False))  # for the OpenAPI file alone: the guard does the checking
    app = FastAPI(
        title="wardsight", version=version("wardsight"), dependencies=[bearer_scheme], redirect_slashes=False,
        openapi_url="/api/openapi.json", docs_url=None, redoc_url=None,
    )  # fmt: skip
    app.state.site = site
    app.state.reloader = reloader
    app.state.login_limiter = sessions.LoginLimiter()
    overview.model_card(site.config.model)  # read now, while the folder still holds the model that runs
    app.state.registry = metrics.registry_of(site)
    for routes in (
        overview, stream, periods, events, alerts, answer, receivers, cameras_and_zones, sessions, metrics, setup, users
    ):  # fmt: skip
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        """Answer with one line, which leaves out the input, since that may be a password."""
        first = error.errors()[0]
        if isinstance(error.body, bytes):
            return refused(request, InputError("send the body as JSON, with Content-Type: application/json"))
        return refused(request, InputError(f"{'.'.join(map(str, first['loc'][1:] or first['loc']))}: {first['msg']}"))

    @app.exception_handler(InputError)
    @app.exception_handler(UnicodeEncodeError)  # JSON can hold half of a surrogate pair
    def refused(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, 422)

    app.add_exception_handler(sqlite3.DatabaseError, lambda _, error: store_unavailable(error))

    return GuardMiddleware(app, site.database)
