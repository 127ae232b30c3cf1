"""This module defines a model that judges single pictures. In a video it judges each person once a second."""

import hashlib
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wardsight.actions.crop_buffer import CropBuffer, CropEncoder
from wardsight.actions.crops import CROP_SETTINGS, in_setting
from wardsight.actions.model import Model, while_present
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import FPS
from wardsight.core.window import Window
from wardsight.perception.picture import Picture
from wardsight.runtime.cache import digest_of
from wardsight.runtime.weights import PRETRAINED_TAGS


class PictureModel(Model):
    """A picture model's probabilities are calibrated as they come, so it has no calibration for bouts."""

    needs_pixels = reads_stills = True
    reach = FPS // 2

    @abstractmethod
    def judge_picture(self, picture: Picture) -> Floats:
        """Return a picture's (classes,) probabilities."""

    @abstractmethod
    def features(self, picture: Picture) -> Floats:
        """Return the vector by which it tells pictures apart."""

    @cached_property
    def crop_encoder(self) -> CropEncoder:  # type: ignore[override]
        """Return an encoder that gives its own log probabilities for each crop."""
        learnt = hashlib.sha256(b"".join(values.tobytes() for values in self.tensors().values())).hexdigest()[:16]
        # Its answers also rest on pretrained weights, which it does not save, and on the detector for scene graphs.
        pretrained = list(PRETRAINED_TAGS), [network.name for network in self.networks()]
        name = f"pictures-{learnt}-{digest_of(pretrained, self.finder.cache_key, CROP_SETTINGS)}"
        return CropEncoder(name, in_setting, self._log_probabilities, FPS)

    def _log_probabilities(self, groups: Sequence[Sequence[Pixels]]) -> Floats:
        return np.log(np.array([self.judge_picture(Picture(crop.copy)) for [crop] in groups]) + 1e-4)

    def score(self, window: Window, crops: CropBuffer) -> Floats:
        """Give every tick the mean of the log probabilities of the crops in the window."""
        ticks = [(tick,) for tick in crops.ticks if window.start <= tick < window.stop]
        return while_present(crops.of(ticks).mean(0) if ticks else self.classes.nothing * 12, window)
