"""This module downloads some of the tensors of a safetensors file on the Hugging Face hub, by HTTP range requests.

A safetensors file holds the length of its header, the header in JSON, and then the bytes of the tensors. The header
gives each tensor's `data_offsets`, which count from the header's end.
"""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast

from huggingface_hub.file_download import http_get
from huggingface_hub.utils._headers import build_hf_headers
from huggingface_hub.utils.tqdm import tqdm

from wardsight.core.files import atomic_write

_LENGTH_BYTES = 8
_MAX_HEADER_BYTES = 100_000_000  # the format's own limit
_ALIGNMENT = 8  # the header is padded to a multiple of this, so that tensors can be mapped into memory


class RangeIgnoredError(Exception):
    """The server sent more than the range that was asked for."""


def download_tensors(url: str, prefix: str, path: Path) -> None:
    """Write a safetensors file of those tensors at `url` whose names begin with `prefix`.

    The same source always gives the same bytes, so the result can be pinned by a checksum. `path` appears only once it
    is complete. The caller holds a lock on its folder. Raises `RangeIgnoredError` if the server does not serve ranges.
    """
    source_header = _read_header(url)
    header, ranges = _select(source_header, prefix)
    for abandoned in path.parent.glob(f".{'[0-9a-f]' * 32}{path.suffix}"):  # the scratch file of a killed process
        abandoned.unlink()
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        file.write(len(header).to_bytes(_LENGTH_BYTES, "little") + header)
        _download(url, ranges, file, title=path.name)


def _read_header(url: str) -> bytes:
    length = int.from_bytes(_read(url, range(_LENGTH_BYTES)), "little")
    if not 0 < length <= _MAX_HEADER_BYTES:
        raise OSError(None, "what the server sent is not a safetensors file")
    return _read(url, range(_LENGTH_BYTES, _LENGTH_BYTES + length))


def _select(source_header: bytes, prefix: str) -> tuple[bytes, list[range]]:
    """Return the header of a file of the chosen tensors, and the byte ranges of the source that follow it.

    The pinned checksums of parts depend on every byte of this header.
    """
    data_start = _LENGTH_BYTES + len(source_header)
    tensors = json.loads(source_header)
    header = {"__metadata__": tensors.pop("__metadata__", {})}
    chosen = sorted((entry["data_offsets"], name) for name, entry in tensors.items() if name.startswith(prefix))
    if not chosen:
        raise OSError(None, f"no tensor's name begins with {prefix}")
    ranges: list[range] = []
    size = 0
    for (start, stop), name in chosen:
        header[name] = tensors[name] | {"data_offsets": [size, size + stop - start]}
        size += stop - start
        follows = ranges and ranges[-1].stop == data_start + start  # neighbours share one request
        ranges.append(range(ranges.pop().start if follows else data_start + start, data_start + stop))
    encoded = json.dumps(header, separators=(",", ":"), sort_keys=True).encode()
    return encoded + b" " * (-len(encoded) % _ALIGNMENT), ranges


def _read(url: str, wanted: range) -> bytes:
    buffer = io.BytesIO()
    _download(url, [wanted], buffer)
    return buffer.getvalue()


def _download(url: str, ranges: Sequence[range], file: BinaryIO, title: str | None = None) -> None:
    """Append these byte ranges of `url` to `file`. A progress bar is shown on a terminal if there is a `title`."""
    # The client's own bar would count up to the size of the whole file.
    bar = tqdm(desc=title, total=sum(map(len, ranges)), unit="B", unit_scale=True, disable=None if title else True)
    with bar:
        for wanted in ranges:
            asked = {"Range": f"bytes={wanted.start}-{wanted.stop - 1}", "Accept-Encoding": "identity"}
            limited = cast(BinaryIO, _LimitedWriter(file, len(wanted)))
            http_get(url, limited, headers=build_hf_headers(headers=asked), expected_size=len(wanted), _tqdm_bar=bar)


class _LimitedWriter:
    """This wrapper lets a file grow by `size` bytes, since the hub's client accepts a whole file for a range."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self._end = file.tell() + size

    def write(self, data: bytes) -> int:
        if self._file.tell() + len(data) > self._end:
            raise RangeIgnoredError
        return self._file.write(data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)
