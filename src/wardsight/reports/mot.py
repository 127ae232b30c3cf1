"""This module writes boxes in the MOTChallenge format, for every frame of the source and not only those analysed."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wardsight.core.arrays import Floats
from wardsight.core.frame import FPS
from wardsight.core.people import People

BRIDGED = 2 * FPS
"""Someone hidden for up to this many ticks gets interpolated boxes."""
MAX_STEP = 1000
"""At most this many frames are interpolated at once, whatever frame numbers a track file gives."""


class _LastSeen(NamedTuple):
    tick: int
    number: int
    box: Floats


class MotWriter:
    """A MotWriter writes one source's MOTChallenge file, and interpolates boxes between the analysed frames."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("x", encoding="ascii")
        self._last: dict[int, _LastSeen] = {}  # by person
        self._waiting: defaultdict[int, list[str]] = defaultdict(list)  # by frame number, while more may be added

    def add(self, people: People) -> None:
        """Add one analysed frame, and write those before it that can get no more boxes."""
        self._last = {person: last for person, last in self._last.items() if people.tick - last.tick <= BRIDGED}
        for person, box in zip(people.ids.tolist(), people.xyxy, strict=True):
            last = self._last.get(person, _LastSeen(0, people.number - 1, box))
            steps = int(np.clip(people.number - last.number, 1, MAX_STEP))
            interpolated = np.linspace(last.box, box, steps + 1)[1:]
            for frame, (x1, y1, x2, y2) in enumerate(interpolated, people.number - steps + 1):
                line = f"{frame},{person},{x1:.1f},{y1:.1f},{x2 - x1:.1f},{y2 - y1:.1f},1,-1,-1,-1\n"
                self._waiting[frame].append(line)
            self._last[person] = _LastSeen(people.tick, people.number, box)
        self._write(min((last.number for last in self._last.values()), default=people.number))

    def _write(self, until: float) -> None:
        for frame in sorted(frame for frame in self._waiting if frame <= until):
            self._file.writelines(self._waiting.pop(frame))

    def close(self) -> None:
        """Write the frames that still wait, and close the file."""
        self._write(np.inf)
        self._file.close()
