"""The dashboard in a real browser, on a real site whose cameras see what the tests say."""

import codecs
import csv
import re
import time
from contextlib import closing

import pytest
import weeks
from browsing import HIDE, LISTEN, PHONE, WALL, dashboard, loaded, serious_findings
from playwright.sync_api import expect
from rig import wait_until
from scripted import SiteThread

from wardsight.site.store import accounts
from wardsight.site.store.database import DAY, Database

pytestmark = pytest.mark.live

ROOMS = ("Room 1", "Room 2", '<img src=x onerror=alert(1)> "3" & co')


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    weeks.fill(folder / "wardsight-data", ROOMS, time.time() - 20 * DAY, time.time() - 60, events=600, falls=60)
    settings = "name = 'Ward <b>4'\ntimezone = 'Asia/Kolkata'\nalerts.floor_seconds = 3600\n"
    with SiteThread(folder, settings, ROOMS) as running:
        yield running


@pytest.fixture(scope="module")
def profile(browser, site):
    expect.set_options(timeout=10_000)
    with dashboard(browser, site) as first:
        first.context.add_init_script(LISTEN)
        first.reload()
        yield first


@pytest.fixture
def page(profile, site):
    """On Live, on a phone. Afterwards every alert is closed."""
    profile.set_viewport_size(PHONE)
    go(profile, "")
    yield profile
    status = site.read("status")
    for alert in status["alerts"] + status["answered"]:
        if alert["kind"] == "fall":
            site.post(f"api/alerts/{alert['id']}/outcome", json={"outcome": "not hurt"})
    expect(profile.locator(".alert")).to_have_count(0)


