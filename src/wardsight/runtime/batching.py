"""This module runs a torch module on a GPU, and joins the calls of all people and sources into batches."""

import queue
import threading
from concurrent.futures import Future
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from wardsight.core.arrays import Floats

MAX_BATCH_BYTES = 16_000_000
"""The most input in one batch: 80 poses, or 17 pictures for the detector."""

_Call = tuple[NDArray[Any], Future[list[Floats]]]


class Batcher:
    """A batcher runs calls from many threads together.

    No call waits for others to come: a batch is whatever came while the one before it ran.
    """

    def __init__(self, module: torch.nn.Module, device: str) -> None:
        self._module, self._device = module.eval().to(device), device
        self._calls: queue.SimpleQueue[_Call] = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def __call__(self, rows: NDArray[Any]) -> list[Floats]:
        """Return each of the module's outputs for these rows."""
        answer = Future[list[Floats]]()
        self._calls.put((rows, answer))
        return answer.result()

    def _serve(self) -> None:
        waiting: list[_Call] = []
        while True:
            while not (waiting and self._calls.empty()):
                waiting.append(self._calls.get())
            first_rows, _ = waiting[0]
            batch, later = waiting[:1], []
            size = first_rows.nbytes
            for rows, answer in waiting[1:]:
                if rows.shape[1:] == first_rows.shape[1:] and size + rows.nbytes <= MAX_BATCH_BYTES:
                    batch.append((rows, answer))
                    size += rows.nbytes
                else:
                    later.append((rows, answer))
            self._answer(batch)
            waiting = later

    def _answer(self, batch: list[_Call]) -> None:
        try:
            with torch.inference_mode():
                outputs = self._module(torch.from_numpy(np.concatenate([rows for rows, _ in batch])).to(self._device))
            ends = np.cumsum([len(rows) for rows, _ in batch])[:-1]
            whole = [each.cpu().numpy() for each in (outputs if isinstance(outputs, tuple) else [outputs])]
        except Exception as error:  # noqa: BLE001 - raised again in each caller's thread
            for _, answer in batch:
                answer.set_exception(error)
        else:
            for (_, answer), *own in zip(batch, *(np.split(each, ends) for each in whole), strict=True):
                answer.set_result(own)
