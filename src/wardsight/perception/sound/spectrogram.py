"""This module cuts sound into overlapping windows, and turns a window into the log-mel spectrogram of the network."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse

from wardsight.core.arrays import Floats
from wardsight.core.sound import RATE

BANDS = 64
FFT_SIZE = 512
FFT_HOP = 160
FRAME = 8 * FFT_HOP
"""The samples in a frame, which is the 80 ms to which the network gives one score."""
KEPT_FRAMES, CONTEXT_FRAMES = 16, 10
"""Each window gives the scores of its middle frames, and has this much context on either side of them."""
WINDOW_FRAMES = KEPT_FRAMES + 2 * CONTEXT_FRAMES
WINDOW = WINDOW_FRAMES * FRAME
"""The samples in a window: 2.88 s."""
SILENCE = 1e-7
"""The power that is added to each band. It is about that of the rounding in 16-bit sound."""
DEPTH = 6.0
"""How far below a window's loudest point the spectrogram reaches, in powers of ten."""


def mel_filters(lowest: float, highest: float, bands: int = BANDS) -> Floats:
    """Return (bands, `FFT_SIZE` / 2 + 1) triangular filters, evenly spaced in mels between two frequencies in Hz."""
    mels = np.log1p(fft.rfftfreq(FFT_SIZE, 1 / RATE) / 700)
    edges, spacing = np.linspace(np.log1p(lowest / 700), np.log1p(highest / 700), bands + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels - edges[1:-1, None]) / spacing).astype(np.float32)


FILTERS = mel_filters(60, 7600)
TAPER = np.pad(np.hanning(401)[:-1], (FFT_SIZE - 400) // 2).astype(np.float32)
"""A Hann window of 25 ms."""
_SPARSE_FILTERS = sparse.csr_array(FILTERS)  # a dense product would wake the threads of BLAS, which then spin


def spectrogram(window: Floats) -> Floats:
    """Return (2, `BANDS`, columns) levels of a window's samples, with a column every 10 ms.

    The first plane is relative to the loudest point, so a microphone's gain does not matter. The second is relative
    to each band's mean, which also takes out the microphone's tone and steady noise.
    """
    pieces = sliding_window_view(np.pad(window, FFT_SIZE // 2), FFT_SIZE)[:-1:FFT_HOP]
    power = np.abs(fft.rfft(pieces * TAPER)) ** 2
    levels = np.log10(_SPARSE_FILTERS @ power.T + SILENCE)
    levels = np.maximum(levels - levels.max(), -DEPTH) / (DEPTH / 2) + 1
    return np.stack([levels, levels - levels.mean(axis=1, keepdims=True)])


class WindowCutter:
    """This cuts a stream into windows whose kept frames follow one another, however the stream arrives.

    Silence stands in for what came before the first sample and after the last.

    samples: how many it has been given.
    """

    def __init__(self) -> None:
        self.samples = 0
        self._waiting: Floats = np.zeros(CONTEXT_FRAMES * FRAME, np.float32)

    def add(self, samples: Floats) -> list[Floats]:
        """Return the windows that these samples complete."""
        self.samples += len(samples)
        # One damaged sample would otherwise spoil every score of its windows.
        return self._cut(np.nan_to_num(np.asarray(samples, np.float32)).clip(-1, 1))

    def finish(self) -> list[Floats]:
        """Return the windows that reach past the last sample."""
        return self._cut(np.zeros((KEPT_FRAMES + CONTEXT_FRAMES) * FRAME - 1, np.float32))

    def _cut(self, samples: Floats) -> list[Floats]:
        waiting = np.concatenate([self._waiting, samples])
        starts = range(0, len(waiting) - WINDOW + 1, KEPT_FRAMES * FRAME)
        self._waiting = waiting[len(starts) * starts.step :].copy()
        return [waiting[start : start + WINDOW] for start in starts]
