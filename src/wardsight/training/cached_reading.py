"""A model reads a labelled clip from its cached tracks and crops, just as it would from the video."""

from contextlib import suppress

from wardsight.actions.crop_buffer import NotEncodedError
from wardsight.actions.model import Model
from wardsight.core.errors import InputError
from wardsight.pipeline.reading import Reading, read_tracked
from wardsight.pipeline.tracking import NEEDS_PIXELS
from wardsight.training.clip_features import ClipFeatures


def read_clip_features(model: Model, clip_features: ClipFeatures) -> Reading:
    """Run a model over a clip. The video is decoded only for a fall detector, or for crops that the cache lacks."""
    if model.needs_pixels and not clip_features.has_pixels:
        raise InputError(f"{clip_features.file}: {NEEDS_PIXELS}")
    without_frames = [(None, people) for people in clip_features.people()]
    if not (clip_features.has_pixels and (model.crop_encoder or model.fall_detector)):
        return read_tracked(model, without_frames)
    if not model.crop_encoder:
        return read_tracked(model, clip_features.steps())
    encodings = clip_features.encodings(model.crop_encoder)
    if not model.fall_detector:
        with suppress(NotEncodedError):
            return read_tracked(model, without_frames, encodings)
    reading = read_tracked(model, clip_features.steps(), encodings)
    clip_features.keep(model.crop_encoder, encodings)
    return reading
