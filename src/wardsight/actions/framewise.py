"""A framewise model describes each frame's crop, takes statistics of that over a moment, and classifies them."""

from abc import abstractmethod
from typing import Self

import numpy as np
from pydantic import Field

from wardsight.actions.classifiers import Classifier, ClassifierName
from wardsight.actions.crop_buffer import CropBuffer
from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model, while_present
from wardsight.actions.selector_settings import SelectorSettings
from wardsight.core.arrays import Floats, Ints, Tensors, add_prefix
from wardsight.core.window import BRIDGED, Window

ONLY_ACTIONS = "only_actions"


class FramewiseSettings(SelectorSettings):
    """Every recipe that classifies frame by frame has these settings."""

    classifier: ClassifierName = "cubic-svm"
    moment: int = Field(default=5, ge=0, le=30)
    """Tenths of a second on either side over which features get a mean and a deviation. The paper's is 0."""


class FramewiseModel(Model):
    """This is the base of the models that classify frame by frame.

    moment: the ticks on either side over which features get a mean and a deviation. With 0, each frame stands alone.
    """

    needs_pixels = True

    def __init__(self, classes: Classes, moment: int, classifier: Classifier | None) -> None:
        super().__init__(classes)
        self.moment = moment
        self.reach = max(moment, BRIDGED)
        self.classifier = classifier

    @abstractmethod
    def rows(self, encodings: Floats, ticks: Ints, window: Window, frames: Ints) -> Floats:
        """Return the classifier's (views, frames, features) input, at the indices `frames` of a person's `ticks`."""

    def score(self, window: Window, crops: CropBuffer) -> Floats:
        """Give every tick the mean logits of every third frame in the middle of the window."""
        ticks = np.array([tick for tick in crops.ticks if window.start <= tick < window.stop], int)
        if not (len(ticks) and self.classifier):
            return while_present(10 * self.classes.nothing, window)
        middle = np.argsort(np.abs(ticks - window.start - len(window) / 2))[: self.hop : 3]
        rows = self.rows(crops.of([(tick,) for tick in ticks.tolist()]), ticks, window, middle)
        return while_present(self.classifier(rows.reshape(-1, rows.shape[-1])).mean(0), window)

    @property
    def facts(self) -> dict[str, float]:
        """These are what fitting chose, for the training record."""
        return {"features_kept": self.classifier.kept} if self.classifier else {}

    def tensors(self) -> Tensors:
        """Return the classifier's tensors, and a mark if it has not learnt `other`."""
        mark: Tensors = {} if self.knows_other else {ONLY_ACTIONS: np.ones(1, int)}
        return mark | (add_prefix("classifier", self.classifier.tensors()) if self.classifier else {})

    def marked_by(self, tensors: Tensors) -> Self:
        """Take from its stored tensors whether it has learnt `other`."""
        self.knows_other = ONLY_ACTIONS not in tensors
        return self


def moving_statistics(features: Floats, ticks: Ints, moment: int, frames: Ints) -> Floats:
    """Return the mean and the deviation within `moment` ticks of each of `frames`, side by side.

    features: (..., ticks, features). With a `moment` of 0, they are returned as they are.
    """
    if not moment:
        return features[..., frames, :]
    first = np.searchsorted(ticks, ticks[frames] - moment)
    stop = np.searchsorted(ticks, ticks[frames] + moment, "right")
    nearby = [features[..., one:other, :] for one, other in zip(first, stop, strict=True)]
    return np.stack([np.concatenate([each.mean(-2), each.std(-2)], -1) for each in nearby], -2)


def statistics_width(features: int, moment: int) -> int:
    """Return how many columns `moving_statistics` makes of this many features."""
    return 2 * features if moment else features
