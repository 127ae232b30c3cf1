"""Held-out bouts are those that watching would find in the training clips, by networks that have not seen them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from wardsight.actions.bouts import Bout, bouts_in
from wardsight.actions.crop_buffer import key_of
from wardsight.actions.crops import representative_ticks
from wardsight.actions.decisions import Classes
from wardsight.actions.features.appearance import ENCODER
from wardsight.actions.features.bout_summary import summarise_bout
from wardsight.actions.networks.skeleton_ensemble import tick_scores
from wardsight.actions.networks.tcn import TCN
from wardsight.core.arrays import Floats
from wardsight.core.window import Window
from wardsight.recipes.default.heads import visual_classes
from wardsight.recipes.default.settings import FIT
from wardsight.runtime.progress import Progress, in_parallel, tracked
from wardsight.training.clip_extractor import CropGroup
from wardsight.training.clip_features import ClipFeatures
from wardsight.training.clips import Clip
from wardsight.training.examples import Example


@dataclass(frozen=True)
class HeldOutBout:
    """This is one bout of one person, in one view of a training clip.

    truth: its class, or None where the labels do not tell.
    embeddings: the appearance network's (crops, dimensions) output, if it was run.
    """

    clip: Clip
    view: ClipFeatures
    person: int
    bout: Bout
    window: Window
    truth: int | None
    embeddings: Floats | None = None

    @cached_property
    def summary(self) -> Floats:
        """The bout's poses are summed up in this one row of features."""
        return summarise_bout(self.bout, self.window)


def held_out_bouts(
    clips: Sequence[Clip],
    examples: Sequence[Example],
    networks: Sequence[TCN],
    classes: Classes,
    progress: Progress,
) -> list[HeldOutBout]:
    """Find the bouts in every view of every clip. `networks[k]` must not have learnt from fold k."""
    known = {(example.clip, example.view, example.person): example for example in examples}
    bouts = []
    for clip in tracked(clips, len(clips), "Scoring held-out clips", progress):
        for view in clip.views:
            for person, track in clip.tracks(view).items():
                example = known.get((clip, view, person))
                for bout in bouts_in(track.start, scores_of(networks[clip.fold], track), classes.kinds, classes.fall):
                    bouts.append(HeldOutBout(clip, view, person, bout, track, example.truth(bout) if example else None))
    return bouts


def scores_of(network: TCN, track: Window) -> Floats:
    """Return one network's (ticks, classes) log probabilities for a whole track."""
    with torch.no_grad():
        return tick_scores(track, lambda features: network(torch.from_numpy(features)).numpy())


def with_embeddings(bouts: Sequence[HeldOutBout], classes: Classes, progress: Progress) -> list[HeldOutBout]:
    """Add embeddings to the bouts that the appearance head learns from or is measured on."""
    visual = visual_classes(classes)
    bouts_per_view = sum(not each.view.view and each.truth in visual for each in bouts)
    by_view = defaultdict[ClipFeatures, list[int]](list)
    for index, each in enumerate(bouts):
        earlier_bouts = each.clip.views.index(each.view) * bouts_per_view
        for_training = each.truth in visual and earlier_bouts < FIT.enough_embedded_bouts
        for_measuring = not each.view.view
        if len(visual) > 1 and each.view.has_pixels and (for_training or for_measuring):
            by_view[each.view].append(index)

    def embed(view: ClipFeatures) -> dict[int, HeldOutBout]:
        wanted = {index: _crops_to_embed(bouts[index]) for index in by_view[view]}
        found = view.encoded(ENCODER, {group for groups in wanted.values() for group in groups})
        return {
            index: replace(bouts[index], embeddings=np.array([found[key_of(*group)] for group in groups], np.float32))
            for index, groups in wanted.items()
            if groups
        }

    parts = in_parallel(embed, list(by_view), "Running the appearance network", progress)
    embedded = {index: each for part in parts for index, each in part.items()}
    return [embedded.get(index, each) for index, each in enumerate(bouts)]


def _crops_to_embed(found: HeldOutBout) -> list[CropGroup]:
    ticks_with_crops = ENCODER.kept(found.view.sighted[found.person])
    return [(found.person, (tick,)) for tick in representative_ticks(found.bout, ticks_with_crops)]
