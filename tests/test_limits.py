"""Every reader that the project wrote, given damaged or outsize input: a result or a clear error, and nothing else."""

import contextlib
import gzip
import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import wardsight
from wardsight import InputError
from wardsight.actions.features.scene_graph import graph_beside
from wardsight.perception.finders import POSES
from wardsight.recipes import load_model
from wardsight.room import vocabulary
from wardsight.site.config import read_site
from wardsight.symptoms import flu_tables
from wardsight.training.clip_features import ClipFeatures
from wardsight.training.datasets.rows import MAX_ROWS
from wardsight.training.datasets.table import read_table

SITE = """name = "Ward 3"
threshold = 0.6
[[cameras]]
name = "Hall"
source = "rtsp://camera/live"
zones = [{name = "Bed", polygon = [[0, 0], [1, 0], [0.5, 1]], bed = true}]
[alerts]
repeat_seconds = 30
[http]
host = "127.0.0.1"
proxies = ["10.0.0.0/8"]
[[webhooks]]
url = "http://127.0.0.1:9/hook"
"""
GRAPH = {
    "objects": [{"name": "person", "box": [0, 0, 1, 1]}, {"name": "mop", "score": 0.9}],
    "relations": [{"subject": 0, "predicate": "holding", "object": 1}],
}
READERS = {
    "site": ("site.toml", SITE, read_site),
    "flu": ("flu.toml", flu_tables.BUILTIN.read_text(), flu_tables.read_tables),
    "vocabulary": ("words.toml", vocabulary.BUILTIN.read_text(), vocabulary.read_vocabulary),
    "graph": ("a.graph.json", json.dumps(GRAPH), lambda path: graph_beside(path.with_name("a.jpg"))),
}
JUNK = [b"", b"-", b"9" * 5000, b"e999", b"nan", b"[" * 3000, b"{", b'"', b"\\", b"\n", b"\xff", b"\0", b",5", b"~"]
VALUES = [None, -1, 0, 10**30, 1.5, "", "../x", [], {}, [10**9], True]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.mark.parametrize("reader", READERS)
@given(draw=st.data())
def test_damaged_settings_and_graphs_are_read_or_refused_in_one_line(scratch, reader, draw):
    name, clean, read = READERS[reader]
    place, junk, lost = draw.draw(st.tuples(st.integers(0, len(clean)), st.sampled_from(JUNK), st.integers(0, 9)))
    (path := scratch / name).write_bytes(clean.encode()[:place] + junk + clean.encode()[place + lost :])
    try:
        assert read(path)
    except InputError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error)


def test_settings_as_windows_saves_them_equal_the_clean_ones(tmp_path):
    (tmp_path / "clean.toml").write_text(SITE)
    typed = SITE.replace("[alerts]", "[Alerts]").replace("repeat_seconds", '"Repeat Seconds"').replace("\n", "\r\n")
    (tmp_path / "typed.toml").write_bytes(typed.encode("utf-8-sig"))
    assert read_site(tmp_path / "typed.toml") == read_site(tmp_path / "clean.toml")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("threshold = 0,6", "decimals with a point"),
        (r'data = "C:\wardsight"', "backslashes in single quotes"),
        (r'data = "C:\temp"', "backslashes in single quotes"),
        ("data = \u201cstore\u201d", "straight quotes"),
        ("threshold = {cough: 0.8}", "write = and not :"),
        ("data = store", "text in quotes"),
        ('Name = "again"', "given twice"),
    ],
)
def test_a_slip_in_toml_is_told_how_to_mend_it(tmp_path, line, cause):
    (tmp_path / "site.toml").write_text(f"{line}\n{SITE.replace('threshold = 0.6', '')}")
    with pytest.raises(InputError, match=cause):
        read_site(tmp_path / "site.toml")


@pytest.mark.parametrize("read", [read_table, read_site])
def test_an_endless_file_is_refused(read):
    with pytest.raises(InputError, match="over the limit"):
        read(Path("/dev/zero"))


def test_a_table_with_too_many_rows_is_refused_before_its_files_are_sought(tmp_path):
    (tmp_path / "labels.csv").write_text("file,label\n" + "a.mp4,x\n" * (MAX_ROWS + 1))
    with pytest.raises(InputError, match="250,000 rows"):
        read_table(tmp_path / "labels.csv")


def tracks_of(path, *frames):
    lines = [{"format": "wardsight-tracks", "version": 1}]
    for tick, count in frames:
        people = [{"id": number, "box": [0, 0, 5, 9]} for number in range(count)]
        lines.append({"tick": tick, "number": tick, "size": [9, 9], "people": people})
    path.write_bytes(gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode()))
    return path


def test_outsize_tracks_are_refused(tmp_path):
    with pytest.raises(InputError, match="1,000 people"):
        list(wardsight.watch(tracks_of(tmp_path / "throng.tracks", (0, 1001))))
    years = tracks_of(tmp_path / "years.tracks", (0, 1), (1, 1), (2**31 - 1, 1))
    assert not list(wardsight.watch(years, out=tmp_path / "out"))
    with pytest.raises(InputError, match="person-hours"):
        ClipFeatures(years, "", POSES)


def model_with(folder, manifest=lambda stored: None, weights=lambda tensors: None):
    """A small model, altered by someone who also mends its checksum."""
    source = Path(__file__).with_name("released") / "model-2"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    stored = json.loads((source / "model.json").read_text())
    weights(tensors := safetensors.numpy.load_file(next(source.glob("*.safetensors"))))
    stored["sha256"] = hashlib.sha256(content := safetensors.numpy.save(tensors)).hexdigest()
    (folder / f"weights-{stored['sha256'][:12]}.safetensors").write_bytes(content)
    manifest(stored)
    (folder / "model.json").write_text(json.dumps(stored))
    return folder


@given(st.data())
def test_an_altered_model_loads_or_is_refused(scratch, draw):
    def manifest(stored):
        part = draw.draw(st.sampled_from([stored, stored["settings"], stored["training"]]))
        part[draw.draw(st.sampled_from(sorted(part)))] = draw.draw(st.sampled_from(VALUES))

    def weights(tensors):
        values = tensors.pop(name := draw.draw(st.sampled_from(sorted(tensors))))
        changes = [{}, {name: values[:1]}, {name: values * np.nan}, {name: values[None]}, {name: values > 0}]
        tensors.update(draw.draw(st.sampled_from(changes)))

    change = draw.draw(st.sampled_from([{"manifest": manifest}, {"weights": weights}]))
    with contextlib.suppress(InputError):
        model = load_model(model_with(scratch / "model", **change))
        assert model.classes.names[0] == "other"
        assert all(np.isfinite(values).all() for values in model.tensors().values())


@pytest.mark.parametrize(
    "claim",
    [
        {"settings": {"members": 16, "width": 1024, "dilations": [1] * 16}},
        {"recipe": "hybridhr", "settings": {"backbone": "vit_gigantic_patch14_224"}, "pretrained": {}},
    ],
)
def test_a_small_folder_cannot_have_a_huge_network_built(tmp_path, claim):
    with pytest.raises(InputError, match="does not fit"):
        load_model(model_with(tmp_path / "model", lambda stored: stored.update(claim)))


@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors"])
def test_a_model_folder_reads_nothing_outside_itself(tmp_path, pattern):
    [path] = model_with(tmp_path / "model").glob(pattern)
    path.symlink_to(path.rename(tmp_path / "outside"))
    with pytest.raises(InputError, match="link out of the model folder"):
        load_model(tmp_path / "model")
