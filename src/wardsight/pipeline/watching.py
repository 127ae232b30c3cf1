"""One source and a model to records."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from wardsight.actions.bouts import SHORTEST
from wardsight.actions.model import Model
from wardsight.actions.recogniser import Recogniser, Scores, Verdict
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.records import Event, Record
from wardsight.pipeline.feeds import Feed, open_feed
from wardsight.pipeline.presence import Presence
from wardsight.sources.source import Source

Observer = Callable[[Frame | None, People, float | None], None]
"""Called for every frame, with the source's length in seconds if it has one."""
Opener = Callable[[Source, Model, threading.Event], Feed]


class Watcher:
    """Iterating gives a source's records, and a `Summary` last, even if the source is unreadable.

    opener: gives the source's feed.
    """

    def __init__(
        self,
        source: Source,
        model: Model,
        threshold: float,
        stop: threading.Event,
        observe: Observer,
        opener: Opener = open_feed,
    ) -> None:
        self._source, self._model, self._stop, self._observe = source, model, stop, observe
        self._recogniser, self._presence = Recogniser(model), Presence(source.name)
        self._threshold, self._opener = threshold, opener
        self._origin: datetime | None = None

    def __iter__(self) -> Iterator[Record]:
        feed, error = None, None
        try:
            if not self._stop.is_set():
                feed = self._opener(self._source, self._model, self._stop)
                self._recogniser = Recogniser(self._model, early_falls_from=self._threshold if feed.live else None)
                yield from self._follow(feed)
        except InputError as failure:
            error = str(failure)
        yield from self._events(self._recogniser.finish())
        yield from self._presence.advance(feed.ticks if feed and feed.live else 0)
        yield from self._presence.finish()
        summary, notes = self._presence.summary(), list(feed.notes if feed else ())
        if stopped := self._stop.is_set() and not (feed and feed.live):
            notes.append(f"stopped at {summary.seconds:.1f} s; the rest was not watched")
        elif not error and summary.frames < SHORTEST:
            notes.append("the video is too short to judge")
        elif not error and summary.frames < summary.seconds * 1.9:
            notes.append("fewer than 2 pictures a second came, which is too few to judge")
        yield replace(summary, notes=tuple(notes), error=error, stopped=stopped)

    def _follow(self, feed: Feed) -> Iterator[Record]:
        for stretch in feed.stretches():
            for frame, people in stretch:
                if people.utc:
                    self._origin = people.utc - timedelta(seconds=people.tick / FPS)
                shown = (
                    people
                    if self._model.finder.personal or not frame
                    else People.without_poses(frame, [], people.xyxy[:0])
                )
                self._observe(frame, shown, feed.seconds)
                yield from self._presence.add(shown)
                yield from self._events(self._recogniser.add(frame, people))
            yield from self._events(self._recogniser.finish())

    def _events(self, verdicts: Iterator[Verdict | Scores]) -> Iterator[Event]:
        for verdict in verdicts:
            if isinstance(verdict, Scores):
                continue
            if decision := self._model.classes.decide(verdict.probabilities, self._threshold):
                yield self._event(verdict, *decision)

    def _event(self, verdict: Verdict, label: str, confidence: float) -> Event:
        during = verdict.window.cut(verdict.bout.start, verdict.bout.stop)
        x1, y1, x2, y2 = np.median(during.xyxy[during.present], axis=0).round().astype(int).tolist()
        times = during.start / FPS, during.stop / FPS
        start_utc, end_utc = (self._origin and self._origin + timedelta(seconds=seconds) for seconds in times)
        scores = {
            name: score for name, score in self._model.classes.named(verdict.probabilities).items() if score >= 0.01
        }
        person = verdict.person if self._model.finder.personal else None
        return Event(
            self._source.name, person, label, *times, round(confidence, 3), scores, (x1, y1, x2, y2),
            start_utc, end_utc, verdict.skeleton, verdict.context,
        )  # fmt: skip
