"""Sight and sound are joined on the sample's tracks: person 1 coughs at 1 to 4 s, and 4 sneezes at 11 to 13."""

import gzip
import math
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wardsight
from wardsight.actions import attribution
from wardsight.actions.model_folder import BUILTIN
from wardsight.core.heard import Heard, HeardBout
from wardsight.core.labels import SYMPTOMS
from wardsight.core.window import whole_tracks
from wardsight.pipeline.joining import join_sight_and_sound
from wardsight.pipeline.observations import Seen
from wardsight.pipeline.recognition import recognise_actions
from wardsight.recipes import load_model
from wardsight.sources.trackfile import TrackWriter, read_track_file, read_tracks


def heard_in(coughs, microphone, seconds):
    """coughs: the start, end and probability of each."""
    bouts = [HeardBout(start, end, {"cough": probability, "sneeze": 0}) for start, end, probability in coughs]
    return [
        Heard(second, second + 1, microphone, tuple(bout for bout in bouts if math.floor(bout.start) == second))
        for second in range(seconds)
    ]


@pytest.fixture(scope="module")
def frames(sample):
    return list(read_tracks(sample))


@pytest.fixture(scope="module")
def recording(frames, tmp_path_factory):
    """Write tracks with what was heard."""

    def write(*coughs, microphone="working", frames=frames, until=19):
        lines = [(people.tick / 10, people) for people in frames]
        lines += [(heard.start - 0.01, heard) for heard in heard_in(coughs, microphone, until)]
        path = tmp_path_factory.mktemp("joined") / "ward.tracks"
        with closing(TrackWriter(path)) as writer:
            for _, line in sorted(lines, key=lambda line: line[0]):
                (writer.add_heard if isinstance(line, Heard) else writer.add)(line)
        return path

    return write


def coughs(path, **options):
    return [event for event in wardsight.watch(path, **options) if event.label == "cough"]


def symptoms(path, **options):
    return [event for event in wardsight.watch(path, **options) if event.label in SYMPTOMS]


def unnamed(events):
    return sorted((replace(event, source="") for event in events), key=lambda event: (event.start, event.label))


def still(frames):
    """Person 1 as in the first frame, throughout."""
    return [replace(frames[0], tick=tick, number=tick + 1) for tick in range(100)]


@pytest.mark.parametrize("lag", [-0.5, 0, 0.5])
def test_a_cough_that_is_seen_and_heard_is_one_event_at_the_time_of_its_sound(recording, lag):
    [event] = coughs(recording((2 + lag, 3 + lag, 0.7)))
    assert (event.person, event.label, event.evidence, event.start) == (1, "cough", "both", 2 + lag)
    assert event.confidence > 0.8
    assert event.skeleton.shape == (20, 33, 3)


def test_a_working_microphone_takes_away_a_cough_that_it_did_not_hear_and_nothing_else(recording, sample):
    others = [event for event in wardsight.watch(sample) if event.label != "cough"]
    assert {"fall", "sneeze"} <= {event.label for event in others}
    assert unnamed(wardsight.watch(recording())) == unnamed(others)
    cough, _ = symptoms(recording(), threshold={"cough": 0.05})
    assert (cough.person, cough.evidence) == (1, "sight")
    assert cough.confidence < 0.1


@pytest.mark.parametrize(
    "case", [{"microphone": "silent"}, {"microphone": "inconclusive"}, {"until": 1}, {"until": 3}], ids=str
)
def test_a_muted_microphone_or_one_that_has_stopped_changes_nothing(recording, sample, case):
    assert unnamed(wardsight.watch(path := recording(**case))) == unnamed(wardsight.watch(sample))
    assert next(wardsight.classify(path)).scores == next(wardsight.classify(sample)).scores


def test_no_sound_ignores_what_was_heard(recording, sample):
    assert unnamed(wardsight.watch(recording((8, 9, 0.9)), sound=False)) == unnamed(wardsight.watch(sample))


@pytest.mark.parametrize("room", ["still", "empty"])
def test_a_cough_with_which_nobody_moved_has_no_person_and_no_flu_support(recording, frames, room, tmp_path):
    present = [people.nobody() if room == "empty" else people for people in still(frames)]
    [event] = symptoms(path := recording((4, 5, 0.9), frames=present, until=10), out=tmp_path)
    assert (event.person, event.evidence, event.confidence) == (None, "sound", 0.818)
    assert (event.box, event.skeleton) == ((0, 0, *frames[0].size), None)
    report = (tmp_path / "report.html").read_text()
    assert "No person · heard" in report
    assert "Flu support" not in report
    assert (tmp_path / "events.csv").read_text().splitlines()[1].endswith(",sound")
    [result] = wardsight.classify(path)
    assert (result.label, result.evidence, sum(result.scores.values())) == ("cough", "sound", pytest.approx(1, 0.01))


