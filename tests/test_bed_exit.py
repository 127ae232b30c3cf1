"""Made-up nights are played through the bed-exit rule, and through a site."""

import gzip
import json
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import httpx
import numpy as np
import pytest
from browsing import signed_in
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from rig import serving, token_for, wait_until

import wardsight
from wardsight import InputError
from wardsight.core.people import People
from wardsight.core.records import Disconnected
from wardsight.pipeline.observations import Opened, Seen
from wardsight.room.bed_exit import BedExitMonitor
from wardsight.site import camera_worker
from wardsight.site.alerts.manager import AlertManager
from wardsight.site.config import read_site
from wardsight.site.hours import parse_hours
from wardsight.site.outbox import Outbox
from wardsight.site.status import id_of
from wardsight.site.store import alerts
from wardsight.site.store.database import Database
from wardsight.site.store.writer import StoreWriter

RATE = 5
BED = [(0.45, 0.4), (0.95, 0.4), (0.95, 0.75), (0.45, 0.75)]
LYING, SITTING, STANDING = (0.5, 0.55, 0.9, 0.7), (0.55, 0.38, 0.7, 0.7), (0.55, 0.35, 0.67, 0.95)
FLOOR, DOOR, BEDSIDE = (0.45, 0.72, 0.85, 0.88), (0.02, 0.3, 0.14, 0.9), (0.74, 0.3, 0.86, 0.9)
VISITING = (0.75, 0.4, 0.9, 0.75)


def seen(people, fault=None):
    """Each person is a number, a box and a position. One whom the tracker has lost has no box."""
    boxes = {number: box for number, box, _ in people if box is not None}
    ids, xyxy = np.array(list(boxes), int), np.reshape(list(boxes.values()), (-1, 4)) * 1000
    poses, metre = np.zeros((len(ids), 33, 4)), np.zeros(len(ids))
    found = People(0, 0, (1000, 1000), ids, xyxy, poses, metre, datetime.now(UTC), fault=fault)
    return Seen(found, positions={number: position for number, _, position in people})


class Night:
    def __init__(self, **layout):
        self.now, self.exits, self.boxes = 0.0, [], []
        self.monitor = BedExitMonitor(lambda: self.now, **layout)

    def frame(self, *people, fault=None):
        self.now += 1 / RATE
        for found in self.monitor.update(seen(people, fault)):
            self.exits.append(found.position)
            self.boxes.append(found.box)

    def hold(self, seconds, *people, fault=None):
        for _ in range(round(seconds * RATE)):
            self.frame(*people, fault=fault)

    def walk(self, number, start, end, *others):
        for box in np.linspace(start, end, 3 * RATE):
            self.frame((number, box, "upright"), *others)

    def hidden(self, seconds):
        self.hold(1)
        self.now += seconds
        self.hold(1)


SLEEPER = (1, LYING, "lying")


@pytest.fixture(params=[[], [BED]], ids=["no zone", "a bed zone"])
def night(request):
    night = Night(beds=request.param)
    night.hold(15, SLEEPER)
    return night


@pytest.mark.parametrize(("box", "position"), [(SITTING, "sitting"), (STANDING, "upright"), (FLOOR, "floor")])
@pytest.mark.parametrize(("number", "lost"), [(1, 0), (2, 0), (2, 30), (2, 5 * 3600)])
def test_getting_up_is_one_exit_under_any_number(night, box, position, number, lost):
    night.hidden(lost)
    night.hold(1.5, (number, box, "unknown"))
    night.hold(2.4, (number, box, position))
    assert night.exits == [position]
    night.hold(20, (7, box, position))
    night.walk(7, STANDING, DOOR)
    assert night.exits == [position]


def test_lying_down_again_arms_it_again_and_getting_into_bed_is_no_exit(night):
    night.walk(1, STANDING, DOOR)
    night.hidden(300)
    night.walk(2, DOOR, STANDING)
    for seconds, box, position in [(9, SITTING, "sitting"), (4, LYING, "lying")] * 2 + [(10, LYING, "lying")]:
        night.hold(seconds, (2, box, position))
    assert night.exits == ["upright"]
    night.hold(3, (2, SITTING, "sitting"))
    assert night.exits == ["upright", "sitting"]


