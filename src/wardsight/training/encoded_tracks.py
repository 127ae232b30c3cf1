"""Recipes that read pixels train on encoded tracks: each person's crops, run through a frozen encoder."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from wardsight.actions.bouts import IGNORED
from wardsight.actions.crop_buffer import CropEncoder, Ticks, key_of
from wardsight.actions.decisions import Classes
from wardsight.actions.features.skeleton import skeleton_features
from wardsight.core.arrays import Floats, Ints
from wardsight.core.window import Window
from wardsight.perception.finders import POSES
from wardsight.runtime.progress import Progress, in_parallel
from wardsight.training.clip_extractor import CropGroup
from wardsight.training.clip_features import ClipFeatures
from wardsight.training.clips import Clip
from wardsight.training.examples import Example
from wardsight.training.localisation import discriminant_localiser, localise_actions

PROJECTED_DIMENSIONS = 384
"""To localise actions, encodings are reduced to this many dimensions by a random projection."""


@dataclass(frozen=True)
class EncodedTrack:
    """These are the encodings of one person in one clip.

    ticks: the middle tick of each group of crops, rising. rows: each group's encoding, in half precision.
    """

    ticks: Ints
    rows: Floats

    def within(self, window: Window) -> EncodedTrack:
        """Return the part that lies in this window."""
        inside = slice(*np.searchsorted(self.ticks, [window.start, window.stop]))
        return EncodedTrack(self.ticks[inside], self.rows[inside])

    def targets(self, example: Example) -> Ints:
        """Return the example's class at each of these ticks, or `IGNORED` outside it."""
        places = self.ticks - example.window.start
        inside = (places >= 0) & (places < len(example.targets))
        return np.where(inside, example.targets[np.where(inside, places, 0)], IGNORED)


EncodedTracks = dict[tuple[Clip, int], EncodedTrack]


def one_by_one(kept: Sequence[int]) -> list[Ticks]:
    """Put each tick into a group of its own."""
    return [(tick,) for tick in kept]


def encode_clips(
    clips: Sequence[Clip],
    encoder: CropEncoder,
    progress: Progress,
    groups_of: Callable[[list[int]], list[Ticks]] = one_by_one,
) -> EncodedTracks:
    """Encode everyone in each clip as it was recorded, by clip and person.

    groups_of: divides the ticks that have a crop into the groups to encode.
    """
    by_view = defaultdict(list)
    for clip in clips:
        by_view[clip.views[0]].append(clip)

    def of_view(view: ClipFeatures) -> EncodedTracks:
        groups = {
            (clip, person): groups_of([t for t in encoder.kept(view.sighted[person]) if track.start <= t < track.stop])
            for clip in by_view[view]
            for person, track in clip.tracks(view).items()
        }
        wanted: set[CropGroup] = {(person, ticks) for (_, person), own in groups.items() for ticks in own}
        found = view.encoded(encoder, wanted)
        return {
            key: EncodedTrack(
                np.array([(g[0] + g[-1]) // 2 for g in own]), np.array([found[key_of(key[1], g)] for g in own])
            )
            for key, own in groups.items()
            if own
        }

    parts = in_parallel(of_view, list(by_view), "Encoding the pictures", progress)
    return {key: each for part in parts for key, each in part.items()}


def localise_encoded(
    clips: Sequence[Clip], classes: Classes, encodings: EncodedTracks, values: slice = slice(None)
) -> list[Example]:
    """Localise each clip's action, and return the examples that have encodings.

    values: the part of each flattened encoding to go by, where there are no poses.
    """
    size = len(next(iter(encodings.values())).rows[0].ravel()[values]) if encodings else 0
    projection = np.random.default_rng(0).standard_normal((size, PROJECTED_DIMENSIONS), np.float32)

    @cache
    def projected(clip: Clip, person: int) -> Floats:
        rows = encodings[clip, person].rows
        return rows.reshape(len(rows), -1)[:, values].astype(np.float32) @ projection

    def features(example: Example) -> Floats:
        if (own := encodings.get((example.clip, example.person))) is None:
            return np.zeros((len(example.window), PROJECTED_DIMENSIONS), np.float32)
        ticks = np.arange(example.window.start, example.window.stop)
        return projected(example.clip, example.person)[np.searchsorted((own.ticks[1:] + own.ticks[:-1]) / 2, ticks)]

    def skeleton(example: Example) -> Floats:
        return skeleton_features([example.window])[0]

    # A pose shows an action's start and end far more sharply than a crop does.
    posed = clips[0].views[0].finder is POSES
    examples = localise_actions(clips, classes, discriminant_localiser(skeleton if posed else features, classes))
    return [example for example in examples if (example.clip, example.person) in encodings]
