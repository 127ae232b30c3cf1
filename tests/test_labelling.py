"""What lies behind the labelling page: its table, its edits, playable copies and the background work."""

import csv
import shutil
import threading

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wardsight
from wardsight import InputError
from wardsight.labelling import edits
from wardsight.labelling.background import ClipJobs
from wardsight.labelling.edits import Entry
from wardsight.labelling.first_rows import first_rows
from wardsight.labelling.playback import plays_as_it_is, write_copy
from wardsight.labelling.table import LabelTable
from wardsight.perception.finders import POSES
from wardsight.runtime.progress import silent
from wardsight.runtime.run import Run
from wardsight.sources.source import Source
from wardsight.training.clips import prepare_clips
from wardsight.training.datasets.inspection import inspect_dataset
from wardsight.training.datasets.reading import read_samples
from wardsight.training.localisation import as_labelled

OWN = (
    "\ufeffWard clips, March\r\nFile;Label;Split;Ward;;Ward\r\n"
    'a.mp4;other;test;North;x;y\r\n\r\ngone.mp4;fall;train;"two\r\nlines";;\r\n.\\b.mp4;Wave;train;South;;\r\n'
)
LEFT, RIGHT = (0, 0, 50, 100), (100, 0, 150, 100)


def table_of(folder, text=None, names=("a.mp4", "b.mp4")):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    if text:
        (folder / "labels.csv").write_bytes(text.encode())
    return LabelTable(folder, lambda: first_rows(folder, ["cough"]))


def add(table, name, *entry):
    table.change(table.folder / name, lambda rows: edits.added(rows, Entry(*entry)))


def facts(folder):
    return [(each.file.name, each.label, each.span) for each in read_samples(folder)]


def test_a_user_s_table_keeps_its_rows_columns_and_form(tmp_path):
    table = table_of(tmp_path, OWN)
    table.path.chmod(0o640)
    add(table, "a.mp4", "cough", (1.5, 3))
    add(table, "a.mp4", "sneeze", (4, 5))
    add(table, "b.mp4", "wave", (0, 2))
    assert table.path.read_bytes().decode() == (
        "\ufeffWard clips, March\r\nFile;Label;Split;Ward;;Ward;start;end\r\n"
        "a.mp4;cough;test;North;x;y;1,5;3\r\na.mp4;sneeze;test;North;x;y;4;5\r\n\r\n"
        'gone.mp4;fall;train;"two\nlines";;;;\r\n.\\b.mp4;wave;train;South;;;0;2\r\n'
    )
    assert table.path.stat().st_mode & 0o777 == 0o640


def test_deleting_a_clip_s_last_label_keeps_its_split_for_the_next(tmp_path):
    table = table_of(tmp_path, "file,label,split\na.mp4,cough,test\nb.mp4,wave,\n")
    table.change(tmp_path / "a.mp4", lambda rows: edits.removed(rows, edits.id_of(rows[0])))
    assert facts(tmp_path) == [("b.mp4", "wave", None)]
    add(table, "a.mp4", "fall", (1, 2))
    assert [(each.label, each.test) for each in read_samples(tmp_path)] == [("fall", True), ("wave", False)]


def test_edits_from_elsewhere_are_kept_and_never_undone(tmp_path):
    table = table_of(tmp_path)
    add(table, "a.mp4", "cough", (1, 2))
    table.path.write_text(table.path.read_text().replace("cough", "sneeze"))
    add(table, "b.mp4", "other")
    assert facts(tmp_path) == [("a.mp4", "sneeze", (1, 2)), ("b.mp4", "other", None)]
    table.undo()
    with pytest.raises(InputError, match="changed elsewhere"):
        table.undo()
    assert facts(tmp_path) == [("a.mp4", "sneeze", (1, 2))]


def test_a_table_that_cannot_be_written_back_whole_is_left_alone(tmp_path):
    table = table_of(tmp_path, "file,label\na.mp4,cough\n")
    table.path.write_text(broken := "file,label\na.mp4,cough,loud\n")
    with pytest.raises(InputError, match="line 2: more cells than columns"):
        add(table, "b.mp4", "other")
    assert table.path.read_text() == broken


def test_an_event_takes_its_time_out_of_other_rows_of_the_same_person(tmp_path):
    table = table_of(tmp_path)
    add(table, "a.mp4", "other", (0, 10), LEFT)
    add(table, "a.mp4", "other", (0, 10), RIGHT)
    add(table, "a.mp4", "cough", (4, 6), LEFT)
    assert [(each.label, each.span, each.box) for each in read_samples(tmp_path)] == [
        ("other", (0, 4), LEFT), ("other", (6, 10), LEFT), ("other", (0, 10), RIGHT), ("cough", (4, 6), LEFT),
    ]  # fmt: skip


def test_a_new_table_begins_with_the_class_folders_but_not_with_rooms(tmp_path):
    for name, folders in {"classes": ("cough", "mopping"), "rooms": ("room 1", "room 2")}.items():
        (tmp_path / name).mkdir()
        add(
            table_of(tmp_path / name, names=[f"{each}/a.mp4" for each in folders]),
            f"{folders[0]}/a.mp4",
            "cough",
            (1, 2),
        )
    assert facts(tmp_path / "classes") == [("a.mp4", "cough", (1, 2)), ("a.mp4", "mopping", None)]
    assert facts(tmp_path / "rooms") == [("a.mp4", "cough", (1, 2))]


def test_no_cell_is_a_formula(tmp_path):
    add(table_of(tmp_path, names=["=1+1.mp4"]), "=1+1.mp4", "cough")
    assert (tmp_path / "labels.csv").read_text().splitlines()[1] == "./=1+1.mp4,cough,,,"
    assert facts(tmp_path) == [("=1+1.mp4", "cough", None)]
    with pytest.raises(InputError, match="formula"):
        edits.checked_label(" =cmd()")


