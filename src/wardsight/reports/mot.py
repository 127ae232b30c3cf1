"""Boxes in the MOTChallenge format, for every frame of the source and not only those analysed."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.core.people import People

BRIDGED = 2 * FPS
"""Someone hidden for up to this many ticks gets interpolated boxes."""
MAX_STEP = 1000


class MotWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("x", encoding="ascii")
        self._last: dict[int, tuple[int, int, Floats]] = {}  # each person's latest tick, frame number and box
        self._waiting: defaultdict[int, list[str]] = defaultdict(list)  # by frame number, while more may be added

    def add(self, people: People) -> None:
        self._last = {person: last for person, last in self._last.items() if people.tick - last[0] <= BRIDGED}
        for person, box in zip(people.ids.tolist(), people.xyxy, strict=True):
            _, number, before = self._last.get(person, (0, people.number - 1, box))
            steps = int(np.clip(people.number - number, 1, MAX_STEP))
            for frame, (x1, y1, x2, y2) in enumerate(
                np.linspace(before, box, steps + 1)[1:], people.number - steps + 1
            ):
                self._waiting[frame].append(
                    f"{frame},{person},{x1:.1f},{y1:.1f},{x2 - x1:.1f},{y2 - y1:.1f},1,-1,-1,-1\n"
                )
            self._last[person] = people.tick, people.number, box
        self._write(min((number for _, number, _ in self._last.values()), default=people.number))

    def _write(self, until: float) -> None:
        for frame in sorted(frame for frame in self._waiting if frame <= until):
            self._file.writelines(self._waiting.pop(frame))

    def close(self) -> None:
        self._write(np.inf)
        self._file.close()
