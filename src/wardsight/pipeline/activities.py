"""This stage samples what people are doing, one person at a time, so that a crowd costs no more than one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from wardsight.actions.activity import Activity, ActivityClassifier
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.perception.scene_change import has_changed, signature_within
from wardsight.pipeline.background import BackgroundTask
from wardsight.pipeline.observations import ActivitySample, Observation, Opened, Problem, Seen


@dataclass(frozen=True)
class ActivitySettings:
    """These settings say which activities to look for, and how often. Times are in ticks.

    is_contaminating: says whether an activity would call for cleaning.
    interval, live_interval: between samples in a recording, and on a live source, which shares its cores.
    confirm_after: from a first sample of a contaminating activity to the one that may confirm it.
    """

    classifier: ActivityClassifier
    is_contaminating: Callable[[Activity], bool]
    interval: int = 3 * FPS
    live_interval: int = 9 * FPS
    confirm_after: int = FPS

    def sample_picture(self, frame: Frame, box: Floats) -> Iterator[ActivitySample]:
        """Yield the activity in a box, in shares of a single picture. No second sample can confirm it."""
        if activity := self.classify(frame, box):
            yield ActivitySample(activity, box, self.is_contaminating(activity))

    def classify(self, frame: Frame, box: Floats) -> Activity | None:
        """Return the activity of the person in a box, in shares of the picture."""
        return self.classifier.classify(frame.pixels, box * np.tile(frame.shape[1::-1], 2))


@dataclass(frozen=True)
class _Sample:
    """This is one person's activity at a tick, with the signature of the picture within their box."""

    person: int
    tick: int
    box: Floats
    signature: Floats
    activity: Activity | None


class ActivitySampler:
    """This follows one source, and adds an `ActivitySample` each time that it recognises someone's activity."""

    def __init__(self, settings: ActivitySettings) -> None:
        self._settings, self._interval = settings, settings.interval
        self._task = BackgroundTask[_Sample]("naming activities")
        self._last: dict[int, _Sample] = {}  # for each person in view
        self._to_confirm: int | None = None
        self._due = 0

    def sample(self, stream: Iterable[Observation]) -> Iterator[Observation]:
        """Pass on the stream, with the samples."""
        with self._task:
            for observation in stream:
                yield observation
                if isinstance(observation, Opened) and observation.live:
                    self._task.live, self._interval = True, self._settings.live_interval
                elif isinstance(observation, Seen):
                    self._start_if_due(observation)
                    for result in self._task.collect():
                        yield from [result] if isinstance(result, Problem) else self._report(result)

    def _start_if_due(self, seen: Seen) -> None:
        people, present = seen.people, seen.people.ids.tolist()
        self._last = {person: sample for person, sample in self._last.items() if person in present}
        if not (seen.frame and present) or people.fault or people.tick < self._due:
            return
        if self._task.can_start(seen.delay):
            waiting_longest = min(present, key=lambda person: self._last[person].tick if person in self._last else -1)
            person = next((person for person in present if person == self._to_confirm), waiting_longest)
            box = people.shares[present.index(person)]
            self._task.start(partial(self._take_sample, seen.frame, person, box, self._last.get(person)))
            self._to_confirm, self._due = None, people.tick + self._interval

    def _take_sample(self, frame: Frame, person: int, box: Floats, last: _Sample | None) -> _Sample:
        """Classify a person's activity, unless they look just as they did when it was last classified."""
        if last and not has_changed(last.signature, signature_within(frame.grey, last.box)):
            return _Sample(person, frame.tick, last.box, last.signature, last.activity)
        return _Sample(person, frame.tick, box, signature_within(frame.grey, box), self._settings.classify(frame, box))

    def _report(self, sample: _Sample) -> Iterator[ActivitySample]:
        last = self._last.get(sample.person)
        before, now = last and self._contaminating_label(last), self._contaminating_label(sample)
        self._last[sample.person] = sample
        if now and not before:
            self._to_confirm, self._due = sample.person, sample.tick + self._settings.confirm_after
        if sample.activity:
            yield ActivitySample(sample.activity, sample.box, confirmed=now is not None and now == before)

    def _contaminating_label(self, sample: _Sample) -> str | None:
        activity = sample.activity
        return activity.label if activity and self._settings.is_contaminating(activity) else None
