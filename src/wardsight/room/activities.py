"""Naming what people are doing, in the words of a vocabulary."""

from dataclasses import dataclass

import numpy as np

from wardsight.actions.crops import in_setting
from wardsight.actions.decisions import Classes
from wardsight.actions.zero_shot import READER, ZeroShotClassifier
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.labels import OTHER
from wardsight.core.people import People
from wardsight.core.window import sightings
from wardsight.perception.picture import Picture
from wardsight.perception.siglip import embed_sentences
from wardsight.room.advice import Activity
from wardsight.room.vocabulary import Vocabulary

SOMEONE, NOBODY = "a photo of a room with a person in it.", "a photo of an empty room with nobody in it."


class ActivityClassifier:
    """Names what a picture shows."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self._classes = vocabulary, Classes([OTHER, *(n for n in vocabulary.activities if n != OTHER)])
        self._words = ZeroShotClassifier.of(self._classes)
        self._someone, self._nobody = embed_sentences([SOMEONE, NOBODY])

    def senses_someone(self, picture: Picture) -> bool:
        """A second opinion to the detector's, which misses people who lie along the line of sight."""
        return bool(picture.read_by(READER) @ (self._someone - self._nobody) > 0)

    def __call__(self, picture: Picture) -> Activity | None:
        probabilities = np.exp(self._words(picture.read_by(READER)[None])[0])
        best = int(probabilities.argmax())
        return Activity(self._classes.names[best], float(probabilities[best])) if best else None

    def soils(self, activity: Activity) -> bool:
        return activity.confidence >= self.vocabulary.confidence and self.vocabulary.soils(activity.label)


@dataclass(frozen=True)
class ActivitySample:
    """box: the person's, in pixels. soils: it does, and this is the second look in a row to find it."""

    activity: Activity
    box: Floats
    soils: bool


class ActivitySampler:
    """Looks at one person at a time, so that a crowd costs no more than one. every: the ticks between looks."""

    def __init__(self, name: ActivityClassifier, every: int) -> None:
        self._name, self._every, self._next = name, every, 0
        self._looked: dict[int, int] = {}
        self._soiling: dict[int, str] = {}

    def glance(self, frame: Frame, people: People) -> ActivitySample | None:
        present = sightings(people)
        self._looked = {number: self._looked.get(number, -1) for number in present}
        self._soiling = {number: label for number, label in self._soiling.items() if number in present}
        if not present or frame.tick < self._next:
            return None
        number = min(present, key=self._looked.__getitem__)
        crop = in_setting(frame, present[number])
        activity, before = self._name(Picture(lambda: crop)), self._soiling.pop(number, None)
        self._looked[number], self._next = frame.tick, frame.tick + self._every
        if activity and self._name.soils(activity):
            self._soiling[number] = activity.label
            if before is None:  # look again soon, and at them first
                self._looked[number], self._next = -2, frame.tick + FPS
        again = before is not None and self._soiling.get(number) == before
        return ActivitySample(activity, present[number].box, again) if activity else None
