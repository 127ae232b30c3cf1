"""This module says where networks run.

A GPU serves the whole process for as long as a public call that asked for it lasts.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from wardsight.core.errors import InputError

CPU = "cpu"
TORCH_CPU = "cpu:0"
"""This device runs the GPU's code on the CPU, so that it can be tested. It is slower than OpenVINO."""

_asked: list[str] = []


def current() -> str:
    """Return the first GPU that a running call has asked for, or else the CPU."""
    return next((device for device in _asked if device != CPU), CPU)


@contextmanager
def running_on(device: str) -> Iterator[None]:
    """Run networks on `cpu`, `cuda` or `cuda:N` until the block ends."""
    if device not in (CPU, TORCH_CPU):
        import torch

        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if not count or device not in ("cuda", *(f"cuda:{number}" for number in range(count))):
            raise InputError(f"device: {device!r} is neither cpu nor a CUDA device that torch can use on this machine")
    _asked.append(device)
    try:
        yield
    finally:
        _asked.remove(device)
