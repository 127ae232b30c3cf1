"""This module lays out the report's rates: for each room, a chart by day and the trend in words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import floor, log10
from typing import Literal

from wardsight.core.frame import FPS
from wardsight.core.labels import SYMPTOMS
from wardsight.symptoms.counting import HOUR, Counts
from wardsight.symptoms.rates import LONGEST_LISTED_GAP, Rate, RoomRates, with_gaps
from wardsight.symptoms.trend import SETTINGS as TREND

MAX_DAYS = 93
"""The charts show so many of the latest days. `rates.csv` has them all."""


@dataclass(frozen=True)
class Bar:
    """A Bar is one day of a chart.

    kind: `scant` has too little person-time to be set beside the others. `empty` was watched with nobody in view, and
        `gap` was not watched or had nobody who could be read.
    """

    day: date
    kind: Literal["usual", "rising", "scant", "empty", "gap"]
    rate: Rate
    person_hours: float
    watched_hours: float


@dataclass(frozen=True)
class Chart:
    """A Chart has a bar for each day. `top` is the rate at its upper edge, where taller bars are cut."""

    title: str
    bars: list[Bar]
    top: float
    total: Rate


@dataclass(frozen=True)
class RatesSection:
    """A RatesSection is all that the report shows of a run's rates.

    zone: the name of the time zone.
    doubts: why a source's time was not taken, by its name.
    """

    rooms: Mapping[str, RoomRates] = field(default_factory=dict)
    labels: Sequence[str] = ()
    zone: str = ""
    doubts: Mapping[str, str] = field(default_factory=dict)

    @property
    def repeated(self) -> Counter[str]:
        """These are the events, by label, that overlapping recordings gave a second time."""
        return sum((room.counts.repeated for room in self.rooms.values()), Counter())

    @property
    def overlap(self) -> float:
        """These are the seconds that overlapping recordings had watched before."""
        return sum(room.counts.overlap for room in self.rooms.values()) / FPS

    def charts(self) -> dict[str, list[Chart]]:
        """Return each room's charts: coughs and sneezes together, and then each label that it had.

        All rooms have the same days, and the same scale for the same labels.
        """
        if not self.rooms:
            return {}
        known = sorted({day.toordinal() for room in self.rooms.values() for day in room.days})
        days = [date.fromordinal(number) for number in with_gaps(known, LONGEST_LISTED_GAP)][-MAX_DAYS:]
        symptoms = [label for label in SYMPTOMS if label in self.labels]
        groups = ([symptoms] if symptoms else []) + [[label] for label in self.labels if [label] != symptoms]
        charts: dict[str, list[Chart]] = {name: [] for name in self.rooms}
        for group in groups:
            bars = {
                name: [_bar(room, day, group, group is symptoms) for day in days] for name, room in self.rooms.items()
            }
            top = _top([bar for own in bars.values() for bar in own])
            for name, room in self.rooms.items():
                total = Rate.of(room.total, group)
                if total.events or group is groups[0]:
                    charts[name].append(Chart(" and ".join(group), bars[name], top, total))
        return charts


def _bar(room: RoomRates, day: date, labels: Sequence[str], with_trend: bool) -> Bar:
    counts = room.days.get(day) or Counts()
    figures = Rate.of(counts, labels), counts.readable / HOUR, counts.watched / HOUR
    if not counts.readable:
        return Bar(day, "empty" if counts.watched and not counts.unreadable else "gap", *figures)
    if counts.readable < TREND.min_rate_hours * HOUR:
        return Bar(day, "scant", *figures)
    return Bar(day, "rising" if with_trend and day in room.rising else "usual", *figures)


def _top(bars: Sequence[Bar]) -> float:
    """Return a round number above the rates. One cough in a minute of person-time does not flatten the other days."""
    solid = [bar for bar in bars if bar.kind in ("usual", "rising")] or bars
    highest = 1.2 * max(bar.rate.value or 0 for bar in solid) or 1
    power = 10.0 ** floor(log10(highest))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= highest)
