"""YAMNet gives its opinion of each training clip, which helps to mark the coughs and to teach. It does not ship."""

from pathlib import Path

import numpy as np
import openvino as ov
from numpy.lib.stride_tricks import sliding_window_view

from wardsight.core.arrays import Floats

CLASSES = 521
SPEECH, LAUGHTER, COUGH, THROAT_CLEARING, SNEEZE = slice(0, 6), slice(13, 19), 42, 43, 44
VOICE = slice(6, 55)
"""The sounds that people make, other than speech."""
PATCH, PATCH_HOP = 15_600, 7680
"""In samples."""


class Yamnet:
    """This runs the TFLite file."""

    def __init__(self, path: Path) -> None:
        self._network = ov.compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": 1})

    def opinion(self, samples: Floats) -> Floats:
        """Return (patches, `CLASSES`) probabilities. Patch N is centred on sample N * `PATCH_HOP`."""
        padded = np.pad(0.5 * samples / (np.abs(samples).max() + 1e-4), (PATCH // 2, PATCH))
        patches = sliding_window_view(padded, PATCH)[::PATCH_HOP]
        return np.array([self._network(patch.copy())[0][0] for patch in patches])
