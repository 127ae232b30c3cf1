"""A whole-clip model gives one answer for a trimmed clip, as most papers' models do, and does not locate the action."""

from abc import abstractmethod

import numpy as np

from wardsight.actions.bouts import LONGEST, SHORTEST
from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model, while_present
from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.core.window import Window

UNLEARNT_LOGIT = -30.0


class WholeClipModel(Model):
    """The model takes a person's whole track for one clip, and a longer one than `LONGEST` for several.

    outputs: how many classes it has learnt. That is all of them, or all but `other` if no clip had that label.
    """

    hop = LONGEST
    reach = 2 * FPS
    """It reads nothing outside a clip. Someone who is lost for up to this long is still in the same one."""

    def __init__(self, classes: Classes, outputs: int) -> None:
        super().__init__(classes)
        if outputs not in (len(classes), len(classes) - 1):
            raise ValueError(f"{outputs} outputs do not fit {len(classes)} classes")
        self.outputs = outputs
        self.knows_other = outputs == len(classes)

    @abstractmethod
    def clip_logits(self, clip: Window, crops: CropBuffer) -> Floats:
        """Return the (outputs,) logits of a clip, which begins and ends with the person in view."""

    def score(self, window: Window, crops: CropBuffer) -> Floats:
        """Give every tick the answer for the clip in the middle of the window."""
        first = window.start + self.reach
        seen = first + np.flatnonzero(window.cut(first, first + self.hop).present)
        if len(seen) < SHORTEST:
            return while_present(10 * self.classes.nothing, window)
        logits = self.clip_logits(window.cut(int(seen[0]), int(seen[-1]) + 1), crops)
        unlearnt = len(self.classes) - self.outputs
        return while_present(np.pad(logits - logits.max(), (unlearnt, 0), constant_values=UNLEARNT_LOGIT), window)
