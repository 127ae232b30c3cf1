"""These routes list, export, review and erase events."""

import io
import zipfile
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field
from starlette.responses import Response, StreamingResponse

from wardsight.core.errors import InputError
from wardsight.core.frame import FPS
from wardsight.core.labels import clean_label
from wardsight.core.settings import Strict
from wardsight.reports.stick_figures import animation
from wardsight.site.store import events, exports, snippets
from wardsight.site.store.database import Db, audit
from wardsight.site.store.events import Id, ReviewVerdict, Selection, StoredEvent
from wardsight.site.web.filters import CsvOptions, Number, csv_download, download_headers, resolve_names
from wardsight.site.web.guard import VIEWING, Admin, CurrentSite, Responder

router = APIRouter(prefix="/api", tags=["Events"])


class Page(Selection):
    """A page is a limited number of the selected events."""

    limit: int = Field(default=50, ge=1, le=1000)
    before: Id | None = Field(default=None, description="The id of the last event of the page before.")


class EventExport(Selection, CsvOptions):
    """An export is all of the selected events."""


class Replay(BaseModel):
    """A replay is an event's poses as an animated stick figure.

    frames: an SVG path for each frame, within a square of 100 by 100.
    seconds: how long they last together.
    """

    frames: list[str]
    seconds: float


class Verdict(Strict):
    """This is a person's verdict on an event.

    verdict: null for none.
    label: the right label, with the verdict `relabelled` only.
    """

    verdict: ReviewVerdict | None
    label: str | None = None


class Review(Verdict):
    """A review gives an event a verdict, or with null takes the verdict back.

    replaces: the verdict that the reviewer saw. If the event has another by now, the answer is 409 and nothing changes.
    """

    replaces: Verdict | None = None


def _get_or_404(db: Db, number: int) -> StoredEvent:
    if not (event := events.get_event(db, number)):
        raise HTTPException(404, f"no event {number}")
    return event


@router.get("/events", dependencies=VIEWING)
def list_events(site: CurrentSite, page: Annotated[Page, Query()]) -> list[StoredEvent]:
    """List events, the newest first."""
    with site.database.reading() as db:
        before = None if page.before is None else _get_or_404(db, page.before)
        return events.latest_events(db, resolve_names(site, db, page), page.limit, before)


@router.get("/events.csv", response_class=StreamingResponse)
def export_events(site: CurrentSite, user: Responder, selection: Annotated[EventExport, Query()]) -> StreamingResponse:
    """Download the selected events as a CSV file, the oldest first."""
    with site.database.writing() as db:
        selection = resolve_names(site, db, selection)
        audit(db, user.name, "exported events")
    return csv_download("events.csv", exports.events_csv(site.database, selection), selection)


@router.get("/events/{number}", dependencies=VIEWING)
def get_event(site: CurrentSite, number: Number) -> StoredEvent:
    """Get one event."""
    with site.database.reading() as db:
        return _get_or_404(db, number)


@router.get("/events/{number}/replay", dependencies=VIEWING)
def replay_event(site: CurrentSite, number: Number) -> Replay:
    """Get an event's poses as a stick figure, for as long as they are kept."""
    with site.database.reading() as db:
        if not (window := snippets.get_snippet(db, number)) or not window.posed.any():
            raise HTTPException(404, f"no poses are kept of event {number}")
    return Replay(frames=animation(window.poses[window.posed][..., [0, 1, 3]]), seconds=window.posed.sum() / FPS)


@router.post("/events/{number}/review")
def review_event(site: CurrentSite, user: Responder, number: Number, review: Review) -> StoredEvent:
    """Review an event, which also corrects the trend. `label` goes with the verdict `relabelled`."""
    label = clean_label(review.label or "")
    names = site.model.labels[1:]
    if label not in (names if review.verdict == "relabelled" else [""]):
        raise InputError(f"label: it goes with the verdict relabelled, and is one of {', '.join(names)}")
    with site.database.writing() as db:
        event = _get_or_404(db, number)
        stored = Verdict(verdict=event.review, label=event.reviewed_label if event.review == "relabelled" else None)
        if review.replaces not in (None, stored):
            raise HTTPException(409, f"someone has changed its review meanwhile, to {event.review or 'none'}")
        events.review_event(db, event, review.verdict, label, user.name)
        audit(db, user.name, f"reviewed event {number}: {review.verdict or 'taken back'}")
        return _get_or_404(db, number)


@router.delete("/events/{number}", status_code=204)
def erase_event(site: CurrentSite, user: Admin, number: Number) -> None:
    """Erase an event with its poses and alerts. It cannot be undone."""
    site.alerts.drop_event(number)
    with site.database.writing() as db:
        events.erase_event(db, _get_or_404(db, number))
        audit(db, user.name, f"erased event {number}")
    site.database.empty_log()


@router.get("/reviews.zip", response_class=Response)
def export_reviews(site: CurrentSite, user: Responder) -> Response:
    """Download the reviewed events whose poses are still kept, as a data set for `wardsight train --adapt`.

    If there are none, the answer is 404 and says why.
    """
    with site.database.writing() as db:
        if not snippets.any_reviewed(db):
            days = site.config.retention.snippet_days
            rule = f"it takes events that were confirmed, dismissed or relabelled, and poses are kept for {days:g} days"
            raise HTTPException(404, f"there is nothing for a data set: {rule}")
        audit(db, user.name, "exported reviews")
    with site.database.reading() as db, zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in snippets.reviewed_files(db):
            archive.writestr(f"reviews/{name}", data)
    return Response(content.getvalue(), headers=download_headers("reviews.zip"), media_type="application/zip")
