"""Layouts, the inspection before training, and the feature cache."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from wardsight import InputError
from wardsight.runtime import array_cache
from wardsight.runtime.progress import silent
from wardsight.training.datasets import ntu
from wardsight.training.datasets.inspection import inspect_dataset
from wardsight.training.datasets.reading import read_samples


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def facts(samples):
    return [(s.file.name, s.label, s.subject, s.test, dict(s.cohorts)) for s in samples]


@pytest.mark.parametrize("name", ["biisc", "weizmann"])
def test_file_names_tell_all_that_the_table_does(data, name):
    assert sorted(facts(read_samples(data / name / "videos"))) == sorted(facts(read_samples(data / name)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "S003_F_COUG_WLK_RGT_HF.avi",
            ("cough", "s003", True, {"gender": "female", "pose": "walking", "view": "right"}),
        ),
        ("boxing/person22_boxing_d4_uncomp.avi", ("boxing", "person22", True, {"scenario": "indoors"})),
        ("lena_run2.avi", ("run", "lena", False, {})),
        (
            "nturgb+d_rgb/S001C002P004R001A043_rgb.avi",
            ("fall", "p004", False, {"camera": "camera 2", "take": "take 1"}),
        ),
        ("S030C001P006R002A105_rgb.avi", ("blow nose", "p006", True, {"camera": "camera 1", "take": "take 2"})),
    ],
)
def test_native_names(tmp_path, name, expected):
    assert facts(read_samples(folder_of(tmp_path, name)))[0][1:] == expected


def test_the_flu_selection_of_ntu(tmp_path):
    folder_of(tmp_path, *(f"S001C001P001R001A{number:03}_rgb.avi" for number in range(1, 121)))
    assert len(set(ntu.ACTIONS)) == 120
    assert [sample.label for sample in read_samples(tmp_path, ["NTU-Flu"])] == [
        "drink", "brush teeth", "clap", "wave", "call", "rub hands", "nod", "wipe face", "sneeze or cough", "nausea",
    ]  # fmt: skip
    with pytest.raises(InputError, match="has no clips of juggling"):
        read_samples(tmp_path, ["drink", "juggling"])


def test_a_user_s_class_folders_outrank_the_file_names(tmp_path):
    folder_of(tmp_path, "ill/S002_M_COUG_STD_FCE.avi", "other/S001_M_WAVE_STD_FCE.avi")
    assert [(s.label, s.subject, s.test) for s in read_samples(tmp_path)] == [
        ("ill", "s002", False),
        ("other", "s001", False),
    ]


def test_class_folders(tmp_path):
    folder_of(tmp_path, "Mopping/a.mp4", "other/ann/b.AVI", "test/mopping/c.mp4", "Mopping/notes.txt")
    assert [(s.label, s.test) for s in read_samples(tmp_path)] == [
        ("mopping", False),
        ("other", False),
        ("mopping", True),
    ]


def test_the_inspection_names_unreadable_files_copies_and_people_on_both_sides(data, tmp_path):
    clips = sorted((data / "weizmann/videos").iterdir())
    for name, clip in zip("abcdef", [clips[i] for i in (0, 0, 1, 1, 2, 3)], strict=True):
        shutil.copy(clip, tmp_path / f"{name}.mp4")
    (tmp_path / "g.mp4").write_text("no video")
    rows = "a,x,ann,train b,x,bob,test c,x,ann,train d,y,ann,train e,y,cy,train f,y,Cy,test g,y,ann,train"
    (tmp_path / "labels.csv").write_text(
        "\n".join(["file,label,subject,split", *(r.replace(",", ".mp4,", 1) for r in rows.split())])
    )
    found = inspect_dataset(read_samples(tmp_path), silent, opening_test=True)
    assert [sample.file.stem for sample in found.samples] == ["b", "e", "f"]
    assert (found.counts("label"), found.both_sides) == ({"x": (0, 1), "y": (1, 1)}, ["cy"])
    assert "g.mp4: not a video" in found.unreadable[0]
    assert "a.mp4: left out, as a copy of" in found.duplicates[0]
    assert "different labels" in found.duplicates[1]


@pytest.fixture
def small_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WARDSIGHT_CACHE", str(tmp_path))
    monkeypatch.setenv("WARDSIGHT_CACHE_GB", "0.001")
    return tmp_path


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_the_cache_stays_within_its_limit_and_keeps_what_is_used(small_cache):
    (folder_of(small_cache, "features/1/outdated.tracks") / "features/1/outdated.tracks").write_bytes(bytes(900_000))
    for number in range(100):
        array_cache.keep(str(number), {"values": np.full(30_000, number, np.uint8)})
        assert array_cache.recall("0")["values"][0] == 0
        assert size_of(small_cache) <= 1_000_000
    assert (array_cache.holds("99"), array_cache.holds("1"), size_of(small_cache / "features/1")) == (True, False, 0)


def test_a_damaged_entry_is_a_missing_one(small_cache):
    array_cache.keep("a", {"values": np.arange(1000)})
    [path] = small_cache.rglob("a.*")
    path.write_bytes(path.read_bytes()[:500])
    assert array_cache.recall("a") is None


def test_parallel_and_killed_runs_never_read_part_of_an_entry(small_cache):
    script = """
import itertools, sys, numpy as np
from wardsight.runtime import array_cache
for turn in itertools.islice(itertools.count(), int(sys.argv[1])):
    array_cache.keep(str(turn % 20), {"values": np.full(90_000, turn % 20, np.uint8)})
    found = array_cache.recall(str(turn * 7 % 20))
    assert found is None or found["values"].tobytes() == bytes([turn * 7 % 20]) * 90_000
"""
    endless, *others = (subprocess.Popen([sys.executable, "-c", script, str(turns)]) for turns in (10**9, 1500, 1500))
    statuses = [process.wait(60) for process in others]
    assert endless.poll() is None
    endless.kill()
    endless.wait()
    assert statuses == [0, 0]
    assert size_of(small_cache) < 1_400_000
