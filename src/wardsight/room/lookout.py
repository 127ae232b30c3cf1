"""From a picture, or a video frame by frame, to the situation that advice rests on."""

from collections.abc import Sequence

from wardsight.core.arrays import Pixels
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.records import Event
from wardsight.perception import person_search
from wardsight.perception.detector import SURE
from wardsight.perception.picture import Picture
from wardsight.room.activities import ActivityClassifier, ActivitySampler
from wardsight.room.advice import Activity, Situation
from wardsight.room.occupancy import Occupancy, Polygon
from wardsight.sources.quality import ImageQuality, cut_short, fault_in

FAINT = "something in view may be a person"


def searched(picture: Picture, fault: str | None, name: ActivityClassifier) -> tuple[int, str | None]:
    """The people who are surely in a picture, and any doubt that there is nobody."""
    scores = person_search.search(picture.pixels).scores
    doubt = f"the picture is {fault}" if fault else FAINT if len(scores) or name.senses_someone(picture) else None
    return int((scores >= SURE).sum()), doubt


def situation_in(pixels: Pixels, name: ActivityClassifier) -> Situation:
    picture = Picture(lambda: pixels)
    people, doubt = searched(picture, "cut short" if cut_short(pixels) else fault_in(pixels), name)
    activity = name(picture) if people or doubt == FAINT else None
    return Situation(people, 0, doubt, activity, [activity] if activity and name.soils(activity) else [])


class Lookout:
    """Follows one recording. It is given each frame with its people, and each event."""

    def __init__(self, name: ActivityClassifier, doors: Sequence[Polygon] = ()) -> None:
        self._name, self._doings, self._occupancy, self._sight = (
            name,
            ActivitySampler(name, 3 * FPS),
            Occupancy(doors),
            ImageQuality(),
        )
        self._frame: Frame | None = None
        self._activity: Activity | None = None
        self._soiled: dict[str, Activity] = {}

    def see(self, frame: Frame, people: People) -> None:
        self._frame = self._sight.checked(frame)
        self._occupancy.see(people)
        if doing := self._doings.glance(frame, people):
            self._note(doing.activity, doing.soils)

    def hear(self, event: Event) -> None:
        self._note(Activity(event.label, event.confidence), self._name.vocabulary.soils(event.label))
        self._occupancy.hear(event)

    def _note(self, activity: Activity, soils: bool) -> None:
        self._activity = activity
        if soils:
            self._soiled[activity.label] = activity

    def situation(self, doubt: str | None = None) -> Situation:
        """As of the last frame. doubt: any that the caller has."""
        people = len(self._occupancy.seen)
        if self._frame is None:
            doubt = doubt or "there are no pictures to look at"
        elif not people:
            fault = self._frame.fault or (None if self._frame.changing else "frozen")
            pixels = self._frame.pixels
            people, seen = searched(Picture(lambda: pixels), fault, self._name)
            doubt = doubt or seen
        lost = max(len(self._occupancy.lost) - people + len(self._occupancy.seen), 0)
        return Situation(people, lost, doubt, self._activity, list(self._soiled.values()))
