"""CVAT's and Label Studio's exports, laid out as their exporters write them, beside real videos."""

import contextlib
import json
import shutil
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight import InputError
from wardsight.actions.decisions import Classes
from wardsight.evaluation.events import VideoLabels, timed_video
from wardsight.pipeline.reading import Reading
from wardsight.training.datasets.exports import documents
from wardsight.training.datasets.reading import read_samples


@pytest.fixture(scope="module")
def videos(ffmpeg, tmp_path_factory):
    """Each has 100 frames of 200 x 100 pixels, at 25 a second. `dropped` lacks two seconds after its first 50."""
    folder = tmp_path_factory.mktemp("videos")
    source = "-f", "lavfi", "-i", "color=gray:200x100:25:4"
    ffmpeg(*source, folder / "hall.mp4")
    ffmpeg(*source, "-vf", "setpts='PTS+gte(N,50)*2/TB'", "-fps_mode", "passthrough", folder / "dropped.mp4")
    shutil.copy(folder / "hall.mp4", folder / "day room (2).mp4")
    (folder / "night.wav").touch()
    return folder


@pytest.fixture
def read(videos, tmp_path):
    shutil.copytree(videos, tmp_path / "videos")

    def call(content, name=None):
        path = tmp_path / (name or ("annotations.xml" if isinstance(content, str) else "project-1.json"))
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return read_samples(path)

    return call


def facts(samples):
    return [(each.file.stem, each.label, each.span) for each in samples]


def task(source="hall.mp4", id=1, size=100, start=0, step=1, subset="default", tag="task"):
    return f"""<{tag}><id>{id}</id><name>t{id}</name><size>{size}</size><mode>interpolation</mode>
    <subset>{subset}</subset><start_frame>{start}</start_frame><stop_frame>{start + (size - 1) * step}</stop_frame>
    <frame_filter>{f"step={step}" * (step > 1)}</frame_filter>
    <labels><label><name>person</name><attributes>
      <attribute><name>sneeze</name><mutable>True</mutable><input_type>checkbox</input_type></attribute>
      <attribute><name>mask</name><mutable>False</mutable><input_type>checkbox</input_type></attribute>
    </attributes></label></labels>
    <original_size><width>200</width><height>100</height></original_size><source>{source}</source></{tag}>"""


def cvat(*body, meta=None):
    head = '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>'
    return f"{head}<meta>{meta or task()}</meta>{''.join(body)}</annotations>"


def boxes(frames, outside=0, **attributes):
    inner = "".join(f'<attribute name="{name}">{value}</attribute>' for name, value in attributes.items())
    corners = 'xtl="10.00" ytl="20.00" xbr="60.00" ybr="90.00"'
    return "".join(f'<box frame="{frame}" outside="{outside}" {corners}>{inner}</box>' for frame in frames)


def track(label, *shapes, id=0, task_id=1):
    return f'<track id="{id}" label="{label}" source="manual" task_id="{task_id}">{"".join(shapes)}</track>'


def tags(label, frames):
    return "".join(f'<image id="{n}" name="frame_{n:06}"><tag label="{label}"></tag></image>' for n in frames)


COUGH = track("Cough", boxes(range(25, 50), subject="Ann", view="left"), boxes([50], outside=1))


def test_a_cvat_track_is_a_timed_label_with_its_box_and_attributes(read):
    [sample] = read(cvat(COUGH))
    assert (sample.label, sample.span, sample.box) == ("cough", (1, 2), (10, 20, 60, 90))
    assert (sample.subject, sample.cohorts, sample.extent) == ("ann", (("view", "left"),), None)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            track("wave", boxes(range(5)), boxes([5], 1), boxes(range(90, 100))),
            [("wave", (0, 0.2)), ("wave", (3.6, 4))],
        ),
        (track("wave", boxes([25]), boxes([50], 1)) + track("wave", boxes([50, 60]), boxes([75], 1), id=1), None),
        (
            track("person", boxes(range(25), action="none"), boxes(range(25, 50), action="fall"), boxes([50], 1)),
            [("fall", (1, 2))],
        ),
        (
            track("person", boxes(range(50), sneeze="false", mask="true"), boxes(range(50, 75), sneeze="true")),
            [("sneeze", (2, 3))],
        ),
        ("".join(track("wave", boxes([n]), boxes([n + 1], 1), id=n) for n in range(25, 50)), [("wave", (1, 2))]),
        (tags("cough", [*range(25, 50), *range(75, 80)]), [("cough", (1, 2)), ("cough", (3, 3.2))]),
        (tags("cough", [0]), [("cough", None)]),
    ],
    ids=["outside", "keyframes", "attribute", "checkbox", "shapes", "tags", "first frame"],
)
def test_ways_to_label_in_cvat(read, body, expected):
    assert [fact[1:] for fact in facts(read(cvat(body)))] == (expected or [("wave", (1, 2)), ("wave", (2, 3))])


