"""Names for the NumPy arrays that stages exchange, and for sets of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]

Tensors = dict[str, NDArray[Any]]
"""Arrays by name, as a safetensors file holds them."""


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": values for name, values in tensors.items()}


def part_of(tensors: Tensors, prefix: str) -> Tensors:
    """Undoes `under`."""
    start = f"{prefix}."
    return {name.removeprefix(start): values for name, values in tensors.items() if name.startswith(start)}


def unit(vectors: Floats) -> Floats:
    """Each of length one, or zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
