"""These functions work on stretches of time. A span is its first tick, and the tick after its last."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

Ticks = tuple[int, int]


def union(spans: Iterable[Ticks]) -> list[Ticks]:
    """Return the time that lies in any of the spans, as spans that are in order and apart."""
    joined: list[Ticks] = []
    for start, stop in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], stop)
        elif start < stop:
            joined.append((start, stop))
    return joined


def without(span: Ticks, holes: Sequence[Ticks]) -> Iterator[Ticks]:
    """Yield the parts of a span that lie in none of the holes, which are as `union` gives them."""
    start, stop = span
    for place in range(bisect_right(holes, start, key=lambda hole: hole[1]), len(holes)):
        hole_start, hole_stop = holes[place]
        if hole_start >= stop:
            break
        if hole_start > start:
            yield start, hole_start
        start = hole_stop
    if start < stop:
        yield start, stop


def split(span: Ticks, size: int) -> Iterator[tuple[int, int]]:
    """Yield the number of each bin of this size that a span touches, with the span's ticks within it."""
    start, stop = span
    for number in range(start // size, -(-stop // size)):
        yield number, min(stop, (number + 1) * size) - max(start, number * size)
