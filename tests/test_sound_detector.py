"""The sound detector: its stream, its bouts, its stored form, and a site's own sounds."""

import csv
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load, save

from wardsight.core.errors import InputError
from wardsight.core.sound import RATE
from wardsight.perception.sound import SoundDetector, shipped_detector
from wardsight.perception.sound.bouts import FRAME_SECONDS, MAX_LENGTH, BoutFinder
from wardsight.training.datasets.sounds import samples_in
from wardsight.training.sounds import SoundClip, fit, fit_sounds
from wardsight.training.sounds.acoustics import elsewhere, loudness, steady_noise


@pytest.fixture(scope="module")
def recordings(data):
    """The samples of the first training clips of a source that have a label."""
    rows = list(csv.DictReader((data / "sound/labels.csv").read_text().splitlines()))

    def first(count, source, label):
        chosen = [row for row in rows if (row["split"], row["label"]) == ("train", label) and source in row["file"]]
        return [samples_in(data / "sound" / row["file"]) for row in chosen[:count]]

    return first


@pytest.fixture(scope="module")
def coughs(data):
    """A fit of three coughs, which starts 0.2 s in."""
    return samples_in(data / "sound/covid19/0007.opus")[: int(1.6 * RATE)]


def quiet(seconds, *sounds, seed=0):
    """Faint noise, with each (seconds, samples) added to it."""
    stream = 0.001 * steady_noise(np.random.default_rng(seed), int(seconds * RATE))
    for start, samples in sounds:
        stream[int(start * RATE) :][: len(samples)] += samples
    return stream


def heard(samples, detector=None, labels=("cough", "sneeze")):
    bouts = (detector or shipped_detector()).hear(samples)
    return [bout for bout in bouts if sum(bout.probabilities[label] for label in labels) >= 0.5]


