"""A crop's appearance is its embedding by X-CLIP's picture encoder."""

from collections.abc import Sequence

import numpy as np

from wardsight.actions.crop_buffer import CropEncoder
from wardsight.actions.crops import CROP_SETTINGS, EVERY, upper_body
from wardsight.core.arrays import Floats, Pixels
from wardsight.perception import xclip
from wardsight.runtime.cache import digest_of

DIMENSIONS = xclip.DIMENSIONS


def _embed(groups: Sequence[Sequence[Pixels]]) -> Floats:
    """Return (crops, `DIMENSIONS`) for groups of one crop. A crop's embedding does not depend on the others."""
    return xclip.NETWORK(np.stack([crop for [crop] in groups]))[0]


ENCODER = CropEncoder(f"{xclip.NETWORK.name}-{digest_of(CROP_SETTINGS)}", upper_body, _embed, EVERY, (xclip.NETWORK,))
