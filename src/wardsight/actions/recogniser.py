"""From people, frame by frame, to judged bouts. Memory does not grow with the length of the source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from wardsight.actions.bouts import Bout, BoutFinder, bouts_in
from wardsight.actions.crop_buffer import CropBuffer, Encodings
from wardsight.actions.model import Model, while_present
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.window import BRIDGED, Sighting, Window, sightings

LEAD = FPS // 2
"""Ticks shown before and after a bout."""
GLANCE, SETTLING = 3, 8
"""For a live fall: the ticks between early looks, and the quiet ones that must follow it."""
SUDDEN = 0.8
"""The probability from which a fall is told early. A less likely one waits for the whole reach."""

Step = tuple[Frame | None, People]
Scored = Callable[[int, Floats], None]
"""Called with the first tick and the scores of each hop."""


@dataclass(frozen=True)
class Verdict:
    """probabilities: by class, calibrated. context: the person, as far around the bout as the model reaches."""

    person: int
    bout: Bout
    probabilities: Floats
    context: Window

    @property
    def window(self) -> Window:
        """The person from `LEAD` ticks before the bout to as many after."""
        return self.context.cut(self.bout.start - LEAD, self.bout.stop + LEAD)

    @property
    def skeleton(self) -> Floats:
        return self.window.poses[..., [0, 1, 3]]


class Recogniser:
    """cached: as in `CropBuffer`."""

    def __init__(self, model: Model, cached: Encodings | None = None, scored: Scored | None = None) -> None:
        self._model, self._cached, self._scored = model, cached, scored
        self._followers: dict[int, _Follower] = {}

    def add(self, frame: Frame | None, people: People) -> Iterator[Verdict]:
        model = self._model
        for number, follower in list(self._followers.items()):
            if people.tick - follower.last > max(model.reach, BRIDGED + 1):
                yield from self._followers.pop(number).finish()
        for number, seen in sightings(people).items():
            if number not in self._followers:
                looks = CropBuffer(model.lens, number, self._cached)
                self._followers[number] = _Follower(model, number, people.tick, looks, self._scored)
            self._followers[number].see(seen, frame)
        for follower in self._followers.values():
            yield from follower.score_until(people.tick + 1 - model.reach - model.hop)
            if people.utc and model.classes.fall and not model.needs_pixels:
                yield from follower.sudden_falls(people.tick)

    def finish(self) -> Iterator[Verdict]:
        """Judge what is left, at the end of a source or a break in it."""
        for number in list(self._followers):
            yield from self._followers.pop(number).finish()


class _Follower:
    """One person's recent past: enough for the next window, and for the bout that is open."""

    def __init__(self, model: Model, number: int, tick: int, looks: CropBuffer, scored: Scored | None) -> None:
        self._model, self._number, self._looks, self._scored = model, number, looks, scored
        self._finder = BoutFinder(model.classes.kinds, model.classes.fall)
        self._seen: list[Sighting] = []
        self._unscored = self.last = self._glanced = tick
        self._told = range(0)
        """The ticks of the last fall that was told early."""

    def see(self, seen: Sighting, frame: Frame | None) -> None:
        self._seen.append(seen)
        self._looks.see(frame, seen)
        self.last = seen.tick

    def score_until(self, tick: int) -> Iterator[Verdict]:
        """Score each hop that starts at or before a tick."""
        reach, hop = self._model.reach, self._model.hop
        while (start := self._unscored) <= tick:
            window = self._window(start - reach, start + hop + reach)
            if window.present[reach : reach + hop].any():
                scores = self._model.score(window, self._looks)[reach : reach + hop]
            else:
                scores = while_present(self._model.classes.nothing, window)[reach : reach + hop]
            if self._scored:
                self._scored(start, scores)
            yield from self._untold(self._finder.add(start, scores))
            self._unscored += hop
            needed = self._unscored if self._finder.start is None else self._finder.start
            self._seen = [seen for seen in self._seen if seen.tick >= needed - max(reach, LEAD)]
            self._looks.forget(min(needed, self._unscored - reach))

    def finish(self) -> Iterator[Verdict]:
        yield from self.score_until(self.last)
        yield from self._untold(self._finder.finish())

    def sudden_falls(self, tick: int) -> Iterator[Verdict]:
        """A live fall cannot wait for the model's whole reach, so the newest ticks are scored with what has come."""
        if tick - self._glanced < GLANCE or not _sank([seen for seen in self._seen if seen.tick > tick - 4 * FPS]):
            return
        self._glanced, classes = tick, self._model.classes
        first = max(self._unscored - self._model.reach // 2, self._told.stop)
        scores = self._model.score(window := self._window(self._unscored - self._model.reach, tick + 1), self._looks)
        for bout in bouts_in(first, scores[first - window.start :], classes.kinds, classes.fall):
            if first < bout.start and bout.stop + SETTLING <= tick:
                verdict = self._judge(bout)
                if verdict.probabilities[classes.fall] >= SUDDEN:
                    self._told = range(bout.start, bout.stop)
                    yield verdict

    def _untold(self, bouts: Iterable[Bout]) -> Iterator[Verdict]:
        for verdict in map(self._judge, bouts):
            same = verdict.bout.start < self._told.stop and self._told.start < verdict.bout.stop
            if not (same and verdict.probabilities[1:].argmax() + 1 == self._model.classes.fall):
                yield verdict

    def _window(self, start: int, stop: int) -> Window:
        seen = [seen for seen in self._seen if start - LEAD <= seen.tick < stop + LEAD]
        return Window.of(seen).cut(start, stop) if seen else Window.empty(start, stop - start)

    def _judge(self, bout: Bout) -> Verdict:
        reach = max(self._model.reach, LEAD)
        context = self._window(bout.start - reach, bout.stop + reach)
        return Verdict(self._number, bout, self._model.judge(bout, context, self._looks), context)


def _sank(seen: Sequence[Sighting]) -> bool:
    """Whether the top of their box has come down by a quarter of its height."""
    return any(seen[-1].box[1] - each.box[1] > (each.box[3] - each.box[1]) / 4 for each in seen)