def test_cvat_s_frames_are_timed_as_decoded_and_not_by_a_rate(read):
    assert read(cvat(track("cough", boxes(range(75, 100))), meta=task("dropped.mp4")))[0].span == (5, 6)


def test_a_task_of_every_fifth_frame_of_a_part(read):
    [sample] = read(cvat(track("cough", boxes([40, 45]), boxes([50], 1)), meta=task(size=10, start=25, step=5)))
    assert (sample.span, sample.around, sample.extent) == ((1.6, 2), (1, 3), (1, 3))
    scored = timed_video(Reading(Classes(["other", "cough"]), []), VideoLabels([sample], [], True, None), ticks=40)
    assert scored.seconds == 2  # nobody has looked for events in the rest


def test_a_project_s_frames_go_on_from_task_to_task_within_a_subset(read, caplog):
    tasks = [
        task("dropped.mp4", 3, subset="Test"),
        task("hall.mp4", 1, subset="Train"),
        task("day room (2).mp4", 2, subset="Train"),
        task("absent.mp4", 4, subset="Train"),
    ]
    body = track("person", boxes(range(100))), track("fall", boxes(range(125, 150)), task_id=2)
    meta = f"<project><tasks>{''.join(tasks)}</tasks></project>"
    samples = read(cvat(*body, track("fall", boxes(range(25)), task_id=3), meta=meta))
    assert facts(samples) == [("dropped", "fall", (0, 1)), ("hall", "other", None), ("day room (2)", "fall", (1, 2))]
    assert [sample.test for sample in samples] == [True, False, False]
    assert "nobody has labelled them: task t4" in caplog.text


def test_a_folder_of_zipped_exports_and_a_job_that_is_named_after_its_video(read, tmp_path):
    for name, meta in {"task_1.zip": task(), "dropped.zip": task("", tag="job")}.items():
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("annotations.xml", cvat(track("cough", boxes(range(25))), meta=meta))
    assert facts(read_samples(tmp_path)) == [("dropped", "cough", (0, 1)), ("hall", "cough", (0, 1))]
    shutil.copy(tmp_path / "task_1.zip", tmp_path / "task_1 (1).zip")
    with pytest.raises(InputError, match="is labelled in each of"):
        read_samples(tmp_path)