ENTRIES = st.builds(
    Entry, st.sampled_from(["cough", "other"]), st.sampled_from([None, (0, 9), (2, 3.5)]), st.sampled_from([None, LEFT])
)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("+-~s"), ENTRIES), max_size=6))
def test_any_edits_leave_the_other_rows_and_can_all_be_undone(tmp_path_factory, steps):
    table = table_of(folder := tmp_path_factory.mktemp("set"), OWN, ("a.mp4", "b.mp4", "gone.mp4"))
    clips, samples = sorted(folder.glob("*.mp4")), read_samples(folder)
    before = table.rows(clips)
    for name, kind, entry in steps:
        edit = {
            "+": lambda rows, entry=entry: edits.added(rows, entry),
            "-": lambda rows: edits.removed(rows, edits.id_of(rows[0])),
            "~": lambda rows, entry=entry: edits.changed(rows, edits.id_of(rows[-1]), entry),
            "s": lambda rows: edits.with_subject(rows, 'Zoë; "Z"'),
        }
        table.change(folder / f"{name}.mp4", edit[kind])
        assert table.rows(clips)[2] == before[2]
        assert all(each.test == (each.file.name == "a.mp4") for each in read_samples(folder))
    while table.can_undo:
        table.undo()
    assert (table.rows(clips), read_samples(folder)) == (before, samples)


def test_training_learns_from_whoever_is_in_a_label_s_box(sample, tmp_path, caplog):
    """From 3.4 s to 4.1 s, person 1 is the nearest, and person 2 waves."""
    shutil.copy(sample, tmp_path / "a.tracks")
    boxes = {"wave": [339, 62, 377, 186], "cough": [""] * 4, "other": [339, 60, 377, 186]}
    rows = [["a.tracks", label, start, 4.1, *box] for label, box in boxes.items() for start in (3, 3.1)]
    with (tmp_path / "labels.csv").open("w") as file:
        header = ["file", "label", "start", "end", "x1", "y1", "x2", "y2"]
        csv.writer(file).writerows([header, *rows, ["a.tracks", "wave", 3, 4, 800, 0, 850, 99]])
    samples = inspect_dataset(read_samples(tmp_path), silent, opening_test=False).samples
    _, clips, _ = prepare_clips(samples, POSES, ["plain"], Run(0, silent, "cpu"))
    actors = [(clip.sample.label, example.person) for clip in clips for example in as_labelled(clip)]
    assert actors == [("wave", 2)] * 2 + [("cough", 1)] * 2 + [("other", 2)] * 2
    assert "nobody was found in 1" in caplog.text


def test_evaluate_classifies_whoever_is_in_a_label_s_box(sample, tmp_path):
    """Person 3 drinks all the while that person 4 sneezes."""
    rows = f"{sample},sneeze,11.2,13.1,180,82,212,199\n{sample},drink,11.2,13.1,617,81,647,196\n"
    (tmp_path / "labels.csv").write_text(f"file,label,start,end,x1,y1,x2,y2\n{rows}")
    assert [each.label for each in wardsight.evaluate(tmp_path).predictions] == ["sneeze", "drink"]


@pytest.mark.parametrize(
    ("name", "options", "as_it_is"),
    [
        ("a.mp4", "-c:v libx264 -c:a aac", True),
        ("a.avi", "-c:v mpeg4 -c:a pcm_s16le", False),
        ("h265.mp4", "-c:v libx265 -x265-params log-level=none -c:a aac", False),
        ("late.ts", "-c:v libx264 -c:a aac -output_ts_offset 3600", False),
    ],
)
def test_a_copy_keeps_picture_and_sound_at_their_times(ffmpeg, tmp_path, name, options, as_it_is):
    """The picture turns white, and a tone begins, at 1 s."""
    picture = "color=black:128x72:25:2,drawbox=c=white:t=fill:enable='gte(t,1)'"
    tone = "aevalsrc='gte(t,1)*sin(2000*t)/2':d=2"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", tone, *options.split(), tmp_path / name)
    source = Source(name, "file", str(tmp_path / name), sound=None)
    assert plays_as_it_is(source) == as_it_is
    list(write_copy(source, tmp_path / "copy.mp4"))
    assert plays_as_it_is(Source.at(tmp_path / "copy.mp4"))
    with av.open(tmp_path / "copy.mp4") as copy:
        white = next(frame.time for frame in copy.decode(video=0) if frame.to_ndarray(format="gray").mean() > 128)
    with av.open(tmp_path / "copy.mp4") as copy:
        loud = next(frame.time for frame in copy.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 2**15 / 5)
    assert (white, loud) == pytest.approx((1, 1), abs=0.11)


def test_the_clip_in_view_goes_first_and_a_failure_stops_no_other():
    steps = []

    def job(clip):
        for _ in range(2):
            steps.append(clip)
            yield None
        if clip == 2:
            raise InputError("unreadable")

    jobs = ClipJobs(job, 3, ahead=3)
    jobs.step(threading.Event())
    jobs.want(2)
    for _ in range(8):
        jobs.step(threading.Event())
    assert steps == [0, 2, 2, 0, 1, 1]
    assert [(jobs.status(clip).done, jobs.status(clip).error) for clip in (1, 2)] == [
        (True, None),
        (True, "unreadable"),
    ]


def test_a_folder_without_clips_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no videos or track files"):
        wardsight.label(tmp_path)
    with pytest.raises(InputError, match="give a folder"):
        wardsight.label(tmp_path / "absent")
    assert not list(tmp_path.iterdir())
