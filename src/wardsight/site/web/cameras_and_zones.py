"""Routes for cameras and zones. Each goes by its name or by its id."""

import time
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query

from wardsight.core.settings import Strict
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.status import CameraStatus, ZoneAdvice, camera_status, id_of
from wardsight.site.store import counts, room_state
from wardsight.site.store.database import HOUR, audit, utc_datetime
from wardsight.site.store.events import UtcDatetime
from wardsight.site.trends import ZoneTrend, zone_trend
from wardsight.site.web.guard import VIEWING, CurrentSite, Reporter, Responder, require_right

router = APIRouter(prefix="/api", tags=["Cameras and zones"])

ADVISED = [Depends(require_right("advice"))]


def _zone(site: CurrentSite, zone: str) -> str:
    if found := next((name for name in site.config.zones if zone in (name, id_of(name))), None):
        return found
    raise HTTPException(404, "no such zone")


def _worker(site: CurrentSite, camera: str) -> CameraWorker:
    if found := next(
        (worker for worker in site.workers if camera in (worker.camera.name, id_of(worker.camera.name))), None
    ):
        return found
    raise HTTPException(404, "no such camera")


ZoneName = Annotated[str, Depends(_zone)]
RequestedCamera = Annotated[CameraWorker, Depends(_worker)]


class Cleaning(Strict):
    """began: what happened after it still calls for cleaning. By default, now."""

    began: UtcDatetime | None = None


@router.get("/zones", dependencies=ADVISED)
def list_zones(site: CurrentSite) -> list[ZoneAdvice]:
    return site.advice()


@router.get("/zones/{zone:path}/advice", dependencies=ADVISED)
def zone_advice(site: CurrentSite, zone: ZoneName) -> ZoneAdvice:
    """It is no safety interlock."""
    return next(each for each in site.advice() if each.zone == zone)


@router.post("/zones/{zone:path}/cleaned")
def report_cleaned(site: CurrentSite, user: Reporter, zone: ZoneName, cleaning: Cleaning | None = None) -> ZoneAdvice:
    with site.database.writing() as db:
        room_state.mark_cleaned(db, zone, cleaning.began.timestamp() if cleaning and cleaning.began else time.time())
        audit(db, user.name, f"reported {zone} cleaned")
    return zone_advice(site, zone)


@router.get("/zones/{zone:path}/trend", dependencies=VIEWING)
def get_trend(site: CurrentSite, zone: ZoneName) -> ZoneTrend:
    with site.database.reading() as db:
        return zone_trend(db, zone)


@router.get("/cameras", dependencies=VIEWING)
def list_cameras(site: CurrentSite) -> list[CameraStatus]:
    return site.cameras()


@router.get("/cameras/{camera:path}/watched", dependencies=VIEWING)
def time_watched(
    site: CurrentSite, worker: RequestedCamera, hours: Annotated[float, Query(gt=0, le=24 * 90)] = 24
) -> list[tuple[datetime, datetime]]:
    """The stretches of the last hours in which it was really watched."""
    with site.database.reading() as db:
        spans = counts.watched_since(db, worker.camera.name, time.time() - hours * HOUR)
    return [(utc_datetime(start), utc_datetime(end)) for start, end in spans]


@router.post("/cameras/{camera:path}/checked")
def report_checked(site: CurrentSite, user: Responder, worker: RequestedCamera) -> CameraStatus:
    """Someone has looked in the room, and nobody is hidden there: those who were lost no longer count."""
    with site.database.writing() as db:
        audit(db, user.name, f"found nobody hidden at {worker.camera.name}")
    worker.report_checked()
    return camera_status(worker)
