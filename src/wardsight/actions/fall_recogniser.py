"""This module judges each candidate for a fall, and gives one verdict for each time that someone went down."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from wardsight.actions.bouts import SHORTEST, Bout
from wardsight.actions.decisions import Classes
from wardsight.actions.falls.descents import UNTRACKED, Descent
from wardsight.actions.falls.detector import Embed, FallDetector, embed_frame
from wardsight.actions.falls.features import boxes_by_tick, span_of
from wardsight.actions.falls.scanner import Candidate, CandidateScanner
from wardsight.actions.recogniser import Verdict
from wardsight.core import boxes
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.window import Window


@dataclass(frozen=True)
class FallSettings:
    """These numbers say which candidates are judged, and when a verdict is given. Times are in ticks.

    negligible: a less likely candidate gets no verdict.
    dismissed, same_box: after a candidate as unlikely as this, that person's pictures are not read again while their
        box overlaps its box by more.
    certain: a likelier candidate in a recording gets its verdict at once, which saves reading more pictures.
    wait: otherwise a verdict waits this long, in case a later picture of the same descent is clearer.
    same_fall: a descent that begins within this time of a reported fall, at its place, is a part of that fall.
    near: the lengths of a body within which two boxes may be of one person.
    nested: they are of two people if, before they fell, no more of the smaller box than this lay in the larger.
    max_queued: candidates that may wait for the picture network on a live source. Beyond that its frames wait.
    """

    negligible: float = 0.02
    dismissed: float = 0.002
    same_box: float = 0.75
    certain: float = 0.96
    wait: int = 25
    same_fall: int = 5 * FPS
    near: float = 0.75
    nested: float = 0.6
    max_queued: int = 8


SETTINGS = FallSettings()

_EXECUTOR = ThreadPoolExecutor(1, thread_name_prefix="wardsight-falls")
"""Live sources share this thread. It is their own, so that a fall never waits behind a search of an empty room."""


@dataclass(frozen=True)
class _Judged:
    descent: Descent
    probability: float


class FallRecogniser:
    """This finds the falls in one source, and is used as a `Recogniser` is.

    threshold: the probability from which the caller takes a verdict for a fall.
    live: True to read pictures on another thread, and to report a fall as soon as one reaches the threshold. A live
        source has the same candidates as its recording, so it finds the same falls.
    """

    def __init__(
        self, detector: FallDetector, classes: Classes, threshold: float, live: bool = False, embed: Embed = embed_frame
    ) -> None:
        self._detector, self._classes, self._embed = detector, classes, embed
        self._threshold, self._live = threshold, live
        self._at_once_from = threshold if live else max(threshold, SETTINGS.certain)
        self._scanner = CandidateScanner()
        self._queued = deque[Future[_Judged]]()
        self._waiting: list[tuple[int, _Judged]] = []  # the likeliest at each place, with the tick at which it is due
        self._reported = deque[Descent](maxlen=32)
        self._dismissed = deque[Descent](maxlen=32)

    def add(self, frame: Frame | None, people: People) -> Iterator[Verdict]:
        """Take the next frame, and yield the verdicts that are ready. Saved tracks have no frame, and get none."""
        if frame:
            yield from self._take(self._scanner.add(frame, people))
            yield from self._release(people.tick)

    def finish(self) -> Iterator[Verdict]:
        """Judge what is left, at the end of a source or at a break in it."""
        yield from self._take(self._scanner.finish())
        self._scanner = CandidateScanner()
        while self._queued:
            yield from self._weigh(self._queued.popleft().result())
        yield from self._release(np.inf)

    def _take(self, candidates: list[Candidate]) -> Iterator[Verdict]:
        for candidate in candidates:
            if self._live:
                self._queued.append(_EXECUTOR.submit(self._judge, candidate))
            else:
                yield from self._weigh(self._judge(candidate))
        while self._queued and (self._queued[0].done() or len(self._queued) > SETTINGS.max_queued):
            yield from self._weigh(self._queued.popleft().result())

    def _judge(self, candidate: Candidate) -> _Judged:
        descent = candidate.descent
        if self._was_reported(descent) or self._was_dismissed(descent):
            return _Judged(descent, 0.0)
        probability = self._detector.probability(candidate, self._embed)
        if probability < SETTINGS.dismissed:
            self._dismissed.append(descent)
        return _Judged(descent, probability)

    def _was_dismissed(self, descent: Descent) -> bool:
        """Return whether this person has just been found to be nowhere near a fall, and has not moved since."""
        return any(
            (other.person, other.lost) == (descent.person, descent.lost)
            and descent.tick - other.tick <= SETTINGS.wait
            and boxes.iou(other.last.box, descent.last.box) > SETTINGS.same_box
            for other in list(self._dismissed)
        )

    def _weigh(self, judged: _Judged) -> Iterator[Verdict]:
        """Keep the likeliest candidate at each place, and report it now if nothing is gained by waiting."""
        if judged.probability < min(SETTINGS.negligible, self._threshold) or self._was_reported(judged.descent):
            return
        rivals = [entry for entry in self._waiting if _may_be_one_body(entry[1].descent, judged.descent)]
        self._waiting = [entry for entry in self._waiting if not any(entry is rival for rival in rivals)]
        best = max([judged, *(rival for _, rival in rivals)], key=lambda each: each.probability)
        if best.probability >= self._at_once_from:
            yield self._verdict(best)
        else:
            self._waiting.append((min([judged.descent.tick + SETTINGS.wait, *(due for due, _ in rivals)]), best))

    def _release(self, tick: float) -> Iterator[Verdict]:
        ready = [judged for due, judged in self._waiting if due <= tick]
        self._waiting = [(due, judged) for due, judged in self._waiting if due > tick]
        yield from (self._verdict(judged) for judged in ready if not self._was_reported(judged.descent))

    def _was_reported(self, descent: Descent) -> bool:
        earlier = [fall for fall in list(self._reported) if _may_be_one_body(fall, descent)]
        return any(span_of(descent)[0] <= fall.tick + SETTINGS.same_fall for fall in earlier)

    def _verdict(self, judged: _Judged) -> Verdict:
        descent = judged.descent
        if judged.probability >= self._threshold:
            self._reported.append(descent)
        probabilities = self._classes.nothing * (1 - judged.probability)
        probabilities[self._classes.fall] = judged.probability
        start, stop = span_of(descent)
        scores = np.tile(np.log(probabilities + 1e-12), (max(stop - start, SHORTEST), 1))
        context = replace(Window.of(descent.track), xyxy=boxes_by_tick(descent).astype(np.float32))
        return Verdict(descent.person, Bout(start, scores), probabilities, context)


def _may_be_one_body(one: Descent, other: Descent) -> bool:
    """Return whether two descents may be one person's. A body on the floor often gets several boxes and numbers."""
    if one.person == other.person != UNTRACKED:
        return True
    reach = SETTINGS.near * max(one.length, other.length) * np.array([-1, -1, 1, 1])
    if not boxes.shared_area(one.last.box + reach, other.last.box):
        return False
    began = min(span_of(one)[0], span_of(other)[0])
    posed = {seen.tick: seen.box for seen in one.track if seen.metre and seen.tick <= began}
    together = [boxes.nested(posed[seen.tick], seen.box) for seen in other.track if seen.metre and seen.tick in posed]
    return not together or bool(np.median(together) > SETTINGS.nested)
