"""The supervisor runs each of a site's workers on a thread, starts it again if it fails, and knows if it is stuck."""

import logging
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from wardsight.core.errors import describe_failure

log = logging.getLogger(__name__)

LONGEST_PAUSE = 5.0
"""The pause before a failed worker is started again doubles, up to this many seconds."""
SETTLED = 5.0
"""A worker whose step never ends counts as working again once it has run for this many seconds."""


@dataclass(frozen=True)
class Worker:
    """A Worker is a job that is done in steps, over and over.

    name: what it is called in faults. No two have the same.
    step: does some of the job. It gets the event that tells it to stop.
    pause: the seconds between two steps.
    patience: a step that lasts for more seconds is stuck. It is infinite if the step runs until it is stopped.
    finish: called on the worker's thread after its last step.
    """

    name: str
    step: Callable[[threading.Event], object]
    pause: float = 0.0
    patience: float = 60.0
    finish: Callable[[], object] | None = None


class _WorkerThread(threading.Thread):
    def __init__(self, worker: Worker, delay: float) -> None:
        super().__init__(name=worker.name, daemon=True)
        self.worker = worker
        self.stop = threading.Event()
        self._delay = delay
        self._step_began: float | None = None
        self._failure: str | None = None

    @property
    def fault(self) -> str | None:
        began, worker = self._step_began, self.worker
        seconds = 0 if began is None else time.monotonic() - began
        if seconds > worker.patience:
            return f"{worker.name} is stuck"
        return None if math.isinf(worker.patience) and seconds > SETTLED else self._failure

    def run(self) -> None:
        pause, failures = self._delay, 0
        while not self.stop.wait(pause):
            failures = 0 if self._attempt(lambda: self.worker.step(self.stop)) else min(failures + 1, 10)
            pause = min(0.1 * 2**failures, LONGEST_PAUSE) if failures else self.worker.pause
        if self.worker.finish:
            self._attempt(self.worker.finish)

    def _attempt(self, work: Callable[[], object]) -> bool:
        self._step_began = time.monotonic()
        try:
            work()
            self._failure = None
        except BaseException as error:  # noqa: BLE001 - shown as a fault, and tried again
            failure = f"{self.worker.name} {describe_failure(error)}"
            if failure != self._failure:
                log.warning("%s", failure)
            self._failure = failure
        self._step_began = None
        return not self._failure


class Supervisor:
    """A Supervisor starts and stops workers one by one, from any thread."""

    def __init__(self) -> None:
        self._threads: dict[str, _WorkerThread] = {}

    def start(self, worker: Worker, delay: float = 0.0) -> None:
        """Run a worker, from `delay` seconds on."""
        thread = _WorkerThread(worker, delay)
        if self._threads.setdefault(worker.name, thread) is not thread:
            raise ValueError(f"{worker.name} is running already")
        thread.start()

    def stop(self, *names: str, seconds: float = 3.0) -> None:
        """Stop these workers together, and wait at most so many seconds for them to finish."""
        threads = [thread for name in names if (thread := self._threads.pop(name, None))]
        for thread in threads:
            thread.stop.set()
        deadline = time.monotonic() + seconds
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def faults(self) -> dict[str, str]:
        """Return what is wrong with each worker that has failed and not worked since, or is stuck."""
        return {name: fault for name, thread in self._threads.copy().items() if (fault := thread.fault)}
