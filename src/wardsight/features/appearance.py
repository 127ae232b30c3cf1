"""What a crop looks like, by X-CLIP's picture encoder."""

from collections.abc import Sequence

import numpy as np
import openvino as ov

from wardsight.arrays import Floats, Pixels
from wardsight.runtime.engine import Network, from_torch
from wardsight.runtime.weights import XCLIP
from wardsight.windows.crops import EVERY, SIDE, upper_body
from wardsight.windows.looks import Lens

DIMENSIONS = 768


def _convert() -> ov.Model:
    import torch

    from wardsight.runtime.pretrained import FrameEncoder

    return from_torch(FrameEncoder(XCLIP), torch.zeros((4, SIDE, SIDE, 3), dtype=torch.uint8), (-1, SIDE, SIDE, 3))


NETWORK = Network(f"{XCLIP.name}-1", _convert)


def _embed(groups: Sequence[Sequence[Pixels]]) -> Floats:
    """(crops, `DIMENSIONS`) for groups of one. A crop's embedding does not depend on the others."""
    return NETWORK(np.stack([crop for [crop] in groups]))[0]


LENS = Lens(NETWORK.name, upper_body, _embed, EVERY, (NETWORK,))