LAUGHS = '<!DOCTYPE a [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;&a;&a;&a;&a;">]><annotations>&b;</annotations>'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cvat(COUGH)[:-30], "not valid XML, or was cut short"),
        (LAUGHS, "declares a DOCTYPE"),
        ("<annotation><folder/></annotation>", "not in CVAT's own format"),
        (cvat(COUGH, meta=task("ward.mp4")), "task t1: ward.mp4 is not in the export's folder"),
        (cvat(COUGH, meta=task("", tag="job")), "names no video"),
        (cvat(COUGH, meta=task(size=200)), "hall.mp4 only 100 frames"),
        (cvat(track("cough", boxes([99, 100]))), "the task has only frames 0 to 99"),
        (cvat(COUGH).replace('frame="30"', 'frame="x"'), "the frame 'x' is not a whole number"),
        (cvat(COUGH).replace('label="Cough"', ""), "an annotation has no 'label'"),
        (cvat(COUGH).replace("interpolation", "annotation"), "was made from pictures"),
        (cvat(tags("cough", [37])), "frame 37: cough is on this frame alone"),
        (cvat(track("person", boxes(range(9)))), "no action is labelled"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_cvat_export_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_two_videos_of_one_name_are_ambiguous(read, tmp_path):
    shutil.copytree(tmp_path / "videos", tmp_path / "copies")
    with pytest.raises(InputError, match=r"may be any of copies/hall.mp4, videos/hall.mp4"):
        read(cvat(COUGH))
    [sample] = read([studio(choice("cough"), video="s3://bucket/copies/hall.mp4?signature=secret")])
    assert sample.file.parent.name == "copies"


@pytest.mark.parametrize(
    ("member", "content", "method", "cause"),
    [
        ("annotations.xml", b" " * 200_000, zipfile.ZIP_DEFLATED, "over the limit of 100,000 bytes"),
        ("annotations.xml", b"<a>" + b"<b/>" * 2000, zipfile.ZIP_DEFLATED, "over the limit of 1,000 elements"),
        ("annotations.xml", b" ", zipfile.ZIP_BZIP2, "not compressed as CVAT does it"),
        ("instances.json", b"{}", zipfile.ZIP_STORED, "holds no annotations.xml"),
    ],
    ids=["bytes", "elements", "bzip2", "another format"],
)
def test_archives_are_unpacked_within_limits(tmp_path, monkeypatch, member, content, method, cause):
    monkeypatch.setattr(documents, "MAX_BYTES", 100_000)
    monkeypatch.setattr(documents, "MAX_ELEMENTS", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        archive.writestr(member, content)
    with pytest.raises(InputError, match=cause):
        read_samples(tmp_path / "a.zip")


def studio(*results, id=1, more=(), **data):
    data = {"video": "/data/upload/3/0a1b2c3d-hall.mp4"} | data
    annotations = [{"id": 7, "completed_by": 1, "result": list(results), "was_cancelled": False}, *more]
    return {"id": id, "annotations": annotations, "predictions": [{"result": [choice("wave")]}], "data": data}


def minimal(task):
    """The task's record in JSON-MIN."""
    controls = {}
    for result in task["annotations"][0]["result"]:
        controls.setdefault(result["from_name"], []).append(result["value"])
    flat = {name: values[0]["choices"][0] if "choices" in values[0] else values for name, values in controls.items()}
    return task["data"] | {"id": task["id"]} | flat | {"annotator": 1, "annotation_id": 7, "lead_time": 2.5}


def choice(*choices, name="choice"):
    return {"from_name": name, "type": "choices", "value": {"choices": list(choices)}}


def timeline(label, start, end):
    value = {"ranges": [{"start": start, "end": end}], "timelinelabels": [label]}
    return {"id": f"r{start}", "from_name": "videoLabels", "type": "timelinelabels", "value": value}


def rectangle(label, *keyframes, rate=24):
    box = {"x": 5, "y": 20, "width": 25, "height": 70, "rotation": 0}
    sequence = [{"frame": frame, "enabled": enabled, "time": frame / rate} | box for frame, enabled in keyframes]
    value = {"framesCount": 4 * rate, "duration": 4, "sequence": sequence, "labels": [label]}
    return {"id": "box", "from_name": "box", "type": "videorectangle", "value": value}


def sound(label, start, end):
    return {"from_name": "tag", "type": "labels", "value": {"start": start, "end": end, "labels": [label]}}


@pytest.mark.parametrize("layout", [dict, minimal], ids=["JSON", "JSON-MIN"])
def test_label_studio_s_regions(read, layout):
    tasks = [
        studio(timeline("Cough", 26, 50), choice("left", name="view"), fps=25, subject="Ann", split="test"),
        studio(
            rectangle("fall", (25, True), (48, False), (73, True)), id=2, video="/data/local-files/?d=a/dropped.mp4"
        ),
        studio(sound("sneeze", 0.5, 1.25), id=3, video="", audio="https://example.org/night.wav"),
        studio(id=4, video="/data/upload/3/0a1b2c3d-day_room_2.mp4"),
    ]
    samples = read([layout(each) for each in tasks])
    assert facts(samples) == [
        ("hall", "cough", (1, 2)),
        ("dropped", "fall", (1, 2)),
        ("dropped", "fall", (3, 4)),
        ("night", "sneeze", (0.5, 1.25)),
        ("day room (2)", "other", None),
    ]
    assert (samples[0].subject, samples[0].test, samples[0].cohorts) == ("ann", True, (("view", "left"),))
    assert samples[1].box == (10, 20, 60, 90)


@pytest.mark.parametrize("layout", [dict, minimal], ids=["JSON", "JSON-MIN"])
def test_a_choice_labels_a_whole_clip_and_no_choice_is_no_label(read, layout):
    [sample] = read([layout(studio(choice("Cough"), ward="north")), layout(studio(id=2, video="dropped.mp4"))])
    assert (sample.label, sample.span, sample.cohorts) == ("cough", None, (("ward", "north"),))


@pytest.mark.parametrize(
    ("attribute", "span"), [("", (1, 2)), ('frameRate="12.0"', (2, 4)), ('framerate="$rate"', (0.5, 1))]
)
def test_timeline_frames_go_by_the_project_s_rate_and_not_the_video_s(read, tmp_path, attribute, span):
    (tmp_path / "label_config.xml").write_text(f'<View><Video name="video" value="$video" {attribute}/></View>')
    assert read([studio(timeline("cough", 25, 48), rate=48)])[0].span == span


def test_a_person_s_rectangle_takes_its_action_from_a_choice(read):
    person = rectangle("Person", (1, True), (24, False))
    action = person | {"from_name": "action", "value": {"sequence": person["value"]["sequence"], "choices": ["fall"]}}
    assert facts(read([studio(person, action)])) == [("hall", "fall", (0, 1))]


def test_the_ground_truth_decides_and_skipped_tasks_are_left_out(read):
    skipped = studio(id=2, video="dropped.mp4") | {"annotations": [{"result": [], "was_cancelled": True}]}
    starred = studio(choice("cough"), more=[{"result": [choice("sneeze")], "ground_truth": True}])
    assert facts(read([starred, skipped])) == [("hall", "sneeze", None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([studio(timeline("cough", 1, 9))], "do not record their frame rate.*label_config.xml"),
        ([studio(timeline("cough", 1, 9), fps="fast")], "not a number above 0"),
        ([studio(timeline("cough", 26, 100), fps=10)], "ends at 10.0 s, and hall.mp4 at 4.0 s"),
        ([studio(choice("cough"), more=[{"result": [choice("sneeze")]}])], "2 annotations that differ"),
        ([studio(choice("cough", "fall"))], "several labels"),
        ([studio(choice("cough"), choice("left", name="view"))], "any of the choices choice, view"),
        ([studio(timeline("cough", "x", 9))], "task 1: .*ranges.0.start"),
        ([studio(sound("cough", 2, 1))], "not after the start"),
        ([studio(choice("cough"), video="https://example.org/ward.mp4?key=secret")], "ward.mp4 is not in the"),
        ([dict(sorted(minimal(studio(choice("cough"))).items()))], "not in the order of JSON-MIN"),
        ({"images": [], "annotations": []}, "not an export of Label Studio"),
        ('[{"id": 1, "data', "not valid JSON, or was cut short"),
        pytest.param("[" * 200_000, "not valid JSON", id="deep"),
    ],
)
def test_a_broken_or_ambiguous_label_studio_export_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content, "project-1.json")
    assert "secret" not in str(refusal.value)


def test_every_bad_task_is_named_at_once(read):
    with pytest.raises(InputError) as refusal:
        read([studio(choice("cough"), id=number, video=f"{number}.mp4") for number in (4, 5, 6)])
    assert [line.split(", ")[1][:13] for line in str(refusal.value).splitlines()] == [
        f"task {number}: {number}.mp4" for number in (4, 5, 6)
    ]


WHOLE = {
    "a.xml": cvat(track("cough", boxes([25, 26], subject="ann"), boxes([27], 1))),
    "a.json": json.dumps([studio(timeline("cough", 1, 9), rectangle("fall", (1, True)), choice("left"))]),
}


@given(st.sampled_from(list(WHOLE)), st.floats(0, 1), st.integers(0, 4), st.text('019-.e"<>{}x', max_size=3))
def test_damage_gives_samples_or_an_input_error(videos, name, share, removed, added):
    place = int(share * len(WHOLE[name]))
    (videos / name).write_text(WHOLE[name][:place] + added + WHOLE[name][place + removed :])
    with contextlib.suppress(InputError):
        assert all(sample.file.is_file() for sample in read_samples(videos / name))
    (videos / name).unlink()
