"""A source is a file, a stream or a webcam that a user names. It is named back to them without its secrets."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wardsight.core.errors import InputError, listed
from wardsight.sources.corrections import Corrections
from wardsight.sources.placement import Placement
from wardsight.sources.skeleton_files import SKELETON_SUFFIXES, Axes, holds_skeletons, recordings_among

log = logging.getLogger(__name__)

Location = str | int | os.PathLike[str]

VIDEO_SUFFIXES = frozenset(
    """.264 .265 .3gp .asf .avc .avi .dav .flv .h264 .h265 .hevc .m2ts .m4v .mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts
    .mxf .ogv .ts .vob .webm .wmv""".split()  # noqa: SIM905
)
HEIF_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
PICTURE_SUFFIXES = HEIF_SUFFIXES | set(".avif .bmp .jfif .jpe .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())  # noqa: SIM905
SOUND_SUFFIXES = frozenset(
    """.aac .ac3 .aif .aifc .aiff .amr .au .caf .flac .m4a .m4b .mka .mp2 .mp3 .oga .ogg .opus .w64 .wav .weba
    .wma""".split()  # noqa: SIM905
)
TRACKS_SUFFIX = ".tracks"
CLIP_SUFFIXES = VIDEO_SUFFIXES | {TRACKS_SUFFIX}
STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
KNOWN_SCHEMES = f"a stream address starts with one of {', '.join(STREAM_SCHEMES)}"

# One slash or none is a slip of the finger, or what `Path` makes of an address. Its password is still secret.
_ADDRESS = re.compile(r"\s*((?:rtsp|rtmp|http)s?(?=:)|[a-z][a-z0-9+.-]+(?=://)):/*(.*?)\s*", re.IGNORECASE | re.DOTALL)
_SECRET = re.compile(r"[^/\\:]{2,}:.*@|.*(\?.*|pass(word|wd)?|pwd)=", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Source:
    """A source is a file, a stream or a webcam, with the way in which to read it.

    name: what is safe to show and store.
    location: what to open, which may hold a password.
    corrections: what to change in its pictures before any analysis.
    replay: play a file as a camera would, in real time and over and over.
    sound: whether to read its sound. None reads a recording's, and not a live source's.
    placement: when and where it was recorded, for the commands that ask.
    axes: for another program's skeletons, the order of their coordinates, if the user has stated it.
    """

    name: str
    kind: Literal["file", "stream", "webcam"]
    location: str = field(repr=False)
    corrections: Corrections = field(default_factory=Corrections, hash=False)
    replay: bool = False
    sound: bool | None = False
    placement: Placement | None = None
    axes: Axes | None = None

    def __post_init__(self) -> None:
        if self.suffix == TRACKS_SUFFIX and (stated := self.corrections.stated):
            raise InputError(f"{self.name}: saved tracks hold no pictures, so {' and '.join(stated)} cannot be applied")
        if (stated := [name for name in self.corrections.stated if name != "fps"]) and self.holds_skeletons:
            raise InputError(f"{self.name}: skeletons hold no pictures, so {' and '.join(stated)} cannot be applied")

    @staticmethod
    def at(location: Location) -> Source:
        """Return the source for a path, an address or a webcam's number. Nothing is opened."""
        text = str(location)
        if address := _ADDRESS.fullmatch(text):
            scheme = address[1].lower()
            return Source(f"{scheme}://{_without_secrets(address[2])}", "stream", f"{scheme}://{address[2]}")
        if _SECRET.match(text) and not os.path.exists(text):  # noqa: PTH110 - an address that lacks its scheme
            return Source(_without_secrets(text), "stream", f"://{text}")
        if isinstance(location, int) or (text.isdecimal() and not Path(text).exists()):
            return Source(f"webcam {text}", "webcam", text)
        return Source(os.fsencode(text).decode(errors="replace"), "file", text)

    @property
    def suffix(self) -> str:
        """This is a file's suffix in lower case. A stream or a webcam has none."""
        return Path(self.location).suffix.lower() if self.kind == "file" else ""

    @property
    def holds_skeletons(self) -> bool:
        """This is True for another program's skeletons: a file, or a folder with a file for each frame."""
        return self.kind == "file" and bool(self.location) and holds_skeletons(Path(self.location))

    def wants_sound(self, live: bool) -> bool:
        """Tell whether its sound is to be read, once it is known to be live or not."""
        return not (live or self.replay) if self.sound is None else self.sound

    @property
    def unknown_scheme(self) -> bool:
        """This is True for an address of a kind that is not read."""
        return self.kind == "stream" and self.location.partition(":")[0] not in STREAM_SCHEMES


def _without_secrets(rest: str) -> str:
    """Return what follows an address's scheme, less the user, password and query."""
    # Typed passwords hold @, / and ? unescaped, so everything up to the last @ goes.
    before, _, after = rest.rpartition("@")
    if re.search(r"\?.*=", before):  # that @ may as well lie within the query, and then what follows it is secret too
        host = re.fullmatch(r"(?:[^@?/]*@)?([\w.-]+(?::\d+)?/[^@?]*)\?.*", before, re.DOTALL)
        after = host[1] if host else "camera"
    # Some recorders take the password in the path: /user=admin_password=secret_channel=1
    return re.split(r"[?#]|(?i:pass(?:word|wd)?=|pwd=)", after)[0]


def find_sources(locations: Iterable[Location], suffixes: frozenset[str]) -> Iterator[Source]:
    """Yield each location's source, or for a folder its files with these suffixes.

    A folder with none stands for its skeletons, and failing those for itself. The files that it skips are counted in
    one warning.
    """
    for source in map(Source.at, locations):
        is_folder = source.kind == "file" and source.location and os.path.isdir(source.location)  # noqa: PTH112
        if is_folder and (files := files_in(folder := Path(source.location), suffixes) or skeletons_in(folder)):
            warn_of_skipped(folder, files)
            yield from map(Source.at, files)
        else:
            yield source


def warn_of_skipped(folder: Path, kept: Iterable[Path]) -> None:
    """Count the folder's other files by kind in one warning, so that no recording goes unwatched in silence."""
    read = set(kept)
    skipped = sorted(path for path in folder.rglob("*") if not (path.is_dir() or read & {path, path.parent}))
    kinds = Counter(
        "hidden" if _is_hidden(path, folder) else path.suffix.lower() or "without a suffix" for path in skipped
    )
    if skipped:
        counts = listed([f"{count} {kind}" for kind, count in kinds.most_common()], 8)
        files = "1 file" if len(skipped) == 1 else f"{len(skipped)} files"
        log.warning("%s: skipped %s (%s); to read one, give its own path", Source.at(folder).name, files, counts)


def skeletons_in(folder: Path) -> list[Path]:
    """Return the recordings of other programs' skeletons at any depth, some of which may be folders of frames."""
    return recordings_among(files_in(folder, SKELETON_SUFFIXES))


def _is_hidden(path: Path, folder: Path) -> bool:
    return any(part.startswith(".") for part in path.relative_to(folder).parts)


def files_in(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """Return the files with these suffixes, at any depth and in order, but no hidden ones like macOS's `._` twins."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes and not _is_hidden(path, folder) and path.is_file()
    )
