"""This module defines what every trained model does, whatever its recipe."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax

from wardsight.actions.bouts import Bout
from wardsight.actions.crop_buffer import CropBuffer, CropEncoder
from wardsight.actions.decisions import Classes
from wardsight.actions.falls.detector import FallDetector
from wardsight.core.arrays import Floats, Pixels, Tensors
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, Frame
from wardsight.core.labels import SYMPTOMS
from wardsight.core.people import People
from wardsight.core.window import Window, sightings
from wardsight.perception.finders import POSES, Finder
from wardsight.perception.picture import Picture
from wardsight.perception.sound import SoundDetector, shipped_detector
from wardsight.runtime.engine import Network

CUES = 3
"""How many values `evidence_of` adds to a bout's pooled scores."""


@dataclass(frozen=True)
class Linear:
    """This is a linear layer with a softmax, whose `weight` is (inputs, outputs) and whose `bias` is (outputs,)."""

    weight: Floats
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        """Return (..., outputs) log probabilities."""
        return log_softmax(inputs @ self.weight + self.bias, axis=-1)

    def tensors(self, name: str) -> Tensors:
        """Return its arrays for saving, under a name."""
        return {f"{name}.{part}": np.asarray(values, np.float32) for part, values in vars(self).items()}

    @classmethod
    def stored(cls, tensors: Tensors, name: str, inputs: int, outputs: int) -> Self:
        """Return the layer that was saved under a name. Arrays of another size raise `ValueError`."""
        return cls(tensors[f"{name}.weight"].reshape(inputs, outputs), tensors[f"{name}.bias"].reshape(outputs))


class Model(ABC):
    """A model scores each person tick by tick, and gives calibrated probabilities for each bout in those scores.

    finder: how its subjects are found.
    crop_encoder: what it takes from their pictures, if anything.
    fall_detector: finds its falls in video, in place of its own scores.
    own_sounds: the detector of the sounds that it has learnt, if it has learnt any.
    needs_pixels: True if it cannot do without those, and so cannot judge saved tracks.
    reads_stills: True if it can judge a single picture.
    knows_other: True if it can answer that none of its classes is happening, without which it cannot watch.
    hop, reach: it scores `hop` ticks at a time, from a window that is `reach` longer on either side.
    calibration: reads the `evidence_of` a bout. Without one, a bout's probabilities are its pooled scores.
    """

    finder: Finder = POSES
    crop_encoder: CropEncoder | None = None
    fall_detector: FallDetector | None = None
    own_sounds: SoundDetector | None = None
    needs_pixels = False
    reads_stills = False
    knows_other = True
    hop = FPS
    reach: int

    def __init__(self, classes: Classes, calibration: Linear | None = None) -> None:
        self.classes, self.calibration = classes, calibration

    @property
    def sound_detector(self) -> SoundDetector | None:
        """Return its own detector of sounds, or else the built-in one if it has a class for coughs or sneezes."""
        return self.own_sounds or (shipped_detector() if set(SYMPTOMS) & set(self.classes.names) else None)

    @property
    def labels(self) -> tuple[str, ...]:
        """Return its classes, with `other` first, and then the labels that it only hears."""
        return tuple(dict.fromkeys([*self.classes.names, *(self.own_sounds.labels if self.own_sounds else ())]))

    @abstractmethod
    def score(self, window: Window, crops: CropBuffer) -> Floats:
        """Return (ticks, classes) log probabilities. Only the middle `hop` are read, and someone is in view in them."""

    def judge(self, bout: Bout, window: Window, crops: CropBuffer) -> Floats:
        """Return a bout's (classes,) probabilities, given the person's track around it."""
        if self.calibration:
            return np.exp(self.calibration(evidence_of(bout, window)))
        return np.exp(log_softmax(bout.pooled))

    def judge_picture(self, picture: Picture) -> Floats | None:
        """Return the probabilities for the nearest person with a pose, if there is one."""
        if not self.reads_stills:
            raise InputError(f"{picture.file}: this model judges movement, and a picture has none")
        height, width = picture.pixels.shape[:2]
        [(frame, people)] = self.finder.start().follow([Frame(picture.pixels, 0, 1, (width, height))])
        if not people.readable.any():
            return None
        nearest = max(sightings(people).values(), key=lambda sighting: sighting.metre)
        crops = CropBuffer(self.crop_encoder, 0)
        crops.see(frame, nearest)
        return self.judge_still(Window.of([nearest]), crops)

    def judge_still(self, window: Window, crops: CropBuffer) -> Floats:
        """Return the probabilities for the one tick of a picture, to which the calibration for bouts does not apply."""
        return np.exp(self.score(window, crops)[0])

    @abstractmethod
    def tensors(self) -> Tensors:
        """Return all that was learnt, but for the calibration."""

    def parts(self) -> dict[str, Model]:
        """Return its heads, streams or members, each as a model that `evaluate` scores beside the whole."""
        return {}

    def pictured(self, steps: Iterable[tuple[Frame, People]], person: int, tick: int, label: int) -> dict[str, Pixels]:
        """Return pictures, by caption, of why it gave a person this label at a tick. Most models have none."""
        return {}

    def pictured_still(self, picture: Picture) -> dict[str, Pixels]:
        """Return pictures, by caption, of how it judged a still picture. Most models have none."""
        return {}

    def networks(self) -> tuple[Network, ...]:
        """Return its own networks, so that they can be loaded ahead of time."""
        return ()

    @property
    def picture_networks(self) -> tuple[Network, ...]:
        """Return the networks that run on video, and are not needed for saved tracks."""
        readers = [reader for reader in (self.crop_encoder, self.fall_detector) if reader]
        return (*self.finder.networks, *(network for reader in readers for network in reader.networks))


def evidence_of(bout: Bout, window: Window) -> Floats:
    """Return what the calibration reads: the pooled scores, and `CUES` signs of whether the bout is real.

    Each sign is 0 for a typical bout, which lasts 1.5 s, is sure at its peak, and has a pose throughout. Saved
    calibrations depend on these numbers.
    """
    length = np.log(min(len(bout.scores), 30) / 15)
    peak = bout.activity.max() - 1
    posed = window.cut(bout.start, bout.stop).posed.mean() - 1
    return np.concatenate([bout.pooled, [length, peak, posed]])


def while_present(logits: Floats, window: Window) -> Floats:
    """Return (ticks, classes) log probabilities from logits for each tick or for all. Nobody acts out of view."""
    absent = np.where(np.arange(logits.shape[-1]), -12.0, 0)
    return log_softmax(np.where(window.present[:, None], logits, absent), axis=1)
