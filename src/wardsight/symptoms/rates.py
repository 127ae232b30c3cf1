"""This module turns a room's counts into rates by the hour and by the day, and plays the trend's rule over them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from itertools import pairwise

import numpy as np

from wardsight.core.frame import FPS
from wardsight.core.poisson import poisson_interval
from wardsight.symptoms.counting import HOUR, QUARTER, Counts, RoomCounts
from wardsight.symptoms.trend import SETTINGS as TREND
from wardsight.symptoms.trend import Trend, trend_of

LONGEST_LISTED_GAP = 31
"""A gap of more days gets no rows, so that one file with a wrong year does not add a million."""


@dataclass(frozen=True)
class Rate:
    """A Rate is how often something happened in some stretch of time.

    events: None if none was found where none could have been, since nothing was watched or nobody could be read.
    without_person: those of them that went to no person, and so are in no rate.
    value, low, high: events for each readable person-hour, with the 95% interval, or None without such time.
    """

    events: int | None
    without_person: int | None
    value: float | None = None
    low: float | None = None
    high: float | None = None

    @staticmethod
    def of(counts: Counts, labels: Sequence[str]) -> Rate:
        """Return the rate of these labels together."""
        events = sum(counts.events[label] for label in labels)
        without_person = sum(counts.without_person[label] for label in labels)
        if hours := counts.readable / HOUR:
            own = events - without_person
            return Rate(events, without_person, own / hours, *poisson_interval(own, hours))
        return (
            Rate(events, without_person) if events or (counts.watched and not counts.unreadable) else Rate(None, None)
        )


@dataclass(frozen=True)
class RoomRates:
    """RoomRates holds one room's counts by the local clock, from its first hour to its last, with the gaps between.

    hours: by their start, with its offset, so that the hour which summer time repeats is there twice.
    days: these may have 23 or 25 hours.
    rising: the days on which a site would have called its coughs and sneezes rising.
    trend: the trend as its last hour ended.
    """

    counts: RoomCounts
    hours: dict[datetime, Counts]
    days: dict[date, Counts]
    total: Counts
    rising: set[date]
    trend: Trend


def rates_of(room: RoomCounts, zone: tzinfo | None) -> RoomRates:
    """Return the rates of a room that has some counts. zone: that of its clocks, or None for this machine's."""
    hours, days, total = defaultdict[datetime, Counts](Counts), defaultdict[date, Counts](Counts), Counts()
    day_of_hour = {}
    for quarter in with_gaps(sorted(room.quarters), LONGEST_LISTED_GAP * 24 * HOUR // QUARTER):
        moment = datetime.fromtimestamp(quarter * QUARTER / FPS, UTC)
        # Two times of one named zone are equal if the wall shows the same, so the offset takes the zone's place.
        hour = datetime.fromisoformat(moment.astimezone(zone).isoformat()).replace(minute=0)
        hours[hour] += room.quarters.get(quarter) or Counts()
        day_of_hour[quarter * QUARTER // HOUR] = hour.date()
    for hour, counts in hours.items():
        days[hour.date()] += counts
        total += counts
    trends = dict(_trends(room.quarters, list(day_of_hour)))
    rising = {day_of_hour[hour] for hour, trend in trends.items() if trend.state == "rising"}
    return RoomRates(room, dict(hours), dict(days), total, rising, trends[max(trends)])


def with_gaps(known: Sequence[int], longest: int) -> Iterator[int]:
    """Yield these rising numbers, and those between any two that are at most `longest` apart."""
    yield known[0]
    for earlier, later in pairwise(known):
        yield from range(earlier + 1 if later - earlier <= longest else later, later + 1)


def _trends(quarters: Mapping[int, Counts], hours: Sequence[int]) -> Iterator[tuple[int, Trend]]:
    """Yield the trend at the end of each of these hours since 1970, as a site that had been running would have it."""
    first = hours[0] - TREND.total_hours + 1
    # Time without sound and time with it have a row each, and so a baseline each.
    person_hours, symptoms = np.zeros((2, 2, hours[-1] + 1 - first))
    for quarter, counts in quarters.items():
        column = quarter * QUARTER // HOUR - first
        person_hours[:, column] += (counts.readable - counts.listened) / HOUR, counts.listened / HOUR
        symptoms[:, column] += counts.symptoms - counts.listened_symptoms, counts.listened_symptoms
    rising = False
    for hour in hours:
        window = slice(hour + 1 - first - TREND.total_hours, hour + 1 - first)
        trend = trend_of(person_hours[:, window], symptoms[:, window], rising)
        rising = trend.state == "rising"
        yield hour, trend
