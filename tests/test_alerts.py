"""An alert's way to people and back, through a real ntfy, mail server and browser."""

import csv
import io
import json
import logging
import os
import re
import signal
import socket
import threading
import time
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx
import pytest
from browsing import signed_in
from playwright.sync_api import expect
from rig import PASSWORD, Hook, free_port, receiver, token_for, wait_until
from scripted import SiteProcess, SiteThread
from typer.testing import CliRunner

from wardsight.cli.main import app
from wardsight.site.store.database import Database


@pytest.fixture
def logged(caplog):
    """All that a program which calls `serve` would log at its most talkative."""
    caplog.set_level(logging.DEBUG)
    handler = logging.StreamHandler(text := io.StringIO())
    for name in ("", "wardsight"):
        logging.getLogger(name).addHandler(handler)
    yield text
    for name in ("", "wardsight"):
        logging.getLogger(name).removeHandler(handler)


def link_in(text):
    return re.search(r"Answer: (\S+)", text)[1]


def titles(ntfy, topic):
    return [message["title"] for message in ntfy.on(topic)]


def test_a_fall_reaches_a_phone_and_a_mailbox_and_one_tap_answers_it(ntfy, smtp, chromium, tmp_path):
    settings = "name = 'Ward 4'\ntimezone = 'Asia/Tokyo'\n" + receiver("Night phone", ntfy.address("night"))
    settings += receiver("Desk", smtp.address()) + receiver("Wing", ntfy.address("wing"), "cameras = ['Room 2']")
    with (
        SiteThread(tmp_path, settings, ("Room 1", "Room 2")) as site,
        signed_in(site, chromium, viewport={"width": 390, "height": 800}) as page,
    ):
        fall = site.fall()
        [push], [(_, subject, mail)] = wait_until(lambda: ntfy.on("night")), wait_until(lambda: smtp.heard)
        when = datetime.fromisoformat(fall["raised"]).astimezone(ZoneInfo("Asia/Tokyo"))
        assert push["title"] == subject == "Room 1: A fall in Bed 1"
        assert all(f"Ward 4, Room 1, Bed 1, at {when:%H:%M:%S} JST" in text for text in (push["message"], mail))
        assert not {"icon", "attachment"} & push.keys()
        expect(page.locator("#alerts")).to_contain_text("Calling Night phone, Desk")

        phone = page.context.browser.new_page()
        phone.goto(link_in(push["message"]))
        assert [httpx.request(verb, link_in(mail)).status_code for verb in ("GET", "HEAD")] == [200, 200]
        assert not site.read(f"alerts/{fall['id']}")["acknowledged"]
        phone.fill("[name=name]", "<@Zoë>")
        phone.get_by_role("button", name="I am going").click()
        wait_until(lambda: smtp.heard[-1][1] == "Answered by Zoë (Night phone): Room 1: A fall in Bed 1")
        phone.get_by_label("A fall, not hurt").check()
        phone.get_by_label("A note").fill("=1+1 <b>slid</b>")
        phone.get_by_role("button", name="Save").click()
        expect(page.locator("#answered")).to_contain_text("=1+1 <b>slid</b>")
        assert site.read(f"events/{fall['event']}")["review"] == "confirmed"
        assert "slid" not in phone.content()

        page.get_by_role("button", name="Change", exact=True).click()
        page.get_by_label("No fall").check()
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#answered .pill")).to_have_text("No fall")
        assert site.read(f"events/{fall['event']}")["review"] == "dismissed"
        assert (len(smtp.heard), ntfy.on("wing")) == (2, [])

        other = site.fall("Room 2")
        page.get_by_role("button", name="Menu").click()
        page.get_by_role("button", name="Send a test alert").click()
        expect(page.locator(".deliveries li")).to_have_text([re.compile(": arrived")] * 3)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        wanted = [{"outcome": "no fall"}, {"answered": False, "kind": "fall"}, {"camera": "room 2"}, {"until": "2020"}]
        found = [[each["id"] for each in site.read("alerts", **filters)] for filters in wanted]
        assert found == [[fall["id"]], [other["id"]], [other["id"]], []]
        assert site.get("api/alerts?camera=Room 3").status_code == 422
        exported = site.get("api/alerts.csv?answered=true").text
    [row] = csv.DictReader(exported.splitlines())
    assert (row["acknowledged_by"], row["outcome_by"], row["note"]) == (
        "Zoë (Night phone)",
        "admin",
        "'=1+1 <b>slid</b>",
    )
    assert 0 < float(row["answer_seconds"]) < 60
    command = ["site", "alerts", "--data", str(site.data), "--outcome", "No fall", "--kind", "Fall"]
    assert CliRunner().invoke(app, [*command, str(tmp_path / "alerts.csv")]).exit_code == 0
    assert (tmp_path / "alerts.csv").read_bytes().decode() == exported


