"""This module turns the people in each frame into judged bouts, in memory that does not grow with the source."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from wardsight.actions.bouts import Bout, BoutFinder, bouts_in
from wardsight.actions.crop_buffer import CropBuffer, Encodings
from wardsight.actions.model import Model, while_present
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.window import BRIDGED, Sighting, Window, sightings

MARGIN = FPS // 2
"""Ticks that are shown before and after a bout."""

Step = tuple[Frame | None, People]
"""One frame and its people. Saved tracks have no frame."""


@dataclass(frozen=True)
class EarlyFallSettings:
    """These numbers decide when a live fall is reported before the model's whole reach has been seen.

    They were set by hand, to favour a sure report over a quick one. They never decide whether a fall is found,
    since one that is not reported early is still judged as in a recording.

    interval: ticks between two early checks of one person.
    quiet_ticks: ticks without an action that must follow the fall.
    min_probability: a less likely fall waits for the whole reach, whatever the user's threshold.
    min_drop, drop_ticks: someone is checked only if the top of their box came down by this share of its height
        within so many ticks.
    """

    interval: int = 3
    quiet_ticks: int = 8
    min_probability: float = 0.8
    min_drop: float = 0.25
    drop_ticks: int = 4 * FPS


EARLY_FALLS = EarlyFallSettings()


@dataclass(frozen=True)
class Verdict:
    """A verdict is the model's judgement of one bout by one person.

    person: their number, or `UNTRACKED` for a fall by someone whom the tracker never had.
    probabilities: (classes,) calibrated.
    context: the person's track, as far around the bout as the model reaches.
    """

    person: int
    bout: Bout
    probabilities: Floats
    context: Window

    @property
    def window(self) -> Window:
        """Return the person's track from `MARGIN` ticks before the bout to as many after it."""
        return self.context.cut(self.bout.start - MARGIN, self.bout.stop + MARGIN)

    @property
    def skeleton(self) -> Floats:
        """Return the x, y and confidence of each joint in `window`, as (ticks, 33, 3)."""
        return self.window.skeleton


@dataclass(frozen=True)
class Scores:
    """This record holds the model's scores for one hop of one person.

    start: the hop's first tick.
    scores: (ticks, classes) log probabilities, not calibrated. Class 0 is `other`.
    """

    person: int
    start: int
    scores: Floats


class Recogniser:
    """The recogniser scores each person hop by hop, and judges each bout in those scores.

    cached: crop encodings to use and to add to, as in `CropBuffer`.
    early_falls_from: for a live source, the probability from which the caller takes a verdict for a fall. A sure
        fall is then reported a few seconds sooner, in place of its later verdict. None for a recording.
    """

    def __init__(self, model: Model, cached: Encodings | None = None, early_falls_from: float | None = None) -> None:
        self._model = model
        self._cached = cached
        # A model that reads pixels is too slow to score the same ticks several times over.
        self._early_falls_from = early_falls_from if model.classes.fall and not model.needs_pixels else None
        self._people: dict[int, _PersonRecogniser] = {}

    def add(self, frame: Frame | None, people: People) -> Iterator[Verdict | Scores]:
        """Take the next frame's people, and yield the scores and verdicts that they complete."""
        model = self._model
        for number, person in list(self._people.items()):
            if people.tick - person.last_seen > max(model.reach, BRIDGED + 1):
                yield from self._people.pop(number).finish()
        for number, sighting in sightings(people).items():
            if number not in self._people:
                crops = CropBuffer(model.crop_encoder, number, self._cached)
                # On video a fall detector takes over, and the model's own class only keeps falls from being coughs.
                own_falls = frame is None or model.fall_detector is None
                early_from = self._early_falls_from if own_falls else None
                self._people[number] = _PersonRecogniser(model, number, people.tick, crops, own_falls, early_from)
            self._people[number].add(sighting, frame)
        for person in self._people.values():
            yield from person.score_until(people.tick + 1 - model.reach - model.hop)
            yield from person.early_falls(people.tick)

    def judged_until(self, tick: int) -> int:
        """Return the tick before which no further bout will start, given that of the latest frame."""
        return min((person.judged_until for person in self._people.values()), default=tick + 1)

    def finish(self) -> Iterator[Verdict | Scores]:
        """Score and judge what is left, at the end of a source or at a break in it."""
        for number in list(self._people):
            yield from self._people.pop(number).finish()


