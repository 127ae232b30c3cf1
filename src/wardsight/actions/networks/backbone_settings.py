"""What the recipes that tune a pretrained network share."""

import math
import operator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from wardsight.core.arrays import Ints, Tensors
from wardsight.runtime.weights import BACKBONES

BackboneName = Annotated[str, Field(pattern=r"^\w[\w.]*$")]
"""A name in timm's own list. An address on a hub is none, so a model folder cannot make anything be fetched."""

WeightsFile = Annotated[Path | None, Field(exclude=True)]
"""Only training reads it. A model folder holds all of its networks, and no paths."""

ALL_STAGES = 99
MAX_ACTIVATIONS = 1 << 24


def check_backbone_size(tensors: Tensors, *names: str) -> None:
    """Raises `ValueError` if a model folder names a backbone far larger than its weights, before that is built."""
    if unpinned := [name for name in names if name not in BACKBONES]:
        from wardsight.actions.networks.backbones import parameter_count

        if max(map(parameter_count, unpinned)) > 2 * sum(values.size for values in tensors.values()):
            raise ValueError


def stored_shape(sizes: Ints) -> list[int]:
    """Of the activations between two networks. Raises `ValueError` for one that no training gives."""
    shape = [operator.index(size) for size in sizes.tolist()]
    if min(shape) < 1 or math.prod(shape) > MAX_ACTIVATIONS:
        raise ValueError
    return shape
