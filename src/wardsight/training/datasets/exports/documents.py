"""An export's XML, JSON or zip archive is parsed within limits. Nothing in it is run, fetched or unpacked to disk."""

import json
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from wardsight.core.errors import InputError
from wardsight.core.settings import read_text

MAX_BYTES = 128 << 20
MAX_ELEMENTS = 1_500_000
"""An XML file may have so many elements, which take about 1 GB of memory."""
CVAT_MEMBER = "annotations.xml"


def read_json(path: Path) -> Any:
    """Return the content of a JSON file, or raise `InputError`."""
    try:
        return json.loads(read_text(path, MAX_BYTES, "an export"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON, or was cut short: {error}") from None


def read_xml(path: Path) -> Element:
    """Return the root of an XML file, or of the `annotations.xml` in a zip archive, or raise `InputError`."""
    text = _unzipped(path) if path.suffix.lower() == ".zip" else read_text(path, MAX_BYTES, "an export")
    parser = XMLParser(target=_LimitedBuilder(path))
    try:
        for start in range(0, len(text), 1 << 16):  # in parts, since the parser finishes one before it gives up
            parser.feed(text[start : start + (1 << 16)])
        return parser.close()
    except (ParseError, LookupError, ValueError) as error:  # the last two come from a wrong `encoding`
        raise InputError(f"{path}: is not valid XML, or was cut short: {error}") from None


def cvat_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Return each `annotations.xml` in an archive, at any depth."""
    return [member for member in archive.infolist() if PurePosixPath(member.filename).name == CVAT_MEMBER]


def _unzipped(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            if len(members := cvat_members(archive)) != 1:
                count = "several files named" if members else "no"
                raise InputError(f'{path}: holds {count} {CVAT_MEMBER}; export one as "CVAT for video"')
            [member] = members
            if member.file_size > MAX_BYTES:
                raise InputError(f"{path}: its {CVAT_MEMBER} is over the limit of {MAX_BYTES:,} bytes for an export")
            # Python bounds the output of these two methods alone.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
                raise InputError(f"{path}: is encrypted, or not compressed as CVAT does it; unpack its {CVAT_MEMBER}")
            with archive.open(member) as content:
                return content.read(MAX_BYTES)
    except zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError:
        raise InputError(f"{path}: is not a zip archive, or is damaged") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


class _LimitedBuilder(TreeBuilder):
    """This builder refuses a document type, which alone can declare entities, and too many elements."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._elements = path, 0

    def doctype(self, *_: object) -> None:
        raise InputError(f"{self._path}: declares a DOCTYPE, which no export does; its entities are not expanded")

    def start(self, tag: Any, attributes: dict[Any, Any], /) -> Element:
        self._elements += 1
        if self._elements > MAX_ELEMENTS:
            raise InputError(f"{self._path}: is over the limit of {MAX_ELEMENTS:,} elements; export each task apart")
        return super().start(tag, attributes)
