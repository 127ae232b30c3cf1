"""Running a torch module on a GPU, with the calls of all people and sources joined into batches."""

import queue
import threading
from concurrent.futures import Future
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from wardsight.core.arrays import Floats

BYTES = 16_000_000
"""The most input in one batch: 80 poses, or 17 pictures for the detector."""

_Call = tuple[NDArray[Any], Future[list[Floats]]]


class Batcher:
    """No call waits for company: a batch is whatever came while the one before it ran."""

    def __init__(self, module: torch.nn.Module, device: str) -> None:
        self._module, self._device = module.eval().to(device), device
        self._calls: queue.SimpleQueue[_Call] = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def __call__(self, rows: NDArray[Any]) -> list[Floats]:
        self._calls.put((rows, answer := Future[list[Floats]]()))
        return answer.result()

    def _serve(self) -> None:
        waiting: list[_Call] = []
        while True:
            while not (waiting and self._calls.empty()):
                waiting.append(self._calls.get())
            batch, later, size = waiting[:1], [], waiting[0][0].nbytes
            for call in waiting[1:]:
                if call[0].shape[1:] == batch[0][0].shape[1:] and size + call[0].nbytes <= BYTES:
                    batch.append(call)
                    size += call[0].nbytes
                else:
                    later.append(call)
            self._answer(batch)
            waiting = later

    def _answer(self, batch: list[_Call]) -> None:
        try:
            # TF32, which CUDA would use for convolutions, is too coarse to give the CPU's events.
            with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                outputs = self._module(torch.from_numpy(np.concatenate([rows for rows, _ in batch])).to(self._device))
            ends = np.cumsum([len(rows) for rows, _ in batch])[:-1]
            whole = [each.cpu().numpy() for each in (outputs if isinstance(outputs, tuple) else [outputs])]
        except Exception as error:  # noqa: BLE001 - raised again in each caller's thread
            for _, answer in batch:
                answer.set_exception(error)
        else:
            for (_, answer), *own in zip(batch, *(np.split(each, ends) for each in whole), strict=True):
                answer.set_result(own)
