"""This module tells the caller how far training has come."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from wardsight.runtime.cluster import files_at_once

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, its steps done (0 as it begins), and all its steps."""


def silent(stage: str, done: int, total: int) -> None:
    """Ignore progress, for a caller who does not follow it."""


def tracked[T](items: Iterable[T], total: int, stage: str, progress: Progress) -> Iterator[T]:
    """Yield the items, and report each as one of a stage's `total` steps once it has been used."""
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)


def in_parallel[T, R](work: Callable[[T], R], items: Sequence[T], stage: str, progress: Progress) -> list[R]:
    """Return what `work` gives for each item, in order. Several run at once, and each is a step of the stage."""
    workers = ThreadPoolExecutor(files_at_once())
    try:
        return list(tracked(workers.map(work, items), len(items), stage, progress))
    finally:
        workers.shutdown(cancel_futures=True)