def test_a_cough_in_the_dark_is_heard(recording, frames):
    dark = [replace(people.nobody(), fault="dark") for people in frames]
    path = recording((4, 5, 0.9), frames=dark)
    assert [event.evidence for event in symptoms(path)] == ["sound"]
    assert next(wardsight.classify(path)).label == "cough"


def test_movement_alone_says_who_when_sight_suspects_nobody(frames):
    tracks = whole_tracks(frames)
    unsuspected = dict.fromkeys(tracks, 0.0)
    assert attribution.owner_of(11.7, 12.5, tracks, unsuspected) == 4  # while 3 drinks
    assert attribution.owner_of(7.5, 8.2, tracks, unsuspected) is None
    twins = {1: tracks[4], 2: tracks[4]}
    assert attribution.owner_of(11.7, 12.5, twins, unsuspected) is None


def test_a_faint_sound_makes_no_event_without_sight_and_no_second_one_with_it(recording):
    events = coughs(recording((1.2, 1.5, 0.3), (2.8, 3.5, 0.9), (7.5, 8, 0.45)))
    assert [(event.person, event.start) for event in events] == [(1, 2.8)]


@pytest.fixture(scope="module")
def sight(frames):
    """The model, and what it makes of each frame."""
    model = load_model(BUILTIN)
    return model, list(recognise_actions([*map(Seen, frames), wardsight.Summary("")], model))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 8), st.sampled_from([0.15, 0.45, 0.9])), unique_by=lambda each: each[0]))
def test_sound_that_comes_late_gives_the_same_events_and_each_sure_one_gives_one(sight, coughs):
    coughs = [(2 * place + 0.3, 2 * place + 1, probability) for place, probability in sorted(coughs)]
    model, seen = sight

    def events(late):
        waiting, stream = heard_in(coughs, "working", 19), []
        for observation in seen:
            now = observation.people.tick / 10 if isinstance(observation, Seen) else 0
            while waiting and (waiting[0].start + late <= now or observation is seen[-1]):
                stream.append(waiting.pop(0))
            stream.append(observation)
        return unnamed(each for each in join_sight_and_sound(stream, model) if isinstance(each, wardsight.Event))

    prompt, late = events(0), events(4)
    assert prompt == late
    starts = [event.start for event in prompt if event.evidence != "sight"]
    assert all(starts.count(round(start, 1)) == 1 for start, _, probability in coughs if probability > 0.5)


def test_a_fall_is_reported_while_an_earlier_cough_waits_for_sound(recording):
    labels = [event.label for event in wardsight.watch(recording(until=1))]
    assert labels.index("fall") < labels.index("cough")


def test_saved_tracks_keep_what_was_heard_and_count_the_time_listened(recording, tmp_path):
    path = recording((2, 3, 0.7))
    records = list(wardsight.watch_records(path, out=tmp_path, save_tracks=True))
    assert gzip.decompress((tmp_path / "ward.tracks").read_bytes()) == gzip.decompress(path.read_bytes())
    assert sum(isinstance(line, Heard) for line in read_track_file(path)) == 19
    visits = [record for record in records if isinstance(record, wardsight.Visit)]
    assert sum(visit.listened for visit in visits) == pytest.approx(
        records[-1].person_seconds - records[-1].unreadable_seconds
    )
    assert "seen and heard" in (tmp_path / "report.html").read_text()


def test_flu_support_weighs_listened_time_by_the_errors_with_sound(tmp_path):
    (tmp_path / "deaf.toml").write_text("[camera]\nrecall_with_sound = 0\nconfused = 0\n")
    quiet = {"seconds": 3600, "network": tmp_path / "deaf.toml"}
    unaffected = wardsight.flu_support(listened=3600, **quiet)
    assert unaffected.probability == pytest.approx(unaffected.prior)
    assert wardsight.flu_support(**quiet).probability < unaffected.prior / 2
    with pytest.raises(wardsight.InputError, match="listened"):
        wardsight.flu_support(seconds=10, listened=11)
