"""These routes look back over a period: each room's timeline, and the week's figures."""

import time
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, NaiveDatetime

from wardsight.core.errors import InputError
from wardsight.core.time_zones import parse_time_zone
from wardsight.site.history import History, Period, history_of
from wardsight.site.site import FLUSH_EVERY, Site
from wardsight.site.store.events import ReviewVerdict, Selection
from wardsight.site.web.filters import resolve_names
from wardsight.site.web.guard import VIEWING, CurrentSite
from wardsight.site.week import Week, week_of

router = APIRouter(prefix="/api", tags=["History"], dependencies=VIEWING)

MOST_DAYS = 31
EARLIEST, LATEST = datetime(2000, 1, 1), datetime(2200, 1, 1)

WallTime = Annotated[NaiveDatetime, Field(ge=EARLIEST, le=LATEST)]


class LocalQuery(BaseModel):
    """A query whose times are those of the clocks on the wall."""

    model_config = ConfigDict(extra="forbid")
    timezone: str | None = Field(default=None, description="Such as `Europe/Berlin`. By default, it is the site's.")

    def seconds(self, site: Site, wall_time: datetime) -> float:
        """Return a time on the wall in seconds since 1970. Of one that comes twice, it is the first."""
        return wall_time.replace(tzinfo=_zone(self.timezone) if self.timezone else site.config.timezone).timestamp()


class HistoryQuery(LocalQuery):
    """A period of up to 31 days, with filters for its events."""

    start: WallTime
    end: WallTime
    camera: str | None = None
    label: str | None = None
    review: Literal[ReviewVerdict, "none"] | None = None


class WeekQuery(LocalQuery):
    """The seven days from `first`."""

    first: date = Field(ge=EARLIEST.date(), le=LATEST.date())


@lru_cache(16)  # the list of zones is read from the disk
def _zone(name: str) -> tzinfo:
    try:
        return parse_time_zone(name)
    except ValueError as error:
        raise InputError(f"timezone: {error}") from None


def _stored() -> float:
    """Return the time up to which all watching has been stored."""
    return time.time() - FLUSH_EVERY - 1


@router.get("/history")
def history(site: CurrentSite, query: Annotated[HistoryQuery, Query()]) -> History:
    """Get each room's timeline from `start` to `end`, such as `2027-01-05T20:00`: events, alerts and gaps."""
    period = Period(query.seconds(site, query.start), query.seconds(site, query.end), _stored())
    if period.until - period.since < 60 or query.end - query.start > timedelta(MOST_DAYS):
        raise InputError(f"the end must come after the start, by at most {MOST_DAYS} days")
    selection = Selection(camera=query.camera, label=query.label, review=query.review)
    with site.database.reading() as db:
        return history_of(db, site.config, period, resolve_names(site, db, selection))


@router.get("/week")
def week(site: CurrentSite, query: Annotated[WeekQuery, Query()]) -> Week:
    """Get a week's falls and their outcomes, times to answer, false alarms, symptom rates and time watched."""
    first = datetime.combine(query.first, datetime.min.time())
    midnights = [query.seconds(site, first + timedelta(day)) for day in range(8)]
    with site.database.reading() as db:
        return week_of(db, site.config, midnights, _stored())
