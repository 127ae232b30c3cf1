"""Labelled clips and pictures."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wardsight.core.labels import OTHER
from wardsight.sources.source import PICTURE_SUFFIXES, TRACKS_SUFFIX

Span = tuple[float, float]


@dataclass(frozen=True)
class Sample:
    """span: the seconds of the file in which the action lies, if known.
    around: the seconds that may be read with it, which hold no other row's span.
    cohorts: its attributes, such as ("view", "left").
    digest: names the file's content, once the data set has been surveyed.
    """

    file: Path
    label: str
    subject: str | None = None
    test: bool = False
    span: Span | None = None
    around: Span | None = None
    cohorts: tuple[tuple[str, str], ...] = ()
    digest: str = ""

    @property
    def recording(self) -> str:
        """The same for every span of a video, and for copies of it."""
        return self.digest or str(self.file)

    @property
    def has_pixels(self) -> bool:
        return self.file.suffix.lower() != TRACKS_SUFFIX

    @property
    def still(self) -> bool:
        return self.file.suffix.lower() in PICTURE_SUFFIXES


def of_one_kind(samples: list[Sample]) -> list[Sample]:
    """The clips, if there are any."""
    return [sample for sample in samples if not sample.still] or samples


def noun_for(samples: Iterable[Sample]) -> str:
    return "picture" if any(sample.still for sample in samples) else "clip"


def classes_of(samples: Iterable[Sample]) -> list[str]:
    """`other` first, whether or not any sample has it."""
    return [OTHER, *sorted({sample.label for sample in samples} - {OTHER})]
