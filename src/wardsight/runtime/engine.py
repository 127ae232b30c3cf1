"""Running networks. For the CPU, each is converted once for OpenVINO and kept in the cache. It loads when called."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from filelock import FileLock
from numpy.typing import NDArray

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError
from wardsight.runtime import devices
from wardsight.runtime.cache import cache_folder, made_once
from wardsight.runtime.origins import Origin
from wardsight.runtime.threads import CORES

log = logging.getLogger(__name__)

Runner = Callable[[NDArray[Any]], list[Floats]]

# Separate streams beat threads within one call, since these networks are small and several run at once.
STREAMS = max(min(CORES, 2), CORES // 2)
_converting = threading.Lock()  # tracing a torch module is not thread-safe
# OpenVINO sets the whole process's locale to "C" while it uses its cache. Two such calls that overlap leave it there.
_compiling = threading.Lock()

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

    name: identifies the converted file, so it must change whenever `origin` would give another result.
    exact: run in f32 on every CPU, for networks too small to gain from less.
    portable: it follows the process to a GPU.
    """

    def __init__(self, name: str, origin: Origin, exact: bool = False, portable: bool = True) -> None:
        self.name, self._origin, self._exact, self._portable = name, origin, exact, portable
        self._runners: dict[str, Runner] = {}
        self._loading = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.name, self._origin, self._exact, self._portable)

    def __call__(self, batch: NDArray[Any]) -> list[Floats]:
        return self.load()(batch)

    def prepare(self) -> Path:
        """Download and convert it, unless that has been done."""
        return made_once(cache_folder() / "networks" / self.name, self._save) / "network.xml"

    def load(self) -> Runner:
        device = devices.current() if self._portable else devices.CPU
        with self._loading:
            if device not in self._runners:
                self._runners[device] = self._on_cpu() if device == devices.CPU else self._on(device)
            return self._runners[device]

    def _save(self, folder: Path) -> None:
        with _converting:
            log.info("Preparing %s for this machine (once)", self.name)
            ov.save_model(self._origin.converted(), folder / "network.xml", compress_to_fp16=not self._exact)

    def _on_cpu(self) -> Runner:
        settings = {
            "INFERENCE_PRECISION_HINT": "f32" if self._exact else precision(),
            "NUM_STREAMS": STREAMS,
            "INFERENCE_NUM_THREADS": CORES,
            "ENABLE_CPU_PINNING": False,
            "CPU_RUNTIME_CACHE_CAPACITY": 100,  # or each new shape of the detector's input keeps 4 MB
        }
        path, idle = self.prepare(), list[ov.InferRequest]()
        # OpenVINO writes its own cache in place, where another process might map the file half written.
        with FileLock(f"{path.parent}.lock") if os.access(path.parents[1], os.W_OK) else nullcontext(), _compiling:
            compiled = _core().compile_model(path, "CPU", settings)

        def run(batch: NDArray[Any]) -> list[Floats]:
            with self._loading:
                request = idle.pop() if idle else compiled.create_infer_request()
            outputs = request.infer(np.ascontiguousarray(batch), share_inputs=True).to_tuple()
            idle.append(request)
            return list(outputs)

        return run

    def _on(self, device: str) -> Runner:
        with _converting:
            from wardsight.runtime.batching import Batcher

            return Batcher(self._origin.module(), device)


_from_elsewhere: dict[str, Network] = {}


def _received(name: str, origin: Origin, exact: bool, portable: bool) -> Network:
    """A worker in a cluster loads each network once, however many tasks bring it along."""
    return _from_elsewhere.setdefault(name, Network(name, origin, exact, portable))
