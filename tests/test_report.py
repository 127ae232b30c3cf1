import csv
import html
import re
import shutil
import subprocess

import numpy as np
import pytest
from browsing import PHONE, serious_findings
from months import month, write_outputs

import wardsight
from wardsight.api.flu import flu_network
from wardsight.core.records import Gap
from wardsight.reports import watch_report
from wardsight.reports.screening import RunScreening

NAME = "=1+1 <img src=x onerror=alert(1)> [bold].tracks"


@pytest.fixture
def out(run, sample, tmp_path):
    shutil.copy(sample, tmp_path / NAME)
    done = run("watch", NAME, "--out", "out", cwd=tmp_path)
    assert NAME in done.stdout
    return tmp_path / "out"


def test_names_stay_text(out):
    assert next(csv.DictReader((out / "events.csv").read_text().splitlines()))["source"] == f"'{NAME}"
    assert html.escape(NAME) in (out / "report.html").read_text()


def test_the_page_is_self_contained_and_holds_no_picture(out):
    assert not re.search(r"<(img|video|script|link|iframe)|data:|https?:|url\(", (out / "report.html").read_text())


def test_a_browser_draws_a_moving_figure_for_each_event(require, out):
    probe = """<script>onload = () => setTimeout(() => {
      const moving = [...document.querySelectorAll("figure svg")].filter(svg => {
        svg.closest("figure").style.contentVisibility = "visible";
        svg.pauseAnimations();
        const shapes = [0.1, 0.6, 1.1].map(time => {
          svg.setCurrentTime(time);
          return getComputedStyle(svg.firstElementChild).d;
        });
        return new Set(shapes).size > 1 && svg.firstElementChild.getBBox().height > 10;
      });
      const links = [...document.querySelectorAll(".lane a")];
      const bars = links.filter(a => a.offsetWidth > 3 && document.querySelector(a.hash));
      document.title = `${moving.length} figures, ${bars.length} bars`;
    }, 300)</script>"""
    text = re.sub('<meta http-equiv="Content-Security-Policy".*', "", (out / "report.html").read_text())
    (out / "probed.html").write_text(text + probe)
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--virtual-time-budget=2000",
        "--dump-dom",
    ]
    browser = [require(shutil.which("chromium"), "chromium"), *options, (out / "probed.html").as_uri()]
    shown = subprocess.run(browser, capture_output=True, text=True, timeout=90)
    count = len((out / "events.jsonl").read_text().splitlines())
    assert re.findall("<title>(.*)</title>", shown.stdout) == [f"{count} figures, {count} bars"]


def test_a_long_run_draws_its_latest_events_and_counts_them_all(tmp_path):
    report = watch_report.WatchReport(["other", "cough"], RunScreening(flu_network("bayesian", None)))
    for second in range(watch_report.MAX_EVENTS + 5):
        report.add(wardsight.Event("ward", 1, "cough", second, second + 1, 0.9, {}, (0, 0, 1, 1)))
    report.add(wardsight.Summary("ward", seconds=2000, frames=20000))
    report.write(tmp_path)
    text = (tmp_path / "report.html").read_text()
    assert text.count("<figure") == watch_report.MAX_EVENTS
    assert f"cough <b>{watch_report.MAX_EVENTS + 5}</b>" in text
    assert "only its latest part" in text


def test_gaps_are_written_out_and_every_label_can_be_read_on_a_phone(browser, tmp_path):
    labels = ["fall", "cough", "sneeze", *"abcdefgh"]
    report = watch_report.WatchReport(["other", *labels], RunScreening(flu_network("bayesian", None)))
    for place, label in enumerate(labels):
        report.add(wardsight.Event("ward", 1, label, place, place + 1, 0.9, {}, (0, 0, 1, 1)))
    report.add(Gap(source="ward", start=60, end=90, reason="dark"))
    report.add(wardsight.Summary("ward", seconds=100, frames=1000))
    report.write(tmp_path)
    page = browser.new_page(viewport=PHONE, bypass_csp=True)
    page.goto((tmp_path / "report.html").as_uri())
    assert re.fullmatch(r"1:00\S* to 1:30\S*: dark", page.inner_text(".gaps li"))
    assert not serious_findings(page)


def test_the_chart_shows_a_rise_and_a_gap_on_a_phone(browser, tmp_path):
    write_outputs(tmp_path, list(month("<b>Bay 1", factor=5)))
    page = browser.new_page(viewport=PHONE, bypass_csp=True)
    page.goto((tmp_path / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('section:not(#rates)').forEach(each => each.remove())")
    days = page.locator("#rates > .chart .days > div")
    kinds = days.evaluate_all("days => days.map(day => day.className)")
    heights = days.evaluate_all("days => days.map(day => day.querySelector('b')?.offsetHeight)")
    assert (len(kinds), kinds[11:13], kinds[-1]) == (31, ["day-gap"] * 2, "day-rising")
    assert (heights[11], heights[-1] > 2 * np.median(heights[13:])) == (None, True)
    assert page.inner_text("#rates h3") == "<b>Bay 1"
    assert page.inner_text(".trend").startswith("Rising")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert not serious_findings(page)
