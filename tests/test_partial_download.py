"""A part of a safetensors file is downloaded by range, from a local server that stands in for the hub."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants, file_download
from safetensors.numpy import load_file, save

from wardsight import WardsightError
from wardsight.runtime.weights import PRETRAINED_TAGS, SIGLIP_PICTURES, SIGLIP_TEXT, TENSORS, XCLIP, Part, Weights

# Tensors are stored by type and then by name, so those of `vision` lie in two stretches, as X-CLIP's do.
VISION = {
    "vision.ids": np.arange(3, dtype=np.int64),
    "vision.bias": np.arange(64, dtype=np.float32),
    "vision.weight": np.arange(1024, dtype=np.float32).reshape(32, 32),
}
OTHERS = {"text.weight": np.ones(50_000, np.float32), "vision_projection": np.ones(4, np.float32)}
FILES = {"config.json": b"{}", TENSORS: save(VISION | OTHERS, {"format": "pt"}), "tokenizer.json": b"[]"}
TINY = Weights(
    name="tiny",
    role="is tested",
    source="tests/tiny",
    revision="a" * 40,
    licence="MIT",
    files={name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()},
    part=Part("vision", "291f4663e6e2658daa46f4dea97f7b3cb2f4c401323055e98c12b1f0822a178a", ("tokenizer.json",)),
)


class Hub(ThreadingHTTPServer):
    """The server holds `files`, and counts the `requests` that it gets and the bytes that it has `sent`.

    ranges: how many more range requests it honours.
    drops: how many more answers with the largest tensor of `VISION` it breaks off before their end.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.requests, self.sent = dict(FILES), [], 0
        self.ranges, self.drops = float("inf"), 0


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.begin()

    def do_GET(self):
        body = self.begin()
        if self.server.drops and VISION["vision.weight"].tobytes()[-16:] in body:
            self.server.drops -= 1
            body = body[: len(body) // 1024 * 512]
        self.server.sent += len(body)
        self.wfile.write(body)

    def begin(self):
        hub = self.server
        hub.requests.append(self.headers)
        body = whole = hub.files[self.path.removeprefix(f"/{TINY.source}/resolve/{TINY.revision}/")]
        if self.headers["Range"] and hub.ranges:
            hub.ranges -= 1
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            body = whole[first : last + 1]
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(whole)}")
        else:
            self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(whole).hexdigest()}"')
        self.send_header("X-Repo-Commit", TINY.revision)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A running hub, at which the client is pointed, and an empty cache."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 256)  # so that a tiny download can be resumed
        monkeypatch.setattr(file_download.time, "sleep", lambda _: None)
        monkeypatch.setenv("HF_TOKEN", "made-up")
        monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
        yield server
        server.shutdown()


def kept():
    return sorted({path.name for path in TINY.folder.iterdir()} - {".cache"})


def test_only_the_part_is_downloaded(hub):
    file = TINY.fetch_files()[TENSORS]
    np.testing.assert_equal(load_file(file), VISION)
    assert kept() == ["config.json", "model.vision.safetensors"]
    assert hub.sent < file.stat().st_size + 500
    ranged = [request for request in hub.requests if request["Range"]]
    assert len(ranged) == 4  # the header's length, the header, and two stretches
    assert all(request["Authorization"] == "Bearer made-up" for request in ranged)


def test_a_part_is_downloaded_again_only_if_it_is_damaged(hub):
    file = TINY.fetch_files()[TENSORS]
    hub.requests.clear()
    TINY.fetch()
    assert not hub.requests
    file.write_bytes(file.read_bytes()[:-1])
    assert TINY.missing() == [TENSORS]
    np.testing.assert_equal(load_file(TINY.fetch_files()[TENSORS]), VISION)


def test_a_whole_file_put_there_by_hand_is_only_read(hub):
    TINY.folder.mkdir(parents=True)
    for name in ("config.json", TENSORS):
        TINY.path(name).write_bytes(FILES[name])
    assert TINY.fetch_files()[TENSORS] == TINY.path(TENSORS)
    assert not hub.requests
    assert kept() == ["config.json", TENSORS]
    assert list(TINY.folder.parent.iterdir()) == [TINY.folder]


def test_a_damaged_whole_file_is_not_used(hub):
    TINY.folder.mkdir(parents=True)
    TINY.path(TENSORS).write_bytes(FILES[TENSORS][:-1])
    np.testing.assert_equal(load_file(TINY.fetch_files()[TENSORS]), VISION)


@pytest.mark.parametrize(("honoured", "drops"), [(0, 0), (1, 0), (3, 0), (4, 1)])
def test_a_server_that_ignores_ranges_gives_the_whole_file(hub, caplog, honoured, drops):
    hub.ranges, hub.drops = honoured, drops
    assert TINY.fetch_files()[TENSORS].read_bytes() == FILES[TENSORS]
    assert kept() == ["config.json", TENSORS]
    assert "does not send parts of files" in caplog.text


def test_a_dropped_connection_is_resumed(hub):
    hub.drops = 2
    file = TINY.fetch_files()[TENSORS]
    np.testing.assert_equal(load_file(file), VISION)
    assert not hub.drops
    assert hub.sent < file.stat().st_size + 500


def test_a_failed_download_leaves_nothing_and_says_what_to_do(hub):
    hub.drops = float("inf")
    with pytest.raises(WardsightError, match=r"could not download .* put config\.json and model\.safetensors"):
        TINY.fetch()
    assert kept() == ["config.json"]


def test_the_scratch_file_of_a_killed_download_is_removed(hub):
    TINY.folder.mkdir(parents=True)
    (TINY.folder / f".{'0' * 32}.safetensors").write_bytes(b"half")
    TINY.fetch()
    assert kept() == ["config.json", "model.vision.safetensors"]


@pytest.mark.parametrize(
    ("served", "message"),
    [
        (b"<html>Sign in to use this network</html>", "not a safetensors file"),
        (save(OTHERS), "no tensor's name begins with vision"),
        (save(VISION | {"vision.bias": np.zeros(64, np.float32)}, {"format": "pt"}), "wrong checksum"),
    ],
    ids=["a web page", "other names", "other values"],
)
def test_another_file_is_refused(hub, served, message):
    hub.files[TENSORS] = served
    with pytest.raises(WardsightError, match=message):
        TINY.fetch()
    assert TINY.missing() == [TENSORS]


def test_the_clients_offline_mode_is_obeyed(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(WardsightError, match="OfflineModeIsEnabled"):
        replace(TINY, files={TENSORS: TINY.files[TENSORS]}).fetch()
    assert not hub.requests


def test_parts_keep_the_names_under_which_networks_and_features_are_cached():
    assert XCLIP.tag == "xclip-base-patch32-6379570b"
    assert SIGLIP_PICTURES.tag == SIGLIP_TEXT.tag == "siglip2-base-patch16-224-8350070c"
    assert PRETRAINED_TAGS.count(SIGLIP_TEXT.tag) == 1
