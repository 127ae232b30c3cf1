"""Where networks run. A GPU serves the whole process for as long as a public call that asked for it lasts."""

from collections.abc import Iterator
from contextlib import contextmanager

from wardsight.core.errors import InputError

CPU = "cpu"
REHEARSAL = "cpu:0"
"""The GPU's code on the CPU, which is slower than OpenVINO. It is there to be tested."""

_asked: list[str] = []


def current() -> str:
    return next((device for device in _asked if device != CPU), CPU)


@contextmanager
def running_on(device: str) -> Iterator[None]:
    """device: `cpu`, `cuda` or `cuda:N`."""
    if device not in (CPU, REHEARSAL):
        import torch

        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if not count or device not in ("cuda", *(f"cuda:{number}" for number in range(count))):
            raise InputError(f"device: {device!r} is neither cpu nor a CUDA device that torch can use on this machine")
    _asked.append(device)
    try:
        yield
    finally:
        _asked.remove(device)
