"""From a picture, or a video frame by frame, to the situation that advice rests on."""

from collections.abc import Sequence

import numpy as np

from wardsight.arrays import Pixels
from wardsight.datasets.pictures import Picture
from wardsight.datasets.samples import FALL
from wardsight.decide.advice import Activity, Situation
from wardsight.decide.occupancy import Occupancy, Polygon
from wardsight.decide.vocabulary import Vocabulary
from wardsight.events.records import Event
from wardsight.media.frame import FPS, Frame
from wardsight.media.quality import Pulse, fault_in
from wardsight.people import sentry
from wardsight.people.detector import SURE
from wardsight.people.people import People
from wardsight.recipes.siglip.model import in_words
from wardsight.windows.crops import in_setting
from wardsight.windows.window import sightings

EVERY = 3 * FPS
"""Ticks between looks at what someone is doing."""
FAINT = "something in view may be a person"


class Namer:
    """Names what a picture shows, from a vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self._model = vocabulary, in_words(list(vocabulary.activities))

    def __call__(self, pixels: Pixels) -> Activity | None:
        probabilities = self._model.judge_picture(Picture(lambda: pixels))
        best = int(probabilities.argmax())
        return Activity(self._model.classes.names[best], float(probabilities[best])) if best else None

    def soils(self, activity: Activity | None) -> bool:
        return bool(
            activity and activity.confidence >= self.vocabulary.confidence and self.vocabulary.soils(activity.label)
        )


def searched(pixels: Pixels) -> tuple[int, str | None]:
    """The people who are surely in a picture, and any doubt that there is nobody."""
    fault, scores = fault_in(pixels), sentry.search(pixels).scores
    doubt = f"the picture is {fault}" if fault else FAINT if len(scores) else None
    return int((scores >= SURE).sum()), doubt


def situation_in(pixels: Pixels, name: Namer) -> Situation:
    people, doubt = searched(pixels)
    activity = name(pixels) if people or doubt == FAINT else None
    return Situation(people, 0, doubt, activity, [activity] if activity and name.soils(activity) else [])


class Lookout:
    """Follows one video. It is given each frame with its people, and each event."""

    def __init__(self, name: Namer, doors: Sequence[Polygon] = ()) -> None:
        self._name, self._occupancy, self._pulse = name, Occupancy(doors), Pulse()
        self._frame: Frame | None = None
        self._looked: dict[int, tuple[int, Activity | None]] = {}
        self._activity: Activity | None = None
        self._soiled: dict[str, Activity] = {}

    def see(self, frame: Frame, people: People) -> None:
        self._frame = frame
        self._pulse.see(frame.pixels, frame.tick)
        self._occupancy.see(people)
        present = sightings(people)
        self._looked = {number: self._looked.get(number, (frame.tick - EVERY + FPS, None)) for number in present}
        # One look at a time, at whoever has waited longest, so that a crowd costs no more than a few people.
        if self._looked and not frame.tick % FPS:
            number, (when, before) = min(self._looked.items(), key=lambda item: item[1][0])
            if frame.tick - when >= (FPS if self._name.soils(before) and not self._is_known(before) else EVERY):
                activity = self._name(in_setting(frame, present[number]))
                self._looked[number], self._activity = (frame.tick, activity), activity or self._activity
                if (
                    activity
                    and before
                    and activity.label == before.label
                    and all(map(self._name.soils, (before, activity)))
                ):
                    self._soiled[activity.label] = activity

    def _is_known(self, activity: Activity | None) -> bool:
        return bool(activity and activity.label in self._soiled)

    def hear(self, event: Event) -> None:
        self._activity = Activity(event.label, event.confidence)
        if self._name.vocabulary.soils(event.label):
            self._soiled[event.label] = self._activity
        if event.label == FALL and event.person and self._frame:
            self._occupancy.fell(event.person, np.array(event.box) / np.tile(self._frame.size, 2))

    def situation(self, doubt: str | None = None) -> Situation:
        """As of the last frame. doubt: any that the caller has."""
        people = len(self._occupancy.seen)
        if self._frame is None:
            doubt = doubt or "there are no pictures to look at"
        elif not people:
            people, seen = searched(self._frame.pixels)
            doubt = doubt or seen or ("the picture is frozen" if self._pulse.frozen or self._pulse.unproven else None)
        lost = max(len(self._occupancy.lost) - people + len(self._occupancy.seen), 0)
        return Situation(people, lost, doubt, self._activity, list(self._soiled.values()))
