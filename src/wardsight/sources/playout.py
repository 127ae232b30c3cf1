"""A live source's timestamps are mapped to this machine's clock, as a player's jitter buffer does."""

from collections import deque
from dataclasses import dataclass

from wardsight.core.frame import FPS


@dataclass(frozen=True)
class PlayoutSettings:
    """These numbers, all in seconds, were set by reasoning about networks and HLS, and not fitted to data.

    max_late: a picture that arrives later than this moves the schedule at once, which leaves a gap. It is below both
        the delay that a site calls overloaded and the backlog at which frames are dropped.
    max_early: no picture of a steady source is due later than this after it arrives. With `max_late`, it allows for
        2.5 s of jitter.
    max_buffered: the same for a bursty source. It holds two HLS segments of 10 s, with room to spare.
    preroll: a playlist starts this late. One that holds a single segment has nothing in hand, and FFmpeg may notice
        the next one half a segment late. With `max_late`, this covers segments of 8 s.
    max_step: a timestamp further than this ahead of the last is believed only if its picture also came that late.
    window: the schedule is moved, a tick at a time, by the arrivals over this long. It spans several segments, so that
        it holds the worst arrival.
    slew_every: the least time between two such moves, so that movements look at most 5% faster or slower.
    margin: being early or late by less than this moves nothing.
    """

    max_late: float = 2.0
    max_early: float = 0.5
    max_buffered: float = 45.0
    preroll: float = 2.0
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
    playlist: those parts are fetched by polling a playlist.
    """

    def __init__(self, bursty: bool, playlist: bool = False) -> None:
        self._bursty = bursty
        self._preroll = SETTINGS.preroll if playlist else 0
        self._offset = 0.0  # from a timestamp to the time at which it is due
        self._last: tuple[float, float] | None = None  # the last picture's timestamp and arrival
        self._longest_silence = 0.0
        self._transits: deque[tuple[float, float]] = deque()  # each recent timestamp, and its arrival less that
        self._next_slew = 0.0

    def due(self, seconds: float, arrival: float) -> float:
        """Return when a picture is due, on the clock of `arrival`. Its timestamp, `seconds`, must never go back."""
        transit = arrival - seconds
        last_seconds, last_arrival = self._last or (seconds, arrival)
        step = seconds - last_seconds
        if self._last is None:
            self._restart(seconds, transit + self._preroll)
        elif transit - self._offset > SETTINGS.max_late:
            self._restart(seconds, transit)
        elif step > SETTINGS.max_step:  # as much of the jump is taken out as arrival allows
            self._restart(seconds, max(self._offset - step + 1 / FPS, transit))
        self._offset = min(self._offset, transit + (SETTINGS.max_buffered if self._bursty else SETTINGS.max_early))
        self._longest_silence = max(self._longest_silence, arrival - last_arrival)
        self._last = seconds, arrival
        self._slew(seconds, transit)
        return seconds + self._offset

    def _restart(self, seconds: float, offset: float) -> None:
        self._offset = offset
        self._transits.clear()
        self._next_slew = seconds + SETTINGS.window

    def _slew(self, seconds: float, transit: float) -> None:
        """Move the schedule by a tick if recent pictures came earlier, or later, than it needs."""
        self._transits.append((seconds, transit))
        while self._transits[0][0] < seconds - SETTINGS.window:
            self._transits.popleft()
        if seconds < self._next_slew:
            return
        self._next_slew = seconds + SETTINGS.slew_every
        transits = [each for _, each in self._transits]
        if self._bursty:  # half a segment is kept in hand, since FFmpeg may notice the next one that much later
            earliest = latest = max(transits) + self._longest_silence / 2
        else:
            earliest, latest = min(transits), max(transits)
        if self._offset > latest + SETTINGS.margin:
            self._offset -= 1 / FPS
        elif self._offset < earliest - SETTINGS.margin:
            self._offset += 1 / FPS
