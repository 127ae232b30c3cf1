"""A file, a stream or a webcam is opened with PyAV, or refused with one line that names the cause."""

import errno
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from wardsight.core.errors import InputError
from wardsight.runtime.trust import certificate_problem, trust_file
from wardsight.sources.address import UNVERIFIED, Address
from wardsight.sources.source import KNOWN_SCHEMES, PICTURE_SUFFIXES, Source

UNREACHABLE = (OSError, av.HTTPUnauthorizedError, av.HTTPNotFoundError)
"""These errors say that a camera cannot be had at all, with or without its sound."""
TLS_PORTS = {"https": 443, "rtsps": 322}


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


# A stream is given the options of every protocol and format that it may turn out to use.
warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning, module=__name__)


@dataclass(frozen=True)
class _Request:
    """A request holds the arguments of `av.open`. timeout: the seconds to wait for opening, and for each read."""

    url: str = field(repr=False)
    options: dict[str, str]
    format: str | None = None
    timeout: tuple[float, float] | None = None


def open_container(source: Source) -> InputContainer:
    """Open a source. Every error is an `InputError` with no trace of PyAV's own, which hold the whole address."""
    request = {"file": _file, "stream": _stream, "webcam": _webcam}[source.kind](source)
    # FFmpeg takes a clock that was reset for one that overflowed, and adds 26 hours. `Timeline` mends both.
    options = request.options | {"correct_ts_overflow": "0"}
    try:
        return av.open(
            request.url,
            "r",
            request.format,
            container_options=options,
            timeout=request.timeout,
        )
    except av.ExitError:
        cause, reached = f"no answer within {(request.timeout or [TIMEOUTS.opening])[0]:g} s", False
    except av.InvalidDataError:
        cause, reached = "not a video or a sound file, or damaged beyond reading (an unfinished MP4 has no index)", True
    except av.FFmpegError as error:
        cause, reached = f"cannot be opened: {error.strerror}", not isinstance(error, UNREACHABLE)
        if source.kind == "stream":
            cause = _explained(cause, error, Address.parse(source.location))
    if reached and source.sound and source.location.startswith("rtsp"):  # it may offer sound, and then refuse it
        return open_container(replace(source, sound=False))
    raise InputError(f"{source.name}: {cause}") from None


def check_file(source: Source) -> Path:
    """Return the path of a file that is there and holds something. Any other raises `InputError`."""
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


def _explained(cause: str, error: av.FFmpegError, address: Address) -> str:
    """Add what FFmpeg leaves out. It reports every refused certificate as an input/output error."""
    if hint := address.spelling_hint(unauthorised=isinstance(error, av.HTTPUnauthorizedError)):
        return f"{cause}; {hint}"  # and the host goes unnamed, since it might be a part of the password
    if error.errno == errno.EIO and address.scheme in TLS_PORTS and address.verified:
        with suppress(ValueError):
            parts = urlsplit(address.url_without_login)
            port = parts.port or TLS_PORTS[address.scheme]
            if problem := certificate_problem(parts.hostname or "", port, TIMEOUTS.picture):
                return f"{problem}; or, to accept any certificate, end the address with {UNVERIFIED}"
    return cause


def _file(source: Source) -> _Request:
    check_file(source)
    return _Request(f"file:{source.location}", {})  # or FFmpeg takes the part before a colon for a protocol


def _stream(source: Source) -> _Request:
    if source.unknown_scheme:
        raise InputError(f"{source.name}: {KNOWN_SCHEMES}")
    address = Address.parse(source.location)
    options = {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "5"}
    if address.scheme != "rtsp":  # FFmpeg would trust anyone, and plain HTTP may redirect to HTTPS
        options |= {"tls_verify": "1" if address.verified else "0", "ca_file": trust_file()}
    if address.scheme.startswith("rtsp"):
        options["allowed_media_types"] = "video+audio" if source.sound else "video"
        return _Request(address.url, options, timeout=(TIMEOUTS.opening, TIMEOUTS.picture))
    # One HLS segment plays while another is in hand. FFmpeg's three would only add to the delay.
    options["live_start_index"] = "-2"
    # A server may make its first segments only when it is asked for them.
    opening = TIMEOUTS.segment if any(suffix in address.rest for suffix in (".m3u8", ".mp4")) else TIMEOUTS.opening
    # FFmpeg takes a name like a picture's for a pattern of files, which it opens without any of these options.
    url = f"{address.url}#" if address.rest.lower().endswith(tuple(PICTURE_SUFFIXES)) else address.url
    return _Request(url, options, timeout=(opening, TIMEOUTS.segment))


def _webcam(source: Source) -> _Request:
    devices = {
        "linux": _Request(f"/dev/video{source.location}", {}, "v4l2"),
        # Macs refuse FFmpeg's default of 29.97 pictures a second.
        "darwin": _Request(f"{source.location}:none", {"framerate": "30"}, "avfoundation"),
    }
    if sys.platform not in devices:
        raise InputError(f"{source.name}: webcams are read on Linux and macOS; elsewhere, serve it over RTSP")
    return devices[sys.platform]
