"""A network that is damaged on disk is made again or refused. It never runs."""

import errno
import os
import shutil
from dataclasses import dataclass

import numpy as np
import openvino as ov
import pytest
from openvino import opset13 as ops

import wardsight
from wardsight.perception.detector import DETECTOR
from wardsight.runtime.cache import cache_folder
from wardsight.runtime.engine import Network, damaged_networks
from wardsight.runtime.weights import DETR

MATRIX = np.random.default_rng(0).uniform(1, 2, (256, 256)).astype(np.float32)
ROW = np.ones((1, 256), np.float32)


@dataclass
class Product:
    """This origin multiplies by `MATRIX`. Without `available`, its weights are missing on an offline machine."""

    available: bool = True
    conversions: int = 0

    def converted(self):
        if not self.available:
            raise wardsight.WardsightError("product: could not download")
        self.conversions += 1
        rows = ops.parameter([1, 256], np.float32)
        return ov.Model([ops.matmul(rows, ops.constant(MATRIX), False, False)], [rows])


def check_a_new_start(origin):
    np.testing.assert_allclose(Network("product", origin, exact=True)(ROW)[0], ROW @ MATRIX, rtol=1e-4)


def zero_a_twentieth(path):
    content = bytearray(path.read_bytes())
    middle, length = len(content) // 2, len(content) // 20
    content[middle : middle + length] = bytes(length)
    path.unlink()  # a network that is still loaded may have the file mapped
    path.write_bytes(content)


def halve(path):
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[: len(content) // 2])


@pytest.fixture
def cache(monkeypatch, tmp_path):
    """A cache in which `Product` has been converted and compiled."""
    monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
    check_a_new_start(Product())
    return tmp_path


@pytest.fixture
def make_read_only(monkeypatch):
    """Refuse locks, with which every write to the cache starts. Permissions would not stop root."""

    def refuse(path):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)

    return lambda: monkeypatch.setattr("wardsight.runtime.cache.FileLock", refuse)


@pytest.mark.parametrize("damage", [zero_a_twentieth, halve, os.remove])
@pytest.mark.parametrize("file", ["networks/**/*.bin", "networks/**/*.xml", "networks/**/*.json", "compiled/**/*.blob"])
def test_a_damaged_file_is_seen_and_made_again(cache, caplog, file, damage):
    [path] = cache.glob(file)
    damage(path)
    assert damaged_networks() == [path.parent]
    check_a_new_start(Product())
    assert f"{path.parent} is damaged" in caplog.text
    assert not damaged_networks()


def test_an_intact_cache_is_only_read(cache, make_read_only, caplog):
    make_read_only()
    check_a_new_start(Product(available=False))
    assert not caplog.text


@pytest.mark.parametrize(("file", "conversions"), [("*.bin", 1), ("*.blob", 0)])
def test_damage_in_a_read_only_cache_is_worked_around(cache, make_read_only, caplog, file, conversions):
    zero_a_twentieth(next(cache.rglob(file)))
    make_read_only()
    check_a_new_start(origin := Product())
    assert origin.conversions == conversions == caplog.text.count("Run `wardsight models`")


def test_damage_that_cannot_be_mended_is_refused(cache):
    zero_a_twentieth(next(cache.rglob("*.bin")))
    with pytest.raises(wardsight.WardsightError, match="could not download"):
        check_a_new_start(Product(available=False))


def test_an_answer_that_is_not_a_number_is_an_error(cache):
    with pytest.raises(wardsight.WardsightError, match=r"product: .* not numbers"):
        Network("product", Product(), exact=True)(ROW * np.nan)


def test_a_damaged_detector_fails_the_check_and_never_finds_nobody(run, clip, tmp_path):
    folder = DETECTOR.networks[0].prepare().parent
    copy = shutil.copytree(folder, tmp_path / folder.relative_to(cache_folder()))
    zero_a_twentieth(copy / "network.bin")
    (tmp_path / "weights").mkdir()
    (weights := tmp_path / "weights" / DETR.name).symlink_to(DETR.fetch())
    offline = os.environ | {"WARDSIGHT_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}

    checked = run("models", "--check", "--json", env=offline)
    assert (checked.returncode, checked.records[0]["name"], checked.records[0]["verified"]) == (1, DETR.name, False)
    assert f"{copy} is damaged" in checked.stderr

    weights.unlink()
    watched = run("watch", clip, env=offline)
    assert watched.returncode == 1
    assert f"{copy} is damaged" in watched.stderr
    assert "`wardsight models` on a connected machine" in watched.stderr.splitlines()[-1]
