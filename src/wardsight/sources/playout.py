"""A live source's timestamps are mapped to this machine's clock, as a player's jitter buffer does."""

from collections import deque
from dataclasses import dataclass

from wardsight.core.frame import FPS


@dataclass(frozen=True)
class PlayoutSettings:
    """These numbers, all in seconds, were set by reasoning about networks and HLS, and not fitted to data.

    max_late: a picture that arrives later than this moves the schedule at once, which leaves a gap. It is below both
        the delay that a site calls overloaded and the backlog at which frames are dropped.
    max_early: the same for a picture that arrives early from a steady source. A new connection starts with a burst of
        what the camera had buffered, which is shorter than this.
    max_buffered: the same for a bursty source. It holds two HLS segments of 10 s, with room to spare.
    max_step: a bursty source's stamp that is further than this ahead of the last one is wrong, if it is also early.
    window: the schedule moves by a tick when every picture for this long was early, or every one was late. It spans
        several segments, so that it holds the worst arrival.
    slew_every: the least time between two such moves, so that movements look at most 5% faster or slower.
    margin: being early or late by less than this moves nothing.
    """

    max_late: float = 1.5
    max_early: float = 3.0
    max_buffered: float = 45.0
    max_step: float = 5.0
    window: float = 30.0
    slew_every: float = 2.0
    margin: float = 0.3


SETTINGS = PlayoutSettings()


class Playout:
    """A playout schedule says when each picture of one connection is due.

    Pictures stay spaced by their timestamps, which the network's jitter does not disturb. The schedule follows their
    arrival only slowly, so that the camera's clock never drifts from ours.

    bursty: the source sends seconds of video at a time, and its pictures will be held until they are due.
    """

    def __init__(self, bursty: bool) -> None:
        self._bursty = bursty
        self._offset: float | None = None  # from a timestamp to the time at which it is due
        self._seconds = self._arrival = self._moved = self._longest_silence = 0.0
        self._transits: deque[tuple[float, float]] = deque()  # each recent stamp, and its arrival less that stamp

    def due(self, seconds: float, arrival: float) -> float:
        """Return when a picture is due, on the clock of `arrival`. Its timestamp, `seconds`, must never go back."""
        transit = arrival - seconds
        if self._offset is None:
            self._arrival = arrival
            self._offset = self._restart(seconds, transit)
        early = self._offset - transit
        if self._bursty and early > 0 and seconds - self._seconds > SETTINGS.max_step:
            self._offset = self._restart(seconds, max(self._offset - (seconds - self._seconds) + 1 / FPS, transit))
        elif not -SETTINGS.max_late <= early <= (SETTINGS.max_buffered if self._bursty else SETTINGS.max_early):
            self._offset = self._restart(seconds, transit)
        self._longest_silence = max(self._longest_silence, arrival - self._arrival)
        self._seconds, self._arrival = seconds, arrival
        self._offset += self._slew(seconds, transit, self._offset)
        return seconds + self._offset

    def _restart(self, seconds: float, offset: float) -> float:
        self._transits.clear()
        self._seconds = seconds
        self._moved = seconds + SETTINGS.window
        return offset

    def _slew(self, seconds: float, transit: float, offset: float) -> float:
        """Return the seconds by which to move the schedule: a tick either way, or none."""
        self._transits.append((seconds, transit))
        while self._transits[0][0] < seconds - SETTINGS.window:
            self._transits.popleft()
        if seconds < self._moved + SETTINGS.slew_every:
            return 0
        self._moved = seconds
        transits = [each for _, each in self._transits]
        # FFmpeg asks again for a playlist that has no new segment only after half a segment.
        reserve = self._longest_silence / 2 if self._bursty else 0
        if offset - max(transits) > SETTINGS.margin + reserve:
            return -1 / FPS
        return 1 / FPS if min(transits) - offset > SETTINGS.margin else 0
