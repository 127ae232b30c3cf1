"""The labelling page in a real browser, on the real model."""

import queue
import shutil
import threading
from contextlib import closing, contextmanager
from dataclasses import replace

import httpx
import numpy as np
import pytest
from browsing import PHONE, serious_findings
from playwright.sync_api import expect

import wardsight
from wardsight.sources.trackfile import TrackWriter, read_tracks
from wardsight.training.datasets.reading import read_samples

pytestmark = pytest.mark.live

COUGHS, WAVES, BOTH, STANDS = ({1}, 0, 60), ({2}, 20, 85), ({1, 2}, 0, 85), ({2}, 20, 33)
"""These are people of the sample, with their first and last ticks."""


def cut(sample, path, people, first, last, shift=0):
    with closing(TrackWriter(path)) as writer:
        for frame in read_tracks(sample):
            if first <= frame.tick < last:
                own = frame.only(np.isin(frame.ids, list(people)))
                moved = {"xyxy": own.xyxy + np.array([shift, 0] * 2), "poses": own.poses + np.array([shift, 0, 0, 0])}
                writer.add(replace(own, tick=frame.tick - first, size=(520, 290), **moved))


@contextmanager
def served(folder, **options):
    stop, addresses = threading.Event(), queue.Queue()
    options |= {"stop": stop, "ready": addresses.put}
    (thread := threading.Thread(target=wardsight.label, args=[folder], kwargs=options)).start()
    try:
        yield addresses.get(timeout=60)
    finally:
        stop.set()
        thread.join()


@contextmanager
def opened(browser, address):
    expect.set_options(timeout=60_000)
    with browser.new_context() as context:
        errors = []
        context.on("weberror", lambda failure: errors.append(failure.error))
        page = context.new_page()
        page.goto(address)
        press(page)
        yield page
        assert not errors


def press(page, *keys):
    """Press keys as fast as can be, and wait until they are done and the clip has been watched."""
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_selector("main:has([data-pending='0']):has([data-watched=true]):not(:has(.stage p))", timeout=60_000)
    page.wait_for_function("() => document.querySelector('[type=range]').max > 0")


def go_to(page, second):
    if page.get_by_role("button", name="Pause").count():
        page.keyboard.press("Space")
    page.get_by_label("Playhead").fill(str(second))


def events(page):
    return page.locator(".events li").all_inner_texts()


def test_keys_label_a_clip_and_a_reload_loses_nothing(browser, sample, tmp_path):
    cut(sample, tmp_path / "<i>.tracks", *BOTH)
    with served(tmp_path) as address, opened(browser, address) as page:
        assert not serious_findings(page)
        press(page, "Enter")
        assert [each.label for each in read_samples(tmp_path)] == ["cough"]  # and not the wave, which is only proposed
        press(page, "x")
        before = events(page)
        page.reload()
        press(page)
        assert (events(page), page.locator("h1").inner_text()) == (before, "<i>.tracks")
        press(page, "z", "l")
        page.keyboard.type("Greeting")
        press(page, "Enter")
        assert [each.label for each in read_samples(tmp_path)] == ["cough", "greeting"]
        press(page, "Delete", "e")
        expect(page.get_by_role("status")).to_contain_text("this clip has labelled events")
    assert [each.label for each in read_samples(tmp_path)] == ["cough"]


