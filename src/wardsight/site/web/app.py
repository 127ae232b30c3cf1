"""This module assembles the routes into one application, behind the guard."""

import sqlite3
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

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
from wardsight.site.web.wrong_input import answer_wrong_input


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

    answer_wrong_input(app)
    app.add_exception_handler(sqlite3.DatabaseError, lambda _, error: store_unavailable(error))

    return GuardMiddleware(app, site.database)
