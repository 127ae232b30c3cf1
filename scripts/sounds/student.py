"""The network that ships, as torch trains it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from wardsight.core.arrays import Tensors
from wardsight.perception.sound import spectrogram
from wardsight.perception.sound.network import LAYERS

TAPER, FILTERS = torch.tensor(spectrogram.TAPER), torch.tensor(spectrogram.FILTERS)


def band_power(samples: Tensor) -> Tensor:
    """Return the (batch, bands, columns) power of windows of samples."""
    sizes = spectrogram.FFT_SIZE, spectrogram.FFT_HOP
    spectrum = torch.stft(samples, *sizes, window=TAPER, pad_mode="constant", return_complex=True)[..., :-1]
    return FILTERS @ (spectrum.real**2 + spectrum.imag**2)


def levels_of(power: Tensor) -> Tensor:
    """Return for a batch of `band_power` what `spectrogram.spectrogram` gives for one window."""
    levels = torch.log10(power + spectrogram.SILENCE)
    levels = (levels - levels.amax((1, 2), keepdim=True)).clamp(min=-spectrogram.DEPTH) / (spectrogram.DEPTH / 2) + 1
    return torch.stack([levels, levels - levels.mean(2, keepdim=True)], 1)


class Student(nn.Module):
    """This is `LAYERS` with batch normalisation, and a linear head with `outputs` for each frame."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList()
        channels = 2
        for layer in LAYERS:
            inputs, channels = channels, layer.channels or channels
            convolution = nn.Conv2d(
                inputs, channels, layer.kernel, layer.stride, layer.padding, layer.dilation, bias=False
            )
            self.blocks.append(nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)))
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(channels, outputs))

    def forward(self, levels: Tensor) -> Tensor:
        """Return (batch, frames, outputs) for spectrograms."""
        planes = levels.contiguous(memory_format=torch.channels_last)
        for layer, block in zip(LAYERS, self.blocks, strict=True):
            planes = block(planes) if layer.channels else planes + block(planes)
        return self.head(planes[:, :, 0].transpose(1, 2))

    def tensors(self) -> Tensors:
        """Return the encoder's tensors, and a head that is not yet calibrated, as `SoundDetector` names them."""
        tensors = {}
        for index, (convolution, normalisation, _) in enumerate(self.eval().blocks):
            for name, values in fuse_conv_bn_eval(convolution, normalisation).state_dict().items():
                tensors[f"encoder.{index}.{name}"] = values.half().contiguous().numpy()
        weight, bias = (values[:2].detach().numpy() for values in self.head[1].parameters())
        unused = weight.shape[1] + spectrogram.BANDS
        return tensors | {"weight": np.ascontiguousarray(np.pad(weight.T, ((0, unused), (0, 0)))), "bias": bias}
