"""Ordinary faults lose no alert, and each shows on the page, in `/health` and to a receiver."""

import json
import shutil
import socket
import sqlite3
import threading
import time
from contextlib import ExitStack, closing

import httpx
import pytest
from jinja2 import Template
from rig import damage, wait_until
from scripted import SiteThread

from wardsight.site.store import accounts, integrity
from wardsight.site.store.database import DAY, Database
from wardsight.site.supervisor import Supervisor, Worker

SOON = "alerts.fault_seconds = 1\n"


def shows(site, hook, words, health="degraded"):
    wait_until(lambda: words in site.faults() and site.health() == health, 20)
    wait_until(lambda: any(words in each["text"] for each in hook.having(type="alert")), 20)


def sql(site, statement):
    with closing(sqlite3.connect(site.data / "wardsight.db")) as db, db:
        return db.execute(statement).fetchall()


def test_a_worker_that_dies_is_restarted_and_health_fails_until_it_works(hook, tmp_path, monkeypatch):
    with SiteThread(tmp_path, SOON + hook.table()) as site:
        with monkeypatch.context() as broken:
            broken.setattr(shutil, "disk_usage", lambda _: 1 / 0)
            shows(site, hook, "The store's writer failed with ZeroDivisionError", "failing")
            fall = site.fall()
        wait_until(lambda: site.health() == "ok" and hook.having(kind="fall"))
        assert sql(site, "SELECT id FROM alerts WHERE kind = 'fall'") == [(fall["id"],)]


def test_workers_stop_one_by_one_and_one_that_is_stuck_is_named():
    supervisor, release, finished = Supervisor(), threading.Event(), []
    supervisor.start(Worker("Stuck", lambda _: release.wait(), patience=0.05))
    supervisor.start(Worker("Other", lambda stop: stop.wait(), finish=lambda: finished.append(True)))
    supervisor.stop("Other")
    assert (wait_until(supervisor.faults), finished) == ({"Stuck": "Stuck is stuck"}, [True])
    release.set()
    supervisor.stop("Stuck")


def test_a_fall_is_announced_and_answered_from_memory_and_stored_later(hook, tmp_path):
    with SiteThread(tmp_path, hook.table()) as site:
        site.data.rename(tmp_path / "away")
        fall = site.fall()
        wait_until(lambda: hook.having(kind="fall"))
        shows(site, hook, "Nothing can be stored", "failing")
        site.post(f"api/alerts/{fall['id']}/outcome", json={"outcome": "hurt"}).raise_for_status()
        wait_until(lambda: hook.having(outcome="hurt"))
        (tmp_path / "away").rename(site.data)
        wait_until(lambda: site.health() == "ok" and hook.having(label="fall"))
    assert sql(site, "SELECT outcome, review FROM alerts JOIN events e ON e.id = event") == [("hurt", "confirmed")]
    assert len({each["message"] for each in hook.taken}) == len(hook.taken)


def test_a_fall_does_not_wait_for_a_store_that_another_program_has_locked(hook, tmp_path):
    with SiteThread(tmp_path, hook.table()) as site:
        with closing(sqlite3.connect(site.data / "wardsight.db")) as db:
            db.execute("BEGIN IMMEDIATE")
            site.happen("fall")
            [alert] = wait_until(lambda: hook.having(kind="fall"), 20)
        assert wait_until(lambda: sql(site, "SELECT id FROM messages WHERE alert")) == [(alert["message"],)]


def test_a_doubled_dot_in_a_host_is_named(hook, tmp_path):
    """Such a name cannot be encoded, so it is never looked up."""
    outputs = "[mqtt]\nhost = '127.0..1'\n[[webhooks]]\nname = 'typo'\nurl = 'http://localhost../'\n"
    with SiteThread(tmp_path, SOON + outputs + hook.table()) as site:
        site.fall()
        shows(site, hook, "The MQTT broker is not being reached: its host name is not valid")
        shows(site, hook, "typo at localhost.. is not being reached: its host name is not valid")
        assert hook.having(kind="fall")


