"""This module runs networks, each of which loads when it is first called.

For the CPU, a network is converted for OpenVINO once, and compiled once for each kind of processor. Both results are
kept in sealed folders of the cache, since a damaged network does not fail: it finds nobody.
"""

import io
import logging
import os
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import safetensors.numpy
import xxhash
from numpy.typing import NDArray

from wardsight.core.arrays import Floats
from wardsight.core.errors import InputError, WardsightError
from wardsight.runtime import devices
from wardsight.runtime.cache import CHECKSUMS, cache_folder, digest_of, ensure_sealed, is_intact
from wardsight.runtime.origins import Origin
from wardsight.runtime.quantisation import quantised
from wardsight.runtime.threads import CORES

log = logging.getLogger(__name__)

Runner = Callable[[NDArray[Any]], list[Floats]]
"""Takes a batch, and returns each of a network's outputs for it."""

CONVERTED, COMPILED = "networks/sealed", "compiled/sealed"
"""The folders within the cache. What lies outside `sealed` has no checksums, and is never read."""

# Separate streams beat threads within one call, since these networks are small and several run at once.
STREAMS = max(min(CORES, 2), CORES // 2)
_converting = threading.Lock()  # tracing a torch module is not thread-safe
# OpenVINO may set the whole process's locale to "C" while it reads or writes a network. Two such calls that overlap
# leave it there.
_compiling = threading.Lock()

# OpenVINO sets up its NumPy bridge on first use, and deadlocks if two threads get there at once.
ov.Tensor(np.zeros(1, np.float32), shared_memory=True).data.copy()


@cache
def _core() -> ov.Core:
    return ov.Core()


def precision() -> str:
    """Return bf16 if the CPU has instructions for it, and otherwise f32. `WARDSIGHT_PRECISION` overrides the choice."""
    return chosen if (chosen := _chosen_precision()) in ("bf16", "f32") else "bf16" if _has_bf16() else "f32"


def uses_int8() -> bool:
    """Tell whether calibrated networks compute in int8. That pays only with VNNI, which every CPU with bf16 has."""
    return (_chosen_precision() or ("int8" if _has_bf16() else "f32")) == "int8"


def _has_bf16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def _chosen_precision() -> str:
    chosen = os.environ.get("WARDSIGHT_PRECISION", "").lower()
    if chosen not in ("", "int8", "bf16", "f32"):
        raise InputError(f"WARDSIGHT_PRECISION: {chosen!r} is not int8, bf16 or f32")
    return chosen


def damaged_networks() -> list[Path]:
    """Return the folder of each converted or compiled network in the cache that does not match its checksums."""
    folders = [folder for kind in (CONVERTED, COMPILED) for folder in (cache_folder() / kind).glob("[!.]*")]
    return sorted(folder for folder in folders if folder.is_dir() and not is_intact(folder))


class Network:
    """A network has one input, and may be called from any thread.

    name: identifies the converted files and whatever is cached of its results, so it must change whenever `origin`
        would give another result. That of a pretrained network begins with its `Weights.tag`.
    exact: True to run in f32 on every CPU, for networks too small to gain from less.
    portable: True if it follows the process to a GPU.
    ranges: a file of the `input_ranges` of the layers that may compute in int8.
    """

    def __init__(
        self, name: str, origin: Origin, exact: bool = False, portable: bool = True, ranges: Path | None = None
    ) -> None:
        self.name = name
        self._origin = origin
        self._exact = exact
        self._portable = portable
        self._ranges = ranges
        self._runners: dict[str, Runner] = {}
        self._verified: dict[Path, Path] = {}  # by its place in the cache, the folder that holds the conversion
        self._temporary: list[tempfile.TemporaryDirectory[str]] = []
        self._mapped: ov.Tensor | None = None  # the compiled file, whose weights are used where they lie
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_network, (self.name, self._origin, self._exact, self._portable, self._ranges)

    def __call__(self, batch: NDArray[Any]) -> list[Floats]:
        """Return each output for a batch. NaN is an error, since every later comparison would read it as "no"."""
        outputs = self.load()(batch)
        if any(np.isnan(output).any() for output in outputs):
            raise WardsightError(
                f"{self.name}: the network answered with values that are not numbers, so nothing can be judged. "
                "Run `wardsight models --check`, or try WARDSIGHT_PRECISION=f32"
            )
        return outputs

    def prepare(self) -> Path:
        """Return the converted network's file. It is verified once in each process, and made if missing or damaged."""
        ranges = self._int8_ranges()
        suffix = f"-int8-{xxhash.xxh32_hexdigest(ranges.read_bytes())}" if ranges else ""
        folder = cache_folder() / CONVERTED / f"{self.name}{suffix}"
        with self._lock:
            if folder not in self._verified:
                self._verified[folder] = self._converted(folder)
            return self._verified[folder] / "network.xml"

    def load(self) -> Runner:
        """Make the network ready on the current device, unless it is so already."""
        device = devices.current() if self._portable else devices.CPU
        with self._lock:
            if device not in self._runners:
                self._runners[device] = self._cpu_runner() if device == devices.CPU else self._torch_runner(device)
            return self._runners[device]

    def _int8_ranges(self) -> Path | None:
        return self._ranges if self._ranges and uses_int8() else None

    def _converted(self, folder: Path) -> Path:
        """Return `folder` once it is intact, or a temporary one if the cache cannot be written to."""
        try:
            return ensure_sealed(folder, self._convert_into)
        except OSError as error:
            problem = (
                f"{folder} is {'damaged' if folder.exists() else 'missing'}, and cannot be written ({error.strerror})"
            )
        advice = "Run `wardsight models` as a user who can write there"
        log.warning("%s, so every start converts it again. %s", problem, advice)
        try:
            self._temporary.append(tempfile.TemporaryDirectory(prefix="wardsight-"))
            temporary = Path(self._temporary[-1].name)
            self._convert_into(temporary)
        except OSError as error:
            raise WardsightError(f"{problem}. {advice}") from error
        return temporary

    def _convert_into(self, folder: Path) -> None:
        path = folder / "network.xml"
        with _converting:
            log.info("Preparing %s for this machine (once)", self.name)
            converted = self._origin.converted()
            if ranges := self._int8_ranges():
                converted = quantised(converted, safetensors.numpy.load_file(ranges))
        try:
            with _compiling:
                ov.save_model(converted, path, compress_to_fp16=not self._exact)
                _core().read_model(path)  # a file that a full disk cut short must not be sealed
        except RuntimeError as error:
            raise OSError(None, "the disk may be full") from error

    def _compiled(self) -> ov.CompiledModel:
        """Load the compiled network from the cache. OpenVINO's own cache is not used, since it verifies nothing."""
        settings = {
            "INFERENCE_PRECISION_HINT": "f32" if self._exact else precision(),
            "NUM_STREAMS": STREAMS,
            "INFERENCE_NUM_THREADS": CORES,
            "ENABLE_CPU_PINNING": False,
            "CPU_RUNTIME_CACHE_CAPACITY": 100,  # or each new shape of the detector's input keeps 4 MB
        }
        path = self.prepare()

        def compile_afresh() -> ov.CompiledModel:
            with _compiling:
                return _core().compile_model(path, "CPU", settings)

        def export_into(folder: Path) -> None:
            compiled = compile_afresh()
            exported = io.BytesIO()
            with _compiling:
                compiled.export_model(exported)
            (folder / "network.blob").write_bytes(exported.getbuffer())

        try:
            key = _compilation_key((path.parent / CHECKSUMS).read_text(), settings)
            folder = ensure_sealed(cache_folder() / COMPILED / f"{self.name}-{key}", export_into)
        except OSError:  # the cache is read-only, which only makes the start slower
            return compile_afresh()
        # Mapping reuses the pages that were just verified. OpenVINO shares only writable arrays, hence copy-on-write.
        self._mapped = ov.Tensor(np.memmap(folder / "network.blob", np.uint8, mode="c"), shared_memory=True)
        with _compiling:
            return _core().import_model(self._mapped, "CPU", settings)

    def _cpu_runner(self) -> Runner:
        compiled = self._compiled()
        idle: list[ov.InferRequest] = []

        def run(batch: NDArray[Any]) -> list[Floats]:
            with self._lock:
                request = idle.pop() if idle else compiled.create_infer_request()
            outputs = request.infer(np.ascontiguousarray(batch), share_inputs=True).to_tuple()
            idle.append(request)
            return list(outputs)

        return run

    def _torch_runner(self, device: str) -> Runner:
        with _converting:
            from wardsight.runtime.batching import Batcher

            return Batcher(self._origin.module(), device)


def _compilation_key(checksums: str, settings: dict[str, Any]) -> str:
    """Return a digest of all that a compiled network depends on, so that a cache can be copied between machines."""
    processor = [_core().get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    instruction_limits = [os.environ.get(name) for name in ("ONEDNN_MAX_CPU_ISA", "OV_CPU_MAX_ISA")]
    return digest_of(checksums, settings, ov.get_version(), processor, instruction_limits)


_worker_networks: dict[str, Network] = {}


def _shared_network(name: str, origin: Origin, exact: bool, portable: bool, ranges: Path | None) -> Network:
    """Unpickle a network, so that a cluster's worker loads it once however many tasks bring it along."""
    return _worker_networks.setdefault(name, Network(name, origin, exact, portable, ranges))
