"""Routes for cameras and zones. Each goes by its name or by its id."""

import time
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query

from wardsight.service.post import Post
from wardsight.service.status import CameraStatus, ZoneAdvice, camera_status, id_of
from wardsight.service.store import tallies
from wardsight.service.store.database import HOUR, audit, moment
from wardsight.service.store.events import Moment
from wardsight.service.trends import ZoneTrend, zone_trend
from wardsight.service.web.guard import VIEWING, Reporter, Responder, TheWard, may
from wardsight.settings import Strict

router = APIRouter(prefix="/api", tags=["Cameras and zones"])

ADVISED = [Depends(may("advice"))]


def _zone(ward: TheWard, zone: str) -> str:
    if found := next((name for name in ward.site.zones if zone in (name, id_of(name))), None):
        return found
    raise HTTPException(404, "no such zone")


def _post(ward: TheWard, camera: str) -> Post:
    if found := next((post for post in ward.posts if camera in (post.camera.name, id_of(post.camera.name))), None):
        return found
    raise HTTPException(404, "no such camera")


ZoneName = Annotated[str, Depends(_zone)]
ThePost = Annotated[Post, Depends(_post)]


class Cleaning(Strict):
    """began: what happened after it still calls for cleaning. By default, now."""

    began: Moment | None = None


@router.get("/zones", dependencies=ADVISED)
def list_zones(ward: TheWard) -> list[ZoneAdvice]:
    return ward.advice()


@router.get("/zones/{zone:path}/advice", dependencies=ADVISED)
def zone_advice(ward: TheWard, zone: ZoneName) -> ZoneAdvice:
    """It is no safety interlock."""
    return next(each for each in ward.advice() if each.zone == zone)


@router.post("/zones/{zone:path}/cleaned")
def report_cleaned(ward: TheWard, user: Reporter, zone: ZoneName, cleaning: Cleaning | None = None) -> ZoneAdvice:
    with ward.database.writing() as db:
        tallies.cleaned(db, zone, cleaning.began.timestamp() if cleaning and cleaning.began else time.time())
        audit(db, user.name, f"reported {zone} cleaned")
    return zone_advice(ward, zone)


@router.get("/zones/{zone:path}/trend", dependencies=VIEWING)
def get_trend(ward: TheWard, zone: ZoneName) -> ZoneTrend:
    with ward.database.reading() as db:
        return zone_trend(db, zone)


@router.get("/cameras", dependencies=VIEWING)
def list_cameras(ward: TheWard) -> list[CameraStatus]:
    return ward.cameras()


@router.get("/cameras/{camera:path}/watched", dependencies=VIEWING)
def time_watched(
    ward: TheWard, post: ThePost, hours: Annotated[float, Query(gt=0, le=24 * 90)] = 24
) -> list[tuple[datetime, datetime]]:
    """The stretches of the last hours in which it was really watched."""
    with ward.database.reading() as db:
        spans = tallies.watched_since(db, post.camera.name, time.time() - hours * HOUR)
    return [(moment(start), moment(end)) for start, end in spans]


@router.post("/cameras/{camera:path}/checked")
def report_checked(ward: TheWard, user: Responder, post: ThePost) -> CameraStatus:
    """Someone has looked in the room, and nobody is hidden there: those who were lost no longer count."""
    with ward.database.writing() as db:
        audit(db, user.name, f"found nobody hidden at {post.camera.name}")
    post.room.checked()
    return camera_status(post)
