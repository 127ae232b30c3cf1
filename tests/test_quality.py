"""These tests check which pictures count as usable, on real rooms that are dimmed, covered, frozen and thinned out."""

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight.core.frame import FPS, Frame
from wardsight.sources.frame_rate import FrameRateMonitor
from wardsight.sources.quality import ImageQuality, fault_in
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

HEIGHT, WIDTH = 240, 320
CLOCK = r"drawtext=text='%{pts\:gmtime\:1800000000}':fontcolor=white"
BOXED_CLOCK = f"{CLOCK}:x=8:y=8:fontsize=14:box=1:boxcolor=black"
MILLISECONDS = r"drawtext=text='%{pts\:hms}':fontcolor=white:x=8:y=8:fontsize=14:box=1:boxcolor=black"


def noise(strength):
    return f"noise=alls={strength}:allf=t"


def frames_of(path, first_tick=0):
    """Yield the frames of a video of ten pictures a second."""
    with av.open(str(path)) as video:
        for index, picture in enumerate(video.decode(video=0)):
            pixels = picture.to_ndarray(format="rgb24")
            yield Frame(pixels, first_tick + index, index + 1, pixels.shape[1::-1], keyframe=picture.key_frame)


def faults_of(frames, quality=None):
    quality = quality or ImageQuality()
    return [quality.update(frame) for frame in frames]


def held(pictures, ticks=FPS):
    """Yield frames that show each picture in turn for so many ticks."""
    for tick, pixels in enumerate(picture for picture in pictures for _ in range(ticks)):
        yield Frame(pixels, tick, tick + 1, pixels.shape[1::-1])


def with_noise(pixels, deviation, seed=0):
    grain = np.random.default_rng(seed).normal(0, deviation, pixels.shape[:2])[..., None]
    return np.clip(pixels + grain, 0, 255).round().astype(np.uint8)


