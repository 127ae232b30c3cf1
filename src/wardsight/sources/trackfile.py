"""A track file holds boxes, poses and what was heard, and neither picture nor sound.

It is gzipped JSON Lines: a header, then a line for each frame, and among them one for each second that was listened to.
"""

import gzip
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import numpy as np
from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from wardsight.core import joints
from wardsight.core.errors import InputError
from wardsight.core.frame import FPS, Fault
from wardsight.core.heard import Heard, HeardBout, MicrophoneState
from wardsight.core.people import People
from wardsight.sources.placement import Placement

VERSION = 2
"""Version 1 is the same without the lines of what was heard."""
MAX_LINE = 1 << 20
"""One frame's line may have this many bytes, which is room for a thousand people with poses."""
MAX_PEOPLE = 1000

_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
_Number = Annotated[float, Field(ge=-1e6, le=1e6)]
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Side = Annotated[int, Field(gt=0, le=10**6)]
_Probability = Annotated[float, Field(ge=0, le=1)]
_Seconds = Annotated[float, Field(ge=0, lt=2**31 / FPS)]
_Joint = tuple[_Number, _Number, _Number, _Probability]


class _Placement(BaseModel):
    room: str
    camera: str
    start: Annotated[AwareDatetime, Field(ge=_EARLIEST, le=_LATEST)] | None = None
    doubt: str | None = None


class _Header(BaseModel):
    format: Literal["wardsight-tracks"]
    version: int
    placement: _Placement | None = None


class _Person(BaseModel):
    id: _Count
    box: tuple[_Number, _Number, _Number, _Number]
    metre: Annotated[float, Field(ge=0, le=1e6)] = 0
    pose: Annotated[list[_Joint], Field(min_length=joints.COUNT, max_length=joints.COUNT)] | None = None


class _Line(BaseModel):
    tick: _Count
    number: _Count
    size: tuple[_Side, _Side]
    utc: datetime | None = None
    dropped: _Count = 0
    fault: Fault | None = None
    frozen_for: _Count = 0
    people: list[_Person]


class _Bout(BaseModel):
    start: _Seconds
    end: _Seconds
    probabilities: dict[str, _Probability]


class _HeardLine(BaseModel):
    heard: tuple[_Seconds, _Seconds]
    microphone: MicrophoneState
    bouts: list[_Bout] = []


_LINES = TypeAdapter[_Line | _HeardLine](Annotated[_Line | _HeardLine, Field(union_mode="left_to_right")])


class TrackWriter:
    """A TrackWriter writes a track file, frame by frame, to a path or an open binary file.

    placement: when and where its source was recorded, which the track file's own path no longer says.
    """

    def __init__(self, path: Path | BinaryIO, placement: Placement | None = None) -> None:
        self._file = gzip.open(path, "wt", compresslevel=3, encoding="utf-8")  # noqa: SIM115 - see close
        saved = _Placement(**vars(placement)) if placement else None
        header = _Header(format="wardsight-tracks", version=VERSION, placement=saved)
        print(header.model_dump_json(exclude_none=True), file=self._file)

    def add(self, people: People) -> None:
        """Append one frame's people, with their numbers rounded to two decimals."""
        poses, xyxy, metre = (
            part.astype(float).round(2).tolist() for part in (people.poses, people.xyxy, people.metre)
        )
        found = [
            _Person(id=number, box=xyxy[row], metre=metre[row], pose=poses[row] if metre[row] else None)
            for row, number in enumerate(people.ids.tolist())
        ]
        line = _Line(
            tick=people.tick,
            number=people.number,
            size=people.size,
            utc=people.utc,
            dropped=people.dropped,
            fault=people.fault,
            frozen_for=people.frozen_for,
            people=found,
        )
        print(line.model_dump_json(exclude_defaults=True), file=self._file)

    def add_heard(self, heard: Heard) -> None:
        """Append what was heard in one second."""
        bouts = [_Bout.model_validate(vars(bout)) for bout in heard.bouts]
        line = _HeardLine(heard=(heard.start, heard.end), microphone=heard.microphone, bouts=bouts)
        print(line.model_dump_json(exclude_defaults=True), file=self._file)

    def close(self) -> None:
        """Complete the file."""
        self._file.close()


def saved_placement(path: Path) -> Placement | None:
    """Return the placement in a track file. One that is damaged has none, and gets its error when it is watched."""
    with suppress(OSError, EOFError, ValidationError, zlib.error), gzip.open(path) as file:
        if saved := _Header.model_validate_json(file.readline(MAX_LINE)).placement:
            return Placement(saved.room, saved.camera, saved.start and saved.start.astimezone(UTC), saved.doubt)
    return None


def was_saved_live(path: Path) -> bool:
    """Tell whether a track file's frames carry times of their own."""
    with suppress(InputError), closing(read_track_file(path)) as lines:
        return next((line.utc is not None for line in lines if isinstance(line, People)), False)
    return False


def read_tracks(path: Path | BinaryIO, notes: list[str] | None = None) -> Iterator[People]:
    """Yield the people of each frame in a track file, as `read_track_file` does."""
    return (record for record in read_track_file(path, notes) if isinstance(record, People))


def read_track_file(path: Path | BinaryIO, notes: list[str] | None = None) -> Generator[People | Heard]:
    """Yield each line of a track file of any released version, or raise `InputError` if it is damaged.

    notes: if given, a file that was cut short is read as far as it goes, and a line about that is added here.
    """
    line_number = 1
    tick = -1
    try:
        with gzip.open(path) as file:
            if (version := _Header.model_validate_json(file.readline(MAX_LINE)).version) not in range(1, VERSION + 1):
                raise InputError(
                    f"{path}: track format {version} needs a newer wardsight; this one reads up to {VERSION}"
                )
            while text := file.readline(MAX_LINE):
                line_number += 1
                if len(text) == MAX_LINE:
                    raise InputError(f"{path}: line {line_number} is over the limit of {MAX_LINE:,} bytes for a frame")
                if isinstance(line := _LINES.validate_json(text), _HeardLine):
                    yield Heard(*line.heard, line.microphone, tuple(HeardBout(**vars(bout)) for bout in line.bouts))
                    continue
                people = _people_from_line(line)
                if len(people.ids) > MAX_PEOPLE:
                    raise InputError(
                        f"{path}: line {line_number} is over the limit of {MAX_PEOPLE:,} people in a frame"
                    )
                if people.tick <= tick or len(set(people.ids)) < len(people.ids):
                    raise InputError(f"{path}: line {line_number} goes back in time or holds a person twice")
                tick = people.tick
                yield people
    except EOFError:
        if notes is None or line_number < 2:
            raise InputError(f"{path}: the track file was cut short") from None
        notes.append(f"the file was cut short after line {line_number}")
    except ValidationError, gzip.BadGzipFile, zlib.error:
        raise InputError(f"{path}: not a track file, or damaged at line {line_number}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _people_from_line(line: _Line) -> People:
    ids = np.array([person.id for person in line.people], np.int32)
    xyxy = np.array([person.box for person in line.people], np.float32).reshape(-1, 4)
    poses = np.zeros((len(ids), joints.COUNT, 4), np.float32)
    metre = np.zeros(len(ids), np.float32)
    for row, person in enumerate(line.people):
        if person.pose and person.metre >= 1:
            poses[row], metre[row] = person.pose, person.metre
    found = ids, xyxy, poses, metre
    return People(line.tick, line.number, line.size, *found, line.utc, line.dropped, line.fault, line.frozen_for)
