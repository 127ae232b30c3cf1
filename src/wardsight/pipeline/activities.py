"""This stage samples what people are doing, one person at a time, so that a crowd costs no more than one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from wardsight.actions.activity import Activity, ActivityClassifier
from wardsight.actions.crops import in_pixels
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.pipeline.background import BackgroundTask
from wardsight.pipeline.observations import ActivitySample, Observation, Opened, Problem, Seen


@dataclass(frozen=True)
class _Classified:
    person: int
    box: Floats
    activity: Activity | None


@dataclass(frozen=True)
class ActivitySampler:
    """This classifies the activity of each person in turn. It keeps no state, so many sources can share it.

    is_contaminating: says whether an activity would call for cleaning. Such a one is sampled again after a second.
    interval, live_interval: the ticks between samples in a recording, and on a live source, which shares its cores.
    """

    classifier: ActivityClassifier
    is_contaminating: Callable[[Activity], bool]
    interval: int = 3 * FPS
    live_interval: int = 9 * FPS

    def sample(self, stream: Iterable[Observation]) -> Iterator[Observation]:
        """Add an `ActivitySample` each time that an activity is recognised."""
        task, interval = BackgroundTask[_Classified]("naming activities", live=False), self.interval
        due = 0
        sampled: dict[int, int] = {}  # the tick of each present person's last sample
        unconfirmed: dict[int, str] = {}  # the contaminating activity in that sample
        try:
            for observation in stream:
                yield observation
                if isinstance(observation, Opened) and observation.live:
                    task, interval = BackgroundTask("naming activities", live=True), self.live_interval
                if not (isinstance(observation, Seen) and observation.frame) or observation.people.fault:
                    continue
                people = observation.people
                present = people.ids.tolist()
                sampled = {person: sampled.get(person, -1) for person in present}
                unconfirmed = {person: label for person, label in unconfirmed.items() if person in present}
                if present and people.tick >= due and task.can_start(observation.delay):
                    person = min(present, key=sampled.__getitem__)
                    row = present.index(person)
                    task.start(partial(self._classify, observation.frame, person, people.xyxy[row], people.shares[row]))
                    sampled[person], due = people.tick, people.tick + interval
                for result in task.collect():
                    if isinstance(result, Problem):
                        yield result
                        continue
                    person, activity, before = result.person, result.activity, unconfirmed.pop(result.person, None)
                    contaminating = activity is not None and self.is_contaminating(activity)
                    if activity and contaminating:
                        unconfirmed[person] = activity.label
                        if before is None:  # sample again soon, and this person first
                            sampled[person], due = -2, people.tick + FPS
                    if activity:
                        yield ActivitySample(activity, result.box, contaminating and before == activity.label)
        finally:
            task.cancel()

    def sample_picture(self, frame: Frame, box: Floats) -> Iterator[ActivitySample]:
        """Yield the activity in a box, in shares of a single picture. No second sample can confirm it."""
        if activity := self.classifier.classify(frame.pixels, box * np.tile(frame.shape[1::-1], 2)):
            yield ActivitySample(activity, box, self.is_contaminating(activity))

    def _classify(self, frame: Frame, person: int, box: Floats, share: Floats) -> _Classified:
        return _Classified(person, share, self.classifier.classify(frame.pixels, in_pixels(frame, box)))
