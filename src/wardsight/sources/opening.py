"""Opening a file, a stream or a webcam with PyAV."""

import errno
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import av
import certifi
from av.container import InputContainer

from wardsight.core.errors import InputError
from wardsight.sources.source import KNOWN_SCHEMES, Source


@dataclass(frozen=True)
class Timeouts:
    """These are the seconds to wait for a stream. They were set by reasoning, and not fitted to data.

    opening: for it to open, which may take until its next key frame.
    picture: for each picture after that.
    segment: for each segment of HLS or fragmented MP4. One of 10 s may be noticed half a segment late.
    """

    opening: float = 10.0
    picture: float = 5.0
    segment: float = 20.0


TIMEOUTS = Timeouts()
UNVERIFIED = "#unverified"
"""At the end of an address, it accepts any certificate."""

Opening = tuple[str, str | None, dict[str, str]]
"""FFmpeg's address, format and options."""


def open_container(source: Source) -> InputContainer:
    """Every error is an `InputError` with no trace of PyAV's own, which hold the whole address."""
    address, layout, options = {"file": _file, "stream": _stream, "webcam": _webcam}[source.kind](source)
    try:
        timeout = (TIMEOUTS.opening, TIMEOUTS.picture) if source.kind == "stream" else None
        return av.open(address, "r", layout, container_options=options, timeout=timeout, metadata_errors="replace")
    except av.InvalidDataError:
        cause = "not a video, or damaged beyond reading (an unfinished MP4 has no index)"
    except av.ExitError:
        cause = f"no answer within {TIMEOUTS.opening:g} s"
    except av.FFmpegError as error:
        cause = f"cannot be opened: {error.strerror}"
        if error.errno == errno.EIO and address.startswith(("rtsps", "https")) and options["tls_verify"] == "1":
            cause += f"; if its certificate is its own, name it in SSL_CERT_FILE, or end the address with {UNVERIFIED}"
    raise InputError(f"{source.name}: {cause}")


def check_file(source: Source) -> Path:
    """The path of a file that is there and holds something."""
    path = Path(source.location)
    try:
        if source.location and path.is_dir():
            raise InputError(f"{source.name}: the folder holds nothing that this command reads")
        if not source.location or not path.exists():
            raise InputError(f"{source.name}: no such file")
        if path.is_file() and not path.stat().st_size:
            raise InputError(f"{source.name}: the file is empty")
    except OSError as error:
        raise InputError(f"{source.name}: {error.strerror}") from None
    return path


def _file(source: Source) -> Opening:
    check_file(source)
    return f"file:{source.location}", None, {}  # or FFmpeg takes the part before a colon for a protocol


def _stream(source: Source) -> Opening:
    if source.unknown_scheme:
        raise InputError(f"{source.name}: {KNOWN_SCHEMES}")
    address = source.location.removesuffix(UNVERIFIED)
    trusted = os.environ.get("SSL_CERT_FILE") or certifi.where()
    trust = {"tls_verify": "1" if address == source.location else "0", "ca_file": trusted}  # FFmpeg would trust anyone
    return address, None, {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "5"} | trust


def _webcam(source: Source) -> Opening:
    devices: dict[str, Opening] = {
        "linux": (f"/dev/video{source.location}", "v4l2", {}),
        "darwin": (f"{source.location}:none", "avfoundation", {"framerate": "30"}),  # Macs refuse FFmpeg's 29.97
    }
    if sys.platform not in devices:
        raise InputError(f"{source.name}: webcams are read on Linux and macOS; elsewhere, serve it over RTSP")
    return devices[sys.platform]
