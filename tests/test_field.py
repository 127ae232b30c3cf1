"""Recordings as they come from the field: turned, squeezed, bare, or with broken clocks."""

import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

import wardsight
from wardsight.api.inputs import corrections_of, sources_of
from wardsight.sources.pictures import read_picture
from wardsight.sources.source import CLIP_SUFFIXES, Source
from wardsight.sources.video import open_video

SCREEN = (0.3, 0.1, 0.73, 0.47)


@pytest.fixture(scope="module")
def field(data):
    return data / "field"


def corrected(path, **corrections):
    [source] = sources_of(path, CLIP_SUFFIXES, corrections_of(**corrections))
    return source


def frames_of(path, **corrections):
    return list(next(open_video(corrected(path, **corrections)).segments()))


@pytest.mark.parametrize(
    ("name", "corrections", "label"),
    [
        ("cough-sideways.mp4", {"rotate": 270}, "cough"),
        pytest.param("fall-sideways.mp4", {"rotate": -90}, "fall", marks=pytest.mark.slow),
        ("cough-half-width.mp4", {"aspect": "48:29"}, "cough"),
        ("cough-no-rate.h265", {"fps": 10}, "cough"),
        pytest.param("fall-on-a-screen.mp4", {}, "fall", marks=pytest.mark.slow),
        ("fall-on-a-screen.mp4", {"masks": [SCREEN]}, "other"),
    ],
)
def test_a_corrected_clip_gets_its_label(field, name, corrections, label):
    [result] = wardsight.classify(field / name, **corrections)
    assert result.label == label


def test_the_command_takes_every_correction(run, field):
    options = "--rotate -90 --aspect 48/29 --fps 10 --mask 0,0,0.1,0.1 --mask 1,0,1,0.1,0.9,0 --json".split()  # noqa: SIM905
    assert [record["label"] for record in run("classify", field / "cough-sideways.mp4", *options).records] == ["cough"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("coughs-clock-reset.ts", [("cough", 1.1), ("cough", 6.2)]),
        ("fall-stray-stamp.ts", [("fall", 2.5)]),
        ("fall-zero-stamps.ts", [("fall", 2.5)]),
        ("export", [("cough", 1.1), ("cough", 1.1), ("fall", 2.5)]),
    ],
)
def test_events_keep_their_times(field, name, expected, caplog):
    events = sorted((event.label, event.start) for event in wardsight.watch(field / name))
    assert events == [(label, pytest.approx(start, abs=0.25)) for label, start in expected]
    assert not caplog.text


def test_a_real_gap_stays_a_gap(ffmpeg, clip, tmp_path):
    ffmpeg("-i", clip, "-vf", "setpts=PTS+gte(N\\,20)*3600/TB", "-fps_mode", "passthrough", tmp_path / "gap.mkv")
    assert [frame.tick for frame in frames_of(tmp_path / "gap.mkv")] == [*range(20), *range(36020, 36051)]


def test_only_a_guessed_rate_is_called_a_guess(field, ffmpeg, clip, tmp_path):
    ffmpeg("-i", clip, tmp_path / "bare.mjpeg")
    for path in (field / "cough-no-rate.h265", tmp_path / "bare.mjpeg"):
        [note] = open_video(corrected(path)).notes
        assert "25 a second is a guess" in note
        assert not open_video(corrected(path, fps=10)).notes
    assert not open_video(corrected(field / "export/ch02.265")).notes


def test_a_stated_rate_overrides_timestamps(clip):
    video = open_video(corrected(clip, fps="5"))
    assert [frame.tick for frame in video.frames()] == list(range(0, 102, 2))
    assert (video.seconds, video.notes) == (pytest.approx(10.2), [])


