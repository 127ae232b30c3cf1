"""Where the user names no subject for a recipe that reads pixels, the training clips decide it."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from wardsight.core.errors import InputError
from wardsight.core.settings import Strict
from wardsight.perception.finders import POSES
from wardsight.training.clip_features import clip_features_of
from wardsight.training.datasets.samples import Sample

log = logging.getLogger(__name__)

CLIPS_TRIED = 8


def choose_subject[S: Strict](samples: Sequence[Sample], settings: S) -> S:
    """Set `subject` to moving regions if it was left open and most clips give no poses, as silhouettes do not."""
    if "subject" in settings.model_fields_set:
        return settings
    readable = []
    for sample in sorted(samples, key=lambda sample: sample.recording)[:CLIPS_TRIED]:
        with suppress(InputError):
            [features] = clip_features_of(sample.file, sample.digest, POSES)
            readable.append(any(track.posed.mean() > 0.5 for track in features.tracks.values()))
    if sum(readable) >= len(readable) / 2:
        return settings
    log.info("The pose tracker cannot read these clips, so the subjects are moving regions")
    return settings.model_copy(update={"subject": "region"})
