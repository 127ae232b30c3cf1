"""Built-in tracks of people who only walk and stand serve as `other` clips for a site that has given few.

They show people from every side and in crowds. The idle moments of a site's own clips show only its actors, facing the
camera as they do to act.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from wardsight.core.frame import FPS
from wardsight.core.labels import OTHER
from wardsight.perception.finders import POSES
from wardsight.recipes.default.settings import FIT
from wardsight.training.clip_features import ClipFeatures
from wardsight.training.clips import Clip
from wardsight.training.datasets.samples import Sample

WALKERS = Path(__file__).parents[2] / "builtin" / "walkers.tracks"


def walkers_for(clips: Sequence[Clip], folds: int) -> list[Clip]:
    """Return one `other` clip for each fold, or none if the site has enough or walking is one of its classes."""
    labels = [clip.sample.label for clip in clips]
    walking_is_a_class = any(re.search(r"\b(walk|stand|run|pac(e|ing))", label) for label in labels)
    if labels.count(OTHER) >= FIT.enough_other_clips or walking_is_a_class:
        return []
    features = ClipFeatures(WALKERS, WALKERS.stem, POSES)
    seconds = features.ticks / FPS / folds
    return [
        Clip(Sample(WALKERS, OTHER, around=(fold * seconds, (fold + 1) * seconds)), 0, fold, [features])
        for fold in range(folds)
    ]
