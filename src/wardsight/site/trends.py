"""This module works out each zone's trend from the hourly counts in the store."""

import time
from typing import Any

import numpy as np
from pydantic import BaseModel

from wardsight.core.arrays import Floats
from wardsight.site.store import alerts, counts
from wardsight.site.store.database import HOUR, Db
from wardsight.symptoms.trend import SETTINGS, Trend, trend_of

SHOWN_HOURS = 7 * 24


class ZoneTrend(BaseModel):
    """A zone's trend comes with the counts of each hour of the last week, the newest last.

    first_hour: when the lists begin, in seconds since 1970.
    watched: the share of each hour that was watched.
    person_hours: the time for which readable people were in the zone, or null for an hour that was not watched.
    listened_hours: the part of that in which a camera was listening, which has a baseline of its own.
    symptoms: the coughs and sneezes, or null for an hour that was not watched.
    """

    zone: str
    trend: Trend
    first_hour: int
    watched: list[float]
    person_hours: list[float | None]
    listened_hours: list[float | None]
    symptoms: list[int | None]


def zone_trend(db: Db, zone: str) -> ZoneTrend:
    """Return a zone's trend up to and including the current hour."""
    stop = int(time.time() // HOUR) + 1
    hourly = counts.hourly_counts(db, zone, stop - SETTINGS.total_hours, stop)
    watched, person_hours, symptoms, listened_hours, listened_symptoms = hourly
    hours_by_way = np.array([person_hours - listened_hours, listened_hours]).round(6).clip(0)
    symptoms_by_way = np.array([symptoms - listened_symptoms, listened_symptoms])
    shares = watched[-SHOWN_HOURS:].round(4).tolist()

    def where_watched(hourly: Floats) -> list[Any]:
        values = hourly[-SHOWN_HOURS:].round(4).tolist()
        return [value if share else None for value, share in zip(values, shares, strict=True)]

    return ZoneTrend(
        zone=zone,
        trend=trend_of(hours_by_way, symptoms_by_way, alerts.is_rising(db, zone)),
        first_hour=(stop - SHOWN_HOURS) * HOUR,
        watched=shares,
        person_hours=where_watched(person_hours),
        listened_hours=where_watched(listened_hours),
        symptoms=where_watched(symptoms),
    )
