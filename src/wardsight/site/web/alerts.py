"""These routes list, export, test and answer alerts."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field
from starlette.responses import StreamingResponse

from wardsight.core.settings import Strict
from wardsight.site.alerts.manager import MOST_NOTE
from wardsight.site.outputs.receipts import Delivery, deliveries_of
from wardsight.site.store import alerts, exports
from wardsight.site.store.alerts import Alert, AlertSelection, Cause, Outcome
from wardsight.site.store.database import audit
from wardsight.site.store.events import Id
from wardsight.site.web.filters import CsvOptions, Number, csv_download, resolve_names
from wardsight.site.web.guard import VIEWING, CurrentSite, Responder

router = APIRouter(prefix="/api", tags=["Alerts"])


class AlertPage(AlertSelection):
    """A page is a limited number of the selected alerts."""

    limit: int = Field(default=50, ge=1, le=1000)
    before: Id = Field(default=2**63 - 1, description="The id of the last alert of the page before.")


class AlertExport(AlertSelection, CsvOptions):
    """An export is all of the selected alerts."""


class Finding(Strict):
    """A finding is what someone found when they went to look. What it leaves out stays as it was.

    outcome: `hurt` and `not hurt` say that someone really fell.
    """

    outcome: Outcome | None = None
    note: str | None = Field(default=None, max_length=MOST_NOTE)


def _or_404(alert: Alert | None, number: int) -> Alert:
    if not alert:
        raise HTTPException(404, f"no alert {number}")
    return alert


@router.get("/alerts", dependencies=VIEWING)
def list_alerts(site: CurrentSite, page: Annotated[AlertPage, Query()]) -> list[Alert]:
    """List alerts, the newest first. `/api/status` has those that are open."""
    with site.database.reading() as db:
        return alerts.latest_alerts(db, resolve_names(site, db, page), page.limit, page.before)


@router.get("/alerts.csv", response_class=StreamingResponse)
def export_alerts(site: CurrentSite, user: Responder, selection: Annotated[AlertExport, Query()]) -> StreamingResponse:
    """Download the selected alerts as a CSV file, the oldest first."""
    with site.database.writing() as db:
        selection = resolve_names(site, db, selection)
        audit(db, user.name, "exported alerts")
    return csv_download("alerts.csv", exports.alerts_csv(site.database, selection), selection)


@router.post("/alerts/test")
def send_test_alert(site: CurrentSite, user: Responder) -> Alert:
    """Raise a test alert, which goes to every receiver at once. Its `deliveries` tell where it arrived."""
    alert = site.alerts.raise_alert(Cause("test"), f"A test alert from {user.name}")
    site.writer.put(partial(audit, user=user.name, action="sent a test alert"))
    site.writer.wait(1)
    return alert


@router.get("/alerts/{number}", dependencies=VIEWING)
def get_alert(site: CurrentSite, number: Number) -> Alert:
    """Get one alert."""
    return _or_404(site.alerts.get(number), number)


@router.get("/alerts/{number}/deliveries", dependencies=VIEWING)
def list_deliveries(site: CurrentSite, number: Number) -> list[Delivery]:
    """List whether an alert has arrived at each receiver, and if not why."""
    return deliveries_of(get_alert(site, number), site.deliveries, site.database)


@router.post("/alerts/{number}/acknowledge")
def acknowledge_alert(site: CurrentSite, user: Responder, number: Number) -> Alert:
    """Record that you have answered an alert, which stops its escalation and its repeats."""
    return _or_404(site.alerts.answer(number, user.name), number)


@router.post("/alerts/{number}/reopen")
def reopen_alert(site: CurrentSite, user: Responder, number: Number) -> Alert:
    """Take back an urgent alert's acknowledgement, within 15 minutes and before it has an outcome. It calls again."""
    return _or_404(site.alerts.reopen(number, user.name), number)


@router.post("/alerts/{number}/outcome")
def give_outcome(site: CurrentSite, user: Responder, number: Number, finding: Finding) -> Alert:
    """Give an alert its outcome, a note or both. That acknowledges it too, and an outcome reviews its event."""
    return _or_404(site.alerts.answer(number, user.name, finding.outcome, finding.note), number)
