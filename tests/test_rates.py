"""From an archive of recordings to `rates.csv`, the trend and the report's charts."""

import csv
import logging
import shutil
import threading
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from months import BERLIN, FIRST, event, month, summary, write_outputs
from scipy.stats import poisson

import wardsight
from wardsight import Gap, Summary, Visit
from wardsight.sources.placement import Placement
from wardsight.sources.trackfile import TrackWriter, read_tracks
from wardsight.symptoms.counting import RateCounter
from wardsight.symptoms.rates import rates_of

TICK, HOUR = timedelta(seconds=0.1), timedelta(hours=1)
SCENE = 50
"""The ticks of the sample in which its first person coughs, from 1.1 s on."""

# Each file's path, the UTC time of its first frame, and its frames: c is the cough, and the rest is 5 s of an empty
# room (-), of darkness (#), or of someone too small to read (s). Summer time ended at 01:00 UTC on the 25th.
ARCHIVE = {
    "bay/ch01_20261023235955": ("2026-10-23 21:59:55", "cc"),  # over midnight
    "bay/ch01_20261025015955": ("2026-10-24 23:59:55", "-c-c"),  # into the first 02:00
    "bay/ch01_20261025020005+0200": ("2026-10-25 00:00:05", "-cc"),  # overlaps it by 10 s
    "bay/ch01_20261025023000+0100": ("2026-10-25 01:30:00", "c"),  # the second 02:00
    "bay/ch01_20261025024500": (None, "c"),  # either
    "bay/ch01_20261027090000": ("2026-10-27 08:00:00", "#"),  # after a day without recordings
    "bay/ch01_20261027100000": ("2026-10-27 09:00:00", "s"),
    "hall/2026-10-24/NVR_ch1_main_20261024120000_20261024120005": ("2026-10-24 10:00:00", "c"),
    "hall/2026-10-24/NVR_ch1_main_20261024120000_20261024120005 (1)": ("2026-10-24 10:00:00", "c"),
    "hall/2026-10-24/NVR_ch2_main_20261024120000_20261024120010": ("2026-10-24 10:00:00", "c-"),
    "hall/2026-10-26/NVR_ch1_main_20261026120000_20261026120005": ("2026-10-26 11:00:00", "-"),
    "2026-10-25/00/lounge/59.55": ("2026-10-25 00:59:55", "c#c"),  # Frigate's, over the change
}


