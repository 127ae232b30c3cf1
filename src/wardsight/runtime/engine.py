"""Running networks with OpenVINO. Each is converted once, kept in the cache, and loaded when first called."""

import logging
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from wardsight.arrays import Floats
from wardsight.errors import InputError
from wardsight.runtime.cache import cache_folder, made_once
from wardsight.runtime.threads import CORES

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

# Separate streams beat threads within one call, since these networks are small and several run at once.
STREAMS = max(min(CORES, 2), CORES // 2)
_converting = threading.Lock()  # tracing a torch module is not thread-safe

# OpenVINO sets up its NumPy bridge on first use, and deadlocks if two threads get there at once.
ov.Tensor(np.zeros(1, np.float32), shared_memory=True).data.copy()


@cache
def _core() -> ov.Core:
    core = ov.Core()
    core.set_property({"CACHE_DIR": str(cache_folder() / "compiled")})
    return core


def precision() -> str:
    """bf16 where the CPU has instructions for it, otherwise f32. `WARDSIGHT_PRECISION` overrides the choice."""
    native = "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    chosen = os.environ.get("WARDSIGHT_PRECISION", "").lower() or ("bf16" if native else "f32")
    if chosen not in ("bf16", "f32"):
        raise InputError(f"WARDSIGHT_PRECISION: {chosen!r} is neither bf16 nor f32")
    return chosen


class Network:
    """A network with one input, callable from any thread.

    name: identifies the converted file, so it must change whenever `convert` would give another result.
    exact: run in f32 on every CPU, for networks too small to gain from less.
    """

    def __init__(self, name: str, convert: Callable[[], ov.Model], exact: bool = False) -> None:
        self.name, self._convert, self._exact = name, convert, exact
        self._compiled: ov.CompiledModel | None = None
        self._loading = threading.Lock()
        self._idle: list[ov.InferRequest] = []

    def prepare(self) -> Path:
        """Download and convert it, unless that has been done."""
        return made_once(cache_folder() / "networks" / self.name, self._save) / "network.xml"

    def load(self) -> ov.CompiledModel:
        with self._loading:
            if self._compiled is None:
                settings = {
                    "INFERENCE_PRECISION_HINT": "f32" if self._exact else precision(),
                    "NUM_STREAMS": STREAMS,
                    "INFERENCE_NUM_THREADS": CORES,
                    "ENABLE_CPU_PINNING": False,
                }
                self._compiled = _core().compile_model(self.prepare(), "CPU", settings)
            return self._compiled

    def _save(self, folder: Path) -> None:
        with _converting:
            log.info("Preparing %s for this machine (once)", self.name)
            ov.save_model(self._convert(), folder / "network.xml", compress_to_fp16=not self._exact)

    def __call__(self, batch: NDArray[Any]) -> list[Floats]:
        compiled = self.load()
        with self._loading:
            request = self._idle.pop() if self._idle else compiled.create_infer_request()
        outputs = request.infer(np.ascontiguousarray(batch), share_inputs=True).to_tuple()
        self._idle.append(request)
        return list(outputs)


def from_torch(module: "torch.nn.Module", example: "torch.Tensor", shape: Sequence[int]) -> ov.Model:
    """Convert a module for inputs of `shape`, in which -1 is any size."""
    import torch

    with torch.no_grad(), torch.autocast("cpu", enabled=False), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of every Python branch in a library's model
        return ov.convert_model(module.eval(), example_input=example, input=ov.PartialShape(list(shape)))


def from_tflite(path: Path, outputs: Sequence[int], mean: float, scale: float) -> ov.Model:
    """Read a model, cut away the layers that only other outputs need, and let it take bytes."""
    whole = _core().read_model(path)
    kept = ov.Model([whole.outputs[index].get_node().input_value(0) for index in outputs], whole.get_parameters())
    steps = ov.preprocess.PrePostProcessor(kept)
    steps.input().tensor().set_element_type(ov.Type.u8)
    steps.input().preprocess().convert_element_type(ov.Type.f32).mean(mean).scale(scale)
    return steps.build()
