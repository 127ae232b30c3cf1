"""A site against a real broker, stream server and browser, all of which come and go."""

import http.server
import json
import resource
import signal
import sqlite3
import time
from contextlib import closing

import pytest
from browsing import signed_in
from playwright.sync_api import expect
from rig import PASSWORD, Served, receiver, serving, wait_until

pytestmark = pytest.mark.live


def stored(folder):
    with closing(sqlite3.connect(folder / "wardsight-data/wardsight.db")) as db:
        return {number for [number] in db.execute("SELECT id FROM events")}


def test_a_fall_over_rtsp_reaches_every_receiver_and_the_page_and_the_camera_comes_back(
    rtsp, mosquitto, ntfy, smtp, chromium, data, tmp_path
):
    clip, held = data / "urfall/videos/fall-01.mp4", "fps=10,noise=alls=4:allf=t"
    camera = f"[[cameras]]\nname = 'a/#'\nsource = '{rtsp.address}'\n"
    settings = "advice.activities = false\nalerts.offline_seconds = 3\n" + camera + mosquitto.table
    settings += receiver("Phone", ntfy.address(PASSWORD)) + receiver("Desk", smtp.address())
    expect.set_options(timeout=60_000)
    with mosquitto.up(), Served(tmp_path, settings) as site, signed_in(site, chromium) as page:
        with rtsp.up(), rtsp.playing(clip, held):
            expect(page.locator("#alerts .urgent").first).to_contain_text("A fall in a/#")
            fall = wait_until(
                lambda: [each for each in mosquitto.on("wardsight/events/a_") if each["label"] == "fall"]
            )[0]
            assert fall["id"] in stored(tmp_path)
            wait_until(lambda: "A fall in a/#" in [push["title"] for push in ntfy.on(PASSWORD)])
            wait_until(lambda: "A fall in a/#" in [subject for _, subject, _ in smtp.heard])
        expect(page.locator("#cameras .pill.state")).to_have_text("offline")
        wait_until(lambda: any(alert["kind"] == "offline" and not alert["resolved"] for alert in site.read("alerts")))
        with rtsp.up(), rtsp.playing(clip, f"{held},scale=640:360"):
            expect(page.locator("#alerts")).not_to_contain_text("not being watched")
        site.stop(signal.SIGKILL)
        expect(page.locator("#bar")).to_contain_text("No connection")
        wait_until(lambda: [body for _, topic, body in mosquitto.heard if topic == "wardsight/status"][-1] == "offline")
    entities = mosquitto.on("homeassistant/")
    assert {each["state_topic"] for each in entities} <= {topic for _, topic, _ in mosquitto.heard}
    assert len({each["unique_id"] for each in entities}) == 7
    assert PASSWORD not in site.log + str(mosquitto.heard)
    assert not any(mark in path.read_bytes() for path in site.data.iterdir() for mark in (b"JFIF\0", b"\x89PNG\r"))


def test_every_stored_event_is_delivered_through_outages_a_kill_and_a_full_disk(mosquitto, sample, tmp_path):
    posted = []

    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if len(posted) % 4 else 503)
            self.end_headers()

    with serving(Hook) as address:
        settings = f"[[cameras]]\nname = 'Hall'\nsource = '{sample}'\n[[webhooks]]\nurl = '{address}/{PASSWORD}'\n"
        with mosquitto.up():
            pass  # the listener's session begins
        with Served(tmp_path, settings + mosquitto.table) as site:
            wait_until(lambda: site.read("events") and "MQTT" in str(site.read("status")["faults"]))
        with mosquitto.up(), Served(tmp_path, settings + mosquitto.table) as site:
            assert site.read("zones/Hall/advice")["soiled"]
            wait_until(lambda: mosquitto.on("wardsight/events/"))
            resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            wait_until(lambda: site.get("health").status_code == 503)
            assert "Nothing can be stored" in site.read("status")["faults"][0]
            wait_until(lambda: any("Nothing can" in str(each["faults"]) for each in mosquitto.on("wardsight/site")))
            before = stored(tmp_path)
            wait_until(lambda: 'label="cough"} 1.0' in site.get("metrics").text)
            time.sleep(0.5)
            assert {each["id"] for each in mosquitto.on("wardsight/events/")} <= before
            resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            due = wait_until(lambda: stored(tmp_path) - before) | before
            wait_until(lambda: due <= {each["id"] for each in mosquitto.on("wardsight/events/")})
            wait_until(lambda: due <= {each["id"] for each in posted if each["type"] == "event"})
    assert {each["id"] for each in mosquitto.on("wardsight/events/")} <= stored(tmp_path)
    assert PASSWORD not in site.log
    assert max(len(json.dumps(each)) for each in posted) < 600  # no room for poses


def test_a_removed_camera_is_withdrawn_from_home_assistant(mosquitto, sample, tmp_path):
    def announced():
        latest = {topic: body for _, topic, body in list(mosquitto.heard) if topic.startswith("homeassistant/")}
        return {json.loads(body)["name"] for body in latest.values() if body}

    with mosquitto.up():
        for name in ("Old", "New"):
            with Served(tmp_path, f"[[cameras]]\nname = '{name}'\nsource = '{sample}'\n{mosquitto.table}"):
                wait_until(lambda name=name: f"{name} advice" in announced() and len(announced()) == 7)
    assert not any("Old" in each for each in announced())


def test_a_mask_hides_someone_and_a_frozen_picture_is_not_watched(clip, ffmpeg, data, tmp_path):
    ffmpeg("-i", data / "urfall/videos/adl-01.mp4", "-vf", "trim=end_frame=1,loop=90:1", tmp_path / "frozen.mp4")
    mask = "masks = [[[0.45, 0.25], [0.7, 0.25], [0.7, 0.9], [0.45, 0.9]]]\n"
    sources = {"open": clip, "masked": clip, "frozen": "frozen.mp4"}
    cameras = (f"[[cameras]]\nname = '{n}'\nsource = '{s}'\n{mask * (n == 'masked')}" for n, s in sources.items())
    with Served(tmp_path, "advice.activities = false\n" + "".join(cameras)) as site:
        wait_until(lambda: site.read("events", label="cough") and site.read("cameras")[2]["state"] == "frozen")
        assert {event["source"] for event in site.read("events")} == {"open"}
        assert site.read("cameras")[1]["frames"] > 30
        assert site.read("zones/frozen/advice")["advice"] == "defer"
