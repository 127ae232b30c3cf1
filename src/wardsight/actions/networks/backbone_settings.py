"""The recipes that tune a pretrained backbone share these types of setting, and these checks of a model folder."""

import math
import operator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from wardsight.core.arrays import Ints, Tensors
from wardsight.runtime.weights import BACKBONES

BackboneName = Annotated[str, Field(pattern=r"^\w[\w.]*$")]
"""A backbone is named as in timm's own list. A hub's address is refused, so a folder cannot cause a download."""

WeightsFile = Annotated[Path | None, Field(exclude=True)]
"""Only training reads this file. A model folder holds all of its networks, and no paths."""

ALL_STAGES = 99
MAX_ACTIVATIONS = 1 << 24


def check_backbone_size(tensors: Tensors, *names: str) -> None:
    """Raise `ValueError` if a model folder names a backbone far larger than its weights, before that is built."""
    if unpinned := [name for name in names if name not in BACKBONES]:
        from wardsight.actions.networks.backbones import parameter_count

        if max(map(parameter_count, unpinned)) > 2 * sum(values.size for values in tensors.values()):
            raise ValueError


def stored_shape(sizes: Ints) -> list[int]:
    """Return the stored shape of the activations between two networks. Raises `ValueError` if it is absurd."""
    shape = [operator.index(size) for size in sizes.tolist()]
    if min(shape) < 1 or math.prod(shape) > MAX_ACTIVATIONS:
        raise ValueError
    return shape