def test_a_malformed_row_and_a_refused_cough_are_set_aside_and_hold_up_no_fall(hook, tmp_path):
    hook.answer = lambda _: 503
    with SiteThread(tmp_path, hook.table()) as site:
        for label in ("wave", "cough", "sneeze"):
            site.happen(label)
        wait_until(lambda: len(site.read("events")) == 3)
        sql(site, "UPDATE events SET scores = '{' WHERE label = 'wave'")
        hook.answer = lambda body: 400 if body.get("label") == "cough" else 200
        site.fall()
        wait_until(lambda: hook.having(kind="fall") and hook.having(label="sneeze"), 20)
        shows(site, hook, "is malformed in the store")
        shows(site, hook, "refused a message, which was set aside: it answers 400")
        assert [each["label"] for each in site.read("events")] == ["fall", "sneeze", "cough"]
        assert site.read("receivers")[0]["set_aside"] == 2
        hook.answer = lambda _: 200
        site.post("api/receivers/webhook main/resend").raise_for_status()
        wait_until(lambda: hook.having(label="cough") and site.read("receivers")[0]["set_aside"] == 1)
        for notice in site.read("alerts", kind="notice"):
            site.post(f"api/alerts/{notice['id']}/acknowledge")
        assert site.health() == "ok"


def test_a_fall_on_which_a_receiver_chokes_hides_no_later_one(hook, tmp_path):
    hook.answer = lambda body: 500 if body["id"] == 1 else 200
    with SiteThread(tmp_path, hook.table()) as site:
        first, second = site.fall(), site.fall()
        wait_until(lambda: hook.having(kind="fall", id=second["id"]), 20)
        hook.answer = lambda _: 200
        wait_until(lambda: hook.having(kind="fall", id=first["id"]))
    assert len(hook.taken) == 4


@pytest.mark.parametrize("while_running", [True, False])
def test_a_clock_that_jumps_erases_nothing_and_is_told_of(hook, tmp_path, monkeypatch, while_running):
    """The second case is a site that ran 100 days behind, and is started with the right time."""
    real_time = time.time
    with ExitStack() as running:
        site = running.enter_context(SiteThread(tmp_path, hook.table()))
        site.happen("cough")
        wait_until(lambda: hook.taken)
        if not while_running:
            running.close()
        monkeypatch.setattr(time, "time", lambda: real_time() + 100 * DAY)
        if not while_running:
            site = running.enter_context(SiteThread(tmp_path, hook.table()))
        shows(site, hook, "The clock has jumped 100 days ahead")
    assert sql(site, "SELECT label FROM events") == [("cough",)]


@pytest.mark.parametrize("how", ["hidden", "garbled"])
def test_damaged_indexes_are_mended_and_hide_no_fall(hook, tmp_path, how):
    with SiteThread(tmp_path, hook.table()) as site:
        first = site.fall()
    for [index] in sql(site, "SELECT name FROM sqlite_schema WHERE type = 'index'"):
        damage(site.data / "wardsight.db", index, how)
    with SiteThread(tmp_path, hook.table()) as site:
        with closing(Database(site.data)) as database:
            integrity.mend(database)  # as `site check` may, beside the running site
        second = site.fall()
        shows(site, hook, "The store was damaged, and has been mended")
        assert [each["id"] for each in site.read("status")["alerts"][:2]] == [second["id"], first["id"]]
        wait_until(lambda: hook.having(kind="fall", id=second["id"]))
    assert sql(site, "PRAGMA integrity_check") == [("ok",)]


def test_a_table_that_is_damaged_is_reported_and_falls_are_still_announced(hook, tmp_path):
    with SiteThread(tmp_path, hook.table()) as site:
        pass
    damage(site.data / "wardsight.db", "snippets", "garbled")
    with SiteThread(tmp_path, SOON + hook.table()) as site:
        site.fall()
        shows(site, hook, "The store is damaged and could not be mended", "failing")
        wait_until(lambda: hook.having(kind="fall"))


def test_no_message_number_comes_twice_even_from_a_new_store(hook, tmp_path):
    for _ in range(2):
        with SiteThread(tmp_path, hook.table()) as site:
            site.fall()
        shutil.rmtree(site.data)
    numbers = [each["message"] for each in hook.taken]
    assert (len(set(numbers)), sorted(numbers)) == (4, numbers)


