"""Files as users bring them, with the results that `awkward/README.md` states."""

import pytest

import wardsight


def test_every_encoding_gives_the_clean_file_s_cough(data, clip):
    records = list(wardsight.watch_records(data / "awkward/same"))
    summaries = [record for record in records if isinstance(record, wardsight.Summary)]
    assert len(summaries) == len(list((data / "awkward/same").iterdir()))
    [clean] = wardsight.watch(clip)
    for summary in summaries:
        events = [r for r in records if isinstance(r, wardsight.Event) and r.source == summary.source]
        assert (summary.people, summary.error, summary.notes) == (1, None, ()), summary
        assert [event.label for event in events] == ["cough"], summary.source
        assert events[0].start == pytest.approx(clean.start, abs=0.5), summary.source


def test_boxes_are_in_displayed_pixels(clip):
    [clean], [large] = (wardsight.watch(clip.with_name(name)) for name in ("clean.mp4", "4k.mp4"))
    assert large.box[0] / 3840 == pytest.approx(clean.box[0] / 480, abs=0.02)


def test_every_form_of_a_picture_gets_one_label(data):
    results = list(wardsight.classify(data / "awkward/same-picture"))
    assert len(results) == 6
    assert len({result.label for result in results}) == 1


def test_two_people(data):
    cough, wave = sorted(wardsight.watch(data / "awkward/two-people.mp4"), key=lambda event: event.label)
    assert (cough.label, wave.label) == ("cough", "wave")
    assert cough.box[2] < 480 < wave.box[0]
    assert cough.person != wave.person


def test_a_file_cut_short_gives_its_events_and_one_warning(run, data):
    done = run("watch", data / "awkward/cut-short.mp4", "--json")
    [warning] = [line for line in done.stderr.splitlines() if line.startswith("warning")]
    assert done.returncode == 0
    assert "cut-short.mp4: the file ends at" in warning
    assert [event["label"] for event in done.records] == ["cough"]


def test_one_frame_is_too_short(run, data):
    done = run("watch", data / "awkward/one-frame.mp4", "--json")
    assert (done.returncode, done.records) == (0, [])
    assert "too short to judge" in done.stderr


@pytest.mark.parametrize("verb", ["watch", "classify"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [("empty", "is empty"), ("no-index", "no index"), ("sound-only", "no video"), ("web-page", "not a video")],
)
def test_bad_files_get_one_line(run, data, verb, name, cause):
    done = run(verb, data / f"awkward/bad/{name}.mp4")
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert f"{name}.mp4" in line
    assert cause in line


@pytest.mark.parametrize("verb", ["watch", "classify"])
def test_a_bad_file_does_not_stop_the_others(run, data, clip, verb):
    done = run(verb, data / "awkward/bad", "missing.mp4", clip, "--json")
    assert done.returncode == 2
    assert [record["label"] for record in done.records] == ["cough"]
    assert done.stderr.count("error: ") == 5


@pytest.mark.slow
def test_an_empty_road_holds_nobody(data):
    *_, summary = wardsight.watch_records(data / "scenes/cars.mp4")
    assert (summary.people, summary.error) == (0, None)
    assert summary.seconds == pytest.approx(30.2, abs=0.2)


@pytest.mark.slow
def test_a_fall_is_one_and_lying_down_is_not(data):
    events = list(wardsight.watch([data / f"urfall/videos/{name}.mp4" for name in ("fall-01", "adl-10", "adl-35")]))
    [fall] = [event for event in events if event.label == "fall"]
    assert fall.source.endswith("fall-01.mp4")
    assert 1.73 <= fall.start < fall.end <= 4.73
