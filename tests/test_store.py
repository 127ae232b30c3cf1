import gzip
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import damage

import wardsight
from wardsight import Event, InputError
from wardsight.room.monitor import RoomMemory
from wardsight.site.config import Retention
from wardsight.site.store import (
    accounts,
    alerts,
    clock,
    counts,
    deliveries,
    events,
    integrity,
    maintenance,
    messages,
    room_state,
    snippets,
)
from wardsight.site.store.database import DAY, HOUR, VERSION, Database, utc_datetime
from wardsight.site.store.events import Selection

NOW = time.time() // HOUR * HOUR


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "wardsight-data")) as opened:
        yield opened


def add(db, label="cough", person=1, camera="Hall", ago=0):
    event = Event(
        camera,
        person,
        label,
        0,
        1,
        0.9,
        {label: 0.9},
        (0, 0, 9, 9),
        utc_datetime(NOW - ago),
        utc_datetime(NOW - ago + 1),
    )
    return events.get_event(db, events.add_event(db, event, camera))


def alert_of(event):
    times = dict.fromkeys(("raised", "announced"), event.end_utc)
    return alerts.Alert(
        id=event.id, kind="fall", camera=event.source, zone=None, text=event.source, event=event.id, **times
    )


def counted(db):
    return counts.hourly_counts(db, "Hall", int(NOW // HOUR) - 1, int(NOW // HOUR) + 1)[2].sum()


def test_a_coughing_fit_adds_two_and_reviews_correct_the_count(database):
    with database.writing() as db:
        fit, wave = [add(db) for _ in range(9)], add(db, "wave", person=2)
        assert counted(db) == 2
        events.review_event(db, wave, "relabelled", "sneeze", "kim")
        events.review_event(db, fit[5], "confirmed", None, "kim")
        assert counted(db) == 3
        events.review_event(db, fit[0], "dismissed", None, "kim")
        assert counted(db) == 2
        assert [tuple(row) for row in db.execute("SELECT coughs, sneezes FROM stays")] == [(8, 0), (0, 1)]


def test_pages_give_each_event_once_even_at_equal_times(database):
    with database.writing() as db:
        stored, seen = [add(db, ago=place % 3).id for place in range(11)], []
        while page := events.latest_events(db, Selection(camera="Hall"), 4, seen[-1] if seen else None):
            seen += page
    assert sorted(event.id for event in seen) == stored


def test_retention_takes_poses_first_and_erasure_leaves_no_trace(database):
    with database.writing() as db:
        for days, camera in ((1, "Hall"), (8, "Hall"), (91, "Hall"), (1, "Mrs Example's room")):
            event = add(db, camera=camera, ago=days * DAY)
            db.execute("INSERT INTO snippets VALUES (?, ?, ?)", (event.id, NOW - days * DAY, f"pose {event.id}"))
        alerts.save_alert(db, fall := alert_of(event))
    maintenance.expire(database, Retention(), NOW)
    with pytest.raises(InputError, match="no such camera"):
        maintenance.erase(database, "hall", 0, 1)
    with pytest.raises(InputError, match="earlier than"):
        maintenance.erase(database, camera, NOW, NOW - 1)
    with pytest.raises(InputError, match="acknowledge it first"):
        maintenance.erase(database, camera, 0, time.time() + 1)
    with database.writing() as db:
        alerts.save_alert(db, fall.model_copy(update={"acknowledged": fall.raised}))
    assert maintenance.erase(database, camera, 0, time.time() + 1) == 1
    with database.reading() as db:
        assert [(each.id, each.snippet) for each in events.all_events(db, Selection())] == [(2, False), (1, True)]
    left = b"".join(path.read_bytes() for path in database.path.parent.iterdir())
    assert [word in left for word in (b"pose 1", b"pose 2", b"pose 4", b"Example")] == [True, False, False, False]


def test_retention_keeps_a_fall_that_nobody_has_answered(database):
    with database.writing() as db:
        waiting, answered = (alert_of(add(db, "fall", ago=91 * DAY)) for _ in range(2))
        alerts.save_alert(db, waiting)
        alerts.save_alert(db, answered.model_copy(update={"acknowledged": answered.raised}))
    maintenance.expire(database, Retention(), NOW)
    with database.reading() as db:
        assert list(alerts.all_alerts(db, alerts.AlertSelection())) == [waiting]
        assert [event.id for event in events.all_events(db, Selection())] == [waiting.event]


@given(st.lists(st.tuples(st.integers(1, 60), st.sampled_from([0, 0, 0, -4000, -100, -3, 3, 100, 4000])), max_size=12))
def test_however_the_clock_jumps_nothing_is_erased_before_it_is_really_old(story):
    """Each step is the days that pass, and the days by which the clock then jumps."""
    with closing(sqlite3.connect(":memory:")) as db:
        for step in range(1, VERSION + 1):
            db.executescript(Path(clock.__file__).with_name(f"{step}.sql").read_text())
        real, shown, dated = 0, NOW, [(0, NOW)]
        clock.note_time(db, shown, None)
        for days, jump in [*story, (91, 0)]:
            real, shown = real + days * DAY, shown + (days + jump) * DAY
            assert clock.note_time(db, shown, days * DAY) == jump * DAY
            cutoff = clock.surely_older(db, shown, 90 * DAY)
            assert all(real - made >= 90 * DAY for made, date in dated if date < cutoff)
            dated.append((real, shown))
        assert cutoff == shown - 90 * DAY  # a jump holds retention back for no longer than its period


@pytest.mark.parametrize("how", ["is empty", "is missing", "holds no store"])
def test_a_store_that_has_been_emptied_is_refused(database, how):
    database.close()
    database.path.with_name("lock").touch()
    database.path.write_bytes(b"")
    if how == "is missing":
        database.path.unlink()
    elif how == "holds no store":
        with closing(sqlite3.connect(database.path)) as db:
            db.execute("VACUUM")
    with pytest.raises(InputError, match=f"{how}, so .* restore a backup"):
        Database(database.path.parent)


def test_no_commit_can_meet_a_checkpoint(database):
    """That is the condition of SQLite's WAL-reset bug. A second Database stands for another process."""
    with database.reading() as db, pytest.raises(sqlite3.OperationalError, match="readonly"):
        add(db)
    with closing(Database(database.path.parent)) as other, ThreadPoolExecutor() as threads:
        with database.exclusive():  # held until after a commit, and the checkpoint that SQLite may add to it
            checkpoints = [threads.submit(each.empty_log) for each in (database, other)]
            assert not wait(checkpoints, 0.3).done
        assert [each.result() for each in checkpoints] == [None, None]


def test_a_backup_is_sound_or_is_not_made(database, tmp_path):
    with database.writing() as db:
        stored = [add(db, ago=place).id for place in range(5)]
    database.close()
    damage(database.path, "events_by_label", "hidden")
    integrity.back_up(database, tmp_path / "copy" / "wardsight.db")
    with closing(Database(tmp_path / "copy")) as copy, copy.reading() as db:
        assert (integrity.find_damage(copy), bool(integrity.find_damage(database))) == (None, True)
        assert [each.id for each in events.latest_events(db, Selection(label="cough"), 9)] == stored
    damage(database.path, "events", "garbled")
    before = database.path.read_bytes()
    for attempt in (partial(integrity.back_up, path=tmp_path / "second"), integrity.mend):
        with pytest.raises(integrity.DamagedStoreError):
            attempt(database)
    assert (database.path.read_bytes(), (tmp_path / "second").exists()) == (before, False)


def test_a_review_takes_nothing_from_an_hour_whose_counts_were_erased(database):
    with database.writing() as db:
        kept = add(db)
    assert maintenance.erase(database, "Hall", NOW // HOUR * HOUR - 1, NOW - 0.01) == 0
    with database.writing() as db:
        add(db, person=2)
        events.review_event(db, kept, "dismissed", None, "kim")
        assert counted(db) == 1


def test_the_commands_back_up_export_and_manage_users(database, run, tmp_path):
    with database.writing() as db:
        add(db, camera="=1+1")
    token = run("site", "user", "uv", "--role", "robot", cwd=tmp_path).stdout.strip()
    assert [run("site", verb, verb, cwd=tmp_path).returncode for verb in ("backup", "export", "export")] == [0, 0, 2]
    assert (tmp_path / "export").read_text().splitlines()[1].startswith("1,'=1+1,'=1+1,1,cough,")
    assert len(token) > 40
    assert token.encode() not in (tmp_path / "backup").read_bytes()
    with closing(sqlite3.connect(tmp_path / "backup")) as copy:
        assert copy.execute("SELECT label, name, role FROM events, users").fetchall() == [("cough", "uv", "robot")]


def test_a_restored_backup_gives_out_no_id_again(database, tmp_path):
    integrity.back_up(database, tmp_path / "wardsight.db")
    with database.writing() as db:
        since = add(db)
    with closing(Database(tmp_path)) as restored:
        restored.resume()
        with restored.writing() as db:
            assert add(db).id > since.id


def test_a_store_of_version_1_opens_whole(tmp_path):
    released = Path(__file__).with_name("released") / "store-1.db.gz"
    (tmp_path / "wardsight.db").write_bytes(gzip.decompress(released.read_bytes()))
    with closing(Database(tmp_path)) as database, database.reading() as db:
        cursors = deliveries.load_cursors(db, "mqtt")
        waiting = [messages.messages_after(db, cursors[priority], priority) for priority in messages.Priority]
        fall, alert, cough = (each.body for batch in waiting for each in batch.values())
        assert (cough.reviewed_label, cough.start_utc, alert.event) == ("sneeze", utc_datetime(1799000000), fall.id)
        assert (alerts.open_alerts(db), len(snippets.get_snippet(db, fall.id))) == ({alert.id: alert}, 20)
        assert (list(room_state.contaminated_zones(db)), room_state.load_room(db, "Hall")[1]) == (["Bed"], 7)
        assert counts.hourly_counts(db, "Bed", 499722, 499723)[2] == [1]
        assert accounts.user_with_password(db, "kim", "only for this test").role == "reviewer"


def test_a_room_is_loaded_as_it_was_saved(database):
    people, down, lost = np.arange(12).reshape(3, 1, 4) / 12
    with database.writing() as db:
        room_state.save_room(db, "Hall", RoomMemory(people, down, lost), 7)
        memory, last_person = room_state.load_room(db, "Hall")
    assert (np.array_equal([memory.people, memory.down, memory.lost], [people, down, lost]), last_person) == (True, 7)


def test_a_newer_or_damaged_store_is_refused_and_left_alone(database, tmp_path):
    with database.writing() as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="needs a newer wardsight"):
        Database(database.path.parent)
    (tmp_path / "wardsight.db").write_text("notes" * 100)
    with pytest.raises(InputError, match="not a database"):
        Database(tmp_path)
    assert (tmp_path / "wardsight.db").read_text() == "notes" * 100


@pytest.mark.slow
def test_a_model_learns_from_exported_reviews_and_keeps_its_other_classes(database, sample, run, tmp_path):
    seen = list(wardsight.watch(sample))
    with database.writing() as db:
        for person, event in enumerate([each for each in seen if each.label in ("wave", "cough")] * 4):
            timed = {
                "person": person,
                "start_utc": utc_datetime(NOW + event.start),
                "end_utc": utc_datetime(NOW + event.end),
            }
            number = events.add_event(db, event := Event(**vars(event) | timed), "Hall")
            snippets.add_snippet(db, number, event, (1280, 290))
            verdict = "dismissed" if event.label == "wave" else "confirmed"
            events.review_event(db, events.get_event(db, number), verdict, None, "kim")
            db.execute("UPDATE snippets SET tracks = CAST(tracks || zeroblob(event) AS BLOB)")  # or they are copies
    assert run("site", "reviews", "reviews", cwd=tmp_path).returncode == 0
    done = run("train", "reviews", "--adapt", "--out", "model", cwd=tmp_path)
    assert "8 held-out reviews: 50.0% before, 100.0% after" in done.stdout, done.stderr
    kept = [event.label for event in wardsight.watch(sample, model=tmp_path / "model")]
    assert kept == [event.label for event in seen if event.label != "wave"]
