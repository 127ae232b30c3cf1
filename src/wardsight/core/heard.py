"""These records are all that is kept of a source's sound. Nothing that was said can be recovered from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

MicrophoneState = Literal["working", "inconclusive", "silent"]
"""This says what it means that no cough was heard in a stretch of sound.

working: the microphone has just picked up the room, and would have heard one.
inconclusive: it has picked up something lately, but this stretch is steady, muted, very loud or music.
silent: it has picked up nothing for a long time, or ever.
"""


@dataclass(frozen=True)
class HeardBout:
    """This record is one stretch of one sound, such as a fit of coughs.

    start, end: seconds from the first sample, or within a `Heard` from the source's first frame.
    probabilities: by each of the detector's labels. Cough and sneeze share a bout, and are decided on by their sum.
        Any other label has bouts of its own, which may overlap those. Labels that a bout is not about have 0.
    """

    start: float
    end: float
    probabilities: Mapping[str, float]


@dataclass(frozen=True)
class Heard:
    """About a second of a source's sound has been listened to. Times are seconds from the source's first frame.

    bouts: those that start in it. They may end later.
    """

    start: float
    end: float
    microphone: MicrophoneState
    bouts: tuple[HeardBout, ...] = ()

    def later(self, seconds: float) -> Heard:
        """Return the same record so many seconds later, with its times rounded to hundredths and none below 0."""

        def moved[T: (Heard, HeardBout)](span: T) -> T:
            start, end = (round(max(time + seconds, 0.0), 2) for time in (span.start, span.end))
            return replace(span, start=start, end=end)

        return replace(moved(self), bouts=tuple(map(moved, self.bouts)))