def test_turning_over_is_no_exit(night):
    for number in range(2, 12):
        night.hold(1.4, (number, LYING, "sitting"))
        night.hold(2, (number, LYING, "unknown"))
        night.hold(3, (number, LYING, "lying"))
    assert not night.exits


@pytest.mark.parametrize("patient", [[SLEEPER], [(1, LYING, "unknown")], []], ids=["lying", "unknown", "hidden"])
@pytest.mark.parametrize(("box", "position"), [(BEDSIDE, "upright"), (VISITING, "sitting")])
def test_a_nurse_or_a_visitor_is_no_exit_and_hides_none(night, patient, box, position):
    night.walk(2, DOOR, BEDSIDE, *patient)
    night.hold(10, (2, box, position), *patient)
    night.hold(30, *patient)
    night.hold(10, (3, box, position), *patient)
    assert not night.exits
    night.hold(3, (3, box, position), (4, SITTING, "sitting"))
    assert night.exits == ["sitting"]


def test_someone_who_appears_beside_the_sleeper_and_then_hides_them_is_no_exit(night):
    night.hold(4, SLEEPER, (2, BEDSIDE, "upright"))
    night.hold(20, (2, BEDSIDE, "upright"))
    assert not night.exits


def test_a_nurse_who_takes_over_the_sleepers_number_is_no_exit(night):
    night.walk(2, DOOR, STANDING, SLEEPER)
    night.hold(2, (1, STANDING, "lying"))
    night.hold(3, (1, STANDING, "upright"))
    night.walk(1, STANDING, DOOR)
    assert not night.exits


def test_an_old_box_that_lingers_hides_no_exit(night):
    night.hold(2.4, SLEEPER, (2, SITTING, "sitting"))
    night.hold(3, (2, SITTING, "sitting"))
    assert night.exits == ["sitting"]


def test_an_exit_keeps_its_bed_when_the_position_lags_behind_the_box():
    night = Night()
    night.hold(15, SLEEPER)
    night.hold(2.2, (1, (0.38, 0.35, 0.5, 0.95), "lying"))
    night.hold(3, (1, (0.38, 0.35, 0.5, 0.95), "upright"))
    assert np.allclose(night.boxes, [LYING])


@pytest.mark.parametrize("position", ["sitting", "upright", "floor"])
def test_someone_who_gets_up_while_the_tracker_has_lost_them_is_one_exit(position):
    night = Night()
    night.hold(15, SLEEPER)
    night.hold(150, (1, None, "lying"))
    night.hold(3, (1, None, position))
    assert night.exits == [position]
    night.walk(2, STANDING, DOOR)
    assert night.exits == [position]


def test_someone_who_is_lost_as_they_lie_down_is_a_sleeper():
    night = Night()
    night.walk(1, DOOR, STANDING)
    night.hold(1, (1, LYING, "sitting"))
    night.hold(15, (1, None, "lying"))
    night.hidden(3600)
    night.hold(3, (2, SITTING, "sitting"))
    assert night.exits == ["sitting"]


def test_a_lost_number_that_is_still_called_lying_hides_no_exit_and_fills_no_bed(night):
    stale = (1, None, "lying")
    night.hold(10, stale)
    night.hold(3, stale, (2, SITTING, "sitting"))
    assert night.exits == ["sitting"]
    night.walk(2, STANDING, DOOR, stale)
    night.hold(20, stale)
    night.hold(5, (3, BEDSIDE, "upright"))
    assert night.exits == ["sitting"]


def test_a_nurse_and_a_sleeper_do_not_get_each_others_position_while_lost(night):
    night.walk(2, DOOR, STANDING, (1, None, "lying"))
    night.hold(10, (2, STANDING, "upright"), (1, None, "upright"))
    night.hold(15, (2, None, "lying"), (1, None, "lying"))
    night.hold(5, (2, STANDING, "upright"))
    assert not night.exits


def test_time_not_watched_is_no_evidence_and_forgets_no_sleeper(night):
    night.hold(10, (1, SITTING, "sitting"), fault="frozen")
    night.monitor.update(Disconnected("no picture"))
    night.now += 600
    night.hold(1, (2, SITTING, "sitting"))
    assert not night.exits
    night.hold(1, (2, SITTING, "sitting"))
    assert night.exits == ["sitting"]