class _PersonRecogniser:
    """This class keeps enough of one person's past for their next window and for the bout that is open."""

    def __init__(
        self, model: Model, number: int, tick: int, crops: CropBuffer, own_falls: bool, early_falls_from: float | None
    ) -> None:
        self._own_falls = own_falls
        self._model = model
        self._number = number
        self._crops = crops
        self._early_falls_from = early_falls_from
        self._bouts = BoutFinder(model.classes.kinds, model.classes.fall)
        self._sightings: list[Sighting] = []
        self.last_seen = tick
        self._next_hop = tick
        self._last_early_check = tick
        self._reported_until = 0  # the end of the last fall that was reported, early or not
        self._reported_early: list[Bout] = []  # falls whose full verdict is still to come

    @property
    def judged_until(self) -> int:
        """Return the start of the open bout, or else of the next hop."""
        return self._next_hop if self._bouts.start is None else self._bouts.start

    def add(self, sighting: Sighting, frame: Frame | None) -> None:
        """Keep one sighting, and its crop if the model reads crops."""
        self._sightings.append(sighting)
        self._crops.see(frame, sighting)
        self.last_seen = sighting.tick

    def score_until(self, tick: int) -> Iterator[Verdict | Scores]:
        """Score each hop that starts at or before a tick, and judge the bouts that end in them."""
        reach, hop = self._model.reach, self._model.hop
        middle = slice(reach, reach + hop)
        while (start := self._next_hop) <= tick:
            window = self._window(start - reach, start + hop + reach)
            if window.present[middle].any():
                scores = self._model.score(window, self._crops)[middle]
            else:
                scores = while_present(self._model.classes.nothing, window)[middle]
            yield Scores(self._number, start, scores)
            yield from self._new_verdicts(self._bouts.add(start, scores))
            self._next_hop += hop
            self._forget()

    def finish(self) -> Iterator[Verdict | Scores]:
        """Score up to the last sighting, and judge the bout that is open."""
        yield from self.score_until(self.last_seen)
        yield from self._new_verdicts(self._bouts.finish())

    def early_falls(self, tick: int) -> Iterator[Verdict]:
        """Yield any sure fall among the newest ticks, which are scored with as much as has come."""
        if self._early_falls_from is None or tick - self._last_early_check < EARLY_FALLS.interval:
            return
        if not _has_dropped([each for each in self._sightings if each.tick > tick - EARLY_FALLS.drop_ticks]):
            return
        self._last_early_check = tick
        classes, reach = self._model.classes, self._model.reach
        window = self._window(self._next_hop - reach, tick + 1)
        first = max(self._next_hop - reach // 2, self._reported_until)
        scores = self._model.score(window, self._crops)[first - window.start :]
        for bout in bouts_in(first, scores, classes.kinds, classes.fall):
            if first < bout.start and bout.stop + EARLY_FALLS.quiet_ticks <= tick:
                verdict = self._judge(bout)
                if self._is_fall_event(verdict) and verdict.probabilities[classes.fall] >= EARLY_FALLS.min_probability:
                    self._reported_early.append(bout)
                    self._reported_until = bout.stop
                    yield verdict

    def _new_verdicts(self, bouts: Iterable[Bout]) -> Iterator[Verdict]:
        """Judge finished bouts, and leave out the falls that were reported early."""
        for bout in bouts:
            verdict = self._judge(bout)
            if self._is_fall_event(verdict):
                self._reported_until = max(self._reported_until, bout.stop)
                if self._take_early_report(bout):
                    continue
            yield verdict

    def _take_early_report(self, bout: Bout) -> bool:
        """Use up the early report of this fall, if any. One report stands for one fall, so a second is never lost."""
        for place, early in enumerate(self._reported_early):
            if early.start < bout.stop and bout.start < early.stop:
                del self._reported_early[place]
                return True
        return False

    def _is_fall_event(self, verdict: Verdict) -> bool:
        """Tell whether the caller of a live source will report this verdict as a fall."""
        if self._early_falls_from is None:
            return False
        return float(verdict.probabilities[self._model.classes.fall]) >= self._early_falls_from

    def _forget(self) -> None:
        """Drop whatever neither the next hop nor the open bout can need."""
        reach = self._model.reach
        needed = self.judged_until
        self._sightings = [each for each in self._sightings if each.tick >= needed - max(reach, MARGIN)]
        self._reported_early = [bout for bout in self._reported_early if bout.stop > needed]
        self._crops.forget(min(needed, self._next_hop - reach))

    def _window(self, start: int, stop: int) -> Window:
        nearby = [each for each in self._sightings if start - MARGIN <= each.tick < stop + MARGIN]
        return Window.of(nearby).cut(start, stop) if nearby else Window.empty(start, stop - start)

    def _judge(self, bout: Bout) -> Verdict:
        reach = max(self._model.reach, MARGIN)
        context = self._window(bout.start - reach, bout.stop + reach)
        probabilities = self._model.judge(bout, context, self._crops)
        if not self._own_falls:
            probabilities = self._model.classes.without_fall(probabilities)
        return Verdict(self._number, bout, probabilities, context)


def _has_dropped(recent: Sequence[Sighting]) -> bool:
    """Tell whether the top of someone's last box lies well below that of an earlier one."""
    for earlier in recent:
        _, top, _, bottom = earlier.box
        if recent[-1].box[1] - top > EARLY_FALLS.min_drop * (bottom - top):
            return True
    return False
