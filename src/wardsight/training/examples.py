"""Tracks with a class for every tick: what every recipe learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wardsight.actions.bouts import IGNORED, Bout
from wardsight.core import boxes
from wardsight.core.arrays import Ints
from wardsight.core.window import Window
from wardsight.training.clip_features import ClipFeatures
from wardsight.training.clips import Clip


@dataclass(frozen=True, eq=False)
class Example:
    """One person in one view of a clip. targets: (ticks,) classes, 0 for none, or `IGNORED`."""

    clip: Clip
    view: ClipFeatures
    person: int
    window: Window
    targets: Ints

    def truth(self, bout: Bout) -> int | None:
        """The class of a bout that a model found in this person, or None where the labels do not tell."""
        first, stop = (max(tick - self.window.start, 0) for tick in (bout.start, bout.stop))
        targets, acted = self.targets[first:stop], (self.targets > 0).sum()
        if acted and (targets > 0).sum() >= min(0.3 * len(bout.scores), 0.7 * acted):
            return self.clip.label
        return 0 if (targets == 0).sum() >= 0.7 * len(bout.scores) else None


def examples_of(clip: Clip, actor: Window | None = None, targets: Ints | None = None) -> Iterator[Example]:
    """The `actor` of the plain view, with the same `targets` in every view. Without one, everyone does nothing.

    Bystanders of an action are left out, since they may well be doing it too.
    """
    for view in clip.views:
        for number, track in clip.tracks(view).items():
            if actor is None or targets is None:
                yield Example(clip, view, number, track, np.where(track.present, 0, IGNORED))
                continue
            window = track.cut(actor.start, actor.stop)
            both = window.present & actor.present
            expected = view.view.move(actor.xyxy) if view.view else actor.xyxy
            if both.sum() >= min(5, len(actor)) and np.median(boxes.iou(window.xyxy, expected)[both]) > 0.3:
                yield Example(clip, view, number, window, np.where(both, targets, IGNORED))
