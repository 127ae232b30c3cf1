"""This module says where networks run.

A GPU serves the whole process for as long as a public call that asked for it lasts.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from wardsight.core.errors import InputError
from wardsight.core.extras import require_extra

CPU = "cpu"
TORCH_CPU = "cpu:0"
"""This device runs the GPU's code on the CPU, so that it can be tested. It is slower than OpenVINO."""

_asked: list[str] = []
_torch_flags = ExitStack()  # holds `_exact_and_repeatable` while any call uses torch
_changing = threading.Lock()


def current() -> str:
    """Return the first GPU that a running call has asked for, or else the CPU."""
    return next((device for device in _asked if device != CPU), CPU)


@contextmanager
def running_on(device: str) -> Iterator[None]:
    """Run networks on `cpu`, `cuda` or `cuda:N` until the block ends."""
    if device not in (CPU, TORCH_CPU):
        require_extra("gpu", f"the device {device!r}")
        import torch

        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if not count or device not in ("cuda", *(f"cuda:{number}" for number in range(count))):
            raise InputError(f"device: {device!r} is neither cpu nor a CUDA device that torch can use on this machine")
    with _changing:
        if device != CPU and current() == CPU:
            _torch_flags.enter_context(_exact_and_repeatable())
        _asked.append(device)
    try:
        yield
    finally:
        with _changing:
            _asked.remove(device)
            if current() == CPU:
                _torch_flags.close()


@contextmanager
def _exact_and_repeatable() -> Iterator[None]:
    """Turn off TF32, which is too coarse to give the CPU's events, and whatever keeps a seeded run from repeating.

    These flags belong to the whole process, so the first call sets them and the last one puts them back.
    """
    import torch

    products = torch.backends.cuda.matmul, torch.backends.cudnn.conv  # type: ignore[attr-defined]
    precisions = [each.fp32_precision for each in products]
    benchmark, debug_mode = torch.backends.cudnn.benchmark, torch.get_deterministic_debug_mode()
    for each in products:
        each.fp32_precision = "ieee"
    torch.backends.cudnn.benchmark = False
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        for each, precision in zip(products, precisions, strict=True):
            each.fp32_precision = precision
        torch.backends.cudnn.benchmark = benchmark
        torch.set_deterministic_debug_mode(debug_mode)
