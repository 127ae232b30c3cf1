"""This module turns class probabilities into a clip's label, or into an event."""

from collections.abc import Mapping, Sequence

import numpy as np

from wardsight.actions.bouts import Bout
from wardsight.actions.thresholds import DEFAULT_THRESHOLDS, Decision, Thresholds
from wardsight.core.arrays import Floats, Ints
from wardsight.core.labels import FALL, OTHER, SYMPTOMS


class Classes:
    """This class holds a model's classes, and the rules for choosing among them.

    names: with `other` first.
    kinds: (classes,) a number for each. The symptoms share one, since their probabilities count together.
    fall: the index of that class, or None.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        first_symptom = next((index for index, name in enumerate(names) if name in SYMPTOMS), 0)
        self.kinds: Ints = np.array([first_symptom if name in SYMPTOMS else i for i, name in enumerate(names)])
        self.fall = names.index(FALL) if FALL in names else None

    def __len__(self) -> int:
        return len(self.names)

    @property
    def nothing(self) -> Floats:
        """Return the probabilities for when there is nobody to judge."""
        return np.eye(len(self))[0]

    def without_fall(self, probabilities: Floats) -> Floats:
        """Return the probabilities with that of a fall given to `other`."""
        is_fall = np.arange(len(self)) == self.fall
        return probabilities * ~is_fall + self.nothing * probabilities[is_fall].sum()

    def options(self, probabilities: Floats) -> list[Decision]:
        """Return each kind of event that a bout might be, as its likeliest label and its total, the highest first."""
        totals = np.bincount(self.kinds, probabilities)
        return [
            (self.names[np.where(self.kinds == kind, probabilities, -1).argmax()], float(totals[kind]))
            for kind in sorted(set(self.kinds[1:].tolist()), key=lambda kind: (-totals[kind], kind))
        ]

    def decide(self, probabilities: Floats, thresholds: Thresholds = DEFAULT_THRESHOLDS) -> Decision | None:
        """Return the label and confidence of the event that a bout amounts to, if any."""
        return thresholds.choose(self.options(probabilities))

    def by_name(self, probabilities: Floats) -> dict[str, float]:
        """Return the probabilities by the names of their classes."""
        return dict(zip(self.names, probabilities.tolist(), strict=True))

    def label(self, probabilities: Floats) -> str:
        """Return a clip's label, as `label_of` does."""
        return label_of(self.by_name(probabilities))


def label_of(scores: Mapping[str, float]) -> str:
    """Return a clip's label from its probabilities. It is `other` only if that is likelier than all else together."""
    return OTHER if scores[OTHER] > 0.5 else max((name for name in scores if name != OTHER), key=scores.__getitem__)


def ranked(scores: Mapping[str, float]) -> dict[str, float]:
    """Return probabilities rounded, and with the highest first."""
    return {name: round(scores[name], 3) for name in sorted(scores, key=lambda name: -scores[name])}


def of_clip(judged: Sequence[tuple[Bout, Floats]], otherwise: Floats) -> Floats:
    """Return a clip's probabilities from those of its bouts, or `otherwise` if it has none.

    The clip holds an action if its surest bout does, and the bouts vote on which.
    """
    if not judged:
        return otherwise
    votes = np.sum([probabilities[1:] * bout.activity.sum() for bout, probabilities in judged], axis=0) + 1e-30
    nothing = min(probabilities[0] for _, probabilities in judged)
    return np.concatenate([[nothing], (1 - nothing) * votes / votes.sum()])
