"""The figures of History and Week agree with the store's rows, also when the clocks change."""

import sqlite3
import time
from collections import Counter
from contextlib import closing
from datetime import datetime, timedelta
from statistics import median
from zoneinfo import ZoneInfo

import pytest
import weeks
from hypothesis import given
from hypothesis import strategies as st
from scripted import SiteThread

from wardsight.site.store import periods
from wardsight.site.store.database import DAY, HOUR, Database

BERLIN = ZoneInfo("Europe/Berlin")
ROOMS = ("Room 1", "Room 2", "Removed")
CHANGES = [("2025-03-30", 23), ("2025-10-26", 25)]


def seconds(wall_time, days=0):
    return (datetime.fromisoformat(wall_time) + timedelta(days)).replace(tzinfo=BERLIN).timestamp()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its past ends two days after each change of the clocks. One of its cameras is new, and one has gone."""
    folder = tmp_path_factory.mktemp("site")
    for seed, (change, _) in enumerate(CHANGES):
        weeks.fill(folder / "wardsight-data", ROOMS, seconds(change, -35), seconds(change, 2), 4000, 400, seed)
    settings = "timezone = 'Europe/Berlin'\nretention.event_days = 36500\n"
    with SiteThread(folder, settings, (*ROOMS[:2], "New")) as running:
        yield running


@pytest.fixture(scope="module")
def rows(site):
    with closing(sqlite3.connect(site.data / "wardsight.db")) as db:
        db.row_factory = sqlite3.Row
        yield lambda table: db.execute(f"SELECT * FROM {table}").fetchall()


def watched(rows, rooms, since, until):
    spans = [row for row in rows("watched") if row["camera"] in rooms]
    return sum(max(min(row["end"], until) - max(row["start"], since), 0) for row in spans)


def rate(rows, rooms, since, until):
    hours = [row for row in rows("hours") if row["camera"] in rooms and since <= row["hour"] * HOUR < until]
    events = [row for row in rows("events") if row["camera"] in rooms and since <= row["start"] < until]
    return sum(row["counted"] for row in events) / (sum(row["readable_seconds"] for row in hours) / HOUR)


@pytest.mark.parametrize(("change", "hours"), CHANGES)
def test_history_agrees_with_the_store_on_the_day_that_the_clocks_change(site, rows, change, hours):
    since, until = seconds(change), seconds(change, 1)
    assert until - since == hours * HOUR
    end = f"{datetime.fromisoformat(change) + timedelta(1):%Y-%m-%dT%H:%M}"
    history = site.read("history", start=f"{change}T00:00", end=end, label="cough")
    rooms = {room["camera"]: room for room in history["rooms"]}
    for name in ROOMS:
        starts = [row["start"] for row in rows("events") if (row["camera"], row["label"]) == (name, "cough")]
        bins = Counter(int((start - since) / history["bin_seconds"]) for start in starts if since <= start < until)
        assert dict(rooms[name]["bins"]["cough"]) == bins
        assert rooms[name]["events"] == bins.total()
        assert rooms[name]["watched"] == pytest.approx(watched(rows, [name], since, until), abs=0.01)
        raised = [row for row in rows("alerts") if row["camera"] == name and since <= row["raised"] < until]
        assert len(rooms[name]["alerts"]) == len(raised)
    assert (rooms["New"]["events"], rooms["New"]["gaps"]) == (None, [[history["since"], history["until"]]])


@pytest.mark.parametrize(("change", "hours"), CHANGES)
def test_the_week_agrees_with_the_store_across_a_change_of_the_clocks(site, rows, change, hours):
    edges = [seconds(change, day) for day in range(-4, 4)]
    since, until = edges[0], edges[-1]
    doubted = next(row for row in rows("alerts") if row["raised"] > since and row["event"] and not row["outcome"])
    site.post(f"api/events/{doubted['event']}/review", json={"verdict": "dismissed"}).raise_for_status()
    week = site.read("week", first=f"{datetime.fromtimestamp(since, BERLIN):%Y-%m-%d}")
    assert [datetime.fromisoformat(edge).timestamp() for edge in week["edges"]] == edges

    def check(figures, rooms, start, end):
        own = [row for row in rows("alerts") if row["camera"] in rooms and start <= row["raised"] < end]
        kinds = Counter(row["kind"] for row in own)
        false = sum(row["outcome"] == "no fall" or row["id"] == doubted["id"] for row in own)
        assert [figures[name] for name in ("falls", "bed_exits", "false_alarms")] == [
            kinds["fall"],
            kinds["bed_exit"],
            false,
        ]
        assert figures["watched"] == pytest.approx(watched(rows, rooms, start, end) / len(rooms) / (end - start))
        assert figures["rate"] == pytest.approx(rate(rows, rooms, start, end))
        return own

    for day in range(6):
        check(week["days"][day], [*ROOMS, "New"], edges[day], edges[day + 1])
    for name in ROOMS:
        check(week["rooms"][name], [name], since, until)
        assert week["rooms"][name]["baseline"] == pytest.approx(rate(rows, [name], since - 28 * DAY, since))
    raised = check(week["total"], [*ROOMS, "New"], since, until)
    answers, times = week["answers"]["all"], [row["acknowledged"] - row["raised"] for row in raised]
    outcomes = Counter(row["outcome"] for row in raised)
    assert [answers[name] for name in ("alerts", "hurt", "not_hurt", "no_fall", "no_outcome")] == [
        len(raised), outcomes["hurt"], outcomes["not hurt"], outcomes["no fall"] + 1, outcomes[None] - 1,
    ]  # fmt: skip
    assert [answers["median_seconds"], answers["longest_seconds"]] == pytest.approx(
        [median(times), max(times)], abs=0.1
    )
    for unwatched in (week["rooms"]["New"], week["days"][6]):
        assert unwatched == dict.fromkeys(unwatched) | {"watched": 0}


def test_a_baseline_without_sound_is_not_set_beside_a_week_with_it(site):
    with closing(Database(site.data)) as database, database.writing() as db:
        first = int(seconds("2024-06-01") // HOUR)
        counts = [(hour, HOUR * (hour >= first), hour >= first) for hour in range(first - 600, first + 48)]
        db.executemany("INSERT INTO hours VALUES ('Room 1', ?, 'Room 1', 3600, 3600, 3600, 1, ?, ?)", counts)
    before, after = (site.read("week", first=first)["rooms"]["Room 1"] for first in ("2024-05-25", "2024-06-01"))
    assert [(each["rate"], each["baseline"]) for each in (before, after)] == [(1, 1), (1, None)]


def test_time_to_come_is_no_gap(site):
    week = site.read("week", first=f"{datetime.fromtimestamp(time.time() + 2 * DAY):%Y-%m-%d}")
    assert set(week["total"].values()) == {None}


@pytest.mark.parametrize(
    "query",
    [
        "history?start=2025-01-02T00:00&end=2025-01-01T00:00",
        "history?start=2025-01-01T00:00&end=2025-03-01T00:00",
        "history?start=2025-03-30T02:00&end=2025-03-30T03:00",
        "history?start=2025-01-01T00:00Z&end=2025-01-02T00:00",
        "week?first=9999-12-31",
        "week?first=2025-01-01&timezone=../etc",
    ],
)
def test_a_period_that_makes_no_sense_is_refused(site, query):
    assert site.get(f"api/{query}").status_code == 422


@given(st.dictionaries(st.integers(0, 60), st.integers(0, 20)), st.integers(0, 40), st.integers(0, 40))
def test_gaps_are_all_the_time_that_no_stretch_covers(lengths, since, length):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE watched (camera, start, end)")
        db.executemany("INSERT INTO watched VALUES ('a', ?, ?)", [(at, at + each) for at, each in lengths.items()])
        gaps = periods.gaps(db, "a", since, since + length)
    covered = {second for start, each in lengths.items() for second in range(start, start + each)}
    missed = sorted(set(range(since, since + length)) - covered)
    assert [second for start, end in gaps for second in range(start, end)] == missed
    assert periods.seconds_watched(gaps, since, since + length) == length - len(missed)


def test_a_removed_room_can_be_looked_at_whether_it_left_events_alerts_or_neither(tmp_path):
    for room, events in ("Coughs", 5), ("Quiet", 0):
        weeks.fill(tmp_path / "wardsight-data", [room], time.time() - DAY, time.time() - HOUR, events, falls=0)
    with SiteThread(tmp_path, "") as site:
        found = [len(site.read(kind, camera=room)) for room in ("Coughs", "Quiet") for kind in ("events", "alerts")]
    assert found == [5, 0, 0, 0]
