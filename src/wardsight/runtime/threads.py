"""This module runs work on threads, which fill the cores since decoding and inference release the interpreter lock."""

import os
import queue
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

_ALL_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CORES = int(os.environ.get("WARDSIGHT_CORES") or _ALL_CORES)

FILES_AT_ONCE = 2 * CORES
"""Each file spends some time between network calls, so one for each core would leave the cores idle."""

POOL = ThreadPoolExecutor(CORES, thread_name_prefix="wardsight")
"""This pool is for single network calls, which never wait on other work in this pool."""


def merged[T](
    jobs: Sequence[Callable[[], Iterable[T]]], workers: int, ahead: int, stop: threading.Event | None = None
) -> Generator[T]:
    """Run up to `workers` jobs at a time on threads, and yield their items as they come, at most `ahead` unread.

    A job's exception is raised here. Closing the generator early ends each job at its next item or, for jobs that
    heed `stop`, sets that and lets them wind up.
    """
    items: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(ahead)
    closed = threading.Event()

    def run(job: Callable[[], Iterable[T]]) -> None:
        try:
            for item in () if closed.is_set() else job():
                items.put((item,))
                if closed.is_set():
                    break
        except BaseException as error:  # noqa: BLE001 - raised again in the reader's thread
            items.put(error)
        finally:
            items.put(None)

    threads = _start([partial(run, job) for job in jobs], workers)
    unfinished = len(jobs)
    try:
        while unfinished:
            message = items.get()
            if message is None:
                unfinished -= 1
            elif isinstance(message, BaseException):
                raise message
            else:
                yield message[0]
    finally:
        if unfinished:
            (stop or closed).set()
        while unfinished and any(thread.is_alive() for thread in threads) and not sys.is_finalizing():
            with suppress(queue.Empty):
                items.get(timeout=0.01)


def _start(tasks: list[Callable[[], None]], workers: int) -> list[threading.Thread]:
    # Daemons, unlike an executor's threads, let a program exit that has abandoned a generator half read.
    waiting = iter(tasks)

    def work() -> None:
        for task in waiting:
            task()

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(workers, len(tasks)))]
    for thread in threads:
        thread.start()
    return threads


def read_ahead[T](items: Iterable[T], ahead: int) -> Generator[T]:
    """Produce `items` on a thread of their own, so that this stage overlaps with the next."""
    return merged([lambda: items], 1, ahead)
