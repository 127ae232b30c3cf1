"""The tracker keeps each person's number, with few runs of the detector."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from wardsight.core.frame import Frame
from wardsight.perception.detector import DETECTOR, Detections
from wardsight.perception.finders import POSES_BY_LARGE_DETECTOR
from wardsight.perception.pose import POSE_ESTIMATOR
from wardsight.perception.tracker import Tracker
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording


@pytest.fixture(scope="module")
def frames(clip):
    return list(open_recording(Source.at(clip)).frames())


@pytest.fixture
def detections(monkeypatch):
    """Return a list that grows by one for each run of the large detector."""
    runs, detect = [], DETECTOR.detect
    monkeypatch.setattr(DETECTOR, "detect", lambda pixels, **options: runs.append(1) or detect(pixels, **options))
    return runs


class Stuck:
    """This detector gives the same boxes whatever it is shown."""

    def __init__(self, *xyxy):
        self.found = Detections(np.reshape(xyxy, (-1, 4)).astype(float), np.ones(len(xyxy)))

    def detect(self, pixels, within=None):
        return self.found


def shaken(pictures):
    rng = np.random.default_rng(0)
    for pixels in pictures:
        move = cv2.getRotationMatrix2D((240, 145), rng.normal(0, 0.3), 1) + np.c_[np.zeros((2, 2)), rng.normal(0, 3, 2)]
        yield cv2.warpAffine(pixels, move, pixels.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def follow(pictures, tracker=None):
    frames = (Frame(pixels, tick, tick + 1, pixels.shape[1::-1]) for tick, pixels in enumerate(pictures))
    return [people for _, people in (tracker or Tracker()).follow(frames)]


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


def test_someone_whom_the_small_detector_cannot_see_is_found_and_kept(frames, detections):
    seen = follow([frame.pixels for frame in frames[:40]], Tracker(small_detector=Stuck()))
    assert all(people.ids.tolist() == [1] and people.readable.all() for people in seen[10:])
    assert len(detections) <= 3


def test_someone_still_and_unreadable_whom_only_the_large_detector_sees_is_counted_beside_another(frames, monkeypatch):
    standing, lying = [230, 60, 310, 250], [20, 240, 150, 280]
    monkeypatch.setattr(DETECTOR, "detect", Stuck(standing, lying).detect)
    seen = follow([frames[0].pixels] * 60, Tracker(small_detector=Stuck(standing), live=True))
    assert all(people.readable.tolist() == [True, False] for people in seen[10:])


def test_what_only_the_small_detector_takes_for_someone_is_nobody(frames, detections):
    seen = follow([without_person(frames[0].pixels)] * 100, Tracker(small_detector=Stuck([30, 60, 90, 220])))
    assert not any(len(people.ids) for people in seen)
    assert len(detections) == 1


def test_a_shadow_that_moves_is_nobody(frames):
    class Following(Stuck):
        def detect(self, pixels, within=None):
            self.found = replace(self.found, xyxy=self.found.xyxy + np.array([8, 0, 8, 0]))
            return self.found

    seen = follow([without_person(frames[0].pixels)] * 30, Tracker(small_detector=Following([30, 200, 150, 250])))
    assert not any(len(people.ids) for people in seen)


def test_the_large_detector_alone_finds_the_same_person(frames):
    pictures = [frame.pixels for frame in frames[:5]]
    both, large = follow(pictures)[-1], follow(pictures, POSES_BY_LARGE_DETECTOR.start())[-1]
    assert both.xyxy == pytest.approx(large.xyxy, abs=4)


def test_a_shaking_camera_and_a_change_of_light_start_no_search_but_a_newcomer_does(data, detections):
    clip = [frame.pixels for frame in open_recording(Source.at(data / "urfall/videos/adl-01.mp4")).frames()]
    room = [clip[0]] * 30 + [cv2.convertScaleAbs(clip[0], alpha=0.7)] * 30 + [clip[0]] * 10
    assert not any(len(people.ids) for people in follow(shaken(room)))
    assert len(detections) == 1
    assert follow(shaken(room[:20] + clip[: len(clip) // 2]))[-1].ids.tolist() == [1]


def test_someone_who_keeps_still_before_a_shaking_camera_is_seldom_read(data, monkeypatch):
    clip = list(open_recording(Source.at(data / "urfall/videos/adl-01.mp4")).frames())
    reads, read = [], POSE_ESTIMATOR.read
    monkeypatch.setattr(POSE_ESTIMATOR, "read", lambda *arguments: reads.append(1) or read(*arguments))
    seen = follow(shaken([clip[len(clip) // 2].pixels] * 60))
    assert all(people.ids.tolist() == [1] and people.readable.all() for people in seen[10:])
    assert len(reads) < 20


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
