"""A site on the sample tracks: access, the API and the dashboard."""

import io
import json
import re
import ssl
import zipfile
from urllib.parse import quote

import httpx
import pytest
from browsing import signed_in
from playwright.sync_api import expect
from rig import PASSWORD, Served, free_port, token_for, wait_until

from wardsight.site.web.guard import BURST

NAMES = ("<script>alert(1)</script>", "=1+1", "a/#")


@pytest.fixture(scope="module")
def site(sample, tmp_path_factory):
    sources = sample, sample, f"rtsp://nurse:{PASSWORD}@127.0.0.1:{free_port()}/ward?key={PASSWORD}"
    cameras = (
        f"[[cameras]]\nname = '{name}'\nsource = '{source}'\n" for name, source in zip(NAMES, sources, strict=True)
    )
    settings = "advice.activities = false\nalerts.repeat_seconds = 1\nalerts.offline_seconds = 1\n" + "".join(cameras)
    with Served(tmp_path_factory.mktemp("site"), settings) as served:
        wait_until(lambda: len(served.read("events", label="fall")) >= 2, 120)
        yield served


@pytest.fixture
def stranger(site):
    with httpx.Client(base_url=site.base_url, trust_env=False) as client:
        yield client


def routes(site):
    paths = site.read("openapi.json")["paths"]
    return [(method.upper(), re.sub("{.*}", "1", path)) for path, methods in paths.items() for method in methods]


def test_every_route_but_the_health_check_refuses_a_stranger(site, stranger):
    unlisted = [("GET", "/"), ("GET", "/static/main.js"), ("GET", "/api/openapi.json"), ("POST", "/logout")]
    for headers in ({}, {"Authorization": "Bearer guess"}, {"Cookie": "wardsight="}):
        answers = {
            path: stranger.request(verb, path, headers=headers).status_code for verb, path in routes(site) + unlisted
        }
        assert {path for path, status in answers.items() if status != 401} == {"/health"}
    assert stranger.get("health").json() == {"status": "degraded"}


def test_a_browser_may_keep_scripts_but_no_data(site):
    assert site.get("static/main.js").headers["Cache-Control"] == "private, no-cache"
    assert site.get("api/events").headers["Cache-Control"] == "no-store"


@pytest.mark.slow
def test_a_flood_of_requests_is_refused_for_that_user_alone(site, stranger):
    headers = {"Authorization": f"Bearer {token_for(site.data, 'robot', name='flooder')}"}
    answers = (stranger.get("api/nothing", headers=headers) for _ in range(4 * BURST))
    assert next(each for each in answers if each.status_code == 429).headers["Retry-After"] == "1"
    assert site.read("cameras")


def test_each_role_has_its_own_rights(site, stranger):
    def allowed(role):
        headers = {"Authorization": f"Bearer {token_for(site.data, role)}"}
        tried = [(verb, path) for verb, path in routes(site) if not path.endswith(("/stream", "/alerts/test"))]
        tried = [(verb, path.replace("/1", "/0")) for verb, path in tried]
        return {f"{v} {p}" for v, p in tried if stranger.request(v, p, headers=headers).status_code != 403}

    viewer, reviewer = allowed("viewer"), allowed("reviewer")
    assert allowed("robot") == {
        "GET /health", "GET /api/zones", "GET /api/zones/0/advice", "POST /api/zones/0/cleaned", "POST /api/evidence",
        "POST /api/password",
    }  # fmt: skip
    assert {route for route in viewer if not route.startswith("GET")} == {"POST /api/password"}
    assert viewer < reviewer
    assert not {"GET /api/audit", "DELETE /api/events/0"} & reviewer


@pytest.mark.parametrize("header", [{"Origin": "https://elsewhere.example"}, {"Sec-Fetch-Site": "same-site"}])
def test_another_site_cannot_post(site, header):
    assert [site.post(path, headers=header).status_code for path in ("api/alerts/test", "login")] == [403, 403]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("events/1/review", '{"verdict": "relabelled", "label": "juggling"}', 422),
        ("events/999999/review", '{"verdict": "confirmed"}', 404),
        (f"events/{10**30}/review", '{"verdict": "confirmed"}', 422),
        ("evidence", '{"camera": "=1+1", "person": 1, "temperature": 101}', 422),
        ("evidence", '{"camera": "\\ud800", "person": 1, "fever": true}', 422),
        ("evidence", "[" * 20_000, 413),
    ],
    ids=range(6),
)
def test_bad_input_gets_one_line(site, path, body, status):
    answer = site.post(f"api/{path}", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, type(answer.json()["detail"])) == (status, str)


def test_a_robot_asks_by_name_and_reports_a_zone_cleaned(site):
    advice = site.read(f"zones/{quote('a/#', safe='')}/advice")
    assert (advice["advice"], advice["reason"], advice["observed"]) == ("defer", "the camera is offline", None)
    zone = site.read("zones/=1+1/advice")
    assert zone["soiled"]
    assert zone["observed"] < zone["expires"]
    assert site.post(f"api/zones/{zone['id']}/cleaned", json={"began": "2020-01-01T00:00"}).json()["soiled"]
    wait_until(lambda: not site.post(f"api/zones/{zone['id']}/cleaned").json()["soiled"])
    assert site.read("audit")[0]["action"] == "reported =1+1 cleaned"


