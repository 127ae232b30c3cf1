"""Changing a running site, through the Set-up page's routes and in an editor."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler

import numpy as np
import pytest
from rig import PASSWORD, free_port, serving, token_for, wait_until
from scripted import SiteThread, with_cameras
from typer.testing import CliRunner

from wardsight.cli.main import app
from wardsight.room.monitor import RoomMemory
from wardsight.site.store.database import Database
from wardsight.site.store.room_state import save_room

ROOMS = "Room 1", "Room 2"
STREAM = f"rtsp://nurse:{PASSWORD}@127.0.0.1:9/ward"
SQUARE = [[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]


@pytest.fixture
def site(tmp_path):
    with SiteThread(tmp_path, "# Ours\n", ROOMS) as site:
        site.file = tmp_path / "site.toml"
        yield site


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """Its file holds secrets, and no test changes it."""
    folder = tmp_path_factory.mktemp("guarded")
    settings = f"[[cameras]]\nname = 'hall'\nsource = '{STREAM}/${{WARD_KEY}}?key={PASSWORD}'\n"
    settings += f"[[receivers]]\nname = 'kim'\nurl = 'ntfy://127.0.0.1:9/{PASSWORD}'\nkinds = 'test'\n"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WARD_KEY", "from-the-environment")
        with SiteThread(folder, settings) as site:
            site.file = folder / "site.toml"
            before = site.file.read_text()
            yield site
            assert site.file.read_text() == before


def save(site, kind, shown, address=None, **changes):
    body = {"form": shown["form"] | changes, "version": shown["version"], "address": address}
    return site.put(f"api/setup/{kind}/{shown['id']}", json=body)


def names(site):
    return [each["name"] for each in site.read("cameras")]


def audit(site):
    return [(each["user"], each["action"]) for each in site.read("audit")]


def test_cameras_are_changed_added_and_removed_while_another_has_no_gap(site, tmp_path):
    wait_until(lambda: all(each["frames"] > 5 for each in site.read("cameras")))
    frames = [each["frames"] for each in site.read("cameras")]
    second = site.read("setup")["cameras"][1]
    save(site, "cameras", second, zones=[{"name": "Bed 1", "polygon": SQUARE, "bed": True}]).raise_for_status()
    assert site.fall("Room 2")["zone"] == "Bed 1"
    assert site.read("setup")["shared_zones"] == {"Bed 1": list(ROOMS)}
    assert site.read("cameras")[1]["frames"] >= frames[1]  # a zone is redrawn with no restart
    save(site, "cameras", site.read("setup")["cameras"][1], sound=True).raise_for_status()
    assert site.fall("Room 2")["zone"] == "Bed 1"
    site.file.write_text(with_cameras(tmp_path, site.file.read_text(), ["Room 3"]))
    wait_until(lambda: names(site) == [*ROOMS, "Room 3"], 10)
    assert site.fall("Room 3")["camera"] == "Room 3"
    second = site.read("setup")["cameras"][1]
    site.delete(f"api/setup/cameras/{second['id']}", params={"version": second["version"]}).raise_for_status()
    assert names(site) == ["Room 1", "Room 3"]
    assert site.read("cameras")[0]["frames"] > frames[0]
    assert len(wait_until(lambda: site.read("cameras/Room 1/watched"))) == 1
    assert audit(site)[:4] == [
        ("admin program", "removed the camera Room 2"),
        ("the settings file", "added the camera Room 3"),
        ("admin program", "changed the camera Room 2: sound"),
        ("admin program", "changed the camera Room 2: zones"),
    ]
    assert site.file.read_text().startswith("# Ours\n")


def test_a_changed_camera_keeps_its_standing_alert(tmp_path):
    with SiteThread(tmp_path, "alerts.offline_seconds = 1") as site:
        (tmp_path / "Room 1").rmdir()
        [alert] = wait_until(lambda: site.read("status")["alerts"])
        save(site, "cameras", site.read("setup")["cameras"][0], sound=True).raise_for_status()
        time.sleep(1.2)
        assert site.read("status")["alerts"] == [alert]


def test_someone_who_is_out_of_sight_still_counts_after_a_camera_is_renamed(tmp_path):
    with closing(Database(tmp_path / "wardsight-data")) as database, database.writing() as db:
        save_room(db, "Room 1", RoomMemory(lost=[np.array([0.4, 0.4, 0.6, 0.6])]), 7)
    with SiteThread(tmp_path, "") as site:
        save(site, "cameras", site.read("setup")["cameras"][0], name="Hall").raise_for_status()
        assert [(each["name"], each["lost"]) for each in site.read("cameras")] == [("Hall", 1)]


def test_a_wrong_file_leaves_the_old_settings_and_says_why(site):
    right = site.file.read_text()
    site.file.write_text(right.replace("source", "sorce", 1))
    assert 'cameras."Room 1".sorce: no such setting' in wait_until(site.faults, 10)
    assert (site.fall()["camera"], site.health()) == ("Room 1", "degraded")
    refused = save(site, "cameras", site.read("setup")["cameras"][1], sound=True)
    assert "mend the settings file first" in refused.json()["detail"]
    assert "was refused" in audit(site)[0][1]
    site.file.unlink()
    wait_until(lambda: "No such file" in site.faults(), 10)
    site.file.write_text("name = 'Mended'\nhttp.port = 9\n" + right)
    wait_until(lambda: site.faults() == "Restart the site for the new http.port to take effect", 10)
    assert site.read("site")["name"] == "Mended"
    site.file.write_text(right)
    wait_until(lambda: not site.faults(), 10)


def test_no_edit_is_lost_when_admins_and_an_editor_save_at_once(site):
    first, second = site.read("setup")["cameras"]
    site.file.write_text("# Added in an editor\n" + site.file.read_text())
    edits = [(first, {"doors": [SQUARE]}), (first, {"bed_exit": "22-6"}), (second, {"sound": True})]
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda edit: save(site, "cameras", edit[0], **edit[1]), edits))
    assert sorted(answer.status_code for answer in answers) == [200, 200, 409]
    one, two = (each["form"] for each in site.read("setup")["cameras"])
    assert [bool(one["doors"]), bool(one["bed_exit"]), two["sound"]] == [answer.is_success for answer in answers]
    assert site.file.read_text().startswith("# Added in an editor\n# Ours\n")


def test_receivers_and_the_broker_follow_the_settings(hook, mosquitto, tmp_path):
    with mosquitto.up(), SiteThread(tmp_path, mosquitto.table) as site:
        wait_until(lambda: mosquitto.on("homeassistant/"))
        address = hook.url.replace("http", "json")
        site.post("api/setup/receivers", json={"form": {"name": "Kim"}, "address": f"{address}/a"}).raise_for_status()
        site.fall()
        wait_until(lambda: len(hook.taken) == 1)
        [kim] = save(site, "receivers", site.read("setup")["receivers"][0], tier=2).json()["receivers"]
        assert site.fall()["told"] == []
        assert site.delete(f"api/setup/receivers/{kim['id']}", params={"version": kim["version"]}).is_success
        assert [each["name"] for each in site.read("receivers")] == ["mqtt"]
        save(site, "cameras", site.read("setup")["cameras"][0], name="hall").raise_for_status()

        def retained():
            return {topic for topic, body in dict(each[1:] for each in list(mosquitto.heard)).items() if body}

        wait_until(lambda: [topic.split("/")[3] for topic in retained() if "_people/" in topic] == ["hall_people"])
        assert "offline" not in [body for _, _, body in mosquitto.heard]


def test_no_secret_is_shown(guarded):
    shown = guarded.read("setup")
    assert [each["address"] for each in (*shown["cameras"], *shown["receivers"])] == [
        "rtsp://127.0.0.1:9/ward/${WARD_KEY}",
        "Room 1.tracks",
        "ntfy://",
    ]
    assert not re.search(f"{PASSWORD}|from-the-environment", json.dumps(shown))


@pytest.mark.parametrize(
    ("kind", "address"),
    [
        ("cameras", "Room 1.tracks"),
        ("cameras", "site.toml"),
        ("cameras", "file://site.toml"),
        ("cameras", "concat:site.toml"),
        ("cameras", "rtsp://127.0.0.1:9/${WARD_KEY}"),
        ("cameras", "${WARD_KEY}"),
        ("receivers", "json://127.0.0.1:9/${WARD_KEY}"),
        ("receivers", "workflows://127.0.0.1:9/a/b?template=site.toml"),
        ("receivers", "workflows://127.0.0.1:9/a/b?format=text;%74emplate=site.toml"),
        ("receivers", "syslog://"),
    ],
)
def test_an_address_reaches_neither_the_servers_files_nor_its_environment(guarded, kind, address):
    answers = [
        save(guarded, kind, guarded.read("setup")[kind][0], address),
        guarded.post(f"api/setup/{kind}", json={"form": {"name": "new"}, "address": address}),
        guarded.post("api/setup/trial", json={"address": address}),
    ]
    assert {(answer.status_code, answer.json()["detail"].partition(":")[0]) for answer in answers} == {(422, "address")}


def test_a_playlist_cannot_name_a_file_on_the_server(guarded, clip, ffmpeg, tmp_path):
    ffmpeg("-i", clip, "-c", "copy", tmp_path / "own.ts")
    for name, segment in {"served": "own.ts", "local": (tmp_path / "own.ts").as_uri()}.items():
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:4,\n{segment}\n#EXT-X-ENDLIST\n"
        (tmp_path / f"{name}.m3u8").write_text(playlist)
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as url:
        trials = [guarded.post("api/setup/trial", json={"address": f"{url}/{it}.m3u8"}) for it in ("served", "local")]
    assert [trial.json()["works"] for trial in trials] == [True, False]


def test_a_new_address_takes_nothing_from_the_stored_one(tmp_path):
    with SiteThread(tmp_path, f"[[cameras]]\nname = 'hall'\nsource = '{STREAM}'\n") as site:
        save(site, "cameras", site.read("setup")["cameras"][0], name="porch").raise_for_status()
        assert STREAM in (tmp_path / "site.toml").read_text()
        save(site, "cameras", site.read("setup")["cameras"][0], "rtsp://nurse@127.0.0.1:10/ward").raise_for_status()
        assert PASSWORD not in (tmp_path / "site.toml").read_text() + str(audit(site))


@pytest.mark.parametrize("role", ["viewer", "reviewer", "robot"])
def test_only_an_admin_reaches_set_up(guarded, role):
    headers = {"Authorization": f"Bearer {token_for(guarded.data, role)}"}
    paths = guarded.read("openapi.json")["paths"]
    paths = {path: methods for path, methods in paths.items() if re.match("/api/(setup|users)", path)}
    routes = [(method, re.sub(r"\{\w+\}", "hall", path)) for path, methods in paths.items() for method in methods]
    assert len(routes) > 12
    assert {guarded.request(*route, headers=headers, json={}).status_code for route in routes} == {403}


def test_a_wrong_form_names_its_cause(guarded):
    hall = guarded.read("setup")["cameras"][0]
    assert "two are named" in save(guarded, "cameras", hall, name="room 1").json()["detail"]
    assert "by day or by night" in save(guarded, "cameras", hall, bed_exit="10-6").json()["detail"]
    assert "source" in save(guarded, "cameras", hall, source="site.toml").json()["detail"]


def test_users_are_added_changed_and_removed(guarded):
    made = guarded.post("api/users", json={"name": "uv", "role": "robot"}).json()
    headers = {"Authorization": f"Bearer {made['secret']}"}
    assert guarded.post("api/users", json={"name": "UV", "role": "admin"}).status_code == 422
    assert guarded.get("api/cameras", headers=headers).status_code == 403
    guarded.put("api/users/uv", json={"role": "viewer"}).raise_for_status()
    assert guarded.get("api/cameras", headers=headers).status_code == 200
    assert guarded.post("api/users/uv/secret").json()["token"]
    assert guarded.get("api/cameras", headers=headers).status_code == 401
    guarded.delete("api/users/uv").raise_for_status()
    users = {each["name"]: each["id"] for each in guarded.read("users")}
    assert "uv" not in users
    assert guarded.delete(f"api/users/{users['admin program']}").status_code == 422
    assert made["secret"] not in str(audit(guarded))


def test_check_tries_the_settings_and_each_camera(clip, sample, tmp_path, monkeypatch):
    monkeypatch.setattr("wardsight.cli.main.show_logs", lambda: None)  # it would keep the log from later tests
    sources = {"Hall": clip, "Day room": sample, "Porch": STREAM.replace(":9/", f":{free_port()}/")}
    tables = [f"[[cameras]]\nname = '{name}'\nsource = '{source}'\n" for name, source in sources.items()]
    (file := tmp_path / "site.toml").write_text("".join(tables))
    done = CliRunner().invoke(app, ["serve", str(file), "--check"])
    assert re.search(r"Hall: \d+ by \d+ pixels, and 10 pictures .*\nDay room: saved .*\nPorch: .*refused", done.stdout)
    assert repr(done.exception) == "WardsightError('these cameras would not be watched: Porch')"
    assert list(tmp_path.iterdir()) == [file]