def test_someone_who_comes_through_a_door_by_the_bed_is_no_exit():
    night = Night(doors=[[(0.35, 0.2), (0.5, 0.2), (0.5, 1), (0.35, 1)]])
    night.hold(15, SLEEPER)
    night.hidden(600)
    night.hold(10, (2, (0.4, 0.3, 0.52, 0.9), "upright"))
    assert not night.exits


def test_neighbours_have_an_exit_each():
    night, shift = Night(), np.array([0.42, 0, 0.42, 0])
    night.hold(15, SLEEPER, (2, LYING - shift, "lying"))
    night.hidden(600)
    night.hold(5, (3, SITTING - shift, "sitting"))
    night.hold(5, (3, SITTING - shift, "sitting"), (4, STANDING, "upright"))
    assert night.exits == ["sitting", "upright"]


def test_a_marked_bed_that_passes_for_the_floor_is_a_bed():
    night = Night(beds=[BED])
    night.hold(15, SLEEPER)
    night.hold(15, (1, LYING, "floor"))
    assert not night.exits
    night.hold(3, (1, STANDING, "upright"))
    assert night.exits == ["upright"]


@given(
    st.lists(st.sampled_from(["hide", "turn", "nurse", "visitor", "sit up", "leave"]), max_size=6),
    st.integers(0, 2 * RATE),
    st.sampled_from([0, 20]),
    st.booleans(),
    st.integers(0, 2**32),
)
def test_any_night_has_one_alert_for_each_exit(story, lag, remembered, marked, seed):
    """Positions lag by some frames and are often unknown, boxes shake, and numbers change.

    remembered: the seconds for which a lost number keeps its last position.
    """
    random, fresh, numbers, history, last = np.random.default_rng(seed), count(1), {}, {}, {}

    class Noisy(Night):
        def frame(self, *people, fault=None):
            shown = []
            for who, box, position in people:
                if who not in history or random.random() < 0.03:
                    numbers[who] = next(fresh)
                history.setdefault(who, ["unknown"] * lag).append(position)
                late = history[who][-1 - lag] if random.random() > 0.2 else "unknown"
                shown.append((numbers[who], box + random.normal(0, 0.004, 4), late))
            for who in history.keys() - {each[0] for each in people}:
                del history[who]
            lost = [(number, None, was) for number, (at, was) in last.items() if self.now - at < remembered]
            last.update({number: (self.now, position) for number, _, position in shown})
            super().frame(*lost, *shown)

    night, exits, patient = Noisy(beds=[BED] * marked), 0, [SLEEPER]
    night.hold(15, SLEEPER)
    for scene in story:
        if scene == "hide":
            night.hidden(random.uniform(1, 3600))
            patient = []
        elif scene in ("nurse", "visitor"):
            night.walk(2, DOOR, BEDSIDE, *patient)
            night.hold(8, (2, BEDSIDE, "upright") if scene == "nurse" else (2, VISITING, "sitting"), *patient)
            night.walk(2, BEDSIDE, DOOR, *patient)
        else:
            night.hold(1 if scene == "turn" else 8, (1, SITTING, "sitting"))
            exits += scene != "turn"
            if scene == "leave":
                night.walk(1, STANDING, DOOR)
                night.hidden(200)
                night.walk(1, DOOR, STANDING)
                night.hold(4, (1, SITTING, "sitting"))
            night.hold(15, *(patient := [SLEEPER]))
        assert len(night.exits) == exits


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "22:00-06:00") for typed in ("22-6", "2200-0600", "22.00 \u2013 6.00", "22h-6h", "22h00-06h00")),
        *((typed, "22:00-06:00") for typed in ("10pm-6am", "From 10 P.M. to 6:00 a.m.", "22:00:00\xa0until 6am")),
        ("10:00-12:00", "10:00-12:00"),
        ("12am-12:30pm", "00:00-12:30"),
        ("24:00-5:00", "00:00-05:00"),
        (["12 noon-15:00", "9pm-midnight"], "12:00-15:00, 21:00-24:00"),
        *((typed, "00:00-24:00") for typed in (True, "Always", "0-24")),
        *((typed, "never") for typed in (False, "off")),
    ],
)
def test_hours_are_read_as_people_type_them(typed, meant):
    assert str(parse_hours(typed)) == meant
    assert parse_hours(meant) == parse_hours(typed)