def test_an_answer_that_is_taken_back_calls_again_until_there_is_an_outcome(ntfy, tmp_path):
    with SiteThread(tmp_path, receiver("Nurse", ntfy.address("nurse"))) as site:
        path = f"api/alerts/{site.fall()['id']}"
        for count, step in enumerate(("acknowledge", "reopen"), 1):
            wait_until(lambda count=count: len(ntfy.on("nurse")) == count)
            site.post(f"{path}/{step}").raise_for_status()
        wait_until(lambda: titles(ntfy, "nurse")[-1] == "Still unanswered: Room 1: A fall in Bed 1", 10)
        assert (site.read("status")["unanswered"], site.read("status")["answered"]) == (1, [])
        site.post(f"{path}/outcome", json={"outcome": "hurt"})
        assert site.post(f"{path}/reopen").status_code == 422


def test_the_second_tier_is_told_after_a_kill_and_its_answer_stops_it_everywhere(ntfy, hook, tmp_path):
    settings = "alerts = {escalate_seconds = 4, repeat_seconds = 1}\n" + hook.table()
    settings += receiver("Nurse", ntfy.address("nurse")) + receiver("Head", ntfy.address("head"), "tier = 2")
    with SiteProcess(tmp_path, settings) as site:
        raised = datetime.fromisoformat(site.fall()["raised"]).timestamp()
        wait_until(lambda: ntfy.on("nurse"))
        site.stop(signal.SIGKILL)
    assert not ntfy.on("head")
    with SiteThread(tmp_path, settings) as site:
        wait_until(lambda: "Still unanswered: Room 1: A fall in Bed 1" in titles(ntfy, "nurse"))
        push = wait_until(lambda: ntfy.on("head"))[0]
        assert hook.having(told=["Nurse", "Head"])[0]["heard"] >= raised + 4
        assert httpx.post(link_in(push["message"])).status_code == 303
        wait_until(lambda: hook.having(acknowledged_by="Head"))
        time.sleep(1.5)
        for topic in ("nurse", "head"):
            assert [each.startswith("Answered by Head") for each in titles(ntfy, topic)[-2:]] == [False, True]
        assert not site.read("status")["alerts"]


def test_a_fall_goes_ahead_of_a_backlog_while_others_refuse_and_hang(ntfy, hook, tmp_path):
    with SiteThread(tmp_path, hook.table()) as site:
        site.happen("cough")
    with closing(Database(site.data)) as database, database.writing() as db:
        many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)"
        db.execute(f"{many} INSERT INTO messages (event) SELECT 1 FROM n")
    release = threading.Event()
    with Hook(lambda _: 403).up() as refusing, Hook(lambda _: release.wait() and 200).up() as hanging:
        settings = refusing.table("refusing") + hanging.table("hanging") + hook.table()
        with SiteThread(tmp_path, settings + receiver("Nurse", ntfy.address("nurse"))) as site:
            wait_until(lambda: len(hook.taken) > 5)
            site.fall()
            [alert] = wait_until(lambda: hook.having(kind="fall"))
            wait_until(lambda: ntfy.on("nurse") and hook.having(label="fall"))
            raised = datetime.fromisoformat(alert["raised"]).timestamp()
            assert sum(raised < each["heard"] < alert["heard"] for each in hook.taken) < 1000
            assert {each["name"]: each["waiting"] for each in site.read("receivers")}["webhook main"] > 90_000
            assert not hanging.taken
            release.set()


