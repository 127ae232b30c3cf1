"""A case is what the conditions learn from: the candidates of one clip, of which the likeliest decides it.

Invented cases pair one movement with the pictures of another, so that neither kind of evidence is trusted alone.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from falls import invented_tracks
from falls.cached_views import CachedView
from falls.clips import ROOMS
from falls.position_labels import landings, never_on_the_floor, sampled
from wardsight.actions.falls.descents import UNTRACKED, Descent
from wardsight.actions.falls.detector import read_pictures
from wardsight.actions.falls.features import Features, motion_features, picture_features
from wardsight.actions.falls.scanner import Candidate
from wardsight.perception.position import PositionHead

WEIGHTS = {
    "clip": 1.0, "fall in a film": 0.2, "slow fall": 0.6, "sitting down hard": 0.3, "lying down": 1.0,
    "stirring on the floor": 0.3, "dropping onto furniture": 0.3, "walking under the camera": 0.3,
}  # fmt: skip
"""How much each kind of case counts. They were chosen with each room left out."""


@dataclass(frozen=True)
class Look:
    """This is a movement, with the candidate of a view whose pictures go with it."""

    descent: Descent
    view: CachedView
    pictured: Candidate

    @cached_property
    def motion(self) -> Features:
        """These are the features of the movement."""
        return motion_features(self.descent)

    def features(self, head: PositionHead) -> Features:
        """Return those, and the features of the pictures as this head reads them."""
        return self.motion | picture_features(self.motion, *read_pictures(self.pictured, head, self.view.embed_frame))


@dataclass(frozen=True)
class Case:
    """This is one clip, or an invented one. kind: a key of `WEIGHTS`. folds: all that it draws on."""

    kind: str
    fall: bool
    looks: Sequence[Look]
    folds: frozenset[str]


def cases_in(views: Sequence[CachedView]) -> list[Case]:
    """Return a case for each view that has a candidate, and those that are invented from the falls."""
    rng = np.random.default_rng(0)
    cases, harmless, vanished, turning = [], defaultdict(list), defaultdict(list), defaultdict(list)
    for view in views:
        clip = view.clip
        in_a_room = clip.fall or clip.group not in ("hmdb", "everyday")
        looks = [Look(each.descent, view, each) for each in (view.candidates if in_a_room else sampled(view))]
        if looks:
            cases.append(_case("fall in a film" if clip.fall and clip.group == "hmdb" else "clip", clip.fall, looks))
        if never_on_the_floor(view):
            for look in looks:
                if look.descent.person != UNTRACKED:
                    (vanished if look.descent.lost else harmless)[clip.group].append(look)
        if clip.kind == "turning in bed":
            turning[clip.group] += looks
    for view in views:
        cases += _retimed(view, rng)
        cases += _paired(view, harmless, [look for looks in vanished.values() for look in looks], turning["beds"], rng)
    return cases


def _retimed(view: CachedView, rng: np.random.Generator) -> Iterator[Case]:
    landed = next((each for each in landings(view) if len(each.descent.track) > 8), None)
    if landed is None:
        return
    changes = [("slow fall", True, invented_tracks.slowed)]
    if view.clip.group in ROOMS and invented_tracks.from_standing(landed.descent):
        changes += [
            ("sitting down hard", True, invented_tracks.sitting_down_hard),
            ("lying down", False, invented_tracks.lying_down),
        ]
    for kind, fall, change in changes:
        yield _case(kind, fall, [Look(change(landed.descent, rng), view, landed)])


def _paired(
    view: CachedView,
    harmless: dict[str, list[Look]],
    vanished: Sequence[Look],
    turning: Sequence[Look],
    rng: np.random.Generator,
) -> Iterator[Case]:
    """Yield cases that are no fall, each with one half from this view's fall, if it has one."""
    landed = landings(view)
    if len(landed) == 2:
        stir, already_down = turning[rng.integers(len(turning))], replace(landed[1], before=landed[0].after)
        yield _case("stirring on the floor", False, [Look(stir.descent, view, already_down)], stir.view)
    if landed and view.clip.group in ROOMS and (fall := landed[0].descent).person != UNTRACKED:
        pool = harmless[rng.choice(["beds", "beds", "everyday", view.clip.group])]
        safe = pool[rng.integers(len(pool))]
        last = replace(fall.last, pose=safe.descent.last.pose, metre=safe.descent.last.metre)
        dropped = replace(safe, descent=replace(fall, track=(*fall.track[:-1], last)))
        yield _case("dropping onto furniture", False, [dropped], view)
        gone = vanished[rng.integers(len(vanished))]
        walked = replace(gone, descent=invented_tracks.walking_under_the_camera(gone.descent, rng))
        yield _case("walking under the camera", False, [walked])


def _case(kind: str, fall: bool, looks: Sequence[Look], *others: CachedView) -> Case:
    return Case(kind, fall, looks, frozenset(view.clip.fold for view in (looks[0].view, *others)))
