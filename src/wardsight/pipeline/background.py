"""This module runs the slow networks beside a live source, so that no frame waits for them."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from wardsight.pipeline.observations import Problem

log = logging.getLogger(__name__)


MAX_DELAY = 0.8
"""Seconds by which a frame may be late for slow work to start on it. Events come first on a busy machine."""

_EXECUTOR = ThreadPoolExecutor(1, thread_name_prefix="wardsight-background")
"""All sources share one thread, which leaves the other cores to their frames."""


class BackgroundTask[T]:
    """This runs one call at a time: on another thread for a live source, and at once for a recording.

    name: says what the calls do, for the message if one fails.
    live: set once the source is known to be live.
    """

    def __init__(self, name: str) -> None:
        self._name, self.live = name, False
        self._future: Future[T] | None = None
        self._failing = False

    def can_start(self, delay: float) -> bool:
        """Return whether the last call has been collected, and a frame with this delay leaves time for another."""
        return self._future is None and delay <= MAX_DELAY

    def start(self, call: Callable[[], T]) -> None:
        """Start a call, whose result `collect` gives."""
        if self.live:
            self._future = _EXECUTOR.submit(call)
        else:
            self._future = Future()
            self._future.set_result(call())

    def collect(self) -> Iterator[T | Problem]:
        """Yield the result if the call has ended. A failure is a `Problem`, and does not stop the camera's events."""
        if self._future is None or not self._future.done():
            return
        future, self._future = self._future, None
        if error := future.exception():
            if not self._failing:
                log.warning("%s failed: %r", self._name, error)
            self._failing = True
            yield Problem(self._name, f"{self._name} is failing ({type(error).__name__})")
            return
        if self._failing:
            self._failing = False
            yield Problem(self._name, None)
        yield future.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Drop a call that has not begun, so that it does not hold up the end of the program."""
        if self._future:
            self._future.cancel()
