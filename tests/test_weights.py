"""Pretrained weights are downloaded, verified, and usable offline."""

import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

import wardsight
from wardsight.runtime.weights import DETR, PRETRAINED


@pytest.fixture
def offline(tmp_path):
    """An empty cache, and a hub and package index that refuse every connection."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield os.environ | {"WARDSIGHT_CACHE": str(tmp_path), "HF_ENDPOINT": address, "PIP_NO_INDEX": "1"}


def test_models_lists_verified_weights(run):
    done = run("models", "--json")
    assert [(record["name"], record["verified"]) for record in done.records] == [(w.name, True) for w in PRETRAINED]


def test_check_fails_on_an_empty_cache(run, offline):
    done = run("models", "--check", "--json", env=offline)
    assert done.returncode == 1
    assert not any(record["verified"] for record in done.records)


@pytest.mark.slow
def test_without_the_hub_a_message_says_how_to_supply_weights(run, offline, clip):
    done = run("watch", clip, env=offline)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "`wardsight models` on a connected machine" in done.stderr.splitlines()[-1]


def test_a_prepared_cache_works_without_the_hub(run, offline, clip):
    cache = wardsight.models()[0].folder.parents[1]
    assert run("watch", clip, "--json", env=offline | {"WARDSIGHT_CACHE": str(cache)}).records[0]["label"] == "cough"


def test_a_download_with_another_checksum_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
    with pytest.raises(wardsight.WardsightError, match="wrong checksum"):
        replace(DETR, files={"config.json": "0" * 64}).fetch()


LOAD_AT_ONCE = """
import locale
from concurrent.futures import ThreadPoolExecutor
from wardsight.runtime.engine import Network
from wardsight.runtime.origins import Torch
from torch import nn

origin = Torch(lambda: nn.Sequential(*(nn.Linear(64, 64) for _ in range(20))), [-1, 64], [2, 64], "float32")
with ThreadPoolExecutor(4) as pool:
    for _ in range(10):
        list(pool.map(Network.load, [Network(f"tiny-{number}", origin) for number in range(4)]))
print(locale.getencoding())
"""


def test_networks_that_load_at_once_leave_the_process_its_encoding(tmp_path):
    settings = os.environ | {"WARDSIGHT_CACHE": str(tmp_path), "LC_ALL": "C.UTF-8"}
    assert subprocess.check_output([sys.executable, "-c", LOAD_AT_ONCE], env=settings, text=True).strip() == "UTF-8"


def test_a_complete_cache_is_only_read(monkeypatch, tmp_path):
    folder = DETR.fetch()
    monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
    DETR.folder.parent.mkdir()
    DETR.folder.symlink_to(folder)
    assert list(DETR.fetch().parent.iterdir()) == [DETR.folder]
