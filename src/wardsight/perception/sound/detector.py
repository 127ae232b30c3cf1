"""The sound detector scores each frame of a stream, and gives the bouts that it hears."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit

from wardsight.core.arrays import Floats, Tensors, add_prefix, strip_prefix
from wardsight.core.errors import InputError
from wardsight.core.heard import HeardBout
from wardsight.core.labels import SYMPTOMS
from wardsight.core.sound import RATE
from wardsight.perception.sound.bouts import BoutFinder
from wardsight.perception.sound.network import SoundEncoder
from wardsight.perception.sound.spectrogram import FRAME, WindowCutter
from wardsight.runtime.engine import Network

WEIGHTS_FILE = Path(__file__).parents[2] / "builtin" / "sounds.safetensors"
VERSION = 1
"""That of the stored tensors. It stands for the spectrogram and the layers that they were trained with."""


@dataclass(frozen=True, eq=False)
class SoundDetector:
    """A detector is an encoder and a linear head. Any number of streams and threads may share one.

    labels: cough, sneeze, and then a site's own.
    weight, bias: (features, labels) and (labels,), which give calibrated log odds. The first column is for a cough or
        a sneeze, and the second for its being a sneeze. Each further one is for its own label.
    """

    labels: tuple[str, ...]
    encoder: SoundEncoder
    weight: Floats
    bias: Floats

    @property
    def networks(self) -> tuple[Network, ...]:
        """Return the networks that listening runs."""
        return (self.encoder.network,)

    def listen(self) -> Listener:
        """Start on a new stream."""
        return Listener(self)

    def hear(self, samples: Floats) -> list[HeardBout]:
        """Return the bouts in the whole of a recording."""
        listener = self.listen()
        return listener.add(samples) + listener.finish()

    def probabilities(self, features: Floats) -> Floats:
        """Return (frames, labels) probabilities for the encoder's (frames, features)."""
        answers = expit((features @ self.weight + self.bias).astype(float))
        either, sneeze = answers[:, 0], answers[:, 1]
        return np.column_stack([either * (1 - sneeze), either * sneeze, answers[:, 2:]])

    def tensors(self) -> Tensors:
        """Return all that `stored` needs. The encoder is included, so a model outlives a change of the shipped one."""
        head = {"weight": np.ascontiguousarray(self.weight), "bias": np.ascontiguousarray(self.bias)}
        return {"version": np.array([VERSION])} | head | add_prefix("encoder", self.encoder.tensors)

    @classmethod
    def stored(cls, labels: Sequence[str], tensors: Tensors) -> Self:
        """Return the detector that had these `labels` and `tensors()`."""
        misfit = InputError(f"the model's weights file does not fit a sound detector for {', '.join(labels)}")
        try:
            if (version := tensors["version"].item()) != VERSION:
                raise InputError(f"the model's sound detector has version {version}, which needs a newer wardsight")
            encoder, weight, bias = SoundEncoder(strip_prefix(tensors, "encoder")), tensors["weight"], tensors["bias"]
        except KeyError, ValueError:
            raise misfit from None
        if tuple(labels[:2]) != SYMPTOMS or (*weight.shape, *bias.shape) != (encoder.width, len(labels), len(labels)):
            raise misfit
        return cls(tuple(labels), encoder, weight, bias)


class Listener:
    """This follows one stream. It holds under 3 s of sound, and its results do not depend on the chunks' lengths."""

    def __init__(self, detector: SoundDetector) -> None:
        self._detector = detector
        self._cutter = WindowCutter()
        kinds = [[0, 1], *([column] for column in range(2, len(detector.labels)))]
        self._finders = [BoutFinder(detector.labels, columns) for columns in kinds]
        self._frames = 0

    @property
    def settled(self) -> float:
        """Return the seconds before which no further bout will start. Outside a bout it lags by 0.8 to 2.1 s."""
        return min(self._cutter.samples / RATE, *(round(finder.settled, 3) for finder in self._finders))

    def add(self, samples: Floats) -> list[HeardBout]:
        """Take the next mono samples at `RATE`, and return the bouts that are now over."""
        return self._score(self._cutter.add(samples))

    def finish(self) -> list[HeardBout]:
        """End the stream, and return the remaining bouts."""
        bouts = self._score(self._cutter.finish()) + [bout for finder in self._finders for bout in finder.finish()]
        return [replace(bout, end=min(bout.end, self._cutter.samples / RATE)) for bout in bouts]

    def _score(self, windows: list[Floats]) -> list[HeardBout]:
        bouts = []
        for window in windows:
            remaining = -(-self._cutter.samples // FRAME) - self._frames
            probabilities = self._detector.probabilities(self._detector.encoder(window))[:remaining]
            self._frames += len(probabilities)
            bouts += [bout for finder in self._finders for bout in finder.add(probabilities)]
        return bouts


@cache
def shipped_detector() -> SoundDetector:
    """Return the built-in detector of coughs and sneezes."""
    return SoundDetector.stored(SYMPTOMS, load_file(WEIGHTS_FILE))
