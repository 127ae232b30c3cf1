"""People keep their numbers when the light changes, or a camera switches between day and night."""

import cv2
import numpy as np
import pytest

import wardsight
from wardsight.core.frame import Frame
from wardsight.perception.appearance import Lighting
from wardsight.perception.tracker import Tracker
from wardsight.perception.tracker_settings import LightingSettings
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording


def levels(pixels, gain, offset=0):
    return np.clip(pixels * np.float32(gain) + offset, 0, 255).astype(np.uint8)


def grey(pixels):
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def night_mode(pixels, ticks):
    """The picture goes black, is overexposed while the infrared lamp comes on, and settles in grey."""
    if ticks < 3:
        return levels(pixels, 0.05)
    return levels(grey(pixels), 1, 90) if ticks < 7 else levels(grey(pixels), 0.75)


SWITCHES = {
    "night mode": night_mode,
    "brighter": lambda pixels, _: levels(pixels, 1.4, 40),
    "darker": lambda pixels, _: levels(pixels, 0.4),
    "purple": lambda pixels, _: levels(grey(pixels), [0.9, 0.6, 1], 30),
    "a second of black": lambda pixels, ticks: levels(pixels, 0.02) if ticks < 10 else levels(grey(pixels), 0.7, 50),
}


def pictures_of(data, name):
    return [frame.pixels for frame in open_recording(Source.at(data / f"biisc/videos/{name}.avi")).frames()][:50]


def switched(pictures, switch):
    """Track pictures that are switched at 1.7 s, and back at 4.2 s."""
    shown = (SWITCHES[switch](pixels, tick - 17) if 17 <= tick < 42 else pixels for tick, pixels in enumerate(pictures))
    frames = (Frame(pixels, tick, tick + 1, pixels.shape[1::-1]) for tick, pixels in enumerate(shown))
    return [people for _, people in Tracker().follow(frames)]


def test_a_cough_across_the_switch_to_night_mode_is_one_event_by_one_person(data):
    [event] = wardsight.watch(data / "field/cough-night-switch.mp4")
    assert (event.person, event.label, event.start) == (1, "cough", pytest.approx(1.1, abs=0.3))


@pytest.mark.parametrize(
    ("name", "switch"),
    [
        *(("S011_F_SNEE_STD_LFT", each) for each in ("night mode", "brighter", "purple")),
        ("S012_M_SCRA_WLK_RGT", "darker"),
    ],
)
def test_someone_too_small_for_a_pose_keeps_their_number(data, name, switch):
    pictures = pictures_of(data, name)
    seen = switched([cv2.resize(each, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA) for each in pictures], switch)
    assert {number for people in seen for number in people.ids} == {1}
    assert seen[-1].ids.tolist() == [1]


def test_someone_who_walks_through_a_blackout_keeps_their_number(data):
    seen = switched(pictures_of(data, "S012_M_SCRA_WLK_RGT"), "a second of black")
    assert {number for people in seen for number in people.ids} == {1}
    assert seen[28].readable.tolist() == [True]


@pytest.mark.parametrize("switch", ["night mode", "a second of black"])
def test_people_side_by_side_keep_their_numbers(data, switch):
    left, right = (pictures_of(data, name) for name in ("S009_M_COUG_STD_FCE", "S011_F_SNEE_STD_LFT"))
    seen = switched([np.hstack([a[:, 120:360], b[:, 120:360]]) for a, b in zip(left, right, strict=False)], switch)
    first, last = (people.ids[people.xyxy[:, 0].argsort()].tolist() for people in (seen[10], seen[-1]))
    assert first == last
    assert {number for people in seen for number in people.ids} == set(first) == {1, 2}


def test_only_a_change_of_the_whole_picture_is_one_of_lighting(data):
    pixels = pictures_of(data, "S009_M_COUG_STD_FCE")[0]
    someone_near = pixels.copy()
    someone_near[:, :150] = (30, 30, 90)

    def matches(other):
        return Lighting.of(pixels).matches(Lighting.of(other), LightingSettings())

    assert all(map(matches, [someone_near, np.roll(pixels, 200, axis=1), levels(pixels, 1.05)]))
    assert not any(map(matches, [grey(pixels), levels(pixels, 0.6), levels(pixels, [1.15, 1, 0.85])]))
