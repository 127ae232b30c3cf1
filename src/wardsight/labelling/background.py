"""Long work on clips is done in the background, in small steps, and first for the clip that is being looked at."""

import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass

from wardsight.core.errors import WardsightError, describe_failure

MAX_BEGUN = 3
"""So many clips' work may be under way. Each holds a decoder, so the one left longest ago has to begin again."""

type Job = Generator[float | None]
"""A job yields after each small step: the share of it that is done, if that is known."""


@dataclass(frozen=True)
class Status:
    """A status tells how far one clip's job is. One that has failed is `done`, and has an `error`."""

    done: bool = False
    share: float | None = None
    error: str | None = None


class ClipJobs:
    """ClipJobs runs one job for each of `count` clips, by number. One thread calls `step`, and any may ask.

    ahead: how many clips after the one that is being looked at are done before they are asked for.
    """

    def __init__(self, job_for: Callable[[int], Job], count: int, ahead: int) -> None:
        self._job_for, self._count, self._ahead = job_for, count, ahead
        self._statuses: dict[int, Status] = {}
        self._begun: dict[int, Job] = {}  # the one that ran last is last
        self._wanted = 0

    def status(self, clip: int) -> Status:
        """Return how far a clip's job is."""
        return self._statuses.get(clip, Status())

    def want(self, clip: int) -> Status:
        """Put a clip first, and return its status. Other work waits where it is."""
        self._wanted = clip
        return self.status(clip)

    def forget(self, clip: int) -> None:
        """Have a clip's job done again, when it is next needed."""
        self._statuses.pop(clip, None)

    def step(self, stop: threading.Event) -> None:
        """Take one step of the most pressing job, or wait a moment if there is none."""
        in_order = ((self._wanted + later) % self._count for later in range(self._ahead + 1))
        if (clip := next((clip for clip in in_order if not self.status(clip).done), None)) is None:
            stop.wait(0.1)
            return
        job = self._begun.pop(clip, None) or self._job_for(clip)
        try:
            self._statuses[clip] = Status(share=next(job))
            self._begun[clip] = job
        except StopIteration:
            self._statuses[clip] = Status(done=True)
        except (WardsightError, OSError) as error:
            self._statuses[clip] = Status(done=True, error=str(error))
        except Exception as error:  # noqa: BLE001 - shown in the page, and the other clips go on
            self._statuses[clip] = Status(done=True, error=describe_failure(error))
        if len(self._begun) > MAX_BEGUN:
            self._begun.pop(oldest := next(iter(self._begun))).close()
            self.forget(oldest)

    def close(self) -> None:
        """End the jobs that are under way."""
        while self._begun:
            self._begun.popitem()[1].close()