@pytest.fixture(scope="module")
def room(data):
    """This is an empty room from a training clip."""
    pixels = next(frames_of(data / "urfall/videos/adl-01.mp4")).pixels
    return cv2.resize(pixels, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


@pytest.fixture
def film(room, ffmpeg, tmp_path):
    """Return a function that encodes the still room through FFmpeg's filters, and returns the file."""

    def encode(filters, options, seconds):
        cv2.imwrite(str(tmp_path / "room.png"), room[..., ::-1])
        source = ["-y", "-r", FPS, "-i", tmp_path / "room.png", "-vf", f"format=yuv420p,loop=-1:1,{filters}"]
        ffmpeg(*source, "-t", seconds, "-threads", 1, *options.split(), tmp_path / "room.mkv")
        return tmp_path / "room.mkv"

    return encode


@pytest.mark.parametrize(
    ("gain", "deviation", "fault"),
    [(1, 0, None), (1, 8, None), (0.3, 0, None), (0.3, 1, None), (0.3, 12, "dark"), (0.06, 0, "dark"), (0, 0, "dark")],
)
def test_a_room_is_dark_when_its_contrast_is_lost_in_its_noise(room, gain, deviation, fault):
    assert fault_in(with_noise(room * gain, deviation)) == fault


def test_the_dark_recording_from_the_field_is_dark_throughout(data):
    assert set(faults_of(frames_of(data / "field/fall-dark.mp4"))) == {"dark"}


def test_a_noisy_grey_night_mode_is_usable(film):
    night = film(f"format=gray,{noise(12)},format=yuv420p", "-preset ultrafast", 12)
    assert set(faults_of(frames_of(night))) == {None}


@pytest.mark.parametrize("lit", [np.s_[:, :190], np.s_[:150], np.s_[60:180, 80:240], np.s_[:20, :150]])
@pytest.mark.parametrize("black", [0, 16])
def test_a_picture_is_dark_if_someone_could_lie_in_its_unlit_part(room, lit, black):
    picture = room * 0.02 + black
    picture[lit] = room[lit]
    assert fault_in(with_noise(picture, 1)) == "dark"


@pytest.mark.parametrize(("rows", "columns"), [(40, 0), (160, 0), (0, 53), (0, 300)])
def test_black_bars_are_no_part_of_the_room(room, rows, columns):
    def boxed(pixels):
        return np.pad(pixels, ((rows, rows), (columns, columns), (0, 0)))

    assert fault_in(boxed(room)) is None
    assert fault_in(boxed(room // 16)) == "dark"
    assert fault_in(boxed(room * 0 + 150)) == "blank"


def test_darkness_is_seen_at_once_and_does_not_flicker_at_its_threshold(room):
    assert faults_of(held([room, room // 20, room], ticks=1)) == [None, "dark", None]
    threshold = next(gain for gain in np.arange(0.5, 0, -0.005) if fault_in(with_noise(room * gain, 1)))
    gains = threshold * np.array([1.05, 0.95] * 5)
    faults = faults_of(held(with_noise(room * gain, 1, seed) for seed, gain in enumerate(gains)))
    assert faults == [None] * FPS + ["dark"] * 9 * FPS


@pytest.mark.parametrize("gain", [1, 0.4])
@pytest.mark.parametrize("kind", ["cover", "fog", "stripes", "snow"])
def test_a_lens_that_shows_no_room_is_not_usable_however_dim(room, kind, gain):
    picture = {
        "cover": room * 0 + 200,
        "fog": cv2.GaussianBlur(room, (0, 0), 15),
        "stripes": room[120:121].repeat(HEIGHT, 0),
        "snow": np.random.default_rng(0).integers(0, 256, room.shape),
    }[kind]
    assert fault_in(with_noise(picture * gain, 0 if kind == "stripes" else 2)) in {"blank", "dark" if gain < 1 else ""}


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (40, 40)])
def test_a_tiny_picture_is_blank(room, shape):
    assert set(faults_of(held([cv2.resize(room, shape)]))) == {"blank"}


def test_a_bare_floor_is_blank_until_something_has_crossed_it_and_again_once_the_lens_is_covered(room):
    floor = with_noise(room * 0 + 120, 1.5)
    crossed = np.hstack([floor[:, :120], room[:, 120:200], floor[:, 200:]])
    assert faults_of(held([floor, crossed, floor, floor + 100]))[FPS - 1 :: FPS] == ["blank", None, None, "blank"]


def test_a_cover_that_slips_aside_and_back_is_no_bare_floor(room):
    cover = with_noise(room * 0 + 120, 1.5)
    assert faults_of(held([cover, np.hstack([room[:, :100], cover[:, 100:]]), cover]))[-1] == "blank"


def test_a_lens_that_slowly_fogs_is_blank(room):
    shares = np.geomspace(1, 0.005, 200)
    fogging = (with_noise(room * share + 120 * (1 - share), 1, seed) for seed, share in enumerate(shares))
    assert faults_of(held(fogging, ticks=1))[-1] == "blank"


@pytest.mark.parametrize(
    ("caption", "options"),
    [
        ("null", "-g 20"),
        (BOXED_CLOCK, "-g 20"),
        (f"{CLOCK}:x=4:y=200:fontsize=28", "-g 20 -preset ultrafast"),
        (f"{CLOCK}:x=100:y=110:fontsize=10", "-g 30 -crf 30 -preset veryfast -tune zerolatency"),
        (MILLISECONDS, "-g 20 -preset veryfast"),
        (BOXED_CLOCK, "-c:v libx265 -preset ultrafast -x265-params keyint=30:log-level=0"),
        (BOXED_CLOCK, "-c:v mjpeg -q:v 5"),
    ],
)
def test_a_still_picture_is_frozen_whatever_its_caption_and_codec(film, caption, options):
    assert set(faults_of(frames_of(film(caption, options, 25)))[15 * FPS :]) == {"frozen"}


def test_a_still_picture_with_no_key_frames_is_frozen_in_the_end(room):
    assert faults_of(held([room], ticks=80 * FPS))[74 * FPS :: 2 * FPS] == [None, "frozen", "frozen"]


def test_a_camera_that_comes_back_frozen_stays_frozen_until_it_is_live(film):
    quality, frozen = ImageQuality(), film(BOXED_CLOCK, "-g 20 -preset veryfast", 15)
    assert faults_of(frames_of(frozen), quality)[-1] == "frozen"
    assert set(faults_of(frames_of(frozen, first_tick=200), quality)) == {"frozen"}
    assert faults_of(frames_of(film(noise(8), "-g 20 -preset veryfast", 15), first_tick=400), quality)[-1] is None
    assert quality.shown_live


@pytest.mark.parametrize(
    ("filters", "options", "seconds"),
    [
        (noise(2), "-g 20 -crf 30", 25),
        (noise(2), "-g 250 -crf 30", 55),
        (noise(12), "-g 250 -crf 23 -preset veryfast", 15),
        (noise(2), "-c:v mjpeg -q:v 8", 15),
        (f"{noise(2)},{BOXED_CLOCK}", "-c:v mpeg4 -q:v 6", 20),
        (f"{noise(2)},{BOXED_CLOCK}", "-g 300 -crf 30 -preset veryfast", 95),
        (noise(2), "-g 600 -crf 30 -preset veryfast", 130),
    ],
)
def test_a_still_room_with_sensor_noise_is_never_frozen(film, filters, options, seconds):
    quality = ImageQuality()
    assert set(faults_of(frames_of(film(filters, options, seconds)), quality)) == {None}
    assert quality.shown_live


@pytest.mark.parametrize("options", ["-g 300 -crf 30 -preset veryfast", "-c:v mjpeg -q:v 8"])
def test_a_still_room_is_live_again_although_each_connection_is_short(film, options):
    quality = ImageQuality()
    assert faults_of(frames_of(film("null", "-g 20 -preset veryfast", 12)), quality)[-1] == "frozen"
    for connection in range(1, 4):
        video = film(f"{noise(2)}:all_seed={connection}", options, 8)
        faults = faults_of(frames_of(video, first_tick=connection * 150), quality)
    assert faults[-1] is None


def test_a_live_room_that_freezes_under_its_clock_is_found_in_about_ten_seconds(film):
    faults = faults_of(frames_of(film(f"{noise(8)}:enable='lt(t,8)',{BOXED_CLOCK}", "-g 20 -preset veryfast", 25)))
    assert (set(faults[: 17 * FPS]), set(faults[21 * FPS :])) == ({None}, {"frozen"})


@pytest.mark.parametrize("life", ["crop=300:220:'min(t*4,19)':0", f"{noise(8)}:enable='lt(t,5)'"])
@pytest.mark.parametrize(("options", "seconds"), [("-g 20", 19), ("-preset veryfast", 55)])
def test_proof_of_life_lapses_soon_after_a_freeze_which_is_dated_to_the_last_sign(film, life, options, seconds):
    frames = list(map(ImageQuality().checked, frames_of(film(life, options, seconds))))
    assert frames[4 * FPS].proof_age <= FPS
    assert {frame.proof_age for frame in frames[12 * FPS :]} == {None}
    assert (frames[-1].fault, frames[-1].tick - frames[-1].frozen_for) == ("frozen", pytest.approx(50, abs=15))


@pytest.mark.parametrize(
    ("life", "settled"), [("crop=300:220:'min(t*4,19)':0", 12), (f"{noise(8)}:enable='lt(t,5)'", 40)]
)
def test_at_a_fixed_bit_rate_a_freeze_is_found_once_the_encoder_has_settled(film, life, settled):
    frames = list(map(ImageQuality().checked, frames_of(film(life, "-g 20 -b:v 300k", settled + 7))))
    assert ({frame.proof_age for frame in frames[settled * FPS :]}, frames[-1].fault) == ({None}, "frozen")


def test_key_frames_that_differ_prove_life_only_since_the_first_of_them(film):
    frames = list(map(ImageQuality().checked, frames_of(film(noise(2), "-g 150 -crf 30 -preset veryfast", 50))))
    proven_after = [None if frame.proof_age is None else frame.tick - frame.proof_age for frame in frames]
    assert proven_after == [None] * 300 + [0] * 150 + [150] * 50


def test_a_bare_hall_with_a_clock_and_faint_noise_is_never_frozen(biisc, ffmpeg, tmp_path):
    [row] = biisc(subject="S001", label="call", pose="standing", view="front")
    still = f"trim=end_frame=1,format=yuv420p,loop=300:1,{noise(2)},{BOXED_CLOCK}"
    ffmpeg("-i", row["file"], "-vf", still, "-g", 20, "-crf", 30, "-preset", "veryfast", tmp_path / "hall.mkv")
    assert faults_of(frames_of(tmp_path / "hall.mkv"))[: 30 * FPS] == [None] * 30 * FPS


def test_the_frozen_recording_from_the_field_is_frozen_after_ten_seconds_and_never_shown_live(data):
    [frames] = open_recording(Source.at(data / "field/frozen-with-clock.mp4")).segments()
    checked = [(frame.fault, frame.proof_age, frame.frozen_for) for frame in frames]
    assert checked == [(None, None, 0)] * 10 * FPS + [("frozen", None, tick) for tick in range(10 * FPS, 70 * FPS)]


def test_a_noisy_clip_in_a_loop_is_never_frozen(film):
    clip, quality = film(noise(4), "", 10), ImageQuality()
    assert {fault for turn in range(9) for fault in faults_of(frames_of(clip, turn * 10 * FPS), quality)} == {None}


def test_a_small_hand_that_moves_in_a_recording_without_noise_is_live(film):
    hand = "null[room];color=0xC08868:6x8:r=10[hand];[room][hand]overlay=x='150+5*sin(4*t)':y='190+3*cos(4*t)'"
    quality = ImageQuality()
    assert set(faults_of(frames_of(film(hand, "-g 20", 25)), quality)) == {None}
    assert quality.shown_live


def slow_after(steps):
    """Return whether a source is slow after each step between its ticks."""
    monitor = FrameRateMonitor()
    return [monitor.update(int(tick)) for tick in np.cumsum([0, *steps])][1:]


@given(st.lists(st.integers(0, 1), min_size=2, max_size=200))
def test_two_pictures_a_second_with_jitter_are_not_slow(delays):
    assert not any(slow_after(5 + np.diff(delays)))


@given(st.integers(0, 100), st.integers(6, 36000), st.integers(1, 5))
def test_one_outage_is_not_slow(before, outage, step):
    assert not any(slow_after([step] * before + [outage] + [step] * 100))


@given(st.integers(0, 100), st.integers(8, 1000))
def test_lone_pictures_are_slow_from_the_third_until_five_seconds_are_unbroken(before, step):
    slow = slow_after([1] * before + [step] * 6 + [1] * 60)[before:]
    assert slow == [False] + [True] * (5 + 49) + [False] * 11


@given(st.integers(1, 30))
def test_short_bursts_are_slow(burst):
    assert all(slow_after(([100 * burst] + [1] * burst) * 5)[burst + 1 :])


def test_a_hiccup_every_few_seconds_is_not_slow():
    assert not any(slow_after(([10] + [1] * 30) * 20))


def test_a_camera_that_sends_a_picture_every_three_seconds_is_slow(room):
    frames = [Frame(with_noise(room, 2, tick), tick, 1, (WIDTH, HEIGHT)) for tick in range(0, 150, 30)]
    assert faults_of(frames) == [None, None, "slow", "slow", "slow"]