def test_a_folder_counts_what_it_skips(tmp_path, caplog):
    for name in ("a.mp4", "b.g64", "deep/c.G64", "index", ".d.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert len(sources_of(tmp_path, CLIP_SUFFIXES)) == 1
    [line] = caplog.messages
    assert "skipped 4 files (2 .g64, 1 hidden, 1 without a suffix)" in line


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("name", ["same/clean.mp4", "same/phone-rotated.mp4", "same-picture/exif-rotated.JPG"])
def test_rotation_is_clockwise_and_adds_to_a_tag(data, name, rotate):
    def first(**corrections):
        path = data / "awkward" / name
        return frames_of(path, **corrections)[0] if ".mp4" in name else read_picture(corrected(path, **corrections))

    plain, turned = first(), first(rotate=rotate)
    assert np.array_equal(turned.pixels, np.rot90(plain.pixels, -rotate // 90))
    assert turned.size == turned.shape[1::-1]
    wide = first(rotate=rotate, aspect=2, masks=[(0, 0, 0.5, 0.25)])
    height, width = wide.grey.shape
    assert wide.size[0] / wide.size[1] == pytest.approx(2, abs=0.01)
    assert (wide.grey[: height // 4, : width // 2] == 128).all()
    assert (wide.pixels[: wide.shape[0] // 4, : wide.shape[1] // 2] == 128).all()
    assert (wide.pixels[wide.shape[0] // 3 :] != 128).mean() > 0.9


def test_quality_is_judged_before_masking(clip):
    frames = frames_of(clip, masks=[(0, 0, 1, 0.95)])
    assert {frame.fault for frame in frames} == {None}
    assert (frames[0].pixels[:200] == 128).all()


def test_a_key_frame_between_ticks_is_passed_on(ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=size=64x48:rate=30:duration=2", "-g", 31, tmp_path / "a.mp4")
    assert [frame.tick for frame in frames_of(tmp_path / "a.mp4") if frame.keyframe] == [0, 11]


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_16_bits_read_as_8_do(field, tmp_path, suffix):
    levels = np.asarray(Image.open(field / "cough-16bit.png"))
    Image.fromarray(levels).save(tmp_path / f"deep{suffix}")
    pixels = read_picture(Source.at(tmp_path / f"deep{suffix}")).pixels
    assert np.abs(pixels[..., 0].astype(int) - (levels >> 8)).max() <= 1


def test_a_16_bit_picture_gets_the_label_of_its_8_bit_copy(field, tmp_path):
    Image.fromarray((np.asarray(Image.open(field / "cough-16bit.png")) >> 8).astype(np.uint8)).save(tmp_path / "8.png")
    deep, shallow = wardsight.classify([field / "cough-16bit.png", tmp_path / "8.png"])
    assert deep.label == shallow.label != "other"


@pytest.mark.parametrize("name", ["a.heif", "a.HEIC"])
def test_heif_says_what_to_do(field, tmp_path, name):
    with pytest.raises(wardsight.InputError, match="save it as JPEG"):
        list(wardsight.classify(shutil.copy(field / "cough.heif", tmp_path / name)))


@pytest.mark.parametrize(
    ("corrections", "message"),
    [
        ({"rotate": 45}, "rotate: give the clockwise degrees"),
        ({"rotate": True}, "rotate: give the clockwise degrees"),
        ({"aspect": "16:0"}, "aspect: give"),
        ({"aspect": "wide"}, "aspect: give"),
        ({"fps": 0}, "fps: give"),
        ({"fps": float("nan")}, "fps: give"),
        ({"masks": "0,0,1,1"}, "masks: give a list"),
        ({"masks": [0, 0, 1, 1]}, "mask: give each as a box"),
        ({"masks": ["0,0,1"]}, "mask: give each as a box"),
        ({"masks": [(200, 70, 456, 266)]}, "mask: corners are shares"),
        ({"masks": [(0, 0, 0, 1)]}, "mask: list the corners in order"),
        ({"masks": [[(0, 0), (1, 1), (1, 0), (0, 1)]]}, "mask: list the corners in order"),
    ],
)
def test_a_wrong_correction_gets_one_line(corrections, message):
    with pytest.raises(wardsight.InputError, match=rf"^{message}[^\n]*$"):
        corrections_of(**corrections)


def test_saved_tracks_cannot_be_corrected(sample):
    with pytest.raises(wardsight.InputError, match="saved tracks hold no pictures, so rotate cannot"):
        list(wardsight.classify(sample, rotate=90))


def test_a_corrected_source_can_be_a_key_and_be_sent_to_a_worker(clip):
    source = corrected(clip, rotate=90, masks=[SCREEN])
    assert pickle.loads(pickle.dumps(source)) in {source}
    assert Source.at(clip) not in {source}
