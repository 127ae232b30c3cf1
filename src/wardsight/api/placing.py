"""This module gives each source of a `watch` run its start, its room and its camera, and says what it took."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from pathlib import Path, PurePath
from typing import Any, cast, get_args

from wardsight.core.errors import InputError, listed
from wardsight.core.time_zones import moments_of, parse_time_zone, zone_name
from wardsight.sources.placement import Placement
from wardsight.sources.recorder_names import RecorderName, read_name
from wardsight.sources.source import TRACKS_SUFFIX, Source
from wardsight.sources.start_times import EXPORTED, Start, Trust, exported_together, find_start
from wardsight.sources.trackfile import saved_placement, was_saved_live

log = logging.getLogger(__name__)

GivenStarts = str | datetime | Iterable[str] | Mapping[Any, str | datetime]
GivenRooms = str | Iterable[str] | Mapping[Any, str]
"""Each is one value for every source, or one for each file or folder: as a mapping, or as texts `PATH=VALUE`."""

NO_TIME = "no time is in its name or its metadata; give one with --start FILE=TIME"
MANY_FILES = 500
"""Opening so many files takes long enough to be announced."""

_OFFSET = re.compile(r"\s*(?:utc|gmt)?\s*([-+])(1[0-4]|0?\d)(?::?(00|30|45))?\s*", re.IGNORECASE)


@dataclass
class _Finding:
    """This is what has been found out about one source. `saved` is the placement in a track file."""

    source: Source
    start: Start
    name: RecorderName | None = None
    saved: Placement | None = None
    trusted: bool = False


def time_zone_of(given: str | tzinfo | None) -> tzinfo | None:
    """Read a zone's name, or the offset of a clock that never changes. None stands for this machine's zone."""
    if given is None or isinstance(given, tzinfo):
        return given
    if offset := _OFFSET.fullmatch(str(given)):
        sign, hours, minutes = offset.groups("0")
        return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    try:
        return parse_time_zone(given)
    except ValueError as error:
        raise InputError(f"timezone: {error}. For a clock without summer time, give its offset, as +01:00") from None


def placed(
    sources: Sequence[Source], zone: tzinfo | None, start: GivenStarts | None, room: GivenRooms | None, for_rates: bool
) -> list[Source]:
    """Return the sources with their placements. What is unknown or doubtful is logged now, before the long work.

    for_rates: True if rates will be counted, which leave out a recording that names no time at all.
    """
    starts = {source: _start_option(value, zone) for source, value in _by_source(start, sources, "start").items()}
    rooms = {source: _room_option(value) for source, value in _by_source(room, sources, "room").items()}
    _check_times_are_for_single_files(starts)
    if len(sources) >= MANY_FILES:
        log.info("Reading the start times of %d files", len(sources))
    findings = [_finding(source, zone, starts.get(source)) for source in sources]
    _doubt_times_of_export(findings)
    _log(findings, zone, for_rates)
    folder_rooms = _room_names({each.name.folder for each in findings if each.name and not each.saved})

    def placement(each: _Finding) -> Placement:
        if each.saved:
            room, camera = each.saved.room, each.saved.camera
        elif each.name:
            room, camera = folder_rooms[each.name.folder], _shown(f"{each.name.folder.name} {each.name.camera}").strip()
        else:
            room = camera = each.source.name
        doubt = None if each.start.time else each.start.note
        return Placement(rooms.get(each.source, room), camera, each.start.time, doubt)

    return [replace(each.source, placement=placement(each)) for each in findings]


def _by_source(given: Any, sources: Sequence[Source], option: str) -> dict[Source, Any]:
    """Return an option's value for each source that has one. The longest path that holds a source decides."""
    pairs: list[tuple[Any, Any]]
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [each.rpartition("=")[::2] if isinstance(each, str) else ("", each) for each in values]
    by_key: dict[str, Any] = {}
    for path, value in pairs:
        key = "" if path == "" else _keys_of(Source.at(path))[0]
        if value is not None and by_key.setdefault(key, value) != value:
            raise InputError(f"{option}: it is given twice for {key or 'every source'}; write each as PATH=VALUE")
    if not by_key:
        return {}
    matches = {source: [key for key in (*_keys_of(source), "") if key in by_key] for source in sources}
    if unused := sorted(set(by_key).difference(*matches.values())):
        raise InputError(f"{option}: {_shown(unused[0])} is not among the sources, and holds none of them")
    return {source: by_key[keys[0]] for source, keys in matches.items() if keys}


def _keys_of(source: Source) -> list[str]:
    """Return what an option may call a source: its name, or a file's absolute path and then its folders."""
    return [str(each) for each in (path, *path.parents)] if (path := _path_of(source)) else [source.name]


def _path_of(source: Source) -> PurePath | None:
    # Links are not followed, since a folder of links is one way to sort recordings into rooms.
    return PurePath(os.path.abspath(source.location)) if source.kind == "file" else None  # noqa: PTH100


