"""A reading is all that a model makes of one recording, for `classify`, `evaluate` and calibration."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from wardsight.actions.crop_buffer import Encodings
from wardsight.actions.decisions import Classes, of_clip
from wardsight.actions.model import Model
from wardsight.actions.recogniser import Scores, Verdict
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.records import Gap, Span, Summary
from wardsight.pipeline.accounting import account_for_time
from wardsight.pipeline.observations import Observation, Seen
from wardsight.pipeline.recognition import recognise_actions

MIN_OVERLAP = 0.3
"""The share of a bout or of a span, whichever is shorter, that must lie in the other for the bout to count."""


class Reading:
    """This collects the observations of one recording.

    verdicts: one for each bout. gaps: the time that was not watched. summary: the recording's.
    readable: True if someone in it could be judged.
    """

    def __init__(self, classes: Classes, stream: Iterable[Observation]) -> None:
        self.classes, self.readable = classes, False
        self.verdicts: list[Verdict] = []
        self.gaps: list[Gap] = []
        self._most_active: dict[int, Floats] = {}  # for each second, the tick that most resembled an action
        for observation in stream:
            match observation:
                case Seen():
                    self.readable = self.readable or bool(observation.people.readable.any())
                case Scores():
                    self._note(observation)
                case Verdict():
                    self.verdicts.append(observation)
                case Gap():
                    self.gaps.append(observation)
                case Summary():
                    self.summary = observation

    def _note(self, hop: Scores) -> None:
        place = int(hop.scores[:, 0].argmin())
        second, row = (hop.start + place) // FPS, np.exp(hop.scores[place])
        self._most_active[second] = min(self._most_active.get(second, row), row, key=lambda row: row[0])

    def within(self, span: Span | None) -> list[Verdict]:
        """Return the verdicts on bouts that lie largely in these seconds, or fill much of them."""
        if span is None:
            return self.verdicts
        first, stop = span[0] * FPS, span[1] * FPS
        return [
            verdict
            for verdict in self.verdicts
            if min(stop, verdict.bout.stop) - max(first, verdict.bout.start)
            >= MIN_OVERLAP * min(stop - first, len(verdict.bout.scores))
        ]

    def likeliest(self, span: Span | None = None) -> Verdict | None:
        """Return the verdict that is likeliest to be an action, in the whole recording or in these seconds."""
        return min(self.within(span), key=lambda verdict: verdict.probabilities[0], default=None)

    def probabilities(self, span: Span | None = None) -> Floats:
        """Return the class probabilities of the whole recording, or of these seconds, taken as one clip."""
        seconds = range(int(span[0]), int(span[1]) + 1) if span else self._most_active
        rows = [self._most_active[second] for second in seconds if second in self._most_active]
        otherwise = min(rows, key=lambda row: row[0], default=self.classes.nothing)
        return of_clip([(verdict.bout, verdict.probabilities) for verdict in self.within(span)], otherwise)


def read_tracked(
    model: Model, tracked: Iterable[tuple[Frame | None, People]], cached: Encodings | None = None
) -> Reading:
    """Pass frames whose people are known already, as from the feature cache, through the rest of the pipeline."""
    stream = chain[Observation]((Seen(people, frame) for frame, people in tracked), [Summary("")])
    recognised = recognise_actions(stream, model, cached=cached)
    return Reading(model.classes, account_for_time(recognised, "", model.finder.personal))
