"""Falls in video: on training clips of several rooms, and on made-up tracks with a scripted judge."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wardsight
from wardsight.actions.decisions import Classes
from wardsight.actions.fall_recogniser import FallRecogniser
from wardsight.actions.falls.descents import UNTRACKED
from wardsight.actions.falls.detector import FallDetector
from wardsight.actions.falls.features import motion_features
from wardsight.actions.falls.scanner import CandidateScanner
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.perception.detector import DETECTOR, Detections
from wardsight.perception.position import CLASSES, FLOOR, NOBODY
from wardsight.perception.small_detector import SMALL_DETECTOR

STANDING, LYING = np.array([[40, 20, 60, 100], [20, 85, 100, 105]], float)
ROOM = np.full((120, 320, 3), 128, np.uint8)


def falls_in(path, **options):
    return [event for event in wardsight.watch(path, **options) if event.label == "fall"]


@pytest.mark.parametrize(
    "name",
    [
        "rooms/coffee/25.mp4",
        pytest.param("rooms/lab/a03-t3-c1.mp4", marks=pytest.mark.slow),
        "rooms/beds/fall-001.mp4",
        "urfall/videos/fall-19.mp4",
    ],
)
def test_a_fall_is_one_event_in_any_room(data, name):
    [fall] = falls_in(data / name)
    assert fall.person and fall.start < fall.end


@pytest.mark.parametrize(
    "name",
    [
        "rooms/beds/geton-001.mp4",
        "rooms/beds/roll-004.mp4",
        pytest.param("rooms/lab/a11-t1-c1.mp4", marks=pytest.mark.slow),
        "urfall/videos/adl-01.mp4",
        "urfall/videos/adl-37.mp4",
    ],
    ids=["getting into bed", "turning in bed", "lying there from the start", "crouching", "lying down on a bed"],
)
def test_these_are_no_falls(data, name):
    assert not falls_in(data / name)


def test_a_slow_slide_from_a_chair_is_a_fall(data, ffmpeg, tmp_path):
    ffmpeg("-i", data / "urfall/videos/fall-16.mp4", "-vf", "setpts=3*PTS,fps=10", slow := tmp_path / "slow.mp4")
    assert len(falls_in(slow)) == 1


def test_a_light_that_comes_on_over_someone_on_the_floor_is_no_fall(data, ffmpeg, tmp_path):
    lying = "trim=start=5,setpts=PTS-STARTPTS,tpad=stop_mode=clone:stop=80,noise=alls=4:allf=t"
    dark = "lutyuv=y=16+val/100:u=128:v=128:enable='lt(t,5)'"
    ffmpeg("-i", data / "rooms/coffee/01.mp4", "-vf", f"{lying},{dark}", clip := tmp_path / "light.mp4")
    assert not falls_in(clip)


def test_something_that_drops_in_an_empty_room_is_far_from_a_fall(data, ffmpeg, tmp_path):
    room = "[0]fps=10,trim=end_frame=1,loop=79:1,setpts=N/10/TB,scale=320:240[room];color=0x506080:90x30:10[patch]"
    dropping = "[room][patch]overlay=80:'clip((t-3)*150+60,60,200)':shortest=1,noise=alls=4:allf=t"
    ffmpeg("-i", data / "urfall/videos/adl-37.mp4", "-filter_complex", f"{room};{dropping}", clip := tmp_path / "a.mp4")
    assert not falls_in(clip, threshold=0.1)


def test_a_sleeper_who_was_never_tracked_falls_out_of_bed_in_every_output(data, monkeypatch, tmp_path):
    for detector in (DETECTOR, SMALL_DETECTOR):
        monkeypatch.setattr(detector, "detect", lambda *_, **__: Detections(np.zeros((0, 4)), np.zeros(0)))
    [fall] = falls_in(clip := data / "rooms/beds/fall-004.mp4", out=tmp_path)
    assert fall.person is None
    assert json.loads((tmp_path / "events.jsonl").read_text())["person"] is None
    assert "No person" in (tmp_path / "report.html").read_text()
    assert [each.label for each in wardsight.classify(clip)] == ["fall"]


def steps(*tracks):
    """Yield frames with people. Each track is a number, and its box at each tick or None."""
    for tick in range(max(len(xyxy) for _, xyxy in tracks)):
        frame = Frame(ROOM, tick, tick + 1, (320, 120))
        shown = {number: xyxy[tick] for number, xyxy in tracks if tick < len(xyxy) and xyxy[tick] is not None}
        yield frame, People.without_poses(frame, list(shown), np.reshape(list(shown.values()), (-1, 4)))


def falling(before=20, ticks=8, after=60, right=0):
    path = [STANDING] * before + list(np.linspace(STANDING, LYING, ticks)) + [LYING] * after
    return [box + np.array([right, 0, right, 0]) for box in path]


def candidates(frames):
    scanner = CandidateScanner()
    return [candidate for step in frames for candidate in scanner.add(*step)] + scanner.finish()


@dataclass
class Scripted:
    """This detector gives each candidate on the floor a probability by its tick."""

    by_second: tuple = (0.9,)

    def probability(self, candidate, _):
        down = candidate.descent.last.box[1] > 70
        return down * self.by_second[candidate.descent.tick // 10 % len(self.by_second)]


def reported(frames, detector, threshold=0.5, live=False):
    recogniser = FallRecogniser(detector, Classes(["other", "fall"]), threshold, live)
    verdicts = [verdict for step in frames for verdict in recogniser.add(*step)] + list(recogniser.finish())
    return [verdict for verdict in verdicts if verdict.probabilities[1] >= threshold]


@pytest.mark.parametrize(("shown", "is_fall"), [(FLOOR, True), (NOBODY, False)])
def test_a_box_that_drops_is_a_fall_only_if_the_picture_shows_someone_on_the_floor(shown, is_fall):
    def head(*_):
        return np.log(np.eye(len(CLASSES))[shown] + 1e-6)

    sure_of_any_drop = FallDetector(head, {"any": {"bias": 9.0}})
    [candidate, *_] = candidates(steps((1, falling())))
    assert (sure_of_any_drop.probability(candidate, lambda *_: np.ones(1)) > 0.5) == is_fall


def test_someone_who_stands_or_walks_across_costs_no_picture():
    walking = [STANDING + np.array([step, 0, step, 0]) for step in range(0, 200, 2)]
    assert not candidates(steps((1, walking)))


SINKING = [np.array([0, 20, 20, 100.0])] * 20 + [np.array([0, 40, 20, 100.0])] * 2


def bystanders(ticks=90):
    return [(number, [STANDING + np.array([right, 0, right, 0])] * ticks) for number, right in ((2, 8), (3, 200))]


@pytest.mark.parametrize(
    "path",
    [
        [STANDING] * 20 + [STANDING - np.array([0, 0, 0, 25])] * 20 + [STANDING] * 50,
        [STANDING] * 20 + [None] * 18 + [STANDING] * 52,
    ],
    ids=["their legs are hidden", "they pass behind someone"],
)
def test_someone_who_stays_on_their_feet_in_a_crowd_costs_no_picture(path):
    assert not candidates(steps((1, path), *bystanders()))


@pytest.mark.parametrize(
    "path",
    [falling(), [STANDING] * 20 + [np.array([42, 66, 58, 110.0])] * 70, [STANDING] * 20, SINKING],
    ids=["sideways", "towards the camera", "out of sight behind someone", "out at the side"],
)
def test_a_fall_in_a_crowd_is_looked_at(path):
    assert any(
        each.descent.person == 1 and each.descent.tick <= 45 for each in candidates(steps((1, path), *bystanders()))
    )


def test_a_fall_is_looked_at_within_a_second_of_its_end_and_only_a_few_times():
    ticks = [candidate.descent.tick for candidate in candidates(steps((1, falling(after=300))))]
    assert 28 <= ticks[0] <= 38 and len(ticks) == 3


def test_a_fall_that_changes_someones_number_keeps_its_whole_drop():
    path = falling()
    [verdict] = reported(steps((1, path[:24]), (2, [None] * 27 + path[27:])), Scripted())
    assert verdict.bout.start <= 21 and verdict.bout.stop >= 27


def test_two_people_who_fall_side_by_side_are_two_falls_and_two_boxes_on_one_body_are_one():
    assert len(reported(steps((1, falling()), (2, falling(right=70))), Scripted())) == 2
    legs = [None] * 30 + [np.array([90, 88, 130, 105.0])] * 50
    assert len(reported(steps((1, falling()), (2, legs)), Scripted())) == 1


def test_someone_who_gets_up_and_falls_again_has_fallen_twice():
    first = falling()
    assert len(reported(steps((1, first + first[::-1] + first)), Scripted())) == 2


@given(st.lists(st.floats(0, 1), min_size=1, max_size=4), st.floats(0.01, 0.999), st.integers(3, 30))
def test_a_live_source_finds_the_falls_of_its_recording_at_any_threshold(probabilities, threshold, ticks):
    frames, detector = list(steps((1, falling(ticks=ticks)))), Scripted(tuple(probabilities))
    live, recorded = (len(reported(frames, detector, threshold, live)) for live in (True, False))
    assert live == recorded <= 1


@given(st.lists(st.none() | st.tuples(*[st.integers(0, 100)] * 4), min_size=1, max_size=60))
def test_any_track_has_finite_features_and_a_verdict_with_a_box(corners):
    track = [each and np.array([*each[:2], each[0] + each[2] + 1, each[1] + each[3] + 1.0]) for each in corners]
    frames = list(steps((1, track)))
    for candidate in candidates(frames):
        assert np.isfinite(list(motion_features(candidate.descent).values())).all()
    for verdict in reported(frames, Scripted()):
        assert verdict.window.cut(verdict.bout.start, verdict.bout.stop).present.any()


def with_patch(frames, place_at):
    """Paint a dark patch, whose box depends on the tick, into each frame."""
    for frame, people in frames:
        x1, y1, x2, y2 = place_at(frame.tick)
        pixels = ROOM.copy()
        pixels[y1:y2, x1:x2] = 20
        yield replace(frame, image=pixels), people


def test_a_change_that_nobody_tracked_explains_is_looked_at_once_it_rests():
    frames = with_patch(
        steps((1, [None] * 100)), lambda tick: (100, y := np.clip(8 * (tick - 30), 20, 90), 180, y + 20)
    )
    [candidate] = candidates(frames)
    assert candidate.descent.person == UNTRACKED and candidate.before.tick < 30 < 40 <= candidate.after.tick


def test_a_screen_that_never_rests_is_looked_at_ever_less_often():
    frames = with_patch(steps((1, [None] * 1200)), lambda tick: (x := tick * 7 % 53, 10, x + 30, 50))
    assert len(candidates(frames)) <= 8
