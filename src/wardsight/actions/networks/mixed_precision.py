"""Training and inference in torch both use bf16 where the hardware has it."""

import torch

from wardsight.runtime.engine import precision


def mixed_precision(device: str = "cpu") -> torch.autocast:
    """Return a context in which torch computes in bf16, if this kind of device does so natively."""
    native = precision() == "bf16" if device == "cpu" else torch.cuda.is_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=native)