@given(st.integers(0, 1439), st.integers(1, 1439))
def test_any_hours_last_as_long_as_they_say_on_either_clock(start, length):
    moments = [datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=start + minute) for minute in range(1440)]
    hours = parse_hours(f"{moments[0]:%I:%M %p} to {moments[length]:%I:%M %p}")
    assert [moment in hours for moment in moments] == [minute < length for minute in range(1440)]
    try:
        assert parse_hours(f"{moments[0]:%H:%M}-{moments[length]:%H:%M}") == hours
    except ValueError:
        assert {moments[0].hour, moments[length].hour} <= {10, 11, 12}


@given(st.text("0123456789:.-, apmhto\u2013\uff12\u0663", max_size=16))
def test_any_text_is_read_as_hours_or_refused(text):
    with suppress(ValueError):
        assert all(0 <= start < 1440 and 0 < end <= 1440 for start, end in parse_hours(text).spans)


@pytest.mark.parametrize(
    ("night", "hours"), [(datetime(2027, 3, 27, 12, tzinfo=UTC), 7), (datetime(2027, 10, 30, 12, tzinfo=UTC), 9)]
)
def test_hours_follow_the_clocks_when_they_change(night, hours):
    local = [(night + timedelta(minutes=minute)).astimezone(ZoneInfo("Europe/Berlin")) for minute in range(24 * 60)]
    on = [moment.strftime("%H:%M") for moment in local if moment in parse_hours("22:00-06:00")]
    assert (on[0], on[-1], len(on)) == ("22:00", "05:59", hours * 60)


CAMERA = '[[cameras]]\nname = "Room"\nsource = "rtsp://127.0.0.1:9/live"\n'
ZONE = f'[[cameras.zones]]\nname = "Bed 1"\npolygon = {json.dumps(BED)}\n'


def read(folder, text):
    (folder / "site.toml").write_text(text)
    return read_site(folder / "site.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f'{CAMERA}bed_exit = "{each}"', "by day or by night") for each in ("10-6", "9:00-5:00", "10:00-6am")),
        *((f'{CAMERA}bed_exit = "{each}"', "no time of day") for each in ("", "night", "22:00", "25-6", "13pm-6am")),
        (f'{CAMERA}bed_exit = "06:00-6am"', '"Room".bed_exit: .* ends when it starts'),
        (f"{CAMERA}bed_exit = [22, 6]", "in quotes"),
        (f"{CAMERA}bed_exit = 22:00-06:00", "put hours in quotes"),
        (f"{CAMERA}{ZONE}bed_exit = true", "add bed = true"),
        (f'{CAMERA}{ZONE}bed = true\nbed_exit = "9-5"', '"Bed 1".bed_exit: "9-5" could be'),
        (f'timezone = "EST"\n{CAMERA}', "timezone: give a name such as"),
    ],
)
def test_a_doubtful_setting_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_it_is_off_by_default_and_a_bed_overrides_its_camera(tmp_path):
    assert not read(tmp_path, f"{CAMERA}{ZONE}bed = true").bed_exit_zones
    around = '[[cameras.zones]]\nname = "Bay"\npolygon = [[0, 0], [1, 0], [1, 1], [0, 1]]\n'
    site = read(tmp_path, f'{CAMERA}bed_exit = "22-6"\n{around}{ZONE}bed = true\nbed_exit = false')
    found = [site.cameras[0].bed_exit_at(np.array(box)) for box in (LYING, DOOR)]
    assert [(zone, str(hours)) for zone, hours in found] == [("Bed 1", "never"), ("Bay", "22:00-06:00")]
    assert site.bed_exit_zones == ["Room", "Bay"]


