"""This module sums up a week for a head nurse: alerts and their outcomes, symptom rates, and the time watched."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median

import numpy as np
from pydantic import BaseModel

from wardsight.site.config import SiteConfig
from wardsight.site.history import Period
from wardsight.site.store import alerts, periods
from wardsight.site.store.alerts import FALLS, URGENT, Alert, AlertSelection
from wardsight.site.store.database import HOUR, Db, utc_datetime
from wardsight.site.store.periods import SymptomCounts
from wardsight.symptoms.trend import SETTINGS as TREND

MOST_LISTED = 100
_NO_COUNTS = SymptomCounts(*np.zeros((3, 2)))


class Answers(BaseModel):
    """These figures tell what became of some urgent alerts.

    no_fall: those with that outcome, or with none and an event that was dismissed or relabelled.
    median_seconds, longest_seconds: the time to answer, of those that were answered.
    """

    alerts: int
    hurt: int
    not_hurt: int
    no_fall: int
    no_outcome: int
    unanswered: int
    median_seconds: float | None
    longest_seconds: float | None


class Figures(BaseModel):
    """These figures are for one room, one day, or the whole week. Where nothing was watched, a count of none is null.

    watched: the share of the time that was watched, or null if it has not begun.
    falls: the alerts of a fall or of someone on the floor. One fall may raise both.
    false_alarms: those of them that were no fall.
    rate: coughs and sneezes for each readable person-hour, or null if there were too few people.
    baseline: the rate to expect from the 28 days before the week, or null until that has been learnt.
    """

    watched: float | None
    falls: int | None
    false_alarms: int | None
    bed_exits: int | None
    rate: float | None
    baseline: float | None


class Week(BaseModel):
    """A week is seven days by the site's clocks, so one of them may have 23 or 25 hours.

    edges: the eight midnights that bound them.
    expired: true if retention may have erased some of it.
    answers: for each urgent kind of alert, and for `all`.
    falls: up to 100 alerts of a fall or of someone on the floor, the gravest first.
    rising: the zones that raised a `trend` alert.
    """

    edges: list[datetime]
    expired: bool
    total: Figures
    days: list[Figures]
    rooms: dict[str, Figures]
    answers: dict[str, Answers]
    falls: list[Alert]
    rising: list[str]


def week_of(db: Db, config: SiteConfig, midnights: Sequence[float], stored: float) -> Week:
    """Return the week between these eight times. stored: as in `Period`."""
    week = Period(midnights[0], midnights[-1], stored)
    days = [Period(since, until, stored) for since, until in pairwise(midnights)]
    edges = [utc_datetime(time) for time in midnights]
    rooms = week.rooms(db, config)
    raised = list(alerts.all_alerts(db, AlertSelection(urgent=True, since=edges[0], until=edges[-1])))
    trends = alerts.all_alerts(db, AlertSelection(kind="trend", since=edges[0], until=edges[-1]))
    rejected = periods.rejected_alerts(db, week.since, week.until)
    outcomes = {alert.id: alert.outcome or ("no fall" if alert.id in rejected else None) for alert in raised}
    gaps = {room: periods.gaps(db, room, week.since, week.known_until) for room in rooms}
    before = periods.symptom_counts(db, week.since - TREND.baseline_hours * HOUR, week.since)
    counts = {period: periods.symptom_counts(db, period.since, period.until) for period in (week, *days)}

    def figures(period: Period, names: Sequence[str]) -> Figures:
        possible = len(names) * (period.known_until - period.since)
        watched = sum(periods.seconds_watched(gaps[name], period.since, period.known_until) for name in names)
        own = [it for it in raised if it.camera in names and period.since <= it.raised.timestamp() < period.until]
        falls = [outcomes[alert.id] for alert in own if alert.kind in FALLS]
        none = 0 if watched else None
        rate, baseline = _rates([(counts[period].get(it, _NO_COUNTS), before.get(it, _NO_COUNTS)) for it in names])
        return Figures(
            watched=min(watched / possible, 1) if possible else None,
            falls=len(falls) or none,
            false_alarms=falls.count("no fall") if falls else none,
            bed_exits=len(own) - len(falls) or none,
            rate=rate,
            baseline=baseline,
        )

    by_kind = {kind: [alert for alert in raised if alert.kind == kind] for kind in URGENT} | {"all": raised}
    gravity = ["hurt", "not hurt", None, "no fall"]
    falls = sorted((it for it in raised if it.kind in FALLS), key=lambda alert: gravity.index(outcomes[alert.id]))
    return Week(
        edges=edges,
        expired=week.has_expired(config),
        total=figures(week, rooms),
        days=[figures(day, rooms) for day in days],
        rooms={room: figures(week, [room]) for room in rooms},
        answers={kind: _answers(own, Counter(outcomes[it.id] for it in own)) for kind, own in by_kind.items()},
        falls=[alert.model_copy(update={"outcome": outcomes[alert.id]}) for alert in falls[:MOST_LISTED]],
        rising=list(dict.fromkeys(alert.zone for alert in trends if alert.zone)),
    )


def _answers(raised: Sequence[Alert], outcomes: Counter[str | None]) -> Answers:
    seconds = [alert.answer_seconds for alert in raised if alert.answer_seconds is not None]
    return Answers(
        alerts=len(raised),
        hurt=outcomes["hurt"],
        not_hurt=outcomes["not hurt"],
        no_fall=outcomes["no fall"],
        no_outcome=outcomes[None],
        unanswered=len(raised) - len(seconds),
        median_seconds=median(seconds) if seconds else None,
        longest_seconds=max(seconds, default=None),
    )


def _rates(rooms: Sequence[tuple[SymptomCounts, SymptomCounts]]) -> tuple[float | None, float | None]:
    """Return the rate and the baseline of some rooms, given each one's counts in a period and before the week.

    As in the trend, each room has one baseline with sound and one without. Once most of the period's time has a
    baseline, the rest is left out of the rate, so that the two can be compared.
    """
    if not rooms:
        return None, None
    (hours, symptoms, _), (past_hours, past_symptoms, past_days) = np.array(rooms).transpose(1, 2, 0, 3)
    if hours.sum() < TREND.min_rate_hours:
        return None, None
    learnt = (past_days >= TREND.min_days) & (past_hours >= TREND.min_person_hours)
    if hours[learnt].sum() < hours.sum() / 2:
        return symptoms.sum() / hours.sum(), None
    baselines = past_symptoms[learnt] / past_hours[learnt]
    return symptoms[learnt].sum() / hours[learnt].sum(), float(np.average(baselines, weights=hours[learnt]))
