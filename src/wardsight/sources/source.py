"""What a user may name as a source, and how it is named back to them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wardsight.core.errors import InputError
from wardsight.sources.corrections import Corrections

Location = str | int | os.PathLike[str]

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .dav .flv .h264 .h265 .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv".split()  # noqa: SIM905
)
HEIF_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
PICTURE_SUFFIXES = HEIF_SUFFIXES | set(".avif .bmp .jfif .jpe .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())  # noqa: SIM905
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
    """

    name: str
    kind: Literal["file", "stream", "webcam"]
    location: str = field(repr=False)
    corrections: Corrections = field(default_factory=Corrections, hash=False)
    replay: bool = False

    def __post_init__(self) -> None:
        if self.suffix == TRACKS_SUFFIX and (stated := self.corrections.stated):
            raise InputError(f"{self.name}: saved tracks hold no pictures, so {' and '.join(stated)} cannot be applied")

    @staticmethod
    def at(location: Location) -> "Source":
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
        return Path(self.location).suffix.lower() if self.kind == "file" else ""

    @property
    def unknown_scheme(self) -> bool:
        return self.kind == "stream" and self.location.partition(":")[0] not in STREAM_SCHEMES


def _without_secrets(rest: str) -> str:
    """An address after its scheme, less the user, password and query."""
    # Typed passwords hold @, / and ? unescaped, so everything up to the last @ goes.
    before, _, after = rest.rpartition("@")
    if re.search(r"\?.*=", before):  # that @ may as well lie within the query, and then what follows it is secret too
        host = re.fullmatch(r"(?:[^@?/]*@)?([\w.-]+(?::\d+)?/[^@?]*)\?.*", before, re.DOTALL)
        after = host[1] if host else "camera"
    # Some recorders take the password in the path: /user=admin_password=secret_channel=1
    return re.split(r"[?#]|(?i:pass(?:word|wd)?=|pwd=)", after)[0]


def find_sources(locations: Iterable[Location], suffixes: frozenset[str]) -> Iterator[Source]:
    """Each location's source, or for a folder its files with these suffixes. A folder with none stands for itself."""
    for source in map(Source.at, locations):
        is_folder = source.kind == "file" and source.location and os.path.isdir(source.location)  # noqa: PTH112
        files = files_in(Path(source.location), suffixes) if is_folder else []
        yield from [Source.at(file) for file in files] or [source]


def files_in(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    """The files at any depth, in order, without hidden ones such as the `._` twins that macOS writes."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