def test_a_test_alert_tells_why_it_did_not_arrive_and_no_token_is_shown(ntfy, smtp, tmp_path, logged):
    with Hook(lambda _: 401).up() as locked:
        addresses = {
            "good": ntfy.address(PASSWORD),
            "closed": f"ntfy://{PASSWORD}@127.0.0.1:{free_port()}/{PASSWORD}?mode=private&auth=token",
            "locked": f"{locked.url.replace('http', 'json')}/{PASSWORD}",
            "unknown": smtp.address("nobody@ward.example"),
            "half": smtp.address("nurse@ward.example,nobody@ward.example"),
        }
        settings = "".join(receiver(name, url, "kinds = 'fall'") for name, url in addresses.items())
        with SiteThread(tmp_path, settings) as site:
            path = f"alerts/{site.post('api/alerts/test').json()['id']}/deliveries"
            wait_until(lambda: all(each["state"] != "waiting" for each in site.read(path)))
            assert {each["receiver"].split()[1]: (each["state"], each["cause"]) for each in site.read(path)} == {
                "good": ("arrived", None),
                "closed": ("failing", "no connection (Connection refused)"),
                "locked": ("failing", "it does not accept the login or token"),
                "unknown": ("failing", "the mail server answers 550"),
                "half": ("refused", "only some of its recipients have it, since the mail server answers 550"),
            }
            shown = [
                site.get(page).text for page in ("metrics", "api/status", "api/receivers", "api/site", "api/audit")
            ]
    assert len(smtp.heard) == 1
    assert not any(PASSWORD in text for text in (*shown, logged.getvalue()))
    assert not any(PASSWORD.encode() in path.read_bytes() for path in site.data.iterdir())


def test_a_receiver_is_checked_against_the_trusted_authorities(certificate, tmp_path, monkeypatch):
    with (
        Hook().up(certificate) as hook,
        SiteThread(tmp_path, receiver("Pager", hook.url.replace("http", "json"))) as site,
    ):
        site.fall()
        wait_until(lambda: "its certificate is not trusted" in site.faults())
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        wait_until(lambda: hook.taken)


def test_a_links_form_loses_neither_a_refused_note_nor_a_colleagues_outcome(ntfy, tmp_path):
    with SiteThread(tmp_path, receiver("Nurse", ntfy.address("nurse"))) as site:
        path = f"alerts/{site.fall()['id']}"
        link = link_in(wait_until(lambda: ntfy.on("nurse"))[0]["message"])
        httpx.post(link)
        refusal = httpx.post(link, data={"outcome": "hurt", "note": "<" + "é" * 1000, "name": "Zoë"})
        assert (refusal.status_code, refusal.headers["content-type"]) == (422, "text/html; charset=utf-8")
        for kept in ("over the limit of 1,000", '"hurt" checked', "&lt;" + "é" * 1000, 'value="Zoë"'):
            assert kept in refusal.text
        httpx.post(link, data={"outcome": "not hurt", "shown_outcome": ""})
        assert 'name="shown_outcome" value="not hurt"' in httpx.get(link).text
        site.post(f"api/{path}/outcome", json={"outcome": "hurt"})
        httpx.post(link, data={"outcome": "not hurt", "shown_outcome": "not hurt", "note": "slid"})
        assert site.read(path).items() >= {"outcome": "hurt", "note": "slid"}.items()


