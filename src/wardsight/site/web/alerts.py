"""These routes list, test and acknowledge alerts."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from wardsight.site.store import alerts
from wardsight.site.store.alerts import Alert
from wardsight.site.store.database import Db, audit
from wardsight.site.web.events import Number
from wardsight.site.web.guard import VIEWING, CurrentSite, Responder

router = APIRouter(prefix="/api/alerts", tags=["Alerts"])


def _get_or_404(db: Db, number: int) -> Alert:
    if not (alert := alerts.get_alert(db, number)):
        raise HTTPException(404, f"no alert {number}")
    return alert


@router.get("", dependencies=VIEWING)
def list_alerts(
    site: CurrentSite,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    before: Annotated[int, Query(ge=0, lt=2**63)] = 2**63 - 1,
) -> list[Alert]:
    """List alerts, the newest first. `/api/status` has those that are open."""
    with site.database.reading() as db:
        return alerts.latest_alerts(db, limit, before)


@router.post("/test")
def send_test_alert(site: CurrentSite, user: Responder) -> Alert:
    """Raise a test alert, which goes to every receiver."""
    with site.database.writing() as db:
        alert = _get_or_404(db, alerts.raise_alert(db, alerts.Cause("test"), f"A test alert from {user.name}"))
        audit(db, user.name, "sent a test alert")
    site.announce()
    return alert


@router.post("/{number}/acknowledge")
def acknowledge_alert(site: CurrentSite, user: Responder, number: Number) -> Alert:
    """Record that you have answered an alert, which stops its repeats."""
    with site.database.writing() as db:
        alerts.acknowledge(db, number, user.name)
        alert = _get_or_404(db, number)
        audit(db, user.name, f"acknowledged alert {number}")
    site.announce()
    return alert
