"""The contract of a model that judges single pictures. In a video it looks at each person once a second."""

import hashlib
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wardsight.actions.crop_buffer import CropBuffer, CropEncoder
from wardsight.actions.crops import in_setting
from wardsight.actions.model import Model, while_present
from wardsight.core.arrays import Floats, Pixels
from wardsight.core.frame import FPS
from wardsight.core.window import Window
from wardsight.perception.picture import Picture


class PictureModel(Model):
    """Its probabilities are calibrated as they come, so it has no calibration for bouts."""

    needs_pixels = reads_stills = True
    reach = FPS // 2

    @abstractmethod
    def judge_picture(self, picture: Picture) -> Floats: ...

    @abstractmethod
    def features(self, picture: Picture) -> Floats:
        """The vector by which it tells pictures apart."""

    @cached_property
    def lens(self) -> CropEncoder:  # type: ignore[override]
        digest = hashlib.sha256(b"".join(values.tobytes() for values in self.tensors().values()))
        return CropEncoder(f"pictures-{digest.hexdigest()[:16]}", in_setting, self._logs, FPS)

    def _logs(self, groups: Sequence[Sequence[Pixels]]) -> Floats:
        return np.log(np.array([self.judge_picture(Picture(crop.copy)) for [crop] in groups]) + 1e-4)

    def score(self, window: Window, looks: CropBuffer) -> Floats:
        ticks = [(tick,) for tick in looks.ticks if window.start <= tick < window.stop]
        return while_present(looks.of(ticks).mean(0) if ticks else self.classes.nothing * 12, window)
