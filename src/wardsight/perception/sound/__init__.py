"""This package hears coughs, sneezes and a site's own sounds. `builtin/SOUNDS.md` describes the shipped weights."""

from wardsight.core.heard import HeardBout
from wardsight.perception.sound.detector import Listener, SoundDetector, shipped_detector

__all__ = ["HeardBout", "Listener", "SoundDetector", "shipped_detector"]
