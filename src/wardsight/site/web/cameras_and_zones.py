"""These routes cover cameras and zones. A path may give either by its name or by its id."""

import time
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from starlette.responses import StreamingResponse

from wardsight.core.settings import Strict
from wardsight.site.camera_worker import CameraWorker
from wardsight.site.status import CameraStatus, ZoneAdvice, camera_status, id_of
from wardsight.site.store import counts, room_state
from wardsight.site.store.database import HOUR, audit, utc_datetime
from wardsight.site.store.events import UtcDatetime
from wardsight.site.trends import ZoneTrend, zone_trend
from wardsight.site.web.guard import VIEWING, CurrentSite, Reporter, Responder, require_right
from wardsight.site.web.sse import RATE, event_stream, server_sent_event

router = APIRouter(prefix="/api", tags=["Cameras and zones"])

ADVISED = [Depends(require_right("advice"))]


def _zone(site: CurrentSite, zone: str) -> str:
    for name in site.config.zones:
        if zone in (name, id_of(name)):
            return name
    raise HTTPException(404, "no such zone")


def _worker(site: CurrentSite, camera: str) -> CameraWorker:
    for worker in site.workers:
        if camera in (worker.camera.name, id_of(worker.camera.name)):
            return worker
    raise HTTPException(404, "no such camera")


ZoneName = Annotated[str, Depends(_zone)]
RequestedCamera = Annotated[CameraWorker, Depends(_worker)]


class Cleaning(Strict):
    """A cleaning is a report that a zone has been cleaned.

    began: when the cleaning began, by default now. What happened after that still calls for cleaning.
    """

    began: UtcDatetime | None = None


@router.get("/zones", dependencies=ADVISED)
def list_zones(site: CurrentSite) -> list[ZoneAdvice]:
    """List the advice for every zone."""
    return site.advice()


@router.get("/zones/{zone:path}/advice", dependencies=ADVISED)
def zone_advice(site: CurrentSite, zone: ZoneName) -> ZoneAdvice:
    """Get a disinfection robot's advice for one zone. This is no safety interlock."""
    return next(each for each in site.advice() if each.zone == zone)


@router.get("/advice/stream", dependencies=ADVISED, response_class=StreamingResponse)
def advice_stream(request: Request, site: CurrentSite, zone: str | None = None) -> StreamingResponse:
    """Follow the advice for one zone or for all, as server-sent `advice` events.

    Each zone's is sent at the start, as soon as it changes, and every two seconds so that it does not expire.
    """
    wanted = None if zone is None else _zone(site, zone)
    sent: dict[str, dict[str, object]] = {}

    def poll(count: int) -> str:
        text = ""
        for advice in site.advice():
            state = advice.model_dump(exclude={"observed", "expires"})
            if wanted in (None, advice.zone) and (state != sent.get(advice.zone) or count % (2 * RATE) == 0):
                sent[advice.zone] = state
                text += server_sent_event("advice", advice.model_dump(mode="json"))
        return text

    return event_stream(request, site, poll)


@router.post("/zones/{zone:path}/cleaned")
def report_cleaned(site: CurrentSite, user: Reporter, zone: ZoneName, cleaning: Cleaning | None = None) -> ZoneAdvice:
    """Report that a zone has been cleaned, and get its new advice."""
    with site.database.writing() as db:
        room_state.mark_cleaned(db, zone, cleaning.began.timestamp() if cleaning and cleaning.began else time.time())
        audit(db, user.name, f"reported {zone} cleaned")
    return zone_advice(site, zone)


@router.get("/zones/{zone:path}/trend", dependencies=VIEWING)
def get_trend(site: CurrentSite, zone: ZoneName) -> ZoneTrend:
    """Get a zone's trend of coughs and sneezes, with the last week's hourly counts."""
    with site.database.reading() as db:
        return zone_trend(db, zone)


@router.get("/cameras", dependencies=VIEWING)
def list_cameras(site: CurrentSite) -> list[CameraStatus]:
    """List the state of every camera and its room."""
    return site.cameras()


@router.get("/cameras/{camera:path}/watched", dependencies=VIEWING)
def time_watched(
    site: CurrentSite, worker: RequestedCamera, hours: Annotated[float, Query(gt=0, le=24 * 90)] = 24
) -> list[tuple[datetime, datetime]]:
    """List the start and end of each stretch of the last `hours` in which a camera was really watched."""
    with site.database.reading() as db:
        spans = counts.watched_since(db, worker.camera.name, time.time() - hours * HOUR)
    return [(utc_datetime(start), utc_datetime(end)) for start, end in spans]


@router.get("/watched", dependencies=VIEWING)
def time_watched_everywhere(site: CurrentSite) -> dict[str, list[tuple[datetime, datetime]]]:
    """List the stretches of the last 24 hours in which each camera was really watched, by its name."""
    return {worker.camera.name: time_watched(site, worker) for worker in site.workers}


@router.post("/cameras/{camera:path}/checked")
def report_checked(site: CurrentSite, user: Responder, worker: RequestedCamera) -> CameraStatus:
    """Report that someone has looked in the room and found nobody hidden, so those who were lost are dropped."""
    with site.database.writing() as db:
        audit(db, user.name, f"found nobody hidden at {worker.camera.name}")
    worker.report_checked()
    return camera_status(worker)
