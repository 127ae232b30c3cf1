"""The training clips, and which of them are held out to calibrate on."""

import zlib
from dataclasses import dataclass

from wardsight.core.arrays import Floats

UNSEEN_SOURCE = "ucf101"
"""This source is held out whole, to show the false alarms in a kind of sound that training has not met."""


@dataclass(frozen=True, eq=False)
class Clip:
    """This record is one recording.

    source: its folder, such as `covid19`. label: cough, sneeze or other.
    spans: the seconds at which the label holds, if they are known.
    """

    file: str
    source: str
    subject: str
    label: str
    samples: Floats
    spans: tuple[tuple[float, float], ...] = ()

    @property
    def held_out(self) -> bool:
        """This is True for a fifth of the subjects, or of the files in a source that names no subjects."""
        group = self.file if self.subject == self.source else self.subject
        return self.source == UNSEEN_SOURCE or zlib.crc32(group.encode()) % 5 == 0
