"""The files that one source may leave: its tracks, its boxes and an annotated video."""

from dataclasses import dataclass
from pathlib import Path

from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.core.records import Event, Record, Summary
from wardsight.reports.annotated import AnnotatedVideo
from wardsight.reports.mot import MotWriter
from wardsight.sources.source import TRACKS_SUFFIX
from wardsight.sources.trackfile import TrackWriter

SUFFIXES = (TRACKS_SUFFIX, ".mot.txt", ".annotated.mp4")


@dataclass(frozen=True)
class SourceFileOptions:
    tracks: bool = False
    video: bool = False


def paths_of(stem: Path) -> list[Path]:
    return [stem.with_name(stem.name + suffix) for suffix in SUFFIXES]


class SourceFiles:
    """They are made when the first frame comes, and are whole once the summary has."""

    def __init__(self, stem: Path, file_options: SourceFileOptions) -> None:
        self._stem, self._file_options = stem, file_options
        self._writers: list[TrackWriter | MotWriter] = []
        self._video: AnnotatedVideo | None = None

    def add_frame(self, frame: Frame | None, people: People) -> None:
        if self._file_options.tracks and not self._writers:
            tracks, boxes, _ = paths_of(self._stem)
            self._writers = [TrackWriter(tracks), MotWriter(boxes)]
        for writer in self._writers:
            writer.add(people)
        if self._file_options.video:
            self._video = self._video or AnnotatedVideo(paths_of(self._stem)[2])
            self._video.add(frame, people)

    def add(self, record: Record) -> None:
        if isinstance(record, Event) and self._video:
            self._video.mark(record)
        if isinstance(record, Summary):
            self.close()

    def close(self) -> None:
        while self._writers:
            self._writers.pop().close()
        if video := self._video:
            self._video = None
            video.close()
