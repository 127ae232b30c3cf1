"""A track file holds boxes and poses, and no picture. It is gzipped JSON Lines: a header, then a line a frame."""

import gzip
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from wardsight.core import joints
from wardsight.core.errors import InputError
from wardsight.core.frame import Fault
from wardsight.core.people import People

VERSION = 1
MAX_LINE = 1 << 20
"""One frame's line may have this many bytes, which is room for a thousand people with poses."""
MAX_PEOPLE = 1000

_Number = Annotated[float, Field(ge=-1e6, le=1e6)]
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Side = Annotated[int, Field(gt=0, le=10**6)]
_Joint = tuple[_Number, _Number, _Number, Annotated[float, Field(ge=0, le=1)]]


class _Header(BaseModel):
    format: Literal["wardsight-tracks"]
    version: int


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


class TrackWriter:
    """A TrackWriter writes a track file, frame by frame, to a path or an open binary file."""

    def __init__(self, path: Path | BinaryIO) -> None:
        self._file = gzip.open(path, "wt", compresslevel=3, encoding="utf-8")  # noqa: SIM115 - see close
        print(_Header(format="wardsight-tracks", version=VERSION).model_dump_json(), file=self._file)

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

    def close(self) -> None:
        """Complete the file."""
        self._file.close()


def read_tracks(path: Path | BinaryIO, notes: list[str] | None = None) -> Iterator[People]:
    """Yield the people of each frame in a track file, or raise `InputError` if it is damaged.

    notes: if given, a file that was cut short is read as far as it goes, and a line about that is added here.
    """
    line_number = 1
    tick = -1
    try:
        with gzip.open(path) as file:
            if (version := _Header.model_validate_json(file.readline(MAX_LINE)).version) != VERSION:
                raise InputError(f"{path}: track format {version} needs a newer wardsight; this one reads {VERSION}")
            while text := file.readline(MAX_LINE):
                line_number += 1
                if len(text) == MAX_LINE:
                    raise InputError(f"{path}: line {line_number} is over the limit of {MAX_LINE:,} bytes for a frame")
                people = _people_from_line(_Line.model_validate_json(text))
                if len(people.ids) > MAX_PEOPLE:
                    raise InputError(
                        f"{path}: line {line_number} is over the limit of {MAX_PEOPLE:,} people in a frame"
                    )
                if people.tick <= tick or len(set(people.ids)) < len(people.ids):
                    raise InputError(f"{path}: line {line_number} goes back in time or holds a person twice")
                tick = people.tick
                yield people
    except EOFError:
        if notes is None or tick < 0:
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
