"""Sound is read from files as users bring them, and a microphone's silence counts only once it has proved itself."""

import json
import os
import threading
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wardsight
from wardsight.core.sound import RATE
from wardsight.perception.microphone import Microphone
from wardsight.perception.sound import Listener
from wardsight.sources.live_sound import LiveSound
from wardsight.sources.sound import recorded_sound
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording

FORMS = {
    "a.wav": "-ar 44100 -ac 2",
    "b.WAV": "-ar 8000 -c:a pcm_mulaw",
    "c.wav": "-ar 96000 -ac 6 -c:a pcm_s24le",
    "d.flac": "",
    "e.mp3": "",
    "f.m4a": "",
    "g.opus": "",
}


def samples_of(path):
    return np.concatenate([chunk.samples for chunk in recorded_sound(Source.at(path), threading.Event()) if chunk])


def states_of(*parts):
    microphone = Microphone()
    return [state for part in parts for state in microphone.add(part.astype(np.float32))] + microphone.finish()


def noise(seconds, level, slope=0.0, seed=0):
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=seconds * RATE))
    samples = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 20 * seconds) ** slope)
    return samples / samples.std() * 10 ** (level / 20)


@pytest.fixture(scope="module")
def speech(data):
    return samples_of(data / "sound/speech/0001.opus")[: 7 * RATE] + noise(7, -60)


def test_files_of_sound_alone_give_the_same_event(ffmpeg, run, cough, data, tmp_path):
    (folder := tmp_path / "sounds").mkdir()
    outputs = [each for name, form in FORMS.items() for each in ("-af", "adelay=2000", *form.split(), folder / name)]
    ffmpeg("-i", cough, *outputs)
    done = run("watch", folder, "--json", "--out", tmp_path / "out", "--save-tracks")
    assert (done.returncode, len(done.records), "warning" in done.stderr) == (0, len(FORMS), False)
    for event in done.records:
        assert (event["label"], event["person"], event["evidence"]) == ("cough", None, "sound")
        assert event["start"] == pytest.approx(2.2, abs=0.25)
    assert "sound alone" in (tmp_path / "out/report.html").read_text()
    assert [event.start for event in wardsight.watch(tmp_path / "out/d.tracks")] == [pytest.approx(2.2, abs=0.25)]
    results = wardsight.classify([folder / "e.mp3", data / "sound/speech/0001.opus"])
    assert [(result.label, result.evidence) for result in results] == [("cough", "sound"), ("other", "sound")]


