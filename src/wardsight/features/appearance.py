"""What a crop looks like, by X-CLIP's picture encoder."""

from collections.abc import Sequence

import numpy as np
import openvino as ov

from wardsight.arrays import Floats, Pixels
from wardsight.runtime.engine import Network, from_torch
from wardsight.runtime.weights import XCLIP
from wardsight.windows.crops import SIDE

DIMENSIONS = 768


def _convert() -> ov.Model:
    import torch

    from wardsight.runtime.pretrained import FrameEncoder

    return from_torch(FrameEncoder(XCLIP), torch.zeros((4, SIDE, SIDE, 3), dtype=torch.uint8), (-1, SIDE, SIDE, 3))


NETWORK = Network(f"{XCLIP.name}-1", _convert)


def embed(crops: Sequence[Pixels]) -> Floats:
    """(crops, `DIMENSIONS`). A crop's embedding does not depend on the others, so each can be cached alone."""
    return NETWORK(np.stack(crops))[0]