def test_a_broker_that_denies_the_publish_keeps_its_backlog_and_home_assistant_fires_nothing_old(
    mosquitto, hook, tmp_path, monkeypatch
):
    def fired():
        entity = mosquitto.on("homeassistant/event/")[-1]
        template = Template(entity["value_template"])
        return [json.loads(template.render(value_json=each)) for each in mosquitto.on(entity["state_topic"])]

    monkeypatch.setattr("wardsight.site.store.messages.LATE", 2.0)
    mosquitto.allow("topic read #\ntopic write wardsight/status\n")
    with SiteThread(tmp_path, SOON + mosquitto.table + hook.table()) as site:
        with mosquitto.up():
            old = site.fall()
            shows(site, hook, "(Not authorized)")
            time.sleep(2)
        mosquitto.allow("topic #\n")
        with mosquitto.up():
            new = site.fall()
            wait_until(lambda: len(mosquitto.on("wardsight/events/")) == 2 and site.health() == "ok")
            alerts = wait_until(lambda: mosquitto.on("wardsight/alerts")[1:] and mosquitto.on("wardsight/alerts"))
    assert [(each["id"], each["late"]) for each in alerts[:2]] == [(old["id"], True), (new["id"], False)]
    ignored, event = fired()
    assert (ignored, event["event_type"], event["end_utc"]) == (
        {},
        "fall",
        mosquitto.on("wardsight/events/")[1]["end_utc"],
    )


def test_a_broker_can_be_spoken_to_in_mqtt_3(mosquitto, tmp_path):
    with mosquitto.up(), SiteThread(tmp_path, mosquitto.table + "version = 3\n") as site:
        fall = site.fall()
        assert wait_until(lambda: mosquitto.on("wardsight/alerts"))[0]["id"] == fall["id"]


def test_two_sites_on_one_prefix_are_named_and_the_one_that_is_left_is_online(mosquitto, hook, tmp_path):
    def statuses():
        return [body for _, topic, body in list(mosquitto.heard) if topic == "wardsight/status"]

    with mosquitto.up(), SiteThread(tmp_path, SOON + mosquitto.table + hook.table()) as site:
        wait_until(lambda: mosquitto.on("wardsight/site"))
        assert site.health() == "ok"
        with SiteThread(tmp_path / "other", mosquitto.table, ("Hall",)):
            shows(site, hook, "Another site uses the MQTT prefix wardsight")
        wait_until(lambda: statuses()[-2:] == ["offline", "online"])


def test_idle_connections_crowd_out_nobody_and_time_out(tmp_path, monkeypatch):
    with SiteThread(tmp_path, "") as site, ExitStack() as opened:
        fall, address = site.fall(), (site.base_url.host, site.base_url.port)
        starts = b"", b"GET /hea", b"POST /login HTTP/1.1\r\nHost: ward\r\nContent-Length: 9\r\n\r\n"
        for start in starts * 10 + (b"",) * 260:
            opened.enter_context(socket.create_connection(address)).sendall(start)
        with httpx.Client(base_url=site.base_url, headers=site.headers, trust_env=False) as nurse:
            assert nurse.post(f"api/alerts/{fall['id']}/acknowledge").status_code == 200
        monkeypatch.setattr("wardsight.site.web.connections.REQUEST_SECONDS", 0.2)
        for start in starts:
            (idle := opened.enter_context(socket.create_connection(address, 5))).sendall(start)
            assert idle.recv(1) == b""


def test_one_nurses_wrong_passwords_do_not_lock_out_her_colleague(tmp_path):
    with SiteThread(tmp_path, "") as site:
        with closing(Database(site.data)) as database, database.writing() as db:
            password = accounts.create_user(db, "kim", "reviewer", token=False)
        tries = [("Kim", "wrong")] * 5 + [("kim", password), ("admin", site.password)]
        answers = [site.post("login", data={"name": name, "password": typed}) for name, typed in tries]
        assert [each.status_code for each in answers] == [401] * 5 + [429, 303]


def test_a_monitor_may_ask_for_the_health_with_head(tmp_path):
    with SiteThread(tmp_path, "") as site:
        assert httpx.head(f"{site.base_url}health").status_code == 200
