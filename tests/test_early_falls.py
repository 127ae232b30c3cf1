"""A live source reports falls early, and still finds all that its recording does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wardsight.actions.decisions import Classes
from wardsight.actions.model import Model
from wardsight.actions.model_folder import BUILTIN
from wardsight.actions.recogniser import Recogniser, Verdict
from wardsight.actions.thresholds import Thresholds
from wardsight.core.people import People
from wardsight.core.window import Window, whole_tracks
from wardsight.perception.finders import POSES
from wardsight.recipes import load_model
from wardsight.sources.source import Source
from wardsight.sources.trackfile import read_tracks
from wardsight.sources.video import open_recording


def frames_of(track):
    for tick in range(len(track)):
        row = slice(tick, tick + 1)
        yield People(tick, tick + 1, (480, 290), np.array([1]), track.xyxy[row], track.poses[row], track.metre[row])


def joined(*tracks):
    return Window(0, *(np.concatenate([getattr(each, part) for each in tracks]) for part in ("xyxy", "poses", "metre")))


def events(model, frames, threshold, live):
    """Return each event as its person, label, first tick, end, and the tick at which it was reported."""
    thresholds = Thresholds(threshold, (("fall", threshold),))
    recogniser = Recogniser(model, early_falls_from=threshold if live else None)
    results = [(people.tick, result) for people in frames for result in recogniser.add(None, people)]
    results += [(np.inf, result) for result in recogniser.finish()]
    return [
        (result.person, decision[0], result.bout.start, result.bout.stop, tick)
        for tick, result in results
        if isinstance(result, Verdict) and (decision := model.classes.decide(result.probabilities, thresholds))
    ]


def check_nothing_is_lost(model, frames, threshold):
    """Each event of the recording must have a live one of its own, which comes no later."""
    live, recorded = (events(model, frames, threshold, live) for live in (True, False))
    unmatched = list(live)
    for person, label, start, stop, reported in recorded:
        matches = [e for e in unmatched if e[:2] == (person, label) and e[2] < stop and start < e[3]]
        assert matches, (recorded, live)
        assert matches[0][4] <= reported
        unmatched.remove(matches[0])
    assert {event[1] for event in unmatched} <= {"fall"}
    return live, recorded


@pytest.fixture(scope="module")
def model():
    return load_model(BUILTIN)


@pytest.fixture(scope="module")
def falls(data):
    """The track of the person who falls, in each of three training clips."""
    clips = (open_recording(Source.at(data / f"urfall/videos/fall-{n}.mp4")).frames() for n in ("01", "02", "04"))
    tracks = (whole_tracks(people for _, people in POSES.start().follow(frames)) for frames in clips)
    return [max(each.values(), key=len) for each in tracks]


def lying_after(track):
    return joined(track, track.at(np.full(60, len(track) - 1.0)))


@settings(max_examples=20)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(15, 50)), min_size=1, max_size=2),
    st.integers(0, 40),
    st.floats(0.05, 0.999),
)
def test_a_live_source_finds_the_falls_of_its_recording(model, sample, falls, endings, coughing, threshold):
    cough = whole_tracks(read_tracks(sample))[1].cut(0, coughing)
    last_ticks = [falls[which].cut(falls[which].stop - ticks, falls[which].stop) for which, ticks in endings]
    check_nothing_is_lost(model, list(frames_of(lying_after(joined(cough, *last_ticks)))), threshold)


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.85, 0.9, 0.97])
def test_a_live_source_finds_the_events_of_the_sample(model, sample, threshold):
    _, recorded = check_nothing_is_lost(model, list(read_tracks(sample)), threshold)
    assert recorded or threshold > 0.9


def test_a_sure_fall_is_reported_early_and_once(model, falls):
    live, recorded = check_nothing_is_lost(model, list(frames_of(lying_after(falls[1]))), 0.5)
    [early], [late] = ([event for event in each if event[1] == "fall"] for each in (live, recorded))
    assert early[4] < late[4] - 10


class Scripted(Model):
    """This model's answers are given, so that they can differ between an early window and a whole one."""

    reach = 30

    def __init__(self, early, whole):
        super().__init__(Classes(["other", "cough", "sneeze", "fall"]))
        self._early, self._whole = early, whole

    def score(self, window, crops):
        script = self._whole if len(window) == 2 * self.reach + self.hop else self._early
        rows = np.tile([0.997, 0.001, 0.001, 0.001], (len(window), 1))
        ticks = np.arange(window.start, window.stop)
        for start, stop, probabilities in script:
            rows[(start <= ticks) & (ticks < stop)] = probabilities
        return np.log(rows)

    def tensors(self):
        return {}


def fall(probability):
    return [0.998 - probability, 0.001, 0.001, probability]


def sinking(ticks=200):
    track = Window.empty(0, ticks)
    track.xyxy[:] = np.array([0, 0, 50, 100]) + np.arange(ticks)[:, None] * [0, 2, 0, 2]
    return list(frames_of(track))


SYMPTOM_OR_FALL = [0.02, 0.3, 0.3, 0.38]


@pytest.mark.parametrize(
    ("early", "whole", "threshold", "labels"),
    [
        ([(40, 50, fall(0.85))], [(40, 50, fall(0.95))], 0.9, ["fall"]),
        ([(40, 45, fall(0.95)), (56, 61, fall(0.95))], [(40, 45, fall(0.95)), (56, 61, fall(0.95))], 0.5, ["fall"] * 2),
        ([(40, 59, fall(0.95))], [(40, 44, fall(0.95)), (55, 59, fall(0.95))], 0.5, ["fall"] * 2),
        ([(40, 50, fall(0.95))], [(40, 50, SYMPTOM_OR_FALL)], 0.5, ["fall", "cough"]),
    ],
    ids=["early score under the threshold", "two falls", "two falls taken for one", "another action in the bout"],
)
def test_an_early_report_stands_for_one_fall_only(early, whole, threshold, labels):
    live, _ = check_nothing_is_lost(Scripted(early, whole), sinking(), threshold)
    assert [event[1] for event in live] == labels


@st.composite
def scripts(draw):
    script, tick = [], 20
    for _ in range(draw(st.integers(0, 4))):
        start = tick + draw(st.integers(0, 15))
        tick = start + draw(st.integers(3, 20))
        probabilities = draw(st.sampled_from([fall(0.6), fall(0.85), fall(0.99), SYMPTOM_OR_FALL]))
        script.append((start, tick, probabilities))
    return script


@given(scripts(), scripts(), st.floats(0.05, 0.999))
def test_nothing_is_lost_however_early_and_whole_scores_differ(early, whole, threshold):
    check_nothing_is_lost(Scripted(early, whole), sinking(), threshold)
