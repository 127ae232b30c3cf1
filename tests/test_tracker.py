"""The tracker keeps each person's number, with few runs of the detector."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from wardsight.core.frame import Frame
from wardsight.perception.detector import DETECTOR
from wardsight.perception.tracker import Tracker
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording


@pytest.fixture(scope="module")
def frames(clip):
    return list(open_recording(Source.at(clip)).frames())


@pytest.fixture
def detections(monkeypatch):
    """Return a list that grows by one for each run of the real detector."""
    runs, detect = [], DETECTOR.detect
    monkeypatch.setattr(DETECTOR, "detect", lambda pixels, **options: runs.append(1) or detect(pixels, **options))
    return runs


def follow(pictures):
    frames = (Frame(pixels, tick, tick + 1, pixels.shape[1::-1]) for tick, pixels in enumerate(pictures))
    return [people for _, people in Tracker().follow(frames)]


def without_person(pixels):
    emptied = pixels.copy()
    emptied[:, 215:330] = pixels[:, 100:215]
    return emptied


def test_standing_still_for_a_minute_keeps_the_number(frames, detections):
    seen = follow([frames[0].pixels] * 600)
    assert all(people.ids.tolist() == [1] and people.readable.all() for people in seen)
    assert len(detections) <= 5


@pytest.mark.parametrize("ticks", [10, 30])
def test_being_hidden_keeps_the_number(frames, ticks):
    shown = [frame.pixels for frame in frames[:15]]
    seen = follow(shown + [without_person(shown[0])] * ticks + shown)
    assert not len(seen[14 + ticks].ids)
    assert seen[-1].ids.tolist() == [1]


def test_a_still_empty_room_is_looked_at_once_and_a_newcomer_is_noticed(frames, detections):
    seen = follow([without_person(frames[0].pixels)] * 200 + [frames[0].pixels] * 6)
    assert not any(len(people.ids) for people in seen[:200])
    assert seen[-1].ids.tolist() == [1]
    assert len(detections) == 2


def test_someone_too_small_to_read_is_still_counted(frames):
    seen = follow(cv2.resize(frame.pixels, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA) for frame in frames[:20])
    assert seen[-1].ids.tolist() == [1]
    assert not seen[-1].readable.any()
    assert not seen[-1].poses.any()


def test_people_who_cross_keep_their_numbers(data):
    def walker(name):
        pictures = np.array([f.pixels for f in open_recording(Source.at(data / f"biisc/videos/{name}.avi")).frames()])
        return pictures, np.abs(pictures - np.median(pictures, axis=0)).max(-1, keepdims=True) > 25

    (behind, _), (front, mask) = walker("S012_M_SCRA_WLK_RGT"), walker("S010_F_CALL_WLK_LFT")
    seen = follow(np.where(where, over, under) for under, over, where in zip(behind, front, mask, strict=False))
    orders = [people.ids[people.xyxy[:, 0].argsort()].tolist() for people in seen if len(people.ids) == 2]
    assert {number for people in seen for number in people.ids} == {1, 2}
    assert orders[0] == orders[-1][::-1]


def test_a_picture_of_another_shape_starts_afresh(frames):
    narrow = [replace(f, image=np.ascontiguousarray(f.pixels[:, 120:400]), size=(280, 290)) for f in frames[10:20]]
    seen = [people for _, people in Tracker().follow(frames[:10] + narrow)]
    assert seen[-1].xyxy[0, 0] == pytest.approx(seen[0].xyxy[0, 0] - 120, abs=12)