def test_a_sound_file_that_was_cut_off_says_so(ffmpeg, data, tmp_path):
    names = "a.caf", "a.flac", "a.mp3"
    ffmpeg("-t", 6, "-i", data / "sound/speech/0001.opus", *(tmp_path / name for name in names))
    ffmpeg("-i", tmp_path / "a.flac", "-output_ts_offset", 100, tmp_path / "late.opus")
    for name in names[1:]:
        content = (tmp_path / name).read_bytes()
        (tmp_path / f"cut-{name}").write_bytes(content[: len(content) // 2])
    summaries = [each for each in wardsight.watch_records(tmp_path) if isinstance(each, wardsight.Summary)]
    warned = {Path(each.source).name: "short of the" in "".join(each.warnings) for each in summaries}
    assert warned == dict.fromkeys([*names, "late.opus"], False) | {"cut-a.flac": True, "cut-a.mp3": True}


def test_sound_alone_in_a_pipe_is_refused_and_not_waited_for(cough, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.opus")
    threading.Thread(target=pipe.write_bytes, args=[cough.read_bytes()], daemon=True).start()
    with pytest.raises(wardsight.InputError, match="not read from a pipe"):
        list(wardsight.classify(pipe))


def test_a_file_with_nothing_to_judge_says_so(ffmpeg, cough, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "aevalsrc=0.25:d=2:s=16000", tmp_path / "constant.wav")
    (tmp_path / "words.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nAchoo\n")
    for path, options, cause in [
        (tmp_path / "constant.wav", {}, "no video, and nothing can be heard"),
        (tmp_path / "words.srt", {}, "no video or sound"),
        (cough, {"sound": False}, "no video, and its sound is not to be used"),
    ]:
        with pytest.raises(wardsight.InputError, match=cause):
            list(wardsight.watch(path, out=tmp_path / "out", **options))
        assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        ("plain.mkv", "", "", 0.0),
        ("late.mp4", "-itsoffset 2", "", 2.0),
        ("an-hour-in.ts", "-itsoffset 2", "-output_ts_offset 3600", 2.0),
    ],
)
def test_sound_is_timed_by_the_first_picture(ffmpeg, clip, cough, tmp_path, name, before, after, expected):
    ffmpeg("-i", clip, *before.split(), "-i", cough, "-c:v", "copy", *after.split(), tmp_path / name)
    recording = open_recording(Source(name, "file", str(tmp_path / name), sound=True))
    next(recording.frames())
    assert next(recording.sound()).start == pytest.approx(expected, abs=0.08)


@settings(max_examples=15)
@given(st.sampled_from(["a.mp3", "a.flac", "a.wav"]), st.integers(0, 9000), st.binary(min_size=1, max_size=300))
def test_a_damaged_sound_file_is_heard_or_refused(sounds, tmp_path_factory, name, place, junk):
    content = (sounds / name).read_bytes()
    (path := tmp_path_factory.mktemp("damaged") / name).write_bytes(content[:place] + junk + content[place + 50 :])
    *_, summary = wardsight.watch_records(path)
    assert summary.error or summary.seconds > 0


@pytest.fixture(scope="module")
def sounds(ffmpeg, cough, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sounds")
    ffmpeg("-i", cough, folder / "a.mp3", folder / "a.flac", folder / "a.wav")
    return folder


def test_a_cough_goes_to_the_one_of_two_people_who_coughed(dub, data, cough, tmp_path):
    video = dub(tmp_path / "two.mp4", data / "awkward/two-people.mp4", cough, 2, 5.1)
    events = list(wardsight.watch(video, out=tmp_path / "out", save_tracks=True, annotate=True))
    [heard] = [event for event in events if event.label == "cough"]
    assert (heard.evidence, heard.start) == ("both", pytest.approx(2.2, abs=0.25))
    assert heard.box[2] < 480
    assert [event.evidence for event in events if event is not heard] == ["sight"]
    assert "both" in [json.loads(line)["evidence"] for line in (tmp_path / "out/events.jsonl").open()]
    [again] = [event for event in wardsight.watch(tmp_path / "out/two.tracks") if event.label == "cough"]
    assert (again.person, again.start, again.evidence) == (heard.person, heard.start, "both")
    assert not av.open(tmp_path / "out/two.annotated.mp4").streams.audio


def test_speech_takes_a_seen_cough_away_and_a_failing_detector_does_not(dub, data, clip, tmp_path, monkeypatch):
    video = dub(tmp_path / "talk.mp4", clip, data / "sound/speech/0001.opus", 0, 5.1)
    assert next(wardsight.classify(video)).label == "other"
    monkeypatch.setattr(Listener, "add", lambda *_: 1 / 0)
    event, *_, summary = wardsight.watch_records(video)
    assert (event.label, event.evidence) == ("cough", "sight")
    assert "ZeroDivisionError" in summary.warnings[0]


def test_a_pipe_is_not_read_twice(dub, clip, cough, tmp_path):
    content = dub(tmp_path / "a.ts", clip, cough, 2, 5.1).read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    recording = open_recording(Source("pipe", "file", str(pipe), sound=None))
    assert (len(list(recording.frames())), list(recording.sound())) == (51, [])
    assert "pipe" in recording.notes[0]


@settings(max_examples=20)
@given(
    st.integers(-100, -15), st.sampled_from([0, 0.5, 1]), st.sampled_from([0, 0.05]), st.booleans(), st.integers(0, 9)
)
def test_hiss_hum_and_clicks_never_prove_a_microphone(level, slope, hum, clicks, seed):
    samples = noise(8, level, slope, seed) + hum * np.sin(2 * np.pi * 50 * np.arange(8 * RATE) / RATE) + 0.1
    samples[:: RATE // 2] += 0.5 * clicks
    assert set(states_of(np.zeros(2 * RATE), samples)) == {"silent"}


def test_a_microphone_works_for_a_while_after_it_has_picked_up_the_room(speech):
    states = states_of(speech, noise(45, -60))
    assert states[:7].count("working") >= 6
    assert set(states[-10:]) == {"inconclusive"}


@pytest.mark.parametrize("level", [-200, -85, -72])
def test_muting_counts_at_once(speech, level):
    assert set(states_of(speech, noise(8, level))[7:]) == {"inconclusive"}


def test_a_far_or_drowned_microphone_and_music_are_no_evidence(speech):
    seconds, rng = np.arange(RATE // 2) / RATE, np.random.default_rng(0)
    pitches = 220 * 2 ** (rng.integers(0, 20, (16, 2, 1, 1)) / 12) * np.arange(1, 5)[:, None]
    music = (np.sin(2 * np.pi * pitches * seconds).sum((1, 2)) * np.exp(-6 * seconds)).ravel() / 50
    for samples in (speech / 100, 4 * speech + noise(7, -22), music + noise(8, -70)):
        assert "working" not in states_of(samples)


def test_live_sound_with_a_clock_of_its_own_is_timed_as_it_arrives():
    sound = LiveSound()
    for tick in range(100):
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        frame.sample_rate, frame.pts, frame.time_base = 8000, 5000 + tick, Fraction(1, 10)
        sound.add([frame], tick / 10, 20 + tick / 10, bursty=False)
    sound.close()
    first, *_, last, end = sound.chunks()
    assert (first.start, last.start, end) == (pytest.approx(23, abs=0.3), pytest.approx(29.8, abs=0.3), None)
