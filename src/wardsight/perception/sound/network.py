"""A small convolutional network turns a window's spectrogram into features for each frame.

It is built straight from its stored tensors, so listening needs neither torch nor a download.
"""

import hashlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from wardsight.core.arrays import Floats, Tensors
from wardsight.perception.sound.spectrogram import (
    BANDS,
    CONTEXT_FRAMES,
    FFT_HOP,
    KEPT_FRAMES,
    WINDOW,
    WINDOW_FRAMES,
    spectrogram,
)
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Built


@dataclass(frozen=True)
class Layer:
    """A layer is a convolution and a ReLU. Pairs are along frequency, then time.

    channels: how many it is trained with. Without any, it keeps the shape of its input, and is added to it.
    """

    channels: int | None = None
    kernel: tuple[int, int] = (3, 3)
    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)

    @property
    def padding(self) -> tuple[int, int]:
        """Return the zeros on each side. An even kernel has none, since it spans all the bands that are left."""
        bands, frames = (size // 2 * gap * (size % 2) for size, gap in zip(self.kernel, self.dilation, strict=True))
        return bands, frames


SPECTRAL_LAYERS = (
    Layer(16, stride=(2, 2)),
    Layer(24, stride=(2, 2)),
    Layer(),
    Layer(),
    Layer(48, stride=(2, 2)),
    Layer(),
    Layer(),
    Layer(64, stride=(2, 1)),
    Layer(128, kernel=(4, 1)),
)
"""These describe the sound of about half a second."""
TEMPORAL_LAYERS = tuple(Layer(kernel=(1, 3), dilation=(1, gap)) for gap in (1, 2, 4, 8))
"""These add what came before and after, which is what tells a laugh from a fit of coughs."""
LAYERS = SPECTRAL_LAYERS + TEMPORAL_LAYERS


class SoundEncoder:
    """This gives each frame's features: those of the last layer, of the last spectral layer, and its spectrum.

    Coughs and sneezes are read from the first of these. The others serve sounds that the network has never met.

    tensors: `N.weight` and `N.bias` for each of `LAYERS`. A ValueError says that they do not fit.
    width: the number of features.
    """

    def __init__(self, tensors: Tensors) -> None:
        channels, digest = 2, hashlib.sha256(repr(LAYERS).encode())
        for index, layer in enumerate(LAYERS):
            weight, bias = tensors[f"{index}.weight"], tensors[f"{index}.bias"]
            outputs = bias.size if layer.channels else channels
            if weight.shape != (outputs, channels, *layer.kernel) or bias.shape != (outputs,):
                raise ValueError(f"layer {index} has the wrong shape")
            channels = outputs
            digest.update(weight.tobytes() + bias.tobytes())
        self.tensors = tensors
        self.width = 2 * channels + BANDS
        name = f"sound-{digest.hexdigest()[:16]}"
        self.network = Network(name, Built(partial(_graph, tensors)), exact=True, portable=False)

    def __call__(self, window: Floats) -> Floats:
        """Return (`KEPT_FRAMES`, `width`) features for the middle of a window of samples."""
        levels = spectrogram(window)
        temporal, spectral = self.network(levels[None])
        spectrum = levels[0].reshape(BANDS, WINDOW_FRAMES, -1).mean(axis=2)
        return np.vstack([temporal[0, :, 0], spectral[0, :, 0], spectrum]).T[CONTEXT_FRAMES:][:KEPT_FRAMES]


def _graph(tensors: Tensors) -> ov.Model:
    levels = ops.parameter([1, 2, BANDS, WINDOW // FFT_HOP], np.float32)
    outputs = [levels]
    for index, layer in enumerate(LAYERS):
        weight, bias = (tensors[f"{index}.{part}"].astype(np.float32) for part in ("weight", "bias"))
        convolved = ops.convolution(outputs[-1], weight, layer.stride, layer.padding, layer.padding, layer.dilation)
        planes = ops.relu(ops.add(convolved, bias.reshape(1, -1, 1, 1)))
        outputs.append(planes if layer.channels else ops.add(planes, outputs[-1]))
    return ov.Model([outputs[-1], outputs[len(SPECTRAL_LAYERS)]], [levels])