def test_outside_evidence_raises_the_support(site):
    first = site.read("flu")[0]
    who = {"camera": first["camera"], "person": first["person"]}
    site.post("api/evidence", json=who | {"temperature": 39}).raise_for_status()
    site.post("api/evidence", json=who | {"microphone_coughs": 2, "microphone_seconds": 60}).raise_for_status()
    [then] = [each for each in site.read("flu") if who.items() <= each.items()]
    assert (then["evidence"]["temperature"], then["evidence"]["microphone_coughs"]) == (39, 2)
    assert then["support"]["probability"] > 2 * first["support"]["probability"]


def test_the_stream_goes_on_from_the_last_message_seen(site):
    def next_after(number):
        with site.stream("GET", "api/stream", headers={"Last-Event-ID": str(number)}) as answer:
            return json.loads(next(line for line in answer.iter_lines() if line.startswith("data: "))[6:])["message"]

    first = next_after(0)
    assert next_after(first + 1) == first + 2


def test_time_not_watched_is_a_gap(site):
    watched, dead = (site.read(f"zones/{zone['id']}/trend") for zone in site.read("zones")[1:])
    assert watched["trend"]["state"] == "learning"
    assert sum(filter(None, watched["person_hours"])) > 5 / 3600
    assert set(dead["symptoms"]) == {None}
    assert [bool(site.read(f"cameras/{each['id']}/watched")) for each in site.read("cameras")] == [True, True, False]


def test_the_dashboard(site, chromium):
    wait_until(lambda: any(alert["kind"] == "fall" and alert["repeats"] for alert in site.read("alerts")))
    with signed_in(site, chromium, viewport={"width": 390, "height": 800}) as page:
        expect.set_options(timeout=30_000)
        expect(page.locator("#cameras h3")).to_have_text(NAMES)
        expect(page.locator("footer")).to_contain_text("research use only")
        expect(page.locator("#alerts .alert").first).to_contain_text("A fall in")
        expect(page.locator("#alerts")).to_contain_text("a/# is not being watched")
        expect(page.locator(".stage path").first).to_be_attached()
        expect(page.locator(".event animate").first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.evaluate("performance.getEntriesByType('resource').every(e => e.name.startsWith(origin))")
        page.get_by_role("button", name="Acknowledge").first.dispatch_event("click")
        wait_until(lambda: any(alert["acknowledged_by"] == "admin" for alert in site.read("alerts")))
        page.get_by_role("button", name="Dismiss").first.dispatch_event("click")
        expect(page.locator("#toast")).to_contain_text("dismissed")
        page.get_by_role("button", name="Menu").click()
        page.get_by_role("button", name="Send a test alert").click()
        expect(page.locator("#alerts")).to_contain_text("A test alert from admin")
        page.get_by_role("button", name="Menu").click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("[name=password]")).to_be_visible()
    table = zipfile.ZipFile(io.BytesIO(site.get("api/reviews.zip").content)).read("reviews/labels.csv").decode()
    assert table.splitlines()[1].split(",")[1] == "other"


def test_names_stay_text_and_no_password_is_anywhere(site):
    assert ",'=1+1,'=1+1," in site.get("api/events.csv").text
    assert 'wardsight_camera_up{camera="a/#"} 0.0' in site.get("metrics").text
    shown = [site.get(path).text for verb, path in routes(site) if verb == "GET" and not path.endswith("/stream")]
    stored = b"".join(path.read_bytes() for path in site.data.iterdir())
    assert not any(PASSWORD in text for text in (*shown, site.log))
    assert not any(secret.encode() in stored for secret in (PASSWORD, site.password))
    assert {path.name.partition("-")[0] for path in site.data.iterdir()} == {"wardsight.db", "reserve", "lock", "write"}


def test_a_slip_in_a_request_is_named_and_does_not_read_as_no_events(site):
    assert site.read("events?label=Cough") and site.get("api/events?label=coughs").status_code == 422
    assert "Content-Type" in site.post("api/events/1/review", content="{}", headers={"Content-Type": "text/plain"}).text


def test_a_second_site_cannot_share_the_store(site, run):
    done = run("serve", site.data.parent / "site.toml", "--port", 0)
    assert (done.returncode, "another wardsight" in done.stderr) == (2, True)


def test_over_tls_the_cookie_is_secure_guesses_are_stopped_and_a_signal_ends_it(certificate, sample, tmp_path):
    settings = f"http = {{certificate = 'crt', key = 'key'}}\n[[cameras]]\nname = 'Hall'\nsource = '{sample}'"
    with Served(tmp_path, settings, verify=ssl.create_default_context(cafile=certificate)) as site:
        cookie = site.post("login", data={"name": "Admin", "password": site.password}).headers["set-cookie"].lower()
        assert all(flag in cookie for flag in ("secure", "httponly", "samesite=strict"))
        tries = [site.post("login", data={"name": "admin", "password": each}) for each in (*"12345", site.password)]
        assert [each.status_code for each in tries] == [401] * 5 + [429]
        assert site.stop() == 0
