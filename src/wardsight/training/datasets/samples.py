"""A sample is one labelled clip, span of a video, picture or sound."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wardsight.core.labels import OTHER
from wardsight.sources.skeleton_files import SkeletonOptions
from wardsight.sources.source import PICTURE_SUFFIXES, SOUND_SUFFIXES, TRACKS_SUFFIX

Span = tuple[float, float]
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Sample:
    """A sample is one row of a data set.

    subject: the person in it, if known. test: True if the data set marks it for testing.
    span: the seconds of the file in which the action lies, if known.
    around: the seconds that may be read with it, which hold no other row's span.
    cohorts: its attributes, such as ("view", "left").
    digest: names the file's content, once the data set has been inspected.
    skeletons: how to read its file, once that is known to hold another program's skeletons.
    box: x1, y1, x2, y2 of the person whom a timed label is about, in pixels as in `Event`, if known.
    extent: the seconds of the file that were labelled, if the rest was not.
    """

    file: Path
    label: str
    subject: str | None = None
    test: bool = False
    span: Span | None = None
    around: Span | None = None
    cohorts: tuple[tuple[str, str], ...] = ()
    digest: str = ""
    skeletons: SkeletonOptions | None = None
    box: Box | None = None
    extent: Span | None = None

    @property
    def recording(self) -> str:
        """This name is the same for every span of a video, and for copies of it."""
        return self.digest or str(self.file)

    @property
    def has_pixels(self) -> bool:
        """This is False for saved tracks and skeletons."""
        return not self.skeletons and self.file.suffix.lower() != TRACKS_SUFFIX

    @property
    def still(self) -> bool:
        """This is True for a picture."""
        return self.file.suffix.lower() in PICTURE_SUFFIXES

    @property
    def sound(self) -> bool:
        """This is True for a file of sound alone."""
        return self.file.suffix.lower() in SOUND_SUFFIXES


def are_sounds(samples: Iterable[Sample]) -> bool:
    """Tell whether a data set holds nothing but sound."""
    return all(sample.sound for sample in samples)


def of_one_kind(samples: list[Sample]) -> list[Sample]:
    """Return the clips if there are any, and otherwise the pictures."""
    return [sample for sample in samples if not sample.still] or samples


def noun_for(samples: Iterable[Sample]) -> str:
    """Return `picture` or `clip`, for messages about these samples."""
    return "picture" if any(sample.still for sample in samples) else "clip"


def classes_of(samples: Iterable[Sample]) -> list[str]:
    """Return the sorted class names, with `other` first whether or not any sample has it."""
    return [OTHER, *sorted({sample.label for sample in samples} - {OTHER})]
