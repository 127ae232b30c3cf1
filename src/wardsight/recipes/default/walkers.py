"""People who just walk and stand, from every side and in crowds, for a site that has given few `other` clips.

The idle moments of its own clips show only its actors, facing the camera as they do to act.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from wardsight.core.frame import FPS
from wardsight.core.labels import OTHER
from wardsight.perception.finders import POSES
from wardsight.training.clip_features import ClipFeatures
from wardsight.training.clips import Clip
from wardsight.training.datasets.samples import Sample

WALKERS = Path(__file__).parents[2] / "builtin" / "walkers.tracks"
ENOUGH = 50
"""With this many `other` clips, a site needs none."""


def walkers_for(clips: Sequence[Clip], folds: int) -> list[Clip]:
    """An `other` clip for each fold. There are none if walking is one of the site's classes."""
    labels = [clip.sample.label for clip in clips]
    if labels.count(OTHER) >= ENOUGH or any(re.search(r"\b(walk|stand|run|pac(e|ing))", label) for label in labels):
        return []
    clip_features = ClipFeatures(WALKERS, WALKERS.stem, POSES)
    share = clip_features.ticks / FPS / folds
    return [
        Clip(Sample(WALKERS, OTHER, around=(k * share, (k + 1) * share)), 0, k, [clip_features]) for k in range(folds)
    ]
