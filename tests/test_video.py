from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight import InputError
from wardsight.core.frame import clock
from wardsight.sources.playout import Playout
from wardsight.sources.source import Source
from wardsight.sources.timestamps import Timeline
from wardsight.sources.video import open_recording


def frames_of(path):
    return list(open_recording(Source.at(path)).frames())


@pytest.mark.parametrize("rate", ["5", "10", "12.5", "25", "30000/1001", "60"])
def test_each_tick_gets_the_nearest_picture(ffmpeg, tmp_path, rate):
    ffmpeg("-f", "lavfi", "-i", f"testsrc=size=64x48:rate={rate}:duration=4", tmp_path / "a.mp4")
    frames, per_second = frames_of(tmp_path / "a.mp4"), float(Fraction(rate))
    assert len(frames) == pytest.approx(4 * min(per_second, 10), abs=1)
    for frame in frames:
        assert abs((frame.number - 1) / per_second - frame.tick / 10) <= 0.5 / per_second + 0.002


@pytest.mark.parametrize("name", ["phone-rotated.mp4", "anamorphic.mp4", "phone-10bit.mov", "4k.mp4"])
def test_pictures_are_upright_with_square_pixels(clip, name):
    clean, other = frames_of(clip)[20], frames_of(clip.with_name(name))[20]
    assert other.size[0] / other.size[1] == pytest.approx(clean.size[0] / clean.size[1], rel=0.08)
    assert np.abs(cv2.resize(other.pixels, clean.size) - clean.pixels.astype(int)).mean() < 10


def test_joined_recordings_keep_counting(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=size=64x48:rate=10:duration=3", "-c:v", "libx264", tmp_path / "a.ts")
    (tmp_path / "joined:1.ts").write_bytes((tmp_path / "a.ts").read_bytes() * 2)
    assert [frame.tick for frame in frames_of(tmp_path / "joined:1.ts")] == list(range(60))


def test_huge_pictures_are_refused(tmp_path):
    (tmp_path / "huge.y4m").write_text("YUV4MPEG2 W10000 H10000 F10:1 C420\nFRAME\n")
    with pytest.raises(InputError, match="over the limit"):
        frames_of(tmp_path / "huge.y4m")


@pytest.mark.parametrize(("seconds", "text"), [(0, "0:00.0"), (59.96, "1:00.0"), (3727.5, "1:02:07.5")])
def test_clock(seconds, text):
    assert clock(seconds) == text


def repaired(stamps, look_ahead=True):
    return [seconds for seconds, _ in Timeline(((stamp, None) for stamp in stamps), 0.1, look_ahead)]


@given(
    start=st.floats(10, 90_000),
    at=st.integers(1, 40),
    fault=st.sampled_from(["reset", "ahead", "behind", "zero", "missing"]),
    length=st.integers(1, 25),
)
def test_a_broken_clock_changes_no_time(start, at, fault, length):
    stamps = [start + place / 10 for place in range(100)]
    for place in range(at, 100 if fault == "reset" else at + length):
        wrong = {"ahead": stamps[place] + 3600, "zero": 0.0, "missing": None}
        stamps[place] = wrong.get(fault, stamps[place] - start + 1)
    assert repaired(stamps) == pytest.approx([place / 10 for place in range(100)], abs=1e-6)


@given(st.lists(st.sampled_from([0.1, 0.1, 0.5, 3, 3600]), max_size=60))
def test_real_gaps_are_kept(steps):
    seconds = np.cumsum([0, *steps]).tolist()
    assert repaired([50 + each for each in seconds]) == pytest.approx(seconds, abs=1e-6)


@given(st.lists(st.none() | st.floats(0, 100)), st.booleans())
def test_time_never_goes_back(stamps, look_ahead):
    seconds = repaired(stamps, look_ahead)
    assert len(seconds) == len(stamps)
    assert (np.diff([0, *seconds]) >= -1e-9).all()


@pytest.mark.parametrize("look_ahead", [True, False])
def test_a_long_run_of_zeros_is_no_gap(look_ahead):
    stamps = [0.0 if 10 <= place < 90 else 500 + place / 10 for place in range(100)]
    assert repaired(stamps, look_ahead) == pytest.approx([place / 10 for place in range(100)], abs=1e-6)


@pytest.mark.parametrize("speed", [0.999, 1.001])
def test_a_camera_clock_that_drifts_is_followed_without_a_gap(speed):
    playout, arrivals = Playout(bursty=False), np.arange(0, 3600, 0.1)
    due = np.array([playout.due(arrival * speed, arrival) for arrival in arrivals])
    assert np.abs(due - arrivals).max() < 0.51
    assert np.diff(due).max() < 0.21


@pytest.mark.parametrize("segment", [2, 4, 6])
@pytest.mark.parametrize("lateness", ["now and then", "growing"])
def test_segments_are_played_evenly_though_some_come_late(segment, lateness):
    playout, seconds = Playout(bursty=True, playlist=True), np.arange(9000) / 10
    number = seconds // segment
    late = (number % 17 == 1) * segment / 2 if lateness == "now and then" else number * 0.05 % segment
    arrivals = number * segment + late
    due = np.array([playout.due(*picture) for picture in zip(seconds, arrivals, strict=True)])
    assert (arrivals - due).max() < 1.1
    assert (due - arrivals).max() < 3 * segment + 2
    assert np.diff(due).max() < 0.21


@pytest.mark.parametrize("bursty", [True, False])
def test_a_live_timestamp_that_jumps_ahead_holds_nothing_up(bursty):
    playout = Playout(bursty)
    due = [playout.due(place / 10 + 3600 * (place > 5), place / 10) for place in range(20)]
    assert due == pytest.approx([place / 10 for place in range(20)], abs=1e-6)
