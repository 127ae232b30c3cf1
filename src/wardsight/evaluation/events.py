"""The events that `watch` would give are scored against labelled times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2

from wardsight.actions.decisions import THRESHOLD
from wardsight.core.frame import FPS
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.evaluation.bootstrap import Interval
from wardsight.evaluation.risk import Costs
from wardsight.pipeline.reading import Reading
from wardsight.training.datasets.samples import Sample, Span

TOLERANCE_SECONDS = 1.0
"""An event may miss its label's span by this much."""


@dataclass(frozen=True)
class Candidate:
    """A candidate is a bout, which is an event at any threshold up to its confidence."""

    label: str
    span: Span
    confidence: float


@dataclass(frozen=True)
class TimedVideo:
    """This holds one video's labelled `actions`, its candidates, and how many `seconds` of it were scored."""

    actions: list[tuple[str, Span]]
    candidates: list[Candidate]
    seconds: float


@dataclass(frozen=True)
class OperatingPoint:
    """These are the figures at one threshold. `risk` is the cost of misses and false alarms per labelled action."""

    threshold: float
    found: int
    false_alarms: int
    recall: float
    precision: float | None
    false_alarms_per_hour: float
    rate_interval: Interval
    risk: float


@dataclass(frozen=True)
class EventFigures:
    """These are the figures of events at every threshold.

    usual: at the default threshold. best: at the one of least risk, and of those the nearest to the default.
    """

    actions: int
    hours: float
    usual: OperatingPoint
    best: OperatingPoint
    curve: list[OperatingPoint]


def timed_video(reading: Reading, rows: Sequence[Sample], ticks: int, whole: bool) -> TimedVideo:
    """Collect a video's candidates and labels. `ticks` is its length.

    whole: True if these rows are all that the video has. If not, only their surroundings are scored.
    """
    length = ticks / FPS
    parts = [(0.0, length)] if whole else [row.around or (0.0, length) for row in rows]
    scored = np.zeros(ticks + 1, bool)
    for first, last in parts:
        scored[round(first * FPS) : round(last * FPS)] = True
    candidates = [
        Candidate(decision[0], (verdict.bout.start / FPS, verdict.bout.stop / FPS), decision[1])
        for verdict in reading.verdicts
        if scored[verdict.bout.start : verdict.bout.stop].mean() >= 0.5
        and (decision := reading.classes.decide(verdict.probabilities, threshold=0))
    ]
    actions = [(row.label, row.span or (0.0, length)) for row in rows if row.label != OTHER]
    for gap in reading.gaps:  # time that could not be judged is not time without false alarms
        scored[round(gap.start * FPS) : round(gap.end * FPS)] = False
    return TimedVideo(actions, candidates, float(scored[:ticks].sum()) / FPS)


def event_figures(videos: Sequence[TimedVideo], costs: Costs) -> EventFigures | None:
    """Score the videos at each threshold, or return None if they have no labelled action."""
    actions = sum(len(video.actions) for video in videos)
    hours = sum(video.seconds for video in videos) / 3600
    if not actions or not hours:
        return None
    confidence, hit = np.array([pair for video in videos for pair in _matched(video)]).reshape(-1, 2).T

    def at(threshold: float) -> OperatingPoint:
        found = int(hit[confidence >= threshold].sum())
        events = int((confidence >= threshold).sum())
        false = events - found
        precision = found / events if events else None
        risk = (costs.miss * (actions - found) + costs.false_alarm * false) / actions
        return OperatingPoint(
            threshold, found, false, found / actions, precision, false / hours, poisson_interval(false, hours), risk
        )

    curve = [at(percent / 100) for percent in range(1, 100)]
    best = min(curve, key=lambda point: (round(point.risk, 9), abs(point.threshold - THRESHOLD)))
    return EventFigures(actions, hours, at(THRESHOLD), best, curve)


def poisson_interval(count: int, hours: float) -> Interval:
    """Return the exact 95% interval of a rate per hour."""
    low = chi2.ppf(0.025, 2 * count) if count else 0
    return float(low / 2 / hours), float(chi2.ppf(0.975, 2 * count + 2) / 2 / hours)


def _matched(video: TimedVideo) -> list[tuple[float, bool]]:
    """Return each candidate's confidence, and whether it finds an action. The surest choose first; none is shared."""
    unfound, pairs = list(video.actions), []
    for candidate in sorted(video.candidates, key=lambda candidate: -candidate.confidence):
        overlaps = {
            (label, span): min(span[1], candidate.span[1]) - max(span[0], candidate.span[0])
            for label, span in unfound
            if label == candidate.label or (label in SYMPTOMS and candidate.label in SYMPTOMS)
        }
        if hit := max(overlaps.values(), default=-np.inf) > -TOLERANCE_SECONDS:
            unfound.remove(max(overlaps, key=overlaps.__getitem__))
        pairs.append((candidate.confidence, bool(hit)))
    return pairs
