"""This package teaches the sound detector a site's own sounds, such as a call bell or an alarm."""

from wardsight.training.sounds.examples import SoundClip
from wardsight.training.sounds.fit import FittedSounds, SoundFigures, fit_sounds

__all__ = ["FittedSounds", "SoundClip", "SoundFigures", "fit_sounds"]