def _start_option(value: Any, zone: tzinfo | None) -> datetime | Trust:
    text = str(value).strip()
    if text.lower() in get_args(Trust):
        return cast(Trust, text.lower())
    try:
        given = datetime.fromisoformat(text)
    except ValueError:
        given = None
    if not given or len(text) <= len("2027-01-03") or not 1970 <= given.year < 2100:
        words = ", ".join(get_args(Trust))
        raise InputError(f'start: "{text[:40]}" is neither a time such as "2027-01-03 14:30:00" nor one of {words}')
    if len(moments := moments_of(given, zone)) != 1:
        how = "came twice" if moments else "was skipped"
        raise InputError(f"start: {text} {how} as the clocks changed; add its offset from UTC, as in +01:00")
    return moments[0]


def _room_option(value: Any) -> str:
    if not (name := " ".join(_shown(str(value)).split())):
        raise InputError("room: give a name, or PATH=NAME")
    return name


def _check_times_are_for_single_files(starts: Mapping[Source, datetime | Trust]) -> None:
    timed = [(source, value) for source, value in starts.items() if isinstance(value, datetime)]
    if stream := next((source for source, _ in timed if source.kind != "file"), None):
        raise InputError(f"start: {stream.name} is no file; a live source is timed by this machine's clock")
    cameras = Counter((value, name.folder, name.camera) for source, value in timed if (name := _name_of(source)))
    if max(cameras.values(), default=0) > 1:
        raise InputError("start: one time cannot be the start of several recordings; give each as FILE=TIME")


def _name_of(source: Source) -> RecorderName | None:
    return read_name(path) if (path := _path_of(source)) else None


def _finding(source: Source, zone: tzinfo | None, given: datetime | Trust | None) -> _Finding:
    if not (name := _name_of(source)):
        return _Finding(source, Start())
    path = Path(source.location)
    are_tracks = source.suffix == TRACKS_SUFFIX and os.path.isfile(path)  # noqa: PTH113
    saved = saved_placement(path) if are_tracks else None
    if isinstance(given, datetime):
        start = Start(given, "option")
    elif given != "name" and ((saved and saved.start) or (are_tracks and was_saved_live(path))):
        start = Start(saved.start if saved else None, "saved tracks")
    elif given != "name" and saved and saved.doubt:
        start = Start(note=saved.doubt)
    else:
        start = find_start(source, name, zone, given)
    return _Finding(source, start, name, saved, trusted=given is not None)


def _doubt_times_of_export(findings: Iterable[_Finding]) -> None:
    by_camera = defaultdict(list)
    for each in findings:
        if each.name and each.start.basis == "metadata" and not each.trusted:
            by_camera[each.name.folder, each.name.camera].append(each)
    for own in by_camera.values():
        if exported_together([each.start for each in own]):
            for each in own:
                each.start = Start(note=EXPORTED)


def _room_names(folders: set[PurePath]) -> dict[PurePath, str]:
    """Name each room after its folder, with as many of the folders above as tell it from the others."""
    by_name = defaultdict(list)
    for folder in folders:
        by_name[folder.name].append(folder)
    return {
        folder: _shown(folder.relative_to(os.path.commonpath([each.parent for each in namesakes])).as_posix())
        for namesakes in by_name.values()
        for folder in namesakes
    }


def _shown(text: str) -> str:
    """Return a part of a path as text that can be stored, even if its bytes are not UTF-8."""
    return os.fsencode(text).decode(errors="replace")


def _log(findings: Sequence[_Finding], zone: tzinfo | None, for_rates: bool) -> None:
    bases = Counter(each.start.basis for each in findings if each.start.basis)
    live = any(not each.name for each in findings)
    if bases:
        log.info("Start times: %s", ", ".join(f"{count} from {basis}" for basis, count in bases.most_common()))
    if bases or (live and for_rates) or any(each.start.note for each in findings):
        log.info("Local times are in %s%s", zone_name(zone), "" if zone else "; --timezone names another")
    if any(each.start.basis == "metadata" and not each.trusted for each in findings):
        log.info("Metadata may hold the time of export, or local time as UTC: check one event against the picture")
    notes = defaultdict(list)
    for each in findings:
        if each.start.note:
            notes[each.start.note if each.start.time else f"start unknown: {each.start.note}"].append(each.source.name)
    for note, names in notes.items():
        log.warning("%s: %s", listed(names, 5), note)
    files = [each for each in findings if each.name and os.path.isfile(each.source.location)]  # noqa: PTH113
    if for_rates and (untimed := [each.source.name for each in files if each.start == Start()]):
        # Someone who tries a single clip has not asked for rates, so that is no cause for a warning.
        log.log(
            logging.WARNING if bases else logging.INFO, "%s: left out of rates.csv: %s", listed(untimed, 5), NO_TIME
        )
