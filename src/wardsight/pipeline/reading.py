"""All that a model makes of one recording. `classify`, `evaluate` and calibration read clips here, as `watch` would."""

from collections.abc import Iterable

import numpy as np

from wardsight.actions.crop_buffer import Encodings
from wardsight.actions.decisions import of_clip
from wardsight.actions.model import Model
from wardsight.actions.recogniser import Recogniser, Scores, Step, Verdict
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.core.records import Span

NEEDS_PIXELS = "this model needs the pictures, which saved tracks do not hold"


class Reading:
    """frames: how many were read. readable: someone in them could be judged."""

    def __init__(self, model: Model, steps: Iterable[Step], cached: Encodings | None = None) -> None:
        self.classes, self.frames, self.readable = model.classes, 0, False
        self.verdicts: list[Verdict] = []
        self._liveliest: dict[int, Floats] = {}
        recogniser = Recogniser(model, cached)
        for frame, people in steps:
            self.frames, self.readable = self.frames + 1, self.readable or bool(people.readable.any())
            self._keep(recogniser.add(frame, people))
        self._keep(recogniser.finish())

    def _keep(self, results: Iterable[Verdict | Scores]) -> None:
        for result in results:
            if isinstance(result, Scores):
                self._note(result.start, result.scores)
            else:
                self.verdicts.append(result)

    def _note(self, start: int, scores: Floats) -> None:
        """Keep, for each second, the tick that most resembled an action."""
        place = int(scores[:, 0].argmin())
        second, row = (start + place) // FPS, np.exp(scores[place])
        self._liveliest[second] = min(self._liveliest.get(second, row), row, key=lambda row: row[0])

    def within(self, span: Span | None) -> list[Verdict]:
        """The verdicts on bouts that lie mostly in these seconds, or fill most of them."""
        if span is None:
            return self.verdicts
        first, stop = span[0] * FPS, span[1] * FPS
        return [
            verdict
            for verdict in self.verdicts
            if min(stop, verdict.bout.stop) - max(first, verdict.bout.start)
            >= 0.3 * min(stop - first, len(verdict.bout.scores))
        ]

    def likeliest(self, span: Span | None = None) -> Verdict | None:
        return min(self.within(span), key=lambda verdict: verdict.probabilities[0], default=None)

    def probabilities(self, span: Span | None = None) -> Floats:
        """Of the whole recording, or of these seconds, as one clip."""
        seconds = range(int(span[0]), int(span[1]) + 1) if span else self._liveliest
        rows = [self._liveliest[second] for second in seconds if second in self._liveliest]
        otherwise = min(rows, key=lambda row: row[0], default=self.classes.nothing)
        return of_clip([(verdict.bout, verdict.probabilities) for verdict in self.within(span)], otherwise)
