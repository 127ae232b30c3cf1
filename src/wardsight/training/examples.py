"""An example is a track with a class for every tick. Every recipe for clips learns from examples."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wardsight.actions.bouts import IGNORED, Bout
from wardsight.core import boxes
from wardsight.core.arrays import Ints
from wardsight.core.window import Window
from wardsight.training.clip_features import ClipFeatures
from wardsight.training.clips import Clip


@dataclass(frozen=True)
class MatchSettings:
    """These thresholds match bouts and tracks to labels. They are lenient, since most labels' times are estimates."""

    min_bout_share: float = 0.3
    """A bout is the labelled action if that fills this share of it."""
    min_action_share: float = 0.7
    """A bout is also the labelled action if it holds this share of that."""
    min_idle_share: float = 0.7
    """Otherwise, a bout is no action if this share of it is known to be idle."""
    min_shared_ticks: int = 5
    min_iou: float = 0.3
    """A track in another view is the actor if their boxes' median overlap exceeds this, over enough shared ticks."""


MATCH = MatchSettings()


@dataclass(frozen=True, eq=False)
class Example:
    """This is one person in one view of a clip. `targets` is (ticks,) classes: 0 for none, or `IGNORED`."""

    clip: Clip
    view: ClipFeatures
    person: int
    window: Window
    targets: Ints

    def truth(self, bout: Bout) -> int | None:
        """Return the class of a bout that a model found in this person, or None where the labels do not tell."""
        first, stop = (max(tick - self.window.start, 0) for tick in (bout.start, bout.stop))
        during = self.targets[first:stop]
        action_ticks = (self.targets > 0).sum()
        needed = min(MATCH.min_bout_share * len(bout.scores), MATCH.min_action_share * action_ticks)
        if action_ticks and (during > 0).sum() >= needed:
            return self.clip.label
        return 0 if (during == 0).sum() >= MATCH.min_idle_share * len(bout.scores) else None


def examples_of(clip: Clip, actor: Window | None = None, targets: Ints | None = None) -> Iterator[Example]:
    """Yield the `actor` of the plain view in every view, with the same `targets`. Without one, yield everyone as idle.

    Bystanders of an action are left out, since they may well be doing it too.
    """
    for view in clip.views:
        for number, track in clip.tracks(view).items():
            if actor is None or targets is None:
                yield Example(clip, view, number, track, np.where(track.present, 0, IGNORED))
                continue
            window = track.cut(actor.start, actor.stop)
            both = window.present & actor.present
            expected = view.view.move_boxes(actor.xyxy) if view.view else actor.xyxy
            long_enough = both.sum() >= min(MATCH.min_shared_ticks, len(actor))
            if long_enough and np.median(boxes.iou(window.xyxy, expected)[both]) > MATCH.min_iou:
                yield Example(clip, view, number, window, np.where(both, targets, IGNORED))
