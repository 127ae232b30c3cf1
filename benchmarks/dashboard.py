"""The dashboard in Chromium, on a real site whose cameras are scripted. Name the checks to run, or none for all."""

import os
import shutil
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from wardsight.site.store.database import DAY

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import weeks
from browsing import HIDE, LISTEN, WALL, loaded, signed_in
from scripted import SiteProcess

TRIES, FALLS = 3, 5
DRAWN = """ready => new Promise(done => {
  const look = () => document.querySelector(ready) && !document.querySelector("[aria-busy]")
    ? requestAnimationFrame(() => done(performance.now() / 1000)) : setTimeout(look, 10);
  look();
})"""
NOTE_SHOWN = """() => new MutationObserver(() => {
  if (document.querySelector(".alert.urgent")) window.shown ??= Date.now();
}).observe(document.body, { subtree: true, childList: true })"""


def pages(folder):
    """From asking for a page until all its data is drawn."""
    rooms = [f"Room {number}" for number in range(1, 65)]
    weeks.fill(folder / "wardsight-data", rooms, time.time() - 89 * DAY, time.time(), 1_000_000, 5000)
    start, end = (f"{datetime.now() - timedelta(days):%Y-%m-%d}T00:00" for days in (31, 0))
    views = {
        "Live": ("", ".room"),
        "History, a day": ("history", "#events"),
        "History, 31 days": (f"history?start={start}&end={end}", "#events"),
        "Week": ("week", ".tiles"),
    }
    with SiteProcess(folder, "", rooms) as site, signed_in(site, shutil.which("chromium"), viewport=WALL) as page:
        page.wait_for_selector("#summary:has-text('64 of 64')")
        for name, (address, ready) in views.items():
            times = []
            for _ in range(TRIES):
                page.goto("about:blank")
                page.goto(f"{site.base_url}#/{address}", wait_until="commit")
                times.append(page.evaluate(DRAWN, ready))
            switches = []
            for _ in range(TRIES):
                page.evaluate("location.hash = '#/none'")
                page.wait_for_selector("main .problem")
                began = page.evaluate("at => (location.hash = at, performance.now() / 1000)", f"#/{address}")
                switches.append(page.evaluate(DRAWN, ready) - began)
            for way, seconds in (("loaded afresh", times), ("from another page", switches)):
                print(f"{name}, {way}: median {median(seconds):.2f} s, longest {max(seconds):.2f} s")


def alarm(folder):
    """From the camera's report of a fall until the last of ten tabs has shown it, and sounded."""
    with SiteProcess(folder, "alerts.floor_seconds = 3600") as site, signed_in(site, shutil.which("chromium")) as first:
        tabs = [first, *(first.context.new_page() for _ in range(9))]
        for tab in tabs:
            tab.goto(f"{site.base_url}#/")
            loaded(tab)
            tab.keyboard.press("Shift")
            tab.evaluate(f"() => {{ {LISTEN} }}")
            tab.evaluate(NOTE_SHOWN)
        tabs[1].evaluate(f"() => {{ {HIDE} }}")
        first.get_by_role("button", name="Menu").click()
        first.get_by_role("button", name="Change password").click()
        for _ in range(FALLS):
            began = time.time()
            fall = site.fall()
            time.sleep(3)
            times = [tab.evaluate("[shown, chimes[0]]") for tab in tabs]
            shown, sounded = (max(each) / 1000 - began for each in zip(*times, strict=True))
            print(f"shown after {shown:.2f} s, sounded after {sounded:.2f} s")
            site.post(f"api/alerts/{fall['id']}/outcome", json={"outcome": "no fall"})
            for tab in tabs:
                tab.wait_for_selector(".alert", state="detached")
                tab.evaluate("() => { chimes.length = 0; window.shown = null; }")


if __name__ == "__main__":
    for check in (alarm, pages):
        if check.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                check(Path(scratch))
            print(f"{check.__name__}: the load average was {os.getloadavg()[0]:.1f}")
