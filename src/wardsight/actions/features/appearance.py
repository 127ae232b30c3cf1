"""What a crop looks like, by X-CLIP's picture encoder."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from wardsight.actions.crop_buffer import CropEncoder
from wardsight.actions.crops import EVERY, SIDE, upper_body
from wardsight.core.arrays import Floats, Pixels
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Torch, pretrained
from wardsight.runtime.weights import XCLIP

DIMENSIONS = 768

NETWORK = Network(
    f"{XCLIP.name}-1", Torch(partial(pretrained, "FrameEncoder", XCLIP), (-1, SIDE, SIDE, 3), (4, SIDE, SIDE, 3))
)


def _embed(groups: Sequence[Sequence[Pixels]]) -> Floats:
    """(crops, `DIMENSIONS`) for groups of one. A crop's embedding does not depend on the others."""
    return NETWORK(np.stack([crop for [crop] in groups]))[0]


LENS = CropEncoder(NETWORK.name, upper_body, _embed, EVERY, (NETWORK,))
