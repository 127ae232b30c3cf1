"""This stage recognises each person's actions, and decides which of them are events."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from wardsight.actions.crop_buffer import Encodings
from wardsight.actions.decisions import ranked
from wardsight.actions.fall_recogniser import FallRecogniser
from wardsight.actions.falls.descents import UNTRACKED
from wardsight.actions.model import Model
from wardsight.actions.recogniser import Recogniser, Scores, Verdict
from wardsight.actions.thresholds import DEFAULT_THRESHOLDS, Thresholds
from wardsight.core.frame import FPS
from wardsight.core.labels import FALL
from wardsight.core.records import Disconnected, Event, Summary
from wardsight.pipeline.observations import Judged, Observation, Opened, Seen

NEGLIGIBLE = 0.01
"""The probability below which a class is left out of an event's scores."""


def recognise_actions(
    stream: Iterable[Observation],
    model: Model,
    source: str = "",
    thresholds: Thresholds = DEFAULT_THRESHOLDS,
    cached: Encodings | None = None,
) -> Iterator[Observation]:
    """Add `Scores` for each person's ticks, a `Verdict` on each bout, and an `Event` for each that reaches a threshold.

    source: the name that events carry.
    cached: the encoded crops of a clip that is read from the feature cache.
    """
    recognisers = _recognisers(model, thresholds, cached, live=False)
    origin: datetime | None = None  # the time of tick 0, if the source has times

    def with_events(results: Iterable[Verdict | Scores]) -> Iterator[Observation]:
        for result in results:
            yield result
            if isinstance(result, Verdict) and (decision := model.classes.decide(result.probabilities, thresholds)):
                yield _event_of(result, *decision, model, source, origin)

    for observation in stream:
        if isinstance(observation, Disconnected | Summary):
            for recogniser in recognisers:
                yield from with_events(recogniser.finish())
        yield observation
        if isinstance(observation, Opened) and observation.live:
            recognisers = _recognisers(model, thresholds, cached, live=True)
        elif isinstance(observation, Seen):
            people = observation.people
            if people.utc:
                origin = people.utc - timedelta(seconds=people.tick / FPS)
            # A frozen picture of a raised hand is no action that goes on.
            frozen = people.fault == "frozen"
            for recogniser in recognisers:
                yield from with_events(recogniser.finish() if frozen else recogniser.add(observation.frame, people))
                if isinstance(recogniser, Recogniser):
                    yield Judged(recogniser.judged_until(people.tick))


def event_scores(probabilities: Mapping[str, float]) -> dict[str, float]:
    """Return probabilities as an event lists them: rounded, the highest first, and without the negligible ones."""
    return {name: score for name, score in ranked(probabilities).items() if score >= NEGLIGIBLE}


def _recognisers(
    model: Model, thresholds: Thresholds, cached: Encodings | None, live: bool
) -> list[Recogniser | FallRecogniser]:
    actions = Recogniser(model, cached, early_falls_from=thresholds.of(FALL) if live else None)
    if model.fall_detector is None:
        return [actions]
    return [FallRecogniser(model.fall_detector, model.classes, thresholds.of(FALL), live), actions]


def _event_of(
    verdict: Verdict, label: str, confidence: float, model: Model, source: str, origin: datetime | None
) -> Event:
    during = verdict.window.cut(verdict.bout.start, verdict.bout.stop)
    start, end = during.start / FPS, during.stop / FPS
    return Event(
        source=source,
        person=verdict.person if model.finder.personal and verdict.person != UNTRACKED else None,
        label=label,
        start=start,
        end=end,
        confidence=round(confidence, 3),
        scores=event_scores(model.classes.by_name(verdict.probabilities)),
        box=during.median_box,
        start_utc=origin and origin + timedelta(seconds=start),
        end_utc=origin and origin + timedelta(seconds=end),
        skeleton=verdict.skeleton,
        context=verdict.context,
    )
