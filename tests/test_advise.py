"""Advice for a disinfection robot, on real pictures and clips, and the rules behind it."""

import pytest
from PIL import Image

import wardsight
from wardsight import InputError
from wardsight.room.vocabulary import read_vocabulary
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording


def test_pictures_defer_for_people_and_for_anything_that_cannot_be_seen(run, data, ffmpeg, tmp_path):
    Image.new("RGB", (320, 240)).save(tmp_path / "black.png")
    (tmp_path / "broken.jpg").write_text("no picture")
    ffmpeg("-i", data / "urfall/videos/adl-01.mp4", "-frames:v", 1, tmp_path / "room.png")
    done = run("advise", sorted((data / "stills/sleeping").iterdir())[0], tmp_path, "--json")
    sleeper, black, broken, room = done.records
    assert [each["advice"] for each in done.records] == ["defer", "defer", "defer", "proceed"]
    assert (sleeper["people"], room["people"], done.returncode) == (1, 0, 2)
    assert ("dark" in black["reason"], "cannot be read" in broken["reason"]) == (True, True)
    assert all(each["basis"] == "picture" and "one picture" in each["reason"] for each in done.records)


def test_someone_who_lies_towards_the_camera_defers_in_a_single_picture(data):
    frames = [frame.pixels for frame in open_recording(Source.at(data / "urfall/videos/adl-40.mp4")).frames()]
    pictures = frames[0], frames[-11], Image.fromarray(frames[-1])
    assert [next(wardsight.advise(each)).advice for each in pictures] == ["proceed", "defer", "defer"]


def test_a_jpeg_that_ends_early_but_in_good_order_defers(data, ffmpeg, tmp_path):
    ffmpeg("-i", data / "urfall/videos/adl-01.mp4", "-frames:v", 1, "-q:v", 2, path := tmp_path / "room.jpg")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3] + b"\xff\xd9")
    assert "cut short" in next(wardsight.advise(path)).reason


@pytest.mark.parametrize(("line", "cause"), [('"Eating" = "none"', "twice"), ('prioritise_from = "high"', "move it")])
def test_a_line_added_to_the_vocabulary_is_not_misread(line, cause, tmp_path):
    (tmp_path / "ours.toml").write_text(f'[activities]\neating = "high"\n{line}')
    with pytest.raises(InputError, match=cause):
        read_vocabulary(tmp_path / "ours.toml")


@pytest.mark.parametrize(
    ("label", "advice"), [("cough", "prioritise"), pytest.param("wave", "proceed", marks=pytest.mark.slow)]
)
def test_after_someone_has_left_it_matters_what_they_did(label, advice, biisc, ffmpeg, tmp_path):
    [row] = biisc(subject="S001", label=label, pose="standing", view="front")
    # The camera turns away, which carries them over the picture's edge.
    leaving = "tpad=stop=70:stop_mode=clone,noise=alls=4:allf=t,crop=200:ih:'max(170-max(t-6,0)*70,0)':0"
    ffmpeg("-i", row["file"], "-vf", f"trim=end=6,{leaving}", "-preset", "ultrafast", tmp_path / "clip.mp4")
    [it] = wardsight.advise(tmp_path / "clip.mp4")
    assert (it.advice, it.activity, it.people, it.basis) == (advice, label, 0, "video"), it.reason


@pytest.mark.parametrize("seconds", [3, pytest.param(40, marks=pytest.mark.slow)])
def test_a_picture_that_freezes_as_someone_leaves_defers(seconds, biisc, ffmpeg, tmp_path):
    [row] = biisc(subject="S001", label="wave", pose="standing", view="front")
    leaving = "trim=end=3,tpad=stop=-1:stop_mode=clone,crop=200:ih:'max(170-max(t-3,0)*170,0)':0"
    ffmpeg("-i", row["file"], "-vf", leaving, "-t", 4 + seconds, tmp_path / "clip.mp4")
    [it] = wardsight.advise(tmp_path / "clip.mp4")
    assert (it.advice, it.state, "is live" in it.reason) == ("defer", "unknown", True), it.reason


