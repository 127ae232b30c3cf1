"""A network that a recipe has trained runs without torch, once it has been converted."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
import openvino as ov

from wardsight.core.arrays import Floats, Tensors
from wardsight.core.errors import InputError
from wardsight.runtime.engine import Network, precision
from wardsight.runtime.origins import Built, Torch

if TYPE_CHECKING:
    from torch import nn

CACHED_OUTPUTS = 200


class TrainedNetwork:
    """This wraps a network's stored tensors, and runs it on arrays.

    architecture: names whatever shapes the module besides its tensors, for the cache of converted networks.
    build: makes that module, untrained.
    shape: that of its input, in which -1 is any size. exact: as in `Network`.
    graph: builds the trained network for OpenVINO, so that no torch is needed to convert it. It raises `ValueError`
        for tensors that do not fit.
    """

    def __init__(
        self,
        name: str,
        architecture: str,
        build: Callable[[], nn.Module],
        shape: Sequence[int],
        tensors: Tensors,
        exact: bool = True,
        graph: Callable[[], ov.Model] | None = None,
    ) -> None:
        self.tensors = tensors
        self.shape = shape
        self._exact = exact
        digest = hashlib.sha256(architecture.encode())
        for key in sorted(tensors):
            digest.update(tensors[key].tobytes())
        traced = Torch(partial(_restored, name, build, tensors), shape, [10 if n < 0 else n for n in shape], "float32")
        origin = Built(partial(_built, name, graph)) if graph else traced
        self.module = traced.module
        self.network = Network(f"{name}-{digest.hexdigest()[:16]}", origin, exact, portable=False)
        self._module: nn.Module | None = None
        self._recent: dict[int, Floats] = {}

    def in_torch(self) -> Self:
        """Run it in torch from here on. Most networks that `evaluate` trains are not worth converting."""
        # The weights are cast once here, since mixed precision would cast them at every call.
        in_bf16 = not self._exact and precision() == "bf16"
        self._module = self.module().bfloat16() if in_bf16 else self.module()
        return self

    def __call__(self, batch: Floats) -> Floats:
        if self._module is None:
            return self.network(np.asarray(batch, np.float32))[0]
        import torch

        from wardsight.actions.networks.mixed_precision import mixed_precision

        # `evaluate` reads each clip once more for each of a model's parts, which all ask this the same.
        with torch.no_grad(), nullcontext() if self._exact else mixed_precision():
            if (outputs := self._recent.get(key := hash(batch.tobytes()))) is None:
                outputs = self._module(torch.from_numpy(np.asarray(batch, np.float32))).float().numpy()
                self._recent = dict([*self._recent.items(), (key, outputs)][-CACHED_OUTPUTS:])
        return outputs


def _restored(name: str, build: Callable[[], nn.Module], tensors: Tensors) -> nn.Module:
    import torch

    module = build()
    try:
        module.load_state_dict({key: torch.tensor(values) for key, values in tensors.items()})
    except RuntimeError:
        raise _misfit(name) from None
    return module.eval()


def _built(name: str, graph: Callable[[], ov.Model]) -> ov.Model:
    try:
        return graph()
    except ValueError:
        raise _misfit(name) from None


def _misfit(name: str) -> InputError:
    return InputError(f"the model's weights file does not fit the {name} network in its model.json")


def stored_tensors(module: nn.Module) -> Tensors:
    """Return a module's tensors as they are stored: in half precision, but for running statistics, which overflow."""
    trained = dict(module.named_parameters())
    return {
        name: (values.half() if name in trained else values).cpu().numpy()
        for name, values in module.state_dict().items()
    }
