"""The two pages."""

from html import escape
from pathlib import Path

from starlette.responses import HTMLResponse

STATIC = Path(__file__).with_name("static")


def login_page(problem: str = "", status: int = 401) -> HTMLResponse:
    """It has its style within, since even that is refused to someone who has not signed in."""
    page = (STATIC / "login.html").read_text("utf-8").replace("/* style */", (STATIC / "base.css").read_text("utf-8"))
    return HTMLResponse(page.replace("<!-- problem -->", escape(problem)), status, {"WWW-Authenticate": "Bearer"})


def dashboard_page() -> HTMLResponse:
    return HTMLResponse((STATIC / "index.html").read_bytes())
