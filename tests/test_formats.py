"""Track files and model folders: what is stored opens whole, and damage gets a clear error."""

import contextlib
import gzip
import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wardsight
from wardsight import InputError
from wardsight.actions.model_folder import BUILTIN, read_manifest
from wardsight.recipes import load_model
from wardsight.sources.trackfile import TrackWriter, read_tracks


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUILTIN, tmp_path / "model")


def test_tracks_round_trip(sample, tmp_path):
    with closing(TrackWriter(tmp_path / "copy.tracks")) as writer:
        for people in read_tracks(sample):
            writer.add(people)
    copy, original = (gzip.decompress(path.read_bytes()).splitlines() for path in (tmp_path / "copy.tracks", sample))
    assert json.loads(copy[0])["version"] == 2
    assert copy[1:] == original[1:]


def test_version_1_tracks_open(tmp_path):
    person = {"id": 4, "box": [1, 2, 3, 4], "metre": 80, "pose": [[5, 6, 7, 0.5]] * 33}
    lines = [
        {"format": "wardsight-tracks", "version": 1},
        {"tick": 2, "number": 6, "size": [64, 48], "people": [person, {"id": 5, "box": [0, 0, 9, 9]}]},
    ]
    (tmp_path / "a.tracks").write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    [people] = read_tracks(tmp_path / "a.tracks")
    assert (people.tick, people.ids.tolist(), people.readable.tolist()) == (2, [4, 5], [True, False])
    assert people.poses[0, 32].tolist() == [5, 6, 7, 0.5]


def test_released_tracks_give_the_events_that_they_gave_then():
    path = Path(__file__).with_name("released") / "tracks-1.tracks"
    [cough, wave], frames = wardsight.watch(path), list(read_tracks(path))
    assert (cough.label, wave.label, cough.start_utc.isoformat()[:19]) == ("cough", "wave", "2027-01-04T09:00:01")
    assert (cough.evidence, wave.evidence) == ("sight", "sight")
    assert (len(frames), sum(people.dropped for people in frames)) == (69, 1)


def test_tracks_cut_short_are_read_as_far_as_they_go(sample, tmp_path):
    (tmp_path / "a.tracks").write_bytes(sample.read_bytes()[:-9000])
    *records, summary = wardsight.watch_records(tmp_path / "a.tracks")
    assert any(isinstance(record, wardsight.Event) for record in records)
    assert "cut short" in summary.notes[0]


@given(st.data())
def test_damaged_tracks_never_crash(sample, tmp_path_factory, draw):
    text = b"".join(gzip.decompress(sample.read_bytes()).splitlines(keepends=True)[:6])
    place = draw.draw(st.integers(0, len(text)))
    junk = draw.draw(st.sampled_from([b"", b"-", b"9999", b"e99", b"NaN", b"]", b"\n", b"\xff", b"null"]))
    path = tmp_path_factory.mktemp("damaged") / "a.tracks"
    path.write_bytes(gzip.compress(text[:place] + junk + text[place + draw.draw(st.integers(0, 3)) :]))
    with contextlib.suppress(InputError):
        assert np.isfinite(next(wardsight.classify(path)).confidence)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_released_model_gives_the_events_that_it_gave_then(sample, version):
    model = Path(__file__).with_name("released") / f"model-{version}"
    found = [[e.label, e.start, e.end, e.confidence] for e in wardsight.watch(sample, model=model)]
    expected = json.loads(model.with_suffix(".events.json").read_text())
    assert len(found) >= 3
    assert found == [[*event[:3], pytest.approx(event[3], abs=0.003)] for event in expected]
    assert read_manifest(model).training.held_out_skeleton_only.accuracy > 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "model format 99"),
        ({"classes": ["other", "a"]}, "does not fit"),
        ({"settings": {"members": 2}}, "does not fit"),
        ({"settings": {"width": 10**9}}, "model.json: width"),
        ({"recipe": "os"}, "no such recipe"),
        ({"sha256": "../../etc/passwd"}, "damaged at sha256"),
        ({"pretrained": {"someone/else": "1"}}, "someone/else"),
    ],
)
def test_an_altered_manifest_is_refused(folder, sample, change, cause):
    (folder / "model.json").write_text(json.dumps(json.loads((folder / "model.json").read_text()) | change))
    with pytest.raises(InputError, match=cause):
        list(wardsight.watch(sample, model=folder))


@pytest.mark.parametrize(("pattern", "cause"), [("*.json", "not valid JSON"), ("*.safetensors", "missing or damaged")])
def test_a_truncated_model_file_is_named(folder, pattern, cause):
    [path] = folder.glob(pattern)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=f"{path.name}: {cause}"):
        load_model(folder)
