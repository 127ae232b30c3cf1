"""The bouts that watching would find in the training clips, each by the network that has not seen its clip."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from wardsight.actions.bouts import Bout, bouts_in
from wardsight.actions.crop_buffer import key_of
from wardsight.actions.crops import telling_ticks
from wardsight.actions.decisions import Classes
from wardsight.actions.features.appearance import ENCODER
from wardsight.actions.features.bout_summary import summarise_bout
from wardsight.actions.networks.tcn import TCN
from wardsight.core.arrays import Floats
from wardsight.core.window import Window
from wardsight.recipes.default.heads import visual_classes
from wardsight.recipes.default.model import tick_scores
from wardsight.runtime.progress import Progress, in_parallel, tracked
from wardsight.training.clip_extractor import CropGroup
from wardsight.training.clip_features import ClipFeatures
from wardsight.training.clips import Clip
from wardsight.training.examples import Example

ENOUGH = 1200
"""Bouts for the appearance head. It gets no further views of the clips once it has so many."""


@dataclass(frozen=True)
class HeldOutBout:
    """truth: the class, or None where the labels do not tell. looks: (crops, dimensions) if they were taken."""

    clip: Clip
    view: ClipFeatures
    person: int
    bout: Bout
    window: Window
    truth: int | None
    looks: Floats | None = None

    @cached_property
    def summary(self) -> Floats:
        return summarise_bout(self.bout, self.window)


def held_out_bouts(
    clips: Sequence[Clip],
    examples: Sequence[Example],
    networks: Sequence[TCN],
    classes: Classes,
    progress: Progress,
) -> list[HeldOutBout]:
    known = {(example.clip, example.view, example.person): example for example in examples}
    trials = []
    for clip in tracked(clips, len(clips), "Scoring held-out clips", progress):
        for view in clip.views:
            for person, track in clip.tracks(view).items():
                example = known.get((clip, view, person))
                for bout in bouts_in(track.start, _scores(networks[clip.fold], track), classes.kinds, classes.fall):
                    trials.append(
                        HeldOutBout(clip, view, person, bout, track, example.truth(bout) if example else None)
                    )
    return trials


def _scores(network: TCN, track: Window) -> Floats:
    with torch.no_grad():
        return tick_scores(track, lambda features: network(torch.from_numpy(features)).numpy())


def with_embeddings(trials: Sequence[HeldOutBout], classes: Classes, progress: Progress) -> list[HeldOutBout]:
    """Add looks to the trials that the appearance head learns from or is measured on."""
    visual, by_view = visual_classes(classes), defaultdict[ClipFeatures, list[int]](list)
    plain = sum(not trial.view.view and trial.truth in visual for trial in trials)
    for index, trial in enumerate(trials):
        needed = trial.truth in visual and trial.clip.views.index(trial.view) * plain < ENOUGH
        if len(visual) > 1 and trial.view.has_pixels and (needed or not trial.view.view):
            by_view[trial.view].append(index)

    def look(view: ClipFeatures) -> dict[int, HeldOutBout]:
        wanted = {index: _telling(trials[index]) for index in by_view[view]}
        found = view.encoded(ENCODER, {group for groups in wanted.values() for group in groups})
        looks = {index: [found[key_of(*group)] for group in groups] for index, groups in wanted.items() if groups}
        return {index: replace(trials[index], looks=np.array(rows, np.float32)) for index, rows in looks.items()}

    parts = in_parallel(look, list(by_view), "Running the appearance network", progress)
    looked = {index: trial for part in parts for index, trial in part.items()}
    return [looked.get(index, trial) for index, trial in enumerate(trials)]


def _telling(trial: HeldOutBout) -> list[CropGroup]:
    return [
        (trial.person, (tick,)) for tick in telling_ticks(trial.bout, ENCODER.kept(trial.view.sighted[trial.person]))
    ]
