"""This module writes the files that one source may leave: its tracks, its boxes and an annotated video."""

from dataclasses import dataclass
from pathlib import Path

from wardsight.core.frame import Frame
from wardsight.core.heard import Heard
from wardsight.core.people import People
from wardsight.core.records import Event, Record, Summary
from wardsight.reports.annotated import AnnotatedVideo
from wardsight.reports.mot import MotWriter
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.trackfile import TrackWriter

SUFFIXES = (TRACKS_SUFFIX, ".mot.txt", ".annotated.mp4")


@dataclass(frozen=True)
class SourceFileOptions:
    """SourceFileOptions says which files to write for each source.

    tracks: the track file and the MOTChallenge file.
    video: the annotated video.
    """

    tracks: bool = False
    video: bool = False


def paths_of(stem: Path) -> list[Path]:
    """Return the paths of a source's track file, MOTChallenge file and annotated video, in that order."""
    return [stem.with_name(stem.name + suffix) for suffix in SUFFIXES]


class SourceFiles:
    """SourceFiles writes one source's files. Each is made when first needed, and completed at its summary.

    stem: their path, without the suffixes. It is not read unless a file is asked for.
    """

    def __init__(self, source: Source, stem: Path, file_options: SourceFileOptions) -> None:
        self._source = source
        self._stem = stem
        self._file_options = file_options
        self._tracks: TrackWriter | None = None
        self._boxes: MotWriter | None = None
        self._video: AnnotatedVideo | None = None

    def add_frame(self, frame: Frame | None, people: People) -> None:
        """Add one frame's people to each file. `frame` is None if the source is a track file."""
        if self._file_options.tracks:
            self._track_writer().add(people)
            self._boxes = self._boxes or MotWriter(paths_of(self._stem)[1])
            self._boxes.add(people)
        if self._file_options.video:
            if self._video is None:
                _, _, video_path = paths_of(self._stem)
                self._video = AnnotatedVideo(video_path)
            self._video.add(frame, people)

    def add_heard(self, heard: Heard) -> None:
        """Add what was heard in one second to the track file."""
        if self._file_options.tracks:
            self._track_writer().add_heard(heard)

    def _track_writer(self) -> TrackWriter:
        if not self._tracks:
            placement = self._source.placement
            # The tracks of a clip that names no time take their room and their time from wherever they are put.
            timeless = self._source.kind == "file" and not (placement and (placement.start or placement.doubt))
            self._tracks = TrackWriter(paths_of(self._stem)[0], None if timeless else placement)
        return self._tracks

    def add(self, record: Record) -> None:
        """Take a record: an event is drawn on the video, and the summary closes the files."""
        if isinstance(record, Event) and self._video:
            self._video.mark(record)
        if isinstance(record, Summary):
            self.close()

    def close(self) -> None:
        """Complete the files. It may be called more than once."""
        files = self._tracks, self._boxes, self._video
        self._tracks = self._boxes = self._video = None
        for file in files:
            if file:
                file.close()
