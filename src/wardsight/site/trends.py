"""Each zone's trend, from the store."""

import time

from pydantic import BaseModel

from wardsight.site.store import alerts, tallies
from wardsight.site.store.database import HOUR, Db
from wardsight.symptoms.trend import BASELINE, RECENT, Trend, trend_of

SHOWN = 7 * 24


class ZoneTrend(BaseModel):
    """The lists have the last week's hours, the newest last. An hour that was not watched is null.

    first_hour: when they begin, in seconds since 1970. watched: the share of each hour.
    """

    zone: str
    trend: Trend
    first_hour: int
    watched: list[float]
    person_hours: list[float | None]
    symptoms: list[int | None]


def zone_trend(db: Db, zone: str) -> ZoneTrend:
    stop = int(time.time() // HOUR) + 1
    watched, hours, counts = tallies.hours_of(db, zone, stop - BASELINE - RECENT, stop)
    trend = trend_of(hours, counts, zone in alerts.rising_zones(db))
    shares = watched[-SHOWN:].round(4).tolist()
    person_hours, symptoms = (
        [value if share else None for value, share in zip(each[-SHOWN:].round(4).tolist(), shares, strict=True)]
        for each in (hours, counts)
    )
    first = (stop - SHOWN) * HOUR
    return ZoneTrend(
        zone=zone, trend=trend, first_hour=first, watched=shares, person_hours=person_hours, symptoms=symptoms
    )
