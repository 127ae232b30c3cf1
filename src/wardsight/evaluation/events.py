"""The events that `watch` would give are scored against labelled times."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wardsight.actions.thresholds import THRESHOLD, Decision, Thresholds
from wardsight.core.frame import FPS
from wardsight.core.labels import FALL, OTHER, SYMPTOMS
from wardsight.core.poisson import poisson_interval
from wardsight.evaluation.bootstrap import Interval
from wardsight.evaluation.risk import Costs
from wardsight.pipeline.reading import Reading
from wardsight.training.datasets.samples import Sample, Span

TOLERANCE_SECONDS = 1.0
"""An event may miss its label's span by this much."""
SWEEP = tuple(percent / 100 for percent in range(1, 100))
"""These thresholds are tried."""


@dataclass(frozen=True)
class Candidate:
    """A candidate is a bout with its likeliest label. Thresholds decide whether it is an event, and of which label.

    others: the less likely kinds of event that it might be.
    """

    label: str
    span: Span
    confidence: float
    others: tuple[Decision, ...] = ()

    def at(self, thresholds: Thresholds) -> Candidate | None:
        """Return the event that `watch` makes of this bout at these thresholds, if any."""
        decision = thresholds.choose([(self.label, self.confidence), *self.others])
        return Candidate(decision[0], self.span, decision[1]) if decision else None


@dataclass(frozen=True)
class VideoLabels:
    """These are all the rows that label one video.

    whole: True if none of it belongs to training. Otherwise, only the surroundings of the tested rows are scored.
    classes: the only classes whose events are scored, or None for all.
    """

    tested: Sequence[Sample]
    untested: Sequence[Sample] = ()
    whole: bool = True
    classes: Collection[str] | None = None


@dataclass(frozen=True)
class TimedVideo:
    """This holds one video's labelled `actions`, its candidates, and how many `seconds` of it were scored.

    untested: its other labelled actions. An event that finds one is neither a hit nor a false alarm.
    scored_labels: the only labels whose events can be false alarms, or None for all.
    """

    actions: list[tuple[str, Span]]
    candidates: list[Candidate]
    seconds: float
    untested: list[tuple[str, Span]] = field(default_factory=list)
    scored_labels: frozenset[str] | None = None


@dataclass(frozen=True)
class OperatingPoint:
    """These are the figures of the events that `watch --threshold OPTION` gives.

    threshold: the number that was varied, or else the one for the labels that `option` does not name.
    risk: the cost of misses and false alarms per labelled action.
    """

    threshold: float
    found: int
    false_alarms: int
    recall: float
    precision: float | None
    false_alarms_per_hour: float
    rate_interval: Interval
    risk: float
    option: str


@dataclass(frozen=True)
class EventFigures:
    """These are the figures of events at every threshold.

    usual: at the default threshold. best: at the one of least risk, and of those the nearest to the default.
    curve: at each bare number, which leaves the fall's threshold at the default when it is above that.
    best_by_label: the point of least risk of each labelled class, counting only its own actions and events, with the
        other thresholds at the default. Coughs and sneezes count together, under one of their names.
    given: at the thresholds that the user gave, if any.
    """

    actions: int
    hours: float
    usual: OperatingPoint
    best: OperatingPoint
    curve: list[OperatingPoint]
    best_by_label: dict[str, OperatingPoint] = field(default_factory=dict)
    given: OperatingPoint | None = None

    @property
    def described(self) -> list[tuple[str, OperatingPoint]]:
        """These are the points that a report shows, each after a few words that say what it is."""
        points = [("the default", self.usual), *([("as given", self.given)] if self.given else [])]
        points.append(("least risk", self.best))
        for label, point in self.best_by_label.items():
            points.append((f"least risk, counting only {' and '.join(_counted_with(label))}", point))
        return points


