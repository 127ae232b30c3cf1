"""This module draws up each room's timeline for a period: its events, its alerts, and the time not watched."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel

from wardsight.site.config import SiteConfig
from wardsight.site.store import alerts, periods
from wardsight.site.store.alerts import AlertSelection
from wardsight.site.store.database import DAY, Db, utc_datetime
from wardsight.site.store.events import Selection

BINS = 96
"""A timeline counts events in this many equal parts: quarters of an hour, for a day."""


@dataclass(frozen=True)
class Period:
    """A Period is a stretch of time to report on, in seconds since 1970.

    stored: up to then, the store knows what was watched. Later time is neither watched nor a gap.
    """

    since: float
    until: float
    stored: float

    @property
    def known_until(self) -> float:
        """The end of the part of which it is known whether it was watched."""
        return max(min(self.until, self.stored), self.since)

    def rooms(self, db: Db, config: SiteConfig) -> list[str]:
        """Return the names of the site's cameras, and then of those that it had in this period."""
        names = [camera.name for camera in config.cameras]
        return list(dict.fromkeys(names + periods.cameras_between(db, self.since, self.until)))

    def has_expired(self, config: SiteConfig) -> bool:
        """Return whether retention may have erased some of its events and alerts."""
        return self.since < self.stored - config.retention.event_days * DAY


class Timeline(BaseModel):
    """A timeline is what became of one room.

    watched: the seconds for which it was watched.
    gaps: the start and end of each stretch in which it was not.
    events: their count, or null if it was never watched and has none.
    bins: for each label, the number and the count of each bin that holds such events.
    alerts: when its urgent alerts were raised.
    """

    camera: str
    watched: float
    gaps: list[tuple[datetime, datetime]]
    events: int | None
    bins: dict[str, list[tuple[int, int]]]
    alerts: list[datetime]


class History(BaseModel):
    """A history has a timeline for each room.

    known_until: the end of the period, or about now if that is sooner.
    bin_seconds: the length of each bin. The first begins at `since`.
    expired: true if retention may have erased some of it.
    """

    since: datetime
    until: datetime
    known_until: datetime
    bin_seconds: float
    expired: bool
    rooms: list[Timeline]


def history_of(db: Db, config: SiteConfig, period: Period, selection: Selection) -> History:
    """Return the timelines of a period. selection: which room and events to take, with no times."""
    since, until = utc_datetime(period.since), utc_datetime(period.until)
    step = (period.until - period.since) / BINS
    urgent = list(alerts.all_alerts(db, AlertSelection(camera=selection.camera, urgent=True, since=since, until=until)))

    def timeline(camera: str) -> Timeline:
        gaps = periods.gaps(db, camera, period.since, period.known_until)
        watched = periods.seconds_watched(gaps, period.since, period.known_until)
        own = selection.model_copy(update={"camera": camera, "since": since, "until": until})
        bins = periods.event_counts(db, own, period.since, step)
        total = sum(count for counts in bins.values() for _, count in counts)
        return Timeline(
            camera=camera,
            watched=watched,
            gaps=[(utc_datetime(start), utc_datetime(end)) for start, end in gaps],
            events=total if total or watched else None,
            bins=bins,
            alerts=[alert.raised for alert in urgent if alert.camera == camera],
        )

    return History(
        since=since,
        until=until,
        known_until=utc_datetime(period.known_until),
        bin_seconds=step,
        expired=period.has_expired(config),
        rooms=[timeline(camera) for camera in ([selection.camera] if selection.camera else period.rooms(db, config))],
    )
