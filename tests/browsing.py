"""A real browser on a site's dashboard. The `browser` fixture gives one for a whole test file."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

PHONE, WALL = {"width": 390, "height": 800}, {"width": 1920, "height": 1080}
LISTEN = """
window.chimes = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (time) { chimes.push(Date.now()); start.call(this, time); };
"""
# Worse than any hidden tab: none of the page's own timers ever fires.
HIDE = """
Object.defineProperty(document, "hidden", { value: true });
for (let id = setTimeout(() => {}); id; id--) clearTimeout(id);
window.setTimeout = window.setInterval = () => 0;
"""


@contextmanager
def launched(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@contextmanager
def dashboard(browser, site, at="", name="admin", password=None, **options):
    """A signed-in page in a profile of its own, at an address such as `history?label=fall`. No script may fail."""
    with browser.new_context(**options) as context:
        errors = []
        context.on("weberror", lambda failure: errors.append(failure.error))
        page = context.new_page()
        page.goto(f"{site.base_url}#/{at}")
        page.fill("[name=name]", name)
        page.fill("[name=password]", password or site.password)
        page.click("button")
        loaded(page)
        yield page
        assert not errors


@contextmanager
def signed_in(site, chromium, **options):
    """The same, in a browser of its own."""
    with launched(chromium) as browser, dashboard(browser, site, **options) as page:
        yield page


def loaded(page):
    page.wait_for_selector("main[data-connection=live]:not(:has([aria-busy]))")


def serious_findings(page):
    """What axe-core holds against the page as it stands."""
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], node["html"], node["failureSummary"]) for each in serious for node in each["nodes"]]
