"""The Set-up and Camera check pages, in a real browser."""

import re
import tomllib

import pytest
from browsing import PHONE, dashboard, serious_findings
from playwright.sync_api import expect
from rig import PASSWORD, Served, wait_until
from scripted import SiteThread

from wardsight.site.camera_check import CheckSettings
from wardsight.site.setup.settings_file import SettingsFile

HOSTILE = '<script>"x"'


def tab_to(page, name):
    """Press Tab until the control with this name has the focus."""
    own_name = "(it = document.activeElement).ariaLabel ?? (it.labels?.[0] ?? it).textContent.trim()"
    for _ in range(80):
        if page.evaluate(own_name).startswith(name):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {name}")


def press(page, name, *keys):
    tab_to(page, name)
    for key in keys or ["Enter"]:
        page.keyboard.press(key)


def write(page, name, text):
    press(page, name, "Control+a")
    page.keyboard.insert_text(text)


@pytest.mark.live
def test_from_an_empty_folder_to_a_real_camera_with_a_bed_and_a_door_by_keyboard(browser, rtsp, data, tmp_path):
    (folder := tmp_path / "empty").mkdir()
    with (
        rtsp.up(),
        rtsp.playing(data / "urfall/videos/adl-01.mp4", "fps=10") as address,
        Served(folder, None) as site,
        dashboard(browser, site, "setup") as page,
    ):
        assert not list(folder.rglob("*.toml"))
        press(page, "Add a camera")
        write(page, "Name", "Room 1")
        write(page, "Address", re.sub("nurse:.*@", "", address))
        write(page, "Camera's user", "nurse")
        write(page, "Camera's password", PASSWORD)
        press(page, "Test")
        expect(page.locator("dialog")).to_contain_text("It works", timeout=30000)
        press(page, "Add it")
        expect(page.locator(".lines")).to_have_attribute("d", re.compile("^M"), timeout=120000)
        press(page, "Add a bed", "Enter", "Shift+ArrowRight")
        press(page, "Corner 1", "ArrowUp")
        press(page, "Add a door")
        assert not serious_findings(page)
        press(page, "Save")
        expect(page.locator("#setup-cameras li")).to_have_text(re.compile("Room 1.*1 bed, 1 door"))
        wait_until(lambda: site.read("cameras")[0]["frames"])
        [room] = site.read("site")["cameras"]
        assert room["zones"][0]["polygon"] == [[0.4, 0.44], [0.7, 0.45], [0.7, 0.75], [0.4, 0.75]]
        assert PASSWORD not in page.content() + site.log + str(site.read("audit"))
    with pytest.MonkeyPatch.context() as patch:  # what the next `wardsight serve` in this folder reads
        patch.chdir(folder)
        saved = SettingsFile(None).parse(SettingsFile(None).read())
        assert saved.data.resolve() == site.data
    assert [(each.source.location, len(each.beds), len(each.doors)) for each in saved.cameras] == [(address, 1, 1)]


def test_on_a_phone_shapes_are_dragged_and_turned_and_a_colleagues_edit_is_not_lost(browser, tmp_path):
    settings = "[[cameras]]\nname = 'hall'\nsource = 'rtsp://127.0.0.1:9/hall'\n"
    with SiteThread(tmp_path, settings) as site, dashboard(browser, site, "setup?camera=hall", viewport=PHONE) as page:
        page.click("text=Add a mask")
        box = page.locator(".canvas").bounding_box()
        page.get_by_label("Corner 2,").hover()
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] + 20, box["y"] - 20)
        page.mouse.up()
        page.get_by_label("Turn the picture").select_option("90")
        page.click("text=Add a bed")
        page.get_by_label("Name of this bed").fill("Bed 1")
        expect(page.get_by_text("This zone is shared with Room 1.")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.locator("nav").evaluate("nav => nav.scrollWidth <= nav.clientWidth")
        file = tmp_path / "site.toml"
        file.write_text(theirs := file.read_text().replace("name = 'hall'", "name = 'hall'\nsound = true"))
        page.click("button:text-is('Save')")
        expect(page.get_by_text("Not saved: someone else has changed hall")).to_be_visible()
        assert file.read_text() == theirs
        page.click("text=Keep mine")
        page.click("button:text-is('Save')")
        expect(page.locator("#shared-zones")).to_contain_text("Bed 1 is seen by hall, Room 1")
        hall = tomllib.loads(file.read_text())["cameras"][0]
        assert (hall["rotate"], hall["masks"]) == (90, [[[0.9, 0.7], [1, 1], [0.7, 0.9], [0.7, 0.7]]])


def test_receivers_users_and_a_camera_check_by_keyboard(browser, tmp_path, monkeypatch):
    monkeypatch.setattr("wardsight.site.camera_check.SETTINGS", CheckSettings(seconds=2.5))
    with SiteThread(tmp_path, "") as site, dashboard(browser, site, "setup") as page:
        press(page, "Add a receiver")
        write(page, "Name", HOSTILE)
        write(page, "Address", f"ntfy://127.0.0.1:9/{PASSWORD}")
        write(page, "Tier", "2")
        press(page, "All kinds", "Space")
        press(page, "Falls", "Space")
        assert not serious_findings(page)
        press(page, "Add it")
        expect(page.locator(".tier")).to_contain_text(f"within 2 min{HOSTILE}ntfy:// · Falls · all cameras")
        assert tomllib.loads((tmp_path / "site.toml").read_text())["receivers"][0]["name"] == HOSTILE
        press(page, "Add a user")
        write(page, "Name", "kim")
        press(page, "Add them")
        password = page.inner_text(".secret code")
        assert site.post("login", data={"name": "kim", "password": password}).status_code == 303
        expect(page.locator("#audit")).to_contain_text("admin made kim a reviewer")
        assert PASSWORD not in page.content()
        (tmp_path / "Room 1").rmdir()
        press(page, "Check: Room 1")
        page.wait_for_selector(".check")
        press(page, "Start the check")
        expect(page.locator(".check")).to_contain_text("Finished: 1 thing to put right", timeout=15000)
        expect(page.locator("[data-topic=light]")).to_contain_text("The room is too dark.")
        expect(page.locator("[data-topic=feet]")).to_contain_text("Not known")
        assert not serious_findings(page)
