"""Cached tracks and features are never reused for another model, and never read when damaged."""

import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

from wardsight.perception.detector import Detections, DetrDetector, DetrSettings
from wardsight.perception.finders import POSES, pose_finder
from wardsight.perception.pose import BlazePose, BlazePoseSettings
from wardsight.perception.small_detector import WEIGHTS_FILE, SmallDetector, SmallDetectorSettings
from wardsight.perception.tracker_settings import ScheduleSettings, TrackerSettings
from wardsight.runtime import array_cache
from wardsight.runtime.weights import BLAZEPOSE, DETR
from wardsight.training.clip_features import clip_features_of


@dataclass
class FixedDetector:
    """This detector always finds the same boxes."""

    name: str
    xyxy: list
    networks = ()
    runs = 0

    def detect(self, pixels, least=0.3, within=None):
        self.runs += 1
        return Detections(np.array(self.xyxy, float), np.ones(len(self.xyxy)))


class NoPoses:
    name, networks = "none", ()

    def find(self, pixels, box):
        return None


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
    return tmp_path


def test_another_detector_tracks_a_clip_afresh_and_the_same_one_does_not(clip):
    def people_found(detector):
        [features] = clip_features_of(clip, "0" * 32, pose_finder(detector, NoPoses(), small_detector=None))
        return len(features.tracks)

    left, right = [10, 10, 60, 150], [400, 10, 450, 150]
    assert people_found(FixedDetector("first", [left])) == 1
    assert people_found(FixedDetector("second", [left, right])) == 2
    again = FixedDetector("first", [left])
    assert (people_found(again), again.runs) == (1, 0)


def test_the_key_changes_with_each_model_s_weights_and_with_every_setting():
    others = [
        pose_finder(DetrDetector(replace(DETR, revision="next"), DetrSettings())),
        pose_finder(DetrDetector(DETR, DetrSettings(min_side=5))),
        pose_finder(pose_estimator=BlazePose(replace(BLAZEPOSE, revision="next"), BlazePoseSettings())),
        pose_finder(pose_estimator=BlazePose(BLAZEPOSE, BlazePoseSettings(min_metre=20))),
        pose_finder(small_detector=None),
        pose_finder(small_detector=SmallDetector(WEIGHTS_FILE, SmallDetectorSettings(sure=0.7))),
        pose_finder(settings=TrackerSettings(min_overlap=0.3)),
        pose_finder(settings=TrackerSettings(schedule=ScheduleSettings(urgent=1))),
    ]
    assert len({finder.cache_key for finder in [POSES, *others]}) == 1 + len(others)
    assert others[0].networks[0].name != POSES.networks[0].name


def test_the_key_is_the_same_in_every_process():
    program = "from wardsight.perception.finders import POSES; print(POSES.cache_key)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == POSES.cache_key


def test_an_entry_with_zeroed_values_is_a_missing_one(cache):
    arrays = {"values": np.arange(1000), "one": np.array(True), "none": np.zeros((0, 4), np.float16)}
    array_cache.keep("a", arrays)
    np.testing.assert_equal(array_cache.recall("a"), arrays)
    [path] = cache.rglob("a.*")
    content = path.read_bytes()
    path.write_bytes(content[:4000] + bytes(400) + content[4400:])
    assert array_cache.recall("a") is None