def timed_video(reading: Reading, labels: VideoLabels, ticks: int) -> TimedVideo:
    """Collect a video's candidates and labels. `ticks` is its length."""
    length = ticks / FPS
    parts = {(row.extent if labels.whole else row.around) or (0.0, length) for row in labels.tested}
    scored = np.zeros(ticks + 1, bool)
    for first, last in parts:
        scored[round(first * FPS) : round(last * FPS)] = True
    watched = np.ones(ticks + 1, bool)
    for gap in reading.gaps:
        watched[round(gap.start * FPS) : round(gap.end * FPS)] = False
    candidates = []
    for verdict in reading.verdicts:
        start, stop, options = verdict.bout.start, verdict.bout.stop, reading.classes.options(verdict.probabilities)
        if watched[start:stop].mean() < 0.5:  # `watch` reports nothing but a fall from such time
            options = [(label, confidence) for label, confidence in options if label == FALL]
        if options and scored[start:stop].mean() >= 0.5:
            candidates.append(Candidate(options[0][0], (start / FPS, stop / FPS), options[0][1], tuple(options[1:])))
    actions, untested = (
        [(row.label, row.span or (0.0, length)) for row in rows if row.label != OTHER]
        for rows in (labels.tested, labels.untested)
    )
    scored_labels = frozenset(label for name in labels.classes or () for label in _counted_with(name)) or None
    # Time that could not be judged is not time without false alarms.
    return TimedVideo(actions, candidates, float((scored & watched)[:ticks].sum()) / FPS, untested, scored_labels)


def event_figures(videos: Sequence[TimedVideo], costs: Costs, given: Thresholds | None = None) -> EventFigures | None:
    """Score the videos at each threshold, and at any that are `given`. Return None if they have no labelled action."""
    labelled = [label for video in videos for label, _ in video.actions]
    hours = sum(video.seconds for video in videos) / 3600
    if not labelled or not hours:
        return None

    def at(thresholds: Thresholds, scored: Sequence[TimedVideo] = videos, only: str | None = None) -> OperatingPoint:
        counted = _counted_with(only) if only else None
        actions = sum(label in counted for label in labelled) if counted else len(labelled)
        hits = [
            hit for video in scored for label, hit in _matched(video, thresholds) if not counted or label in counted
        ]
        found, false = hits.count(True), hits.count(False)
        return OperatingPoint(
            threshold=thresholds.of(only) if only else thresholds.default,
            found=found,
            false_alarms=false,
            recall=found / actions,
            precision=found / len(hits) if hits else None,
            false_alarms_per_hour=false / hours,
            rate_interval=poisson_interval(false, hours),
            risk=(costs.miss * (actions - found) + costs.false_alarm * false) / actions,
            option=str(thresholds),
        )

    curve = [at(Thresholds(value)) for value in SWEEP]
    one_of_each_kind = {_counted_with(label): label for label in sorted(set(labelled), reverse=True)}
    by_label = {}
    for label in sorted(one_of_each_kind.values()):
        scored = [_narrowed_to(label, video) for video in videos]
        by_label[label] = _least_risk([at(Thresholds(named=((label, value),)), scored, label) for value in SWEEP])
    return EventFigures(
        len(labelled), hours, at(Thresholds()), _least_risk(curve), curve, by_label, at(given) if given else None
    )


def _narrowed_to(label: str, video: TimedVideo) -> TimedVideo:
    """Keep only the candidates that some threshold of the sweep makes an event of this label, to save time."""
    lowest = Thresholds(named=((label, SWEEP[0]),))
    kept = [each for each in video.candidates if (event := each.at(lowest)) and event.label in _counted_with(label)]
    return replace(video, candidates=kept)


def _least_risk(points: Sequence[OperatingPoint]) -> OperatingPoint:
    return min(points, key=lambda point: (round(point.risk, 9), abs(point.threshold - THRESHOLD)))


def _counted_with(label: str) -> tuple[str, ...]:
    """Return the labels whose events find an action of this one."""
    return SYMPTOMS if label in SYMPTOMS else (label,)


def _matched(video: TimedVideo, thresholds: Thresholds) -> list[tuple[str, bool]]:
    """Return each scored event's label, and whether it finds an action. The surest choose first; none is shared."""
    unfound, pairs = dict(enumerate(video.actions + video.untested)), []
    events = [event for candidate in video.candidates if (event := candidate.at(thresholds))]
    for event in sorted(events, key=lambda event: -event.confidence):
        overlaps = {
            place: min(span[1], event.span[1]) - max(span[0], event.span[0])
            for place, (label, span) in unfound.items()
            if label in _counted_with(event.label)
        }
        if max(overlaps.values(), default=-np.inf) > -TOLERANCE_SECONDS:
            del unfound[found := max(overlaps, key=overlaps.__getitem__)]
            if found < len(video.actions):
                pairs.append((event.label, True))
        elif video.scored_labels is None or event.label in video.scored_labels:
            pairs.append((event.label, False))
    return pairs
