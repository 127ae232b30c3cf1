"""Every command knows which time was watched, since all read one stream of observations."""

import threading
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import wardsight
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.pipeline.accounting import account_for_time
from wardsight.pipeline.background import BackgroundTask
from wardsight.pipeline.observations import Problem, Seen
from wardsight.site.config import Camera
from wardsight.site.health import CameraHealth
from wardsight.site.store import counts
from wardsight.site.store.database import Database
from wardsight.site.time_counter import TimeCounter
from wardsight.sources.trackfile import TrackWriter, read_tracks

NOBODY = People.without_poses(Frame(np.zeros((9, 9, 3), np.uint8), 0, 1, (9, 9)), [], np.zeros((0, 4)))


def test_a_dark_recording_is_not_watched_nor_are_its_saved_tracks(run, data, tmp_path):
    done = run("watch", data / "field/fall-dark.mp4", "--out", tmp_path, "--save-tracks")
    assert "not watched: the picture is too dark" in done.stderr
    assert "too dark" in (tmp_path / "report.html").read_text()
    gap, summary = wardsight.watch_records(tmp_path / "fall-dark.tracks")
    assert (gap.start, gap.end, gap.reason) == (0, summary.seconds, "dark")


def test_classify_and_advise_know_of_the_dark_too(data, tmp_path):
    Image.new("RGB", (320, 240)).save(tmp_path / "black.png")
    for path in (data / "field/fall-dark.mp4", tmp_path / "black.png"):
        with pytest.raises(wardsight.InputError, match=r"cannot be judged.*too dark"):
            list(wardsight.classify(path))
    [advice] = wardsight.advise(data / "field/fall-dark.mp4")
    assert (advice.advice, advice.state, advice.reason) == ("defer", "unknown", "the picture is too dark")


def test_a_dim_room_in_which_people_are_found_is_watched(data):
    *_, summary = wardsight.watch_records(data / "urfall/videos/adl-13.mp4")
    assert (summary.people, summary.unwatched) == (1, ())


def test_a_still_picture_under_a_ticking_clock_is_frozen(data):
    *_, summary = wardsight.watch_records(data / "field/frozen-with-clock.mp4")
    assert dict(summary.unwatched)["frozen"] == summary.seconds


def test_a_gap_begins_when_the_picture_stopped_and_so_it_does_in_saved_tracks(clip, ffmpeg, tmp_path):
    freezing = "trim=end=4,noise=alls=4:allf=t,tpad=stop_mode=clone:stop_duration=14"
    ffmpeg("-i", clip, "-vf", freezing, "-g", 20, tmp_path / "a.mp4")
    watched = list(wardsight.watch_records(tmp_path / "a.mp4", out=tmp_path / "out", save_tracks=True))
    for records in (watched, list(wardsight.watch_records(tmp_path / "out/a.tracks"))):
        [gap] = (each for each in records if isinstance(each, wardsight.Gap))
        assert (gap.reason, gap.start, gap.end) == ("frozen", pytest.approx(4, abs=1.5), 18)
        assert records[-1].person_seconds <= gap.start


def test_a_site_takes_back_the_time_that_it_stored_before_it_knew_of_a_freeze(sample, tmp_path):
    someone = next(people for people in read_tracks(sample) if people.readable.any())
    counter, start = TimeCounter(Camera(name="ward", source="rtsp://127.0.0.1/ward")), datetime(2027, 1, 1, tzinfo=UTC)
    with closing(Database(tmp_path)) as database, database.writing() as db:
        for tick in range(200):
            frozen = {"fault": "frozen", "frozen_for": tick - 50} if 150 <= tick < 160 else {}
            people = replace(someone, tick=tick, utc=start + timedelta(seconds=tick / 10), **frozen)
            counter.add(people, ["ward"] * len(people.ids))
            counts.add_time_counts(db, counter.take())
        stretches = np.array(counts.watched_since(db, "ward", 0)) - start.timestamp()
        assert stretches == pytest.approx(np.array([[0, 5], [16, 19.9]]), abs=0.01)
        assert db.execute("SELECT total(watched) FROM hours").fetchone()[0] == pytest.approx(9, abs=0.01)


