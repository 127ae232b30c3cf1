from fractions import Fraction

import cv2
import numpy as np
import pytest

from wardsight import InputError
from wardsight.core.frame import clock
from wardsight.sources.source import Source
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