def go(page, at):
    page.evaluate("at => new Promise(done => (location.hash = at, setTimeout(done, 50)))", f"#/{at}")
    loaded(page)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(page, target, key="Enter"):
    """Reach it with Tab alone."""
    expect(target).to_be_visible()
    target.evaluate("element => (window.wanted = element)")
    for _ in range(150):
        if page.evaluate("document.activeElement === wanted"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError("out of the keyboard's reach")


def test_alerts_name_their_room_keep_their_place_and_none_is_out_of_sight_unannounced(site, page):
    def places():
        return page.eval_on_selector_all(".alert", "cards => cards.map(card => card.offsetTop)")

    cards = page.locator(".alert")
    first, second = site.fall(ROOMS[0]), site.fall(ROOMS[2])
    expect(cards.locator("b")).to_have_text([ROOMS[0], ROOMS[2]])
    before = places()
    button(cards.first, "Acknowledge").dblclick(delay=60)
    expect(cards.first).to_contain_text("admin is going")
    button(cards.first, "Undo").click()
    expect(page.locator("#bar")).to_contain_text("2 unanswered")
    assert site.read(f"alerts/{first['id']}")["acknowledged"] is None

    site.post(f"api/alerts/{first['id']}/outcome", json={"outcome": "no fall"})
    for _ in range(11):
        site.happen("fall", ROOMS[1])
    expect(page.locator("#bar")).to_contain_text(re.compile("12 unanswered.*longest wait under 1 min"))
    expect(cards.first).to_contain_text("Closed")
    assert places()[:2] == before
    hidden = page.locator("#bar button")
    covered = "cards => cards.filter(card => card.getBoundingClientRect().bottom > innerHeight).length"
    wait_until(lambda: int(hidden.inner_text().split()[0]) >= page.eval_on_selector_all(".alert", covered) > 0, 5)
    page.evaluate("scrollTo(0, 0)")
    page.mouse.click(340, before[1] + 40)
    wait_until(lambda: site.read(f"alerts/{second['id']}")["acknowledged"], 5)
    page.set_viewport_size(WALL)
    expect(hidden).to_have_count(0)


def test_a_fall_is_shown_and_sounded_in_ten_tabs_with_one_hidden_and_a_dialog_open(site, page):
    tabs = [page.context.new_page() for _ in range(9)]
    for tab in tabs:
        tab.goto(f"{site.base_url}#/none", wait_until="commit")
    for tab in tabs:
        loaded(tab)
    hidden = tabs[0]
    button(hidden, "Mute").press("Shift")  # a browser lets only a page that was touched make sound
    hidden.evaluate(f"() => {{ {HIDE} }}")
    button(page, "Menu").click()
    button(page, "Change password").click()
    page.get_by_label("Old password").fill("secret")
    for tab in (page, hidden):
        tab.evaluate("chimes.length = 0")

    site.fall()
    for tab in (page, *tabs):
        expect(tab).to_have_title(re.compile(r"^⚠ \(1\) Room 1: A fall in Bed 1"))
    assert all(tab.evaluate("chimes.length") for tab in (page, hidden))
    heard = hidden.evaluate("chimes.length")
    wait_until(lambda: hidden.evaluate("chimes.length") > heard, 5)
    button(page.locator(".alert"), "Acknowledge").click()
    expect(tabs[-1].locator(".alert")).to_contain_text("admin is going")
    for tab in tabs:
        tab.close()

    button(page, "Cancel").click()
    button(page, "Menu").click()
    button(page, "Change password").click()
    expect(page.get_by_label("Old password")).to_have_value("")
    page.keyboard.press("Escape")


def test_the_question_behind_room_checked_holds_up_no_alert(site, page):
    site.fall()
    press(page, button(page.locator(".room").first, "Room checked"))
    site.fall(ROOMS[1])
    expect(page.locator("#bar")).to_contain_text("2 unanswered")
    press(page, button(page, "Yes, nobody is hidden"))
    wait_until(lambda: "found nobody hidden at Room 1" in str(site.read("audit")), 5)


def test_mute_is_remembered_and_a_request_that_fails_at_the_start_is_told_and_tried_again(site, page):
    button(page, "Mute").click()
    site.fall()
    page.route(re.compile(r"/api/(site|events)"), lambda route: route.abort())
    page.reload()
    expect(page.locator("#silent")).to_contain_text("This screen is muted")
    expect(page.locator(".alert")).to_contain_text("A fall in Bed 1")
    expect(page.locator("main")).to_contain_text("Trying again")
    page.unroute_all()
    page.route(re.compile("/api/events"), lambda route: route.fulfill(status=502, body="<html>"))
    expect(page.locator("main .problem")).to_have_text("Not loaded: the site answered 502. Trying again.")
    page.unroute_all()
    expect(page.locator(".event").first).to_contain_text("Fall")
    assert not page.evaluate("chimes.length")
    button(page, "Turn sound on").click()
    wait_until(lambda: page.evaluate("chimes.length"), 5)

    page.route(re.compile("chart.js"), lambda route: route.abort())
    page.reload()
    expect(page.locator("#starting")).to_contain_text("Alerts are not shown")
    page.unroute_all()
    expect(page.locator(".alert")).to_be_visible()


def test_a_sign_in_is_renewed_and_one_that_ends_sounds_and_says_so(site, browser):
    def expires(db):
        return db.execute("SELECT expires FROM keys WHERE user = 'kim'").fetchone()[0]

    with closing(Database(site.data)) as database:
        with database.writing() as db:
            password = accounts.create_user(db, "kim", "viewer", token=False)
        with dashboard(browser, site, "week", "kim", password) as page, database.reading() as db:
            expect(page.locator("nav [aria-current]")).to_have_text("Week")
            expect(page.locator("nav a")).to_have_text(["Live", "History", "Week"])
            signed_in = db.execute("SELECT time FROM audit WHERE user = 'kim'").fetchone()[0]
            wait_until(lambda: expires(db) > signed_in + accounts.SESSION + 0.5, 5)
            page.evaluate(f"() => {{ {LISTEN} }}")
            page.keyboard.press("Shift")
            with database.writing() as writing:
                accounts.set_password(writing, "kim", password)
            expect(page.locator("#bar")).to_contain_text("Signed out Alerts are not shown")
            expect(page).to_have_title(re.compile("Signed out"))
            wait_until(lambda: page.evaluate("chimes.length"), 5)
            page.get_by_role("link", name="Sign in").click()
            expect(page.locator("[name=password]")).to_be_visible()


def test_reviews_and_erasures_reach_the_screen_and_none_is_overwritten_unseen(site, page):
    site.happen("cough", ROOMS[1])
    [event] = wait_until(lambda: [each for each in site.read("events", limit=1) if each["label"] == "cough"])
    path, card = f"events/{event['id']}", page.locator(".event").first
    expect(card.locator("h3")).to_have_text("Cough")
    site.post(f"api/{path}/review", json={"verdict": "confirmed"})
    expect(card.locator(".pill")).to_have_text("confirmed")

    press(page, button(card, "Relabel"))
    page.keyboard.press("ArrowDown")
    assert site.read(path)["review"] == "confirmed"
    press(page, button(page, "Save"))
    expect(card.locator(".pill")).to_contain_text("really")
    button(page.locator("#toast"), "Undo").click()
    expect(card.locator(".pill")).to_have_text("confirmed")
    press(page, button(card, "Take back"))
    expect(card.locator(".pill")).to_have_count(0)

    page.route(re.compile(r"/api/events\?"), lambda route: route.abort())
    site.post(f"api/{path}/review", json={"verdict": "cannot tell"})
    button(card, "Dismiss").click()
    expect(page.locator("#toast")).to_contain_text("someone has changed its review meanwhile")
    assert site.read(path)["review"] == "cannot tell"
    page.unroute_all()
    site.delete(f"api/{path}")
    expect(card.locator("h3")).not_to_have_text("Cough")


def test_the_filters_live_in_the_address_and_the_export_follows_them(site, page):
    go(page, "history")
    press(page, button(page, "7 days"))
    page.get_by_role("combobox", name="Label").select_option("cough")
    press(page, button(page.locator("#timelines"), ROOMS[2]))
    expect(page.locator("#timelines li")).to_have_count(1)
    page.reload()
    with page.expect_download() as saved:
        press(page, page.get_by_role("link", name="Events as CSV"))
    assert saved.value.path().read_bytes().startswith(codecs.BOM_UTF8)
    rows = list(csv.DictReader(saved.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert {(row["source"], row["label"]) for row in rows} == {(ROOMS[2], "cough")}
    expect(page.locator("#timelines li")).to_contain_text(f"{len(rows)} events")
    button(page, "Reviews as a data set").click()
    expect(page.locator("#toast")).to_contain_text("there is nothing for a data set")

    go(page, "history?start=2020-01-01T00:00")
    expect(page.locator("#timelines li")).to_have_text([f"{room}Not watched" for room in ROOMS])
    go(page, "history?camera=Nowhere")
    expect(page.locator("main .problem")).to_contain_text("there is no such camera")


@pytest.mark.parametrize("at", ["history?start=", "week?first="])
def test_a_date_in_the_address_is_shown_or_said_to_be_wrong(page, at):
    go(page, f"{at}2026-02-28")
    expect(page.locator("main input").first).to_have_value(re.compile("^2026-02-28"))
    for wrong in ("2026-02-30", "28/02/2026"):
        go(page, at + wrong)
        expect(page.locator("main .problem")).to_contain_text(wrong)


def test_the_week_prints_on_one_sheet_and_shows_no_zero_for_time_not_watched(page):
    go(page, "week")
    expect(page.locator("#rooms tbody th")).to_have_text(ROOMS)
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 1
    go(page, "week?first=2020-01-01")
    expect(page.locator(".figure-text")).to_have_text(["\N{EN DASH}"] * 4 + ["0%"])


@pytest.mark.parametrize(("size", "scheme"), [(PHONE, "light"), (WALL, "dark")])
def test_every_page_can_be_read_and_an_alert_answered_by_keyboard(site, page, size, scheme):
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    fall, _ = site.fall(), site.fall(ROOMS[2])
    press(page, button(page.locator(".alert").first, "Acknowledge"))
    press(page, button(page.locator(".alert").first, "Outcome"))
    page.keyboard.press("Space")
    assert not serious_findings(page)
    page.get_by_label("A fall, hurt").press("Enter")
    wait_until(lambda: site.read(f"alerts/{fall['id']}")["outcome"] == "hurt", 5)
    for at in ("history", "week", ""):
        go(page, at)
        assert at == "" or not serious_findings(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert not page.locator("img").count()
    expect(page.locator("h1")).to_have_text("Ward <b>4")
