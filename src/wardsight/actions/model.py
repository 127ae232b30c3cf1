"""The contract of a trained model, whatever its recipe."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax

from wardsight.actions.bouts import Bout
from wardsight.actions.crop_buffer import CropBuffer, CropEncoder
from wardsight.actions.decisions import Classes
from wardsight.core.arrays import Floats, Pixels, Tensors
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, Frame
from wardsight.core.people import People
from wardsight.core.window import Window, sightings
from wardsight.perception.finders import POSES, Finder
from wardsight.perception.picture import Picture
from wardsight.runtime.engine import Network

CUES = 3


@dataclass(frozen=True)
class Linear:
    weight: Floats
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        """Log probabilities."""
        return log_softmax(inputs @ self.weight + self.bias, axis=-1)

    def tensors(self, name: str) -> Tensors:
        return {f"{name}.{part}": np.asarray(values, np.float32) for part, values in vars(self).items()}

    @classmethod
    def stored(cls, tensors: Tensors, name: str, inputs: int, outputs: int) -> Self:
        return cls(tensors[f"{name}.weight"].reshape(inputs, outputs), tensors[f"{name}.bias"].reshape(outputs))


class Model(ABC):
    """Scores each person tick by tick, and gives calibrated probabilities for each bout in those scores.

    finder: how subjects are found. lens: what it takes from their pictures, if anything.
    needs_pixels: it cannot do without those, and so cannot judge saved tracks. reads_stills: it can judge a picture.
    knows_other: it can answer that none of its classes is happening, without which it cannot watch.
    hop, reach: it scores `hop` ticks at a time, from a window that is `reach` longer on either side.
    calibration: from `evidence_of` a bout. Without one, a bout's probabilities are its pooled scores.
    """

    finder: Finder = POSES
    lens: CropEncoder | None = None
    needs_pixels = reads_stills = False
    knows_other = True
    hop = FPS
    reach: int

    def __init__(self, classes: Classes, calibration: Linear | None = None) -> None:
        self.classes, self.calibration = classes, calibration

    @abstractmethod
    def score(self, window: Window, looks: CropBuffer) -> Floats:
        """(ticks, classes) log probabilities, of which only the middle `hop` are read. Someone is in view in those."""

    def judge(self, bout: Bout, window: Window, looks: CropBuffer) -> Floats:
        if self.calibration:
            return np.exp(self.calibration(evidence_of(bout, window)))
        return np.exp(log_softmax(bout.pooled))

    def judge_picture(self, picture: Picture) -> Floats | None:
        """The probabilities for the nearest person with a pose, if there is one."""
        if not self.reads_stills:
            raise InputError(f"{picture.file}: this model judges movement, and a picture has none")
        height, width = picture.pixels.shape[:2]
        [(frame, people)] = self.finder.start().follow([Frame(picture.pixels, 0, 1, (width, height))])
        if not people.readable.any():
            return None
        seen, looks = max(sightings(people).values(), key=lambda seen: seen.metre), CropBuffer(self.lens, 0)
        looks.see(frame, seen)
        return self.judge_still(Window.of([seen]), looks)

    def judge_still(self, window: Window, looks: CropBuffer) -> Floats:
        """The probabilities for the one tick of a picture, to which the calibration for bouts does not apply."""
        return np.exp(self.score(window, looks)[0])

    @abstractmethod
    def tensors(self) -> Tensors:
        """All that was learnt, but for the calibration."""

    def parts(self) -> dict[str, "Model"]:
        """Its heads, streams or members, each as a model that `evaluate` scores beside the whole."""
        return {}

    def pictured(self, steps: Iterable[tuple[Frame, People]], person: int, tick: int, label: int) -> dict[str, Pixels]:
        """Pictures, by caption, of how it came to give a person this label at a tick. Most models have none."""
        return {}

    def pictured_still(self, picture: Picture) -> dict[str, Pixels]:
        """As `pictured`, for a picture."""
        return {}

    def networks(self) -> tuple[Network, ...]:
        """Those of its own, which loading ahead of time would make ready."""
        return ()

    @property
    def picture_networks(self) -> tuple[Network, ...]:
        return self.finder.networks + (self.lens.networks if self.lens else ())


def evidence_of(bout: Bout, window: Window) -> Floats:
    """What the calibration reads: the pooled scores, and `CUES` signs of whether the bout is real."""
    posed = window.cut(bout.start, bout.stop).posed.mean()
    return np.concatenate([bout.pooled, [np.log(min(len(bout.scores), 30) / 15), bout.activity.max() - 1, posed - 1]])


def while_present(logits: Floats, window: Window) -> Floats:
    """(ticks, classes) log probabilities from logits for each tick or for all. Nobody acts while out of view."""
    absent = np.where(np.arange(logits.shape[-1]), -12.0, 0)
    return log_softmax(np.where(window.present[:, None], logits, absent), axis=1)
