"""This module names the NumPy array types that stages exchange, and has a few helpers for them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]

Tensors = dict[str, NDArray[Any]]
"""Tensors are arrays by name, as a safetensors file holds them."""


def add_prefix(prefix: str, tensors: Tensors) -> Tensors:
    """Return the tensors with `prefix.` before each name, so that several sets can share one file."""
    return {f"{prefix}.{name}": values for name, values in tensors.items()}


def strip_prefix(tensors: Tensors, prefix: str) -> Tensors:
    """Return the tensors whose names start with `prefix.`, with that prefix taken off."""
    start = f"{prefix}."
    return {name.removeprefix(start): values for name, values in tensors.items() if name.startswith(start)}


def l2_normalise(vectors: Floats) -> Floats:
    """Return the vectors along the last axis scaled to length one. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
