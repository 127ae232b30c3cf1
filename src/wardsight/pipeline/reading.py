"""A reading is all that a model makes of one recording, for `classify`, `evaluate` and calibration."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from itertools import chain

import numpy as np

from wardsight.actions.crop_buffer import Encodings
from wardsight.actions.decisions import Classes, of_clip
from wardsight.actions.falls.descents import UNTRACKED
from wardsight.actions.joining import Joined
from wardsight.actions.model import Model
from wardsight.actions.recogniser import Scores, Verdict
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS, Frame
from wardsight.core.labels import OTHER, SYMPTOMS
from wardsight.core.people import People
from wardsight.core.records import Gap, Senses, Span, Summary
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
        self._joined: list[Joined] = []
        # For each second and person, this has the tick that most resembled an action.
        self._most_active = defaultdict[int, dict[int, Floats]](dict)
        for observation in stream:
            match observation:
                case Seen():
                    self.readable = self.readable or bool(observation.people.readable.any())
                case Scores():
                    self._note(observation)
                case Verdict():
                    self.verdicts.append(observation)
                case Joined():
                    self._joined.append(replace(observation, seen=None, context=None))
                case Gap():
                    self.gaps.append(observation)
                case Summary():
                    self.summary = observation

    def _note(self, hop: Scores) -> None:
        place = int(hop.scores[:, 0].argmin())
        second, row = (hop.start + place) // FPS, np.exp(hop.scores[place])
        by_person = self._most_active[second]
        by_person[hop.person] = min(by_person.get(hop.person, row), row, key=lambda row: row[0])

    def of_person(self, person: int | None) -> Reading:
        """Return what was seen of one person, and of anyone who was never tracked."""
        own = copy(self)
        own.verdicts = [verdict for verdict in self.verdicts if verdict.person in (person, UNTRACKED)]
        own._most_active = defaultdict(dict)
        for second, by_person in self._most_active.items():
            if person in by_person:
                own._most_active[second][person] = by_person[person]
        return own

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
        rows = [row for second in seconds for row in self._most_active.get(second, {}).values()]
        otherwise = min(rows, key=lambda row: row[0], default=self.classes.nothing)
        return of_clip([(verdict.bout, verdict.probabilities) for verdict in self.within(span)], otherwise)

    def with_sound(self) -> tuple[dict[str, float], dict[str, Senses]]:
        """Return the whole recording's probabilities by label, from sight and sound, and the evidence for each label.

        Each kind of sound has the probability of its surest bout, and what was only seen shares the rest.
        """
        scores = self.classes.by_name(self.probabilities())
        evidence: dict[str, Senses] = dict.fromkeys(scores, "sight" if self.summary.frames else "sound")
        kinds = defaultdict[str, list[Joined]](list)
        for joined in self._joined:
            label = next(iter(joined.probabilities))
            kinds[SYMPTOMS[0] if label in SYMPTOMS else label].append(joined)
        surest = [
            max(bouts, key=lambda joined: joined.confidence)
            for bouts in kinds.values()
            if any(joined.by_sound for joined in bouts)
        ]
        for joined in sorted(surest, key=lambda joined: joined.confidence):
            seen = sum(scores.get(label, 0) for label in joined.probabilities)
            if joined.confidence < seen and not any(each.evidence != "sound" for each in self._joined):
                continue  # a sound that went to nobody says nothing against what was seen
            rest = {label: score for label, score in scores.items() if label not in joined.probabilities}
            rest[OTHER] += max(seen - joined.confidence, 0) + 1e-12
            share = (1 - joined.confidence) / sum(rest.values())
            scores = {label: score * share for label, score in rest.items()} | dict(joined.probabilities)
            evidence |= dict.fromkeys(joined.probabilities, joined.evidence)
        return scores, evidence


def read_tracked(
    model: Model, tracked: Iterable[tuple[Frame | None, People]], cached: Encodings | None = None
) -> Reading:
    """Pass frames whose people are known already, as from the feature cache, through the rest of the pipeline."""
    stream = chain[Observation]((Seen(people, frame) for frame, people in tracked), [Summary("")])
    recognised = recognise_actions(stream, model, cached=cached)
    return Reading(model.classes, account_for_time(recognised, "", model.finder.personal))