@pytest.mark.slow
def test_ten_clips_are_labelled_and_then_trained_on_and_evaluated(browser, sample, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    for number, part in enumerate([COUGHS] * 4 + [WAVES] * 3 + [BOTH, STANDS, WAVES]):
        cut(sample, folder / f"{number}.tracks", *part, shift=number)

    with served(folder, labels=["cough", "greeting"]) as address, opened(browser, address) as page:

        def name_and_go_on(subject):
            page.keyboard.press("s")
            page.keyboard.type(subject)
            press(page, "Enter", "n")

        expect(page.locator(".events")).to_contain_text("Proposed")
        assert not (folder / "labels.csv").exists()
        assert not serious_findings(page)
        for subject in ("ann", "bob", "cy"):
            press(page, "Enter")
            name_and_go_on(subject)

        go_to(page, 1.5)  # 3: a later start, and a slip that is undone after a reload
        press(page, "i", "x")
        before = events(page)
        page.reload()
        press(page)
        assert (events(page), page.locator("h1").inner_text()) == (before, "3.tracks")
        press(page, "z")
        name_and_go_on("di")

        for subject in ("ann", "bob"):  # 4, 5: another label than the model's
            press(page, "2")
            name_and_go_on(subject)

        press(page, "x")  # 6: the proposal is rejected, and an event is added
        go_to(page, 1.4)
        press(page, "a")
        go_to(page, 4.8)
        press(page, "2")
        name_and_go_on("cy")

        press(page, "Enter", "2")  # 7: two people. The second's event goes to the first, and back
        press(page, "w")
        expect(page.locator(".events [aria-current=true]")).to_contain_text("person 1")
        press(page, "w")
        expect(page.locator(".events [aria-current=true]")).to_contain_text("person 2")
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size(PHONE)
        assert not serious_findings(page)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        name_and_go_on("di")

        page.keyboard.press("s")  # 8: the subject comes first, and outlasts a reload
        page.keyboard.type("<b>Eve")
        press(page, "Enter")
        page.reload()
        press(page)
        expect(page.get_by_label("Who is in the clip")).to_have_value("<b>Eve")
        press(page, "e", "n")

        assert "9.tracks" not in (folder / "labels.csv").read_text()  # a proposal is no label
        press(page, "2")
        name_and_go_on("fay")
        expect(page.locator("nav")).to_contain_text("10 of 10 clips labelled")

    samples = read_samples(folder)
    assert [(each.file.stem, each.label, each.subject) for each in samples] == [
        ("0", "cough", "ann"), ("1", "cough", "bob"), ("2", "cough", "cy"), ("3", "cough", "di"),
        ("4", "greeting", "ann"), ("5", "greeting", "bob"), ("6", "greeting", "cy"), ("7", "cough", "di"),
        ("7", "greeting", "di"), ("8", "other", "<b>eve"), ("9", "greeting", "fay"),
    ]  # fmt: skip
    assert (samples[3].span[0], samples[6].span, samples[9].span) == (1.5, (1.4, 4.8), None)
    assert samples[7].box[2] < 250 < samples[8].box[0]

    trained = wardsight.train(folder, tmp_path / "model", recipe="restcn", settings={"filters": 8}, steps=60)
    assert trained.training.clips == {"cough": 5, "greeting": 5, "other": 1}
    result = wardsight.evaluate(folder, model=trained.folder)
    assert (len(result.predictions), result.events.actions, result.errors) == (11, 10, [])
    assert result.accuracy > 0.8  # on its own training clips: the labels are ones that it can learn


def test_only_the_page_s_own_requests_are_served(sample, tmp_path):
    cut(sample, tmp_path / "a.tracks", *STANDS)
    with served(tmp_path) as address, httpx.Client(base_url=address) as client:
        assert address.startswith("http://127.0.0.1:")
        assert "default-src 'none'" in client.get("").headers["content-security-policy"]
        refused = [
            client.get(str(httpx.URL(address).join("/api/clips"))),
            client.get("api/clips", headers={"Host": "rebound.example"}),
            client.post("api/clips/0/empty", headers={"Origin": "http://elsewhere.example"}),
            client.post("api/clips/0/empty", headers={"Sec-Fetch-Site": "same-site"}),
            client.put("api/clips/0/subject", json={"subject": "a" * 20_000}),
            client.get("labelling/%2e%2e/app.py"),
            client.get("api/clips/-1"),
            client.get("api/clips/0/video"),
            client.post("api/clips/0/labels", json={"label": "cough", "span": [2, 1]}),
            client.put("api/clips/0/labels/stale", json={"label": "cough"}),
            client.post("api/undo"),
        ]
        assert [answer.status_code for answer in refused] == [403] * 4 + [413] + [404] * 3 + [422] * 3
    assert not (tmp_path / "labels.csv").exists()


@pytest.mark.slow
def test_videos_play_with_their_proposals_whatever_their_codec(browser, clip, data, ffmpeg, tmp_path):
    ffmpeg("-i", clip, "-c:v", "mpeg4", "-q:v", 2, tmp_path / "a.avi")
    shutil.copy(data / "awkward/same/phone-10bit.mov", tmp_path / "b.mov")
    shutil.copy(clip, tmp_path / "c.mp4")
    shutil.copy(data / "awkward/bad/no-index.mp4", tmp_path / "d.mp4")
    with served(tmp_path) as address, opened(browser, address) as page:
        for _ in range(3):
            press(page)
            expect(page.locator(".events")).to_contain_text("cough")
            press(page, "r")
            page.wait_for_function(
                "() => (video => video.videoWidth && video.currentTime > 1)(document.querySelector('video'))"
            )
            press(page, "Enter")
            page.keyboard.press("n")
        expect(page.locator(".stage")).to_contain_text("d.mp4: not a video")
    assert np.ptp([each.span[0] for each in read_samples(tmp_path)]) <= 0.5