def test_a_forged_or_expired_link_is_refused(ntfy, tmp_path, monkeypatch, logged):
    with SiteThread(tmp_path, receiver("Nurse", ntfy.address("nurse"))) as site:
        site.fall(), site.fall()
        link = link_in(wait_until(lambda: ntfy.on("nurse"))[0]["message"])
        start, (number, expires, signature) = link.rpartition("/")[0], link.rpartition("/")[2].split("-")
        forged = f"2-{expires}-{signature}", f"{number}-{expires}0-{signature}", f"{number}-{expires}-{'0' * 32}", "a/b"
        assert {httpx.request(verb, f"{start}/{each}").status_code for each in forged for verb in ("GET", "POST")} == {
            403
        }
        monkeypatch.setattr("wardsight.site.web.answer.time", type("Later", (), {"time": lambda: int(expires) + 1}))
        refusal = httpx.post(link)
        assert (refusal.status_code, "Bed 1" in refusal.text) == (410, False)
        assert not site.read("alerts", answered=True)
    assert signature not in logged.getvalue()


def test_a_second_fall_does_not_wait_for_apprises_pause_between_mails(smtp, tmp_path, monkeypatch):
    monkeypatch.setattr("apprise.plugins.email.NotifyEmail.request_rate_per_sec", 25)
    with SiteThread(tmp_path, receiver("Desk", smtp.address())) as site:
        site.fall(), site.fall()
        wait_until(lambda: len(smtp.heard) == 2, 20)


def test_a_phone_that_was_out_of_reach_gets_each_alert_once_as_it_stands(hook, tmp_path):
    hook.answer = lambda _: 503
    with SiteThread(
        tmp_path, "alerts.repeat_seconds = 1\n" + receiver("Pager", hook.url.replace("http", "json"))
    ) as site:
        path = f"alerts/{site.fall()['id']}"
        wait_until(lambda: site.read(path)["repeats"])
        site.post(f"api/{path}/acknowledge")
        hook.answer = lambda _: 200
        wait_until(lambda: not site.read("receivers")[0]["waiting"])
    assert [each["title"] for each in hook.taken] == ["Answered by admin program: Room 1: A fall in Bed 1"]


def test_the_heartbeat_and_the_watchdog_stop_while_the_site_does_not_watch_store_or_deliver(
    hook, tmp_path, monkeypatch
):
    def told(words):
        while words not in (text := systemd.recv(4096).decode()):
            pass
        return text

    monkeypatch.setenv("NOTIFY_SOCKET", f"@wardsight-{free_port()}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, Hook().up() as monitor:
        systemd.bind(os.environ["NOTIFY_SOCKET"].replace("@", "\0"))
        systemd.settimeout(30)
        with SiteThread(tmp_path, f"heartbeat = {{url = '{monitor.url}', seconds = 1}}\n{hook.table()}") as site:
            assert "READY=1" in told("WATCHDOG=1")
            wait_until(lambda: monitor.taken)
            (tmp_path / "Room 1").rmdir()
            assert told("No camera") == "STATUS=No camera is being watched"
            beats = len(monitor.taken)
            hook.answer = lambda _: 500
            site.post("api/alerts/test")
            wait_until(site.faults)
            (tmp_path / "Room 1").mkdir()
            assert "WATCHDOG" not in told("it answers 500")
            site.data.rename(tmp_path / "away")
            site.fall()
            assert told("Nothing can be stored").splitlines()[1:] == ["EXTEND_TIMEOUT_USEC=60000000"]
            assert len(monitor.taken) == beats
            hook.answer = lambda _: 200
            (tmp_path / "away").rename(site.data)
            told("WATCHDOG=1")
            wait_until(lambda: len(monitor.taken) > beats)


def test_a_robot_follows_its_zones_advice_as_a_stream(tmp_path):
    with SiteThread(tmp_path, "") as site:
        robot = {"Authorization": f"Bearer {token_for(site.data, 'robot')}"}
        assert site.get("api/advice/stream?zone=Bed 9", headers=robot).status_code == 404
        wait_until(lambda: site.read("cameras")[0]["state"] == "online")
        with site.stream("GET", "api/advice/stream?zone=Bed 1", headers=robot) as answer:
            advice = (json.loads(line[6:]) for line in answer.iter_lines() if line.startswith("data: "))
            first = next(advice)
            site.happen("cough")
            assert [(each["zone"], each["soiled"]) for each in (first, next(advice))] == [
                ("Bed 1", False),
                ("Bed 1", True),
            ]
