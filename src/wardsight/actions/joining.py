"""This module weighs what was seen against what was heard: sound says when, and sight says who."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit, logit

from wardsight.actions import attribution
from wardsight.actions.bouts import LONGEST
from wardsight.actions.model import Model
from wardsight.actions.recogniser import MARGIN, Scores, Verdict
from wardsight.core.frame import FPS
from wardsight.core.heard import Heard, HeardBout
from wardsight.core.labels import SYMPTOMS
from wardsight.core.people import People
from wardsight.core.records import Event, Senses
from wardsight.core.window import Window, whole_tracks


@dataclass(frozen=True)
class JoiningSettings:
    """These numbers say how the two senses are weighed. They were set by reasoning. Times are in seconds.

    max_seen: sight counts as no surer than this against sound. It was calibrated on staged actions, and talking
        misleads both senses at once. So a sound of 0.3 is the least that keeps a seen cough an event.
    unheard: the probability that sound gives a cough when a working microphone has no bout at all. With `max_seen`, it
        leaves the surest seen cough a confidence of 0.07.
    unseen: the factor on the odds of a sound with which nobody in a usable picture moved. About half of all coughs
        come from out of view or hardly show, where nearly all false alarms do.
    min_seen: a bout that sight finds less likely than this to be a cough or sneeze is not weighed.
    max_unheard: so much of the time around a seen bout may lack a working microphone, for its silence still to count.
    patience: sound that is further behind the picture than this has stopped, and is not waited for.
    memory: the picture is remembered for this long, and is not waited for any longer.
    memory_without_sound: the same while no sound comes, which is enough for a live source's first seconds of it.
    """

    max_seen: float = 0.7
    unheard: float = 0.03
    unseen: float = 0.5
    min_seen: float = 0.02
    max_unheard: float = 0.3
    patience: float = 20.0
    memory: float = LONGEST / FPS + 30
    memory_without_sound: float = 10.0


SETTINGS = JoiningSettings()


@dataclass(frozen=True)
class Joined:
    """This is what both senses make of one heard bout, or of one that was only seen. Times are in seconds.

    probabilities: of a cough and a sneeze, or of one of a site's own sounds.
    evidence: `both` for a sound that went to someone, and `sound` for one that did not.
    seen: the event that sight alone gave, if any, for a bout that was only seen.
    context: the track of whoever the sound went to, as far around it as the model reaches.
    by_sound: False if sound made no difference to it.
    """

    start: float
    end: float
    person: int | None
    probabilities: Mapping[str, float]
    evidence: Senses
    seen: Event | None = None
    context: Window | None = None
    by_sound: bool = True

    @property
    def confidence(self) -> float:
        """Return the probability of any of its labels."""
        return _total(self.probabilities)


@dataclass
class _Suspected:
    """This is a bout that sight takes, or half takes, for a cough or a sneeze.

    event: the one that sight alone gave for it, if any.
    heard: the probability of the likeliest sound at its time. used: True once it has been joined with one.
    """

    verdict: Verdict
    probabilities: dict[str, float]
    event: Event | None = None
    heard: float = 0.0
    used: bool = False

    @property
    def start(self) -> float:
        return self.verdict.bout.start / FPS

    @property
    def end(self) -> float:
        return self.verdict.bout.stop / FPS


class _Span(Protocol):
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


class Joiner:
    """A joiner holds one source's coughs and sneezes until both senses have spoken. Its memory is bounded."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._symptoms = {name: place for place, name in enumerate(model.classes.names) if name in SYMPTOMS}
        self._frames = deque[People]()
        self._scores = deque[Scores]()
        self._heard = deque[Heard]()
        self._bouts: list[HeardBout] = []
        self._suspected: list[_Suspected] = []
        self._now = 0.0  # the end of the latest frame
        self._judged = 0.0

    @property
    def has_sound(self) -> bool:
        """This is True while sound comes, or has only just stopped."""
        return bool(self._heard) and self._now - self._heard[-1].end < SETTINGS.patience

    @property
    def listening(self) -> bool:
        """This is True while sound comes from a microphone that is not silent."""
        return self.has_sound and self._heard[-1].microphone != "silent"

    def add_frame(self, people: People) -> None:
        """Take the next frame. Nobody is seen to move in one that cannot be judged."""
        self._now = (people.tick + 1) / FPS
        if not people.fault:
            self._frames.append(people)
        memory = SETTINGS.memory if self.has_sound or self._bouts else SETTINGS.memory_without_sound
        oldest = (self._now - memory) * FPS
        while self._frames and self._frames[0].tick < oldest:
            self._frames.popleft()
        while self._scores and self._scores[0].start < oldest:
            self._scores.popleft()

    def add_scores(self, scores: Scores) -> None:
        """Take sight's scores for one hop of one person."""
        self._scores.append(scores)

    def add_verdict(self, verdict: Verdict) -> bool:
        """Take a verdict, and return whether it will come back in a `Joined`, or be joined with a sound."""
        probabilities = {name: float(verdict.probabilities[place]) for name, place in self._symptoms.items()}
        if held := self.has_sound and _total(probabilities) >= SETTINGS.min_seen:
            self._suspected.append(_Suspected(verdict, probabilities))
        return held

    def add_event(self, event: Event) -> None:
        """Take the event that sight alone gave for the verdict that was held last."""
        self._suspected[-1].event = event

    def add_heard(self, heard: Heard) -> Iterator[Joined]:
        """Take the next second of sound, and yield what need not wait, such as a site's own sounds."""
        self._heard.append(heard)
        while self._heard[0].end < heard.end - 2 * SETTINGS.memory:
            self._heard.popleft()
        for bout in heard.bouts:
            known = {name: p for name, p in bout.probabilities.items() if p > 0 and name in self._model.labels[1:]}
            if symptoms := {name: p for name, p in known.items() if name in (self._symptoms or SYMPTOMS)}:
                self._bouts.append(HeardBout(bout.start, bout.end, symptoms))
            for name in sorted(known.keys() - set(SYMPTOMS)):
                yield Joined(bout.start, bout.end, None, {name: known[name]}, "sound")
        yield from self._ready()

    def judged(self, tick: int) -> Iterator[Joined]:
        """Note that sight has judged all before a tick, and yield what that settles."""
        self._judged = tick / FPS
        return self._ready()

    def finish(self) -> Iterator[Joined]:
        """Yield all that is held, at the end of a source or at a break in it."""
        return self._ready(finished=True)

    def _ready(self, finished: bool = False) -> Iterator[Joined]:
        for bout in list(self._bouts):
            if finished or self._sight_has_spoken(bout):
                self._bouts.remove(bout)
                yield from self._join(bout)
        waiting, self._suspected = self._suspected, []
        for each in waiting:
            if not finished and (self._awaits_sound(each) or any(_coincide(each, bout) for bout in self._bouts)):
                self._suspected.append(each)
            elif not each.used:
                yield self._seen_only(each)

    def _awaits_sound(self, suspected: _Suspected) -> bool:
        return self.has_sound and self._heard[-1].end < suspected.end + attribution.MAX_LAG

    def _sight_has_spoken(self, bout: HeardBout) -> bool:
        if self._heard[-1].end - bout.end > SETTINGS.memory:  # there is no picture
            return True
        if self._judged < bout.end + attribution.MAX_LAG or self._now < bout.end + attribution.AFTER:
            return False
        return not any(self._awaits_sound(each) for each in self._suspected if _coincide(each, bout))

    def _join(self, bout: HeardBout) -> Iterator[Joined]:
        """Give a heard cough to whoever moved with it, and weigh it with what sight made of them."""
        heard = _total(bout.probabilities)
        suspected = [each for each in self._suspected if _coincide(each, bout)]
        for each in suspected:
            each.heard = max(each.heard, heard)
        reach = max(self._model.reach, MARGIN)
        first, stop = math.floor(bout.start * FPS), math.ceil(bout.end * FPS)
        around = max(reach, attribution.BEFORE * FPS)
        frames = [people for people in self._frames if first - around <= people.tick < stop + around]
        tracks = whole_tracks(frames)
        owners = self._owners(bout, tracks, suspected) if self._symptoms else []
        if not owners:
            watched = any(first <= people.tick < stop for people in frames)
            confidence = _together(SETTINGS.unseen / (1 + SETTINGS.unseen), heard) if watched else heard
            yield Joined(bout.start, bout.end, None, _scaled(bout.probabilities, confidence), "sound")
        for person in owners:
            # A seen bout supports only the likeliest of the sounds within it, so that it gives one event.
            own = [each for each in suspected if each.verdict.person == person and self._is_likeliest(heard, each)]
            probabilities = dict(bout.probabilities)
            if surest := max(own, key=lambda each: _total(each.probabilities), default=None):
                probabilities = _both(surest.probabilities, bout.probabilities, self._would_have_heard(surest))
            for each in own:
                each.used = True
            context = tracks[person].cut(first - reach, stop + reach)
            yield Joined(bout.start, bout.end, person, probabilities, "both", context=context)

    def _owners(self, bout: HeardBout, tracks: Mapping[int, Window], suspected: list[_Suspected]) -> list[int]:
        """Return who moved with a sound. If that is not clear, it is whoever sight reported without it."""
        sure = {each.verdict.person for each in suspected if each.event}
        seen = {person: 1.0 if person in sure else self._peak_score(person, bout) for person in tracks}
        owner = attribution.owner_of(bout.start, bout.end, tracks, seen)
        return sorted(sure & tracks.keys()) if owner is None else [owner]

    def _peak_score(self, person: int, bout: HeardBout) -> float:
        """Return sight's highest probability of a cough or sneeze at any of a person's ticks around a sound."""
        first, stop = attribution.ticks_around(bout.start, bout.end)
        peaks = [
            np.exp(hop.scores[max(first - hop.start, 0) : max(stop - hop.start, 0), list(self._symptoms.values())])
            .sum(1)
            .max(initial=0)
            for hop in self._scores
            if hop.person == person and first - len(hop.scores) < hop.start < stop
        ]
        return float(max(peaks, default=0))

    def _is_likeliest(self, heard: float, suspected: _Suspected) -> bool:
        later = [_total(bout.probabilities) for bout in self._bouts if _coincide(suspected, bout)]
        return not suspected.used and heard >= max(later, default=0)

    def _seen_only(self, suspected: _Suspected) -> Joined:
        """Lower a seen cough that a working microphone did not hear, or hardly heard."""
        seen, probabilities = _total(suspected.probabilities), suspected.probabilities
        weighed = _together(seen, max(suspected.heard, SETTINGS.unheard))
        if lowered := weighed < seen and self._would_have_heard(suspected):
            probabilities = _scaled(probabilities, weighed)
        person, event = suspected.verdict.person, suspected.event
        return Joined(suspected.start, suspected.end, person, probabilities, "sight", event, by_sound=lowered)

    def _would_have_heard(self, suspected: _Suspected) -> bool:
        """Tell whether the microphone was working for all the time at which this bout's sound might have come."""
        seen = suspected.probabilities
        if max(seen, key=seen.__getitem__) == "sneeze":  # sound misses about half of them, so its silence says little
            return False
        start, end = max(suspected.start - attribution.MAX_LAG, 0), min(suspected.end + attribution.MAX_LAG, self._now)
        working = [heard for heard in self._heard if heard.microphone == "working"]
        covered = sum(max(min(end, heard.end) - max(start, heard.start), 0) for heard in working)
        return end - start - covered <= SETTINGS.max_unheard


def _coincide(one: _Span, other: _Span) -> bool:
    return one.start <= other.end + attribution.MAX_LAG and other.start <= one.end + attribution.MAX_LAG


def _total(probabilities: Mapping[str, float]) -> float:
    return min(sum(probabilities.values()), 1.0)


def _scaled(weights: Mapping[str, float], total: float) -> dict[str, float]:
    return {name: total * weight / sum(weights.values()) for name, weight in weights.items()}


def _together(seen: float, heard: float) -> float:
    """Return the probability of a cough or sneeze by two senses whose errors are taken to be independent."""
    return float(expit(logit(min(seen, SETTINGS.max_seen)) + logit(heard)))


def _both(seen: Mapping[str, float], heard: Mapping[str, float], working: bool) -> dict[str, float]:
    """Return the probabilities of a bout that was seen and heard.

    Sight never lowers what was heard, since many coughs hardly show. Sound lowers sight only if it is `working`.
    """
    total = max(_together(_total(seen), _total(heard)), _total(heard), 0 if working else _total(seen))
    # Sight tells a cough from a sneeze less well than sound does, so it is given no more than odds of 3 to 1.
    return _scaled({name: share * (0.5 + seen.get(name, 0) / _total(seen)) for name, share in heard.items()}, total)