@pytest.mark.parametrize(("start", "kept"), [(0, ["cough", "fall"]), (6, ["fall"]), (16, ["fall"])])
def test_a_gap_gives_no_event_but_a_fall(start, kept):
    ticks = [*range(50), *range(50, 100, 10), *range(100, 150), *range(150, 200, 10)]
    frames = [Seen(replace(NOBODY, tick=tick, fault="slow" if tick // 50 % 2 else None)) for tick in ticks]
    events = [wardsight.Event("", 1, label, start, start + 2, 0.9, {}, (0, 0, 1, 1)) for label in ("cough", "fall")]
    stream = account_for_time([*frames, *events, wardsight.Summary("")], "")
    assert [each.label for each in stream if isinstance(each, wardsight.Event)] == kept


def test_one_picture_every_three_seconds_is_one_gap(clip, ffmpeg, tmp_path):
    ffmpeg("-stream_loop", 6, "-i", clip, "-vf", "fps=1/3", tmp_path / "slow.mp4")
    *_, summary = wardsight.watch_records(tmp_path / "slow.mp4")
    assert summary.unwatched[0][0] == "slow"
    assert sum(seconds for _, seconds in summary.unwatched) > summary.seconds - 0.5


@pytest.mark.parametrize("name", ["cough", pytest.param("fall", marks=pytest.mark.slow)])
def test_a_turned_picture_gets_one_line_whose_rotation_gives_the_event(run, data, name):
    path = data / f"field/{name}-sideways.mp4"
    [line] = [line for line in run("watch", path).stderr.splitlines() if line.startswith("warning")]
    degrees = line.partition("--rotate ")[2].partition(",")[0]
    done = run("watch", path, "--rotate", degrees, "--json")
    assert ([event["label"] for event in done.records], "warning" in done.stderr) == ([name], False)


def test_tracks_from_live_sources_can_be_watched_together(tmp_path):
    live = Path(__file__).with_name("released") / "tracks-1.tracks"
    for name in "ab":
        (tmp_path / f"{name}.tracks").write_bytes(live.read_bytes())
    events = list(wardsight.watch([tmp_path / "a.tracks", tmp_path / "b.tracks"], out=tmp_path / "out"))
    assert [event.start_utc.year for event in events] == [2027] * 4
    assert (tmp_path / "out/events.csv").read_text().count("2027-01-04T") == 8


def test_people_are_counted_whatever_the_order_of_their_numbers(sample, tmp_path):
    with closing(TrackWriter(tmp_path / "reversed.tracks")) as writer:
        for people in read_tracks(sample):
            writer.add(replace(people, ids=2000 - people.ids * 300))
    *_, summary = wardsight.watch_records(tmp_path / "reversed.tracks")
    assert summary.people == 5


@given(st.lists(st.tuples(st.sampled_from([1, 1, 1, 3, 5, 6, 40]), st.sampled_from([None, None, "dark", "frozen"]))))
def test_gaps_hold_no_usable_frame_and_leave_no_long_time_without_one(steps):
    ticks = np.cumsum([step for step, _ in steps]).tolist()
    frames = [Seen(replace(NOBODY, tick=tick, fault=fault)) for tick, (_, fault) in zip(ticks, steps, strict=True)]
    *stream, summary = account_for_time([*frames, wardsight.Summary("")], "")
    usable, in_gap = np.zeros((2, round(summary.seconds * 10)), int)
    usable[[seen.people.tick for seen in frames if not seen.people.fault]] = 1
    for gap in (each for each in stream if isinstance(each, wardsight.Gap)):
        in_gap[round(gap.start * 10) : round(gap.end * 10)] += 1
    assert (usable + in_gap).max(initial=0) <= 1
    assert "0" * 5 not in "".join(map(str, usable + in_gap))
    assert sum(seconds for _, seconds in summary.unwatched) == pytest.approx(in_gap.sum() / 10)


def test_a_suspended_machine_shows_as_an_outage_though_its_monotonic_clock_stood_still():
    health, before = CameraHealth(), datetime.now(UTC) - timedelta(hours=1)
    for tick, utc in ((0, before), (36_000, datetime.now(UTC))):
        health.update(Seen(replace(NOBODY, tick=tick, utc=utc)))
    assert (health.state, health.recent_outage.seconds) == ("online", pytest.approx(3600, abs=5))


def test_a_failure_in_the_background_is_a_problem_until_a_call_works():
    task, results = BackgroundTask("dividing"), []
    task.live = True
    for divisor in (0, 2):
        task.start(lambda divisor=divisor: 4 / divisor)
        while not task.can_start(0):
            results += task.collect()
            threading.Event().wait(0.01)
    assert results == [Problem("dividing", "dividing is failing (ZeroDivisionError)"), Problem("dividing", None), 2]


def test_evaluate_counts_false_alarms_only_over_the_time_that_was_watched(clip, data, tmp_path):
    (tmp_path / "labels.csv").write_text(f"file,label,start,end\n{clip},cough,1,4\n{data}/field/fall-dark.mp4,fall,2,4")
    events = wardsight.evaluate(tmp_path).events
    assert (events.actions, events.usual.found, events.hours * 3600) == (2, 1, pytest.approx(5.1, abs=0.2))
