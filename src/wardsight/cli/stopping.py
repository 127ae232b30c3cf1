"""Ending a long command in good order."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """An event that the first Ctrl-C or termination signal sets. A second one is not caught."""
    stop = threading.Event()
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def wind_up(*_: object) -> None:
        stop.set()
        restore()

    for number in before:
        signal.signal(number, wind_up)
    try:
        yield stop
    finally:
        restore()