@pytest.mark.parametrize(
    "encoding", ["-preset ultrafast", "-g 20 -crf 30 -preset veryfast"], ids=["noisy", "key frames"]
)
def test_a_live_room_clears_after_someone_leaves_even_if_only_key_frames_show_life(encoding, biisc, ffmpeg, tmp_path):
    [row] = biisc(subject="S001", label="wave", pose="standing", view="front")
    leaving = "trim=end=3,tpad=stop=-1:stop_mode=clone,crop=200:ih:'max(170-max(t-3,0)*170,0)':0,noise=alls=2:allf=t"
    ffmpeg("-i", row["file"], "-vf", leaving, "-t", 24, *encoding.split(), tmp_path / "clip.mp4")
    [it] = wardsight.advise(tmp_path / "clip.mp4")
    assert it.advice == "proceed", it.reason


def test_a_turned_recording_names_the_rotation_to_try(data):
    assert "try --rotate 270" in next(wardsight.advise(data / "field/cough-sideways.mp4")).reason


def test_a_door_without_width_is_called_that(clip):
    with pytest.raises(InputError, match="no width"):
        next(wardsight.advise(clip, doors=[(0.2, 0.1, 0.2, 0.9)]))


def test_proceed_says_how_much_of_the_picture_is_masked(data):
    empty = next(open_recording(Source.at(data / "urfall/videos/adl-01.mp4")).frames()).pixels
    [it] = wardsight.advise(empty, masks=[(0, 0, 0.5, 0.2), (0.25, 0, 0.75, 0.2)])
    assert (it.advice, "15% of the picture is masked" in it.reason) == ("proceed", True)


def test_someone_on_the_floor_and_a_frozen_picture_both_defer(data, ffmpeg, tmp_path):
    ffmpeg("-i", data / "urfall/videos/fall-01.mp4", "-vf", "fps=5,tpad=stop=100:stop_mode=clone", tmp_path / "a.mp4")
    ffmpeg("-i", data / "urfall/videos/adl-01.mp4", "-vf", "trim=end_frame=1,loop=800:1", tmp_path / "b.mp4")
    lying, frozen = wardsight.advise(tmp_path)
    assert (lying.advice, lying.people) == ("defer", 1)
    assert (frozen.advice, frozen.reason) == ("defer", "the picture is frozen")


@pytest.mark.slow
@pytest.mark.xfail(reason="this bare road counts as a blank picture", strict=True)
def test_an_empty_road_may_be_cleaned(data):
    assert next(wardsight.advise(data / "scenes/cars.mp4")).advice == "proceed"


def test_saved_tracks_cannot_show_an_empty_room(sample):
    assert next(wardsight.advise(sample)).advice == "defer"


def test_a_site_s_own_vocabulary(tmp_path):
    assert len(read_vocabulary().activities) >= 25
    (path := tmp_path / "own.toml").write_text('[activities]\n"Eating  Lunch" = "High"\nreading = "low"')
    assert [read_vocabulary(path).soils(label) for label in ("eating lunch", "reading", "cough")] == [True, False, True]
    path.write_text('[activities]\nreading = "filthy"')
    with pytest.raises(InputError, match=r"own\.toml: activities\.reading: "):
        read_vocabulary(path)


@pytest.mark.parametrize("name", ["fall-01", "fall-19"])
def test_a_heap_that_the_detector_misses_in_a_grey_noisy_picture_defers(name, data, ffmpeg, tmp_path):
    held = "reverse,trim=end_frame=1,loop=49:1,setpts=N/10/TB,format=gray,noise=alls=12:allf=t,format=yuv420p"
    ffmpeg("-i", data / f"urfall/videos/{name}.mp4", "-vf", held, "-r", 10, "-preset", "ultrafast", tmp_path / "a.mp4")
    [it] = wardsight.advise(tmp_path / "a.mp4")
    assert (it.advice, "picture" in it.reason) == ("defer", False)


def test_someone_under_a_mask_is_not_seen(clip):
    seen, masked = (next(wardsight.advise(clip, masks=masks)) for masks in (None, [(0.4, 0.2, 0.75, 0.95)]))
    assert (seen.people, masked.people) == (1, 0)
