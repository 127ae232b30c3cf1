"""This stage joins sight and sound, and decides anew which coughs and sneezes are events."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from wardsight.actions.joining import Joined, Joiner
from wardsight.actions.model import Model
from wardsight.actions.recogniser import MARGIN, Scores, Verdict
from wardsight.actions.thresholds import DEFAULT_THRESHOLDS, Thresholds
from wardsight.core.frame import FPS
from wardsight.core.heard import Heard
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.core.records import Disconnected, Event, Summary
from wardsight.pipeline.observations import Judged, Observation, Seen
from wardsight.pipeline.recognition import event_scores


def join_sight_and_sound(
    stream: Iterable[Observation], model: Model, source: str = "", thresholds: Thresholds = DEFAULT_THRESHOLDS
) -> Iterator[Observation]:
    """Add a `Joined` for each cough or sneeze that was heard or seen, and an `Event` for each that reaches a threshold.

    While there is sound, sight's own coughs and sneezes are held back to be weighed. Nothing else is ever held.
    """
    joiner, events = Joiner(model), _EventMaker(source, thresholds, model.finder.personal)
    held = False  # True after a verdict that the joiner holds. Its event, if it has one, comes next.
    for observation in stream:
        after_held, held = held, False
        joined: Iterable[Joined] = ()
        match observation:
            case Event() if after_held and observation.label in SYMPTOMS:
                joiner.add_event(observation)
                continue
            case Seen(people=people):
                joiner.add_frame(people)
                events.size = people.size
                events.origin = people.utc and people.utc - timedelta(seconds=people.tick / FPS)
                observation = replace(observation, listening=True) if joiner.listening else observation
            case Scores():
                joiner.add_scores(observation)
            case Verdict():
                held = joiner.add_verdict(observation)
            case Heard():
                joined = joiner.add_heard(observation)
            case Judged():
                joined = joiner.judged(observation.tick)
            case Disconnected() | Summary():
                joined = joiner.finish()
        for each in joined:
            yield each
            yield from events.of(each)
        yield observation


class _EventMaker:
    """This makes the events of one source's joined bouts.

    size: that of the latest picture. origin: the time of tick 0, if the source has times.
    """

    def __init__(self, source: str, thresholds: Thresholds, personal: bool) -> None:
        self._source, self._thresholds, self._personal = source, thresholds, personal
        self.size = (0, 0)
        self.origin: datetime | None = None

    def of(self, joined: Joined) -> Iterator[Event]:
        """Yield a joined bout's event, if it reaches its threshold."""
        label = max(joined.probabilities, key=joined.probabilities.__getitem__)
        reached = joined.confidence >= self._thresholds.of(label)
        if joined.seen and not joined.by_sound:
            yield joined.seen
        elif joined.seen and reached:
            yield replace(joined.seen, confidence=round(joined.confidence, 3), scores=_scores_of(joined))
        elif joined.evidence != "sight" and reached:
            yield self._heard_event(joined, label)

    def _heard_event(self, joined: Joined, label: str) -> Event:
        first, stop = math.floor(joined.start * FPS), math.ceil(joined.end * FPS)
        start, end = first / FPS, stop / FPS
        box, skeleton = (0, 0, *self.size), None
        if joined.context and (window := joined.context.cut(first - MARGIN, stop + MARGIN)).present.any():
            box, skeleton = window.median_box, window.skeleton
        return Event(
            source=self._source,
            person=joined.person if self._personal else None,
            label=label,
            start=start,
            end=end,
            confidence=round(joined.confidence, 3),
            scores=_scores_of(joined),
            box=box,
            start_utc=self.origin and self.origin + timedelta(seconds=start),
            end_utc=self.origin and self.origin + timedelta(seconds=end),
            skeleton=skeleton,
            context=joined.context,
            evidence=joined.evidence,
        )


def _scores_of(joined: Joined) -> dict[str, float]:
    return event_scores({**joined.probabilities, OTHER: 1 - joined.confidence})