def read_rates(folder):
    return list(csv.DictReader((folder / "rates.csv").read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def archive(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    cough = [
        replace(people, ids=people.ids[:1], xyxy=people.xyxy[:1], poses=people.poses[:1], metre=people.metre[:1])
        for people in list(read_tracks(sample))[:SCENE]
    ]
    scenes = {
        "c": cough,
        "s": [replace(people, metre=people.metre * 0) for people in cough],
        "-": [people.nobody() for people in cough],
        "#": [replace(people.nobody(), fault="dark") for people in cough],
    }
    for name, (_, story) in ARCHIVE.items():
        (path := folder / f"{name}.tracks").parent.mkdir(parents=True, exist_ok=True)
        with closing(TrackWriter(path)) as writer:
            for place, letter in enumerate(story):
                for people in scenes[letter]:
                    writer.add(replace(people, tick=people.tick + place * SCENE, ids=people.ids + place))
    return folder


@pytest.fixture(scope="module")
def watched(archive, tmp_path_factory):
    """The output folder and the events of a run that was stopped once and then resumed."""
    out, stop = tmp_path_factory.mktemp("out"), threading.Event()
    options = {"out": out, "timezone": "Europe/Berlin", "save_tracks": True}
    for record in wardsight.watch_records(archive, stop=stop, **options):
        if isinstance(record, Summary):
            stop.set()
    assert (out / ".unfinished").exists()
    with pytest.raises(wardsight.InputError, match="holds a stopped run"):
        list(wardsight.watch(archive, **options | {"timezone": "UTC"}))
    events = list(wardsight.watch(archive, **options))
    return out, events


def counted_from_the_plan():
    """Coughs and seconds by room and hour, from `ARCHIVE` alone. A set holds each camera's scene once."""
    scenes = {
        (room, "ch2" in name, datetime.fromisoformat(f"{start}Z") + place * SCENE * TICK, letter)
        for name, (start, story) in ARCHIVE.items()
        for room in ("bay", "hall", "lounge")
        if start and f"{room}/" in name
        for place, letter in enumerate(story)
    }
    counts, moments = defaultdict(Counter), set()
    for room, _, start, letter in scenes:
        own = counts[room, start.replace(minute=0, second=0)]
        own["events"] += letter == "c"
        own["readable_person_seconds"] += 5 * (letter == "c")
        own["unreadable_person_seconds"] += 5 * (letter == "s")
        if letter != "#" and (room, start) not in moments:
            own["watched_seconds"] += 5
            moments.add((room, start))
    return counts


def test_an_archive_agrees_with_a_count_made_independently(watched):
    rows, expected = read_rates(watched[0]), counted_from_the_plan()
    coughs = {(row["room"], datetime.fromisoformat(row["hour"])): row for row in rows if row["label"] == "cough"}
    assert len(rows) == 9 * len(coughs)
    assert {key for key, own in expected.items() if own["watched_seconds"]} <= set(coughs)
    for key, row in coughs.items():
        own = expected[key]
        assert float(row["watched_seconds"]) == own["watched_seconds"]
        for name in ("readable_person_seconds", "unreadable_person_seconds"):
            assert row[name] == (f"{own[name]:.1f}" if own["watched_seconds"] else "")
        judged = own["watched_seconds"] and not own["unreadable_person_seconds"]
        assert row["events"] == (str(own["events"]) if judged else "")
        if hours := own["readable_person_seconds"] / 3600:
            assert float(row["rate"]) == pytest.approx(own["events"] / hours)
            assert poisson.cdf(own["events"], float(row["rate_high"]) * hours) == pytest.approx(0.025, abs=1e-4)
            assert poisson.sf(own["events"] - 1, float(row["rate_low"]) * hours) == pytest.approx(0.025, abs=1e-4)
        else:
            assert row["rate"] == row["rate_low"] == row["rate_high"] == ""
    assert sum(int(row["events"] or 0) for row in rows) == 10
    long_day = [row["hour"][11:] for (room, _), row in coughs.items() if (room, row["day"]) == ("bay", "2026-10-25")]
    assert (len(long_day), long_day[2:4]) == (25, ["02:00:00+02:00", "02:00:00+01:00"])


def test_events_have_real_times_and_the_report_says_what_was_left_out(watched):
    out, events = watched
    assert {event.start_utc for event in events if "lounge" in event.source} <= {
        datetime(2026, 10, 25, 0, 59, 56, 100000, UTC),
        datetime(2026, 10, 25, 1, 0, 6, 100000, UTC),
    }
    times = {row["source"][-13:-7]: row["start_utc"] for row in csv.DictReader((out / "events.csv").open())}
    assert (times["0+0100"], times["024500"]) == ("2026-10-25T01:30:01.100+00:00", "")
    page = (out / "report.html").read_text()
    for words in ("Europe/Berlin", "came twice", "1 recording with no known start", "without 2 repeated", "2 cameras"):
        assert words in page


def test_saved_tracks_keep_their_times_rooms_and_cameras(watched, tmp_path):
    list(wardsight.watch(watched[0], out=tmp_path, timezone=BERLIN))
    assert read_rates(tmp_path) == read_rates(watched[0])


def test_tracks_of_a_live_source_go_by_their_own_times(tmp_path):
    path = shutil.copy(Path(__file__).with_name("released") / "tracks-1.tracks", tmp_path / "20260101120000.tracks")
    list(wardsight.watch(path, out=tmp_path / "out", room={path: "=1+1"}, timezone="Asia/Kolkata"))
    found = {(row["room"], row["hour"], row["label"]) for row in read_rates(tmp_path / "out") if row["events"] == "1"}
    assert found == {("'=1+1", "2027-01-04T14:00:00+05:30", label) for label in ("cough", "wave")}


def test_the_command_takes_a_start_a_zone_and_a_room(run, archive, tmp_path):
    path = archive / "bay/ch01_20261025024500.tracks"
    options = ["--start", f"{path}=2026-07-01 12:00", "--timezone", "America/New_York", "--room", "Bay 3"]
    done = run("watch", path, *options, "--out", tmp_path, "--json")
    assert [event["start_utc"] for event in done.records] == ["2026-07-01T16:00:01.100+00:00"]
    assert "America/New_York" in done.stderr
    assert {(row["room"], row["hour"]) for row in read_rates(tmp_path)} == {("Bay 3", "2026-07-01T12:00:00-04:00")}


def room_of(records):
    counter = RateCounter({record.source: Placement("ward", "camera") for record in records})
    for record in records:
        counter.add(record)
    return rates_of(counter.rooms()["ward"], BERLIN)


@given(st.lists(st.tuples(*[st.integers(0, 30)] * 4), min_size=1, max_size=6))
def test_however_a_camera_is_exported_each_moment_counts_once(exports):
    """Someone is there throughout, and coughs 5 s into every slot of 7 minutes. Each export has some dark slots."""
    records, seen = [], set()
    for name, (first, length, dark_from, dark_for) in zip("abcdef", exports, strict=False):
        slots = range(length + 1)
        dark = set(slots[dark_from + 1 :][:dark_for])
        seen |= {first + slot for slot in slots if slot not in dark}
        for slot in slots:
            span = 420 * slot, 420 * (slot + 1)
            records += [Gap(name, *span)] if slot in dark else [Visit(name, 1, *span), event(name, span[0] + 5)]
        records.append(summary(name, 420 * first, 420 * len(slots)))
    total = room_of(records).total
    assert (total.watched, total.readable, total.events["cough"]) == (4200 * len(seen), 4200 * len(seen), len(seen))


@pytest.mark.parametrize("first_found_it", [True, False])
def test_a_cough_that_the_end_of_an_export_cuts_counts_once(first_found_it):
    records = [replace(event("a", 59), end=60)] * first_found_it + [event("b", 9.4, label="sneeze")]
    assert room_of([*records, summary("a", 0, 60), summary("b", 50, 60)]).total.events.total() == 1


def test_a_sound_without_a_person_is_an_event_but_in_no_rate(tmp_path):
    sound_alone = Summary("b", 60, started=FIRST + HOUR, listened=60)
    heard = [event(name, 9, None, evidence="sound") for name in "ab"]
    write_outputs(
        tmp_path, [Visit("a", 1, 0, 900, listened=450), event("a", 1), *heard, summary("a", 0, 900), sound_alone]
    )
    seen, unseen = (row for row in read_rates(tmp_path) if row["label"] == "cough")
    assert [seen[name] for name in ("events", "events_without_person", "rate")] == ["2", "1", "4.0"]
    assert seen["listened_person_seconds"] == "450.0"
    assert [unseen[name] for name in ("events", "watched_seconds", "rate")] == ["1", "0.0", ""]


def test_a_file_with_a_wrong_year_adds_no_rows_for_the_years_between():
    assert len(room_of([summary("a", -300_000_000, 60), summary("b", 0, 60)]).hours) == 2


@pytest.mark.parametrize(
    ("options", "state"),
    [
        ({}, "steady"),
        ({"factor": 5}, "rising"),
        ({"fit": 100}, "steady"),
        ({"factor": 5, "listening_from": 29}, "learning"),
    ],
)
def test_the_trend_is_the_sites(options, state):
    room = room_of(list(month("ward", **options)))
    assert room.trend.state == state
    assert room.rising <= {date(2026, 3, 30), date(2026, 3, 31)}
    assert bool(room.rising) == (state == "rising")
    assert sum(hour.date() == date(2026, 3, 29) for hour in room.hours) == 23


@pytest.mark.slow
def test_an_archive_of_videos_agrees_with_their_labels(biisc, ffmpeg, tmp_path, caplog):
    rows = biisc(subject=["S009"], label=["cough", "sneeze", "wave"], pose=["standing"], view=["front"])
    clips = {row["label"]: row["file"] for row in rows}
    files = [  # the path, the time in its metadata, the clip's label, and the local hour that it falls in
        ("bay/ch01_20261024090000.mp4", "2026-11-02T10:11:12Z", "cough", "2026-10-24T09:00:00+02:00"),
        ("bay/ch01_20261024090000 (1).mp4", "2026-11-03T08:09:10Z", "cough", None),
        ("bay/ch01_20261025023000.mp4", "2026-10-25T01:30:00Z", "sneeze", "2026-10-25T02:00:00+01:00"),
        ("bay/ch01_20261025024000.mp4", "2026-10-25T02:40:00Z", "sneeze", None),
        ("bay/ch01_20261027090000.mp4", "1970-01-01T00:00:09Z", "wave", "2026-10-27T09:00:00+01:00"),
        ("hall/IMG_0001.mov", "2026-10-26T15:20:00Z", "cough", "2026-10-26T16:00:00+01:00"),
        ("2026-10-25/00/lounge/30.00.mp4", "2026-10-25T00:30:00Z", "wave", "2026-10-25T02:00:00+02:00"),
    ]
    for name, created, label, _ in files:
        (path := tmp_path / "archive" / name).parent.mkdir(parents=True, exist_ok=True)
        ffmpeg("-i", clips[label], "-c", "copy", "-metadata", f"creation_time={created}", path)
    with caplog.at_level(logging.WARNING, "wardsight"):
        list(wardsight.watch(tmp_path / "archive", out=tmp_path / "out", timezone="Europe/Berlin"))
    rows = [row for row in read_rates(tmp_path / "out") if row["events"] not in ("", "0")]
    either = {"sneeze": "cough"}  # they look alike without sound
    assert sorted(
        (row["room"], row["hour"], either.get(row["label"], row["label"]), row["events"]) for row in rows
    ) == sorted((Path(name).parent.name, hour, either.get(label, label), "1") for name, _, label, hour in files if hour)
    assert "024000.mp4: start unknown" in caplog.text