@pytest.mark.parametrize("start", [0, 2.0, 2.43, 2.9])
def test_a_fit_of_coughs_is_one_bout_at_its_time(coughs, start):
    levels = loudness(coughs, RATE // 100)
    first, *_, last = np.flatnonzero(levels > levels.max() - 20) / 100
    [bout] = heard(quiet(6, (start, coughs)))
    assert (bout.start, bout.end) == pytest.approx((start + first, start + last), abs=0.2)
    assert bout.probabilities["cough"] > bout.probabilities["sneeze"]


def test_coughs_are_heard_in_other_rooms_and_speech_is_not(recordings):
    rng = np.random.default_rng(0)

    def flagged(clips):
        return sum(bool(heard(elsewhere(samples, rng))) for samples in clips)

    assert flagged(recordings(12, "covid19", "cough")) >= 10
    assert flagged(recordings(5, "speech", "other")) == 0


def test_sneezes_are_told_from_coughs(recordings):
    bouts = [heard(samples) for samples in recordings(5, "esc10", "sneeze")]
    assert sum(any(bout.probabilities["sneeze"] > 0.5 for bout in found) for found in bouts) >= 4


def test_the_gain_does_not_matter(coughs):
    [loud], [soft] = (heard(gain * quiet(4, (1, coughs))) for gain in (1, 0.03))
    assert soft.probabilities == pytest.approx(loud.probabilities, abs=0.05)


@settings(max_examples=10)
@given(cuts=st.lists(st.integers(0, 7 * RATE), max_size=30))
def test_chunks_do_not_matter_and_no_bout_starts_in_settled_time(coughs, cuts):
    stream = quiet(7, (0.5, coughs), (5.3, coughs))
    listener, bouts = shipped_detector().listen(), []
    for chunk in [*np.split(stream, sorted(cuts)), None]:
        settled = listener.settled
        given_now = listener.finish() if chunk is None else listener.add(chunk)
        assert listener.settled >= settled
        assert all(settled <= bout.start < bout.end <= 7 for bout in given_now)
        bouts += given_now
    assert len(bouts) == 2
    assert bouts == shipped_detector().hear(stream)
    assert listener.settled == 7


def test_a_long_quiet_stream_settles_promptly_and_is_not_kept():
    listener, chunk = shipped_detector().listen(), quiet(0.5)
    shipped_detector().hear(chunk)
    tracemalloc.start()
    for count in range(1, 61):
        assert listener.add(chunk) == []
        assert count / 2 - listener.settled < 2.1
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 8 * RATE * chunk.itemsize  # of 30 s, with all else that was allocated


@pytest.mark.parametrize(
    "samples",
    [np.zeros(0), np.ones(1), np.zeros(3 * RATE), np.full(RATE, 0.5), np.full(RATE, np.nan), np.full(RATE, np.inf)],
)
def test_empty_silent_and_damaged_sound_is_no_cough(samples):
    assert heard(samples) == []


def bouts_of(*runs):
    """The bouts in runs of (seconds, probability of a cough)."""
    coughs = np.concatenate([np.full(round(seconds / FRAME_SECONDS), chance) for seconds, chance in runs])
    finder = BoutFinder(("cough", "sneeze"), [0, 1])
    bouts = finder.add(np.column_stack([coughs, 0 * coughs])) + finder.finish()
    return [(bout.start, bout.end, round(bout.probabilities["cough"], 3)) for bout in bouts]


@pytest.mark.parametrize(
    ("runs", "bouts"),
    [
        ([(0.4, 0.9), (0.8, 0), (0.4, 0.7)], [(0, 1.6, 0.9)]),
        ([(0.4, 0.9), (1.2, 0), (0.4, 0.7)], [(0, 0.4, 0.9), (1.6, 2, 0.7)]),
        ([(0.8, 0.15), (0.4, 0.9), (0.8, 0.15)], [(0.8, 1.2, 0.9)]),
        ([(0.8, 0.05), (0.4, 0.15)], [(0.8, 1.2, 0.15)]),
        ([(12, 0.9)], [(0, MAX_LENGTH, 0.9), (MAX_LENGTH, 12, 0.9)]),
    ],
)
def test_frames_are_joined_into_bouts(runs, bouts):
    assert bouts_of(*runs) == bouts


@pytest.mark.parametrize(
    ("labels", "change", "message"),
    [
        (("cough", "sneeze", "bell"), {}, "does not fit"),
        (("sneeze", "cough"), {}, "does not fit"),
        (("cough", "sneeze"), {"encoder.3.weight": np.zeros((2, 2))}, "does not fit"),
        (("cough", "sneeze"), {"version": np.array([2])}, "newer wardsight"),
    ],
)
def test_tensors_that_do_not_fit_are_refused(labels, change, message):
    with pytest.raises(InputError, match=message):
        SoundDetector.stored(labels, shipped_detector().tensors() | change)


def test_listening_needs_no_torch():
    program = """
import sys, numpy
from wardsight.perception.sound import shipped_detector
shipped_detector().networks[0]._origin.converted()
shipped_detector().hear(numpy.zeros(100))
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def bell(seed):
    """A two-note chime, a little different each time."""
    rng, seconds = np.random.default_rng(seed), np.arange(RATE // 2) / RATE
    notes = np.array([[660], [520]]) * rng.uniform(0.98, 1.02)
    partials = sum(np.sin(2 * np.pi * ratio * notes * seconds) / ratio for ratio in (1, 2.7))
    return (rng.uniform(0.05, 0.3) * partials * np.exp(-4 * seconds)).ravel().astype(np.float32)


def test_a_site_teaches_its_bell_with_no_other_clips_and_keeps_coughs(recordings, coughs, monkeypatch):
    monkeypatch.setattr(fit, "MAX_COPIES", 6)
    clips = [SoundClip(quiet(1.5, (0.3, bell(n)), seed=n), "bell", f"{n}.wav") for n in range(3)]
    clips.append(SoundClip(quiet(2.5, (0, coughs[: RATE // 2]), (1.4, bell(3))), "bell", "3.wav", span=(1.4, 2.4)))
    fitted = fit_sounds(clips)
    assert (fitted.figures["bell"].found, fitted.figures["bell"].clips) == (4, 4)

    detector = SoundDetector.stored(fitted.detector.labels, load(save(fitted.detector.tensors())))
    assert detector.labels == ("cough", "sneeze", "bell")
    stream = np.concatenate([quiet(7, (1, coughs), (4, bell(9))), *recordings(2, "speech", "other")])
    [rung] = heard(stream, detector, ["bell"])
    assert rung.start == pytest.approx(4, abs=0.3)
    [before], [after] = heard(stream), heard(stream, detector)
    assert after.probabilities == pytest.approx({**before.probabilities, "bell": 0}, abs=1e-4)


@pytest.mark.parametrize(
    ("clips", "message"),
    [
        ([SoundClip(bell(0), "cough", "a.wav")], "no new sound"),
        ([SoundClip(bell(n), "bell", "a.wav") for n in range(5)], "bell: needs at least 3 separate recordings"),
        ([SoundClip(np.zeros(RATE), "bell", "a.wav")], "a.wav: holds no sound"),
        ([SoundClip(bell(0), "bell", "a.wav", span=(5, 6))], "a.wav: holds no sound"),
        ([SoundClip(bell(0), "bell", "a.wav"), SoundClip(np.zeros(0), "other", "b.wav")], "b.wav: holds no sound"),
    ],
)
def test_clips_that_cannot_teach_are_refused(clips, message):
    with pytest.raises(InputError, match=message):
        fit_sounds(clips)