def test_a_released_store_keeps_a_bed_exit_below_its_unanswered_fall(tmp_path):
    released = Path(__file__).with_name("released") / "store-1.db.gz"
    (tmp_path / "wardsight.db").write_bytes(gzip.decompress(released.read_bytes()))
    with closing(Database(tmp_path)) as database:
        site = read(tmp_path, CAMERA)
        manager = AlertManager(site, Outbox(writer := StoreWriter(database)))
        for kind in ("bed_exit", "offline"):
            manager.raise_alert(alerts.Cause(kind, "Room", "Bed 1"), kind)
        writer.write()
        reopened = AlertManager(site, Outbox(writer))
        assert [alert.kind for alert in reopened.open_alerts()] == ["fall", "bed_exit", "offline"]


@pytest.mark.live
def test_a_site_announces_an_exit_within_its_hours_until_it_is_acknowledged(tmp_path, monkeypatch, chromium, mosquitto):
    def observe(source, model, settings, stop):
        began = time.monotonic()
        yield Opened(live=True)
        for tick in count():
            if stop.wait(0.1):
                return
            frame = seen([SLEEPER if time.monotonic() - began < 12 else (2, SITTING, "sitting")])
            yield replace(frame, people=replace(frame.people, tick=tick))

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    monkeypatch.setattr(camera_worker, "observe", observe)
    posted, started, stop, broker = [], [], threading.Event(), mosquitto
    hour = datetime.now(ZoneInfo("Asia/Tokyo")).hour
    now, later = (f"{(hour + ahead) % 24:02}:00-{(hour + ahead + 2) % 24:02}:00" for ahead in (0, 3))
    camera = CAMERA.replace("rtsp://127.0.0.1:9/live", wardsight.__path__[0] + "/builtin/sample.tracks")
    with broker.up(), serving(Hook) as hook:
        (path := tmp_path / "site.toml").write_text(
            f'timezone = "asia/tokyo"\nalerts.repeat_seconds = 1\n{broker.table}[[webhooks]]\nurl = "{hook}"\n'
            f'{camera}{ZONE}bed = true\nbed_exit = "{now}"\n{camera.replace("Room", "Later")}bed_exit = "{later}"\n'
        )
        options = {"port": 0, "stop": stop, "ready": lambda *both: started.extend(both)}
        (thread := threading.Thread(target=wardsight.serve, args=[path], kwargs=options)).start()
        try:
            address, password = wait_until(lambda: started)
            headers = {"Authorization": f"Bearer {token_for(tmp_path / 'wardsight-data', 'viewer')}"}
            wait_until(lambda: any(each["repeats"] for each in posted))
            wait_until(lambda: broker.on("wardsight/site")[-1]["bed_exits"] == [id_of("Bed 1")])
            assert broker.on("wardsight/site")[-1]["unanswered"] == 0
            with signed_in(SimpleNamespace(base_url=address, password=password), chromium) as page:
                expect(page.locator("#alerts .urgent.bed_exit .what")).to_have_text(
                    ["Bed exit in Bed 1: someone has sat up"]
                )
                expect(page.locator("#cameras")).to_contain_text("Bed-exit alerts on: Bed 1")
                page.get_by_role("button", name="Acknowledge").dispatch_event("click")
                wait_until(lambda: posted[-1]["acknowledged_by"] and not broker.on("wardsight/site")[-1]["bed_exits"])
            with httpx.Client(base_url=address, headers=headers, trust_env=False) as client:
                [alert] = client.get("api/alerts").json()
                assert [each["bed_exit_on"] for each in client.get("api/cameras").json()] == [["Bed 1"], []]
                bed = client.get("api/site").json()["cameras"][0]["zones"][0]
                assert bed["bed_exit"] == str(parse_hours(now))
                assert 'wardsight_bed_exits_total{camera="Room",zone="Bed 1"} 1.0' in client.get("metrics").text
                assert "bed_exit" in client.get("api/openapi.json").text
        finally:
            stop.set()
            thread.join()
    assert (alert["kind"], alert["camera"], alert["zone"]) == ("bed_exit", "Room", "Bed 1")
    assert {each["id"] for each in broker.on("wardsight/alerts")} == {alert["id"]}
    assert "Bed 1 unanswered bed exit" in [each["name"] for each in broker.on("homeassistant/")]
