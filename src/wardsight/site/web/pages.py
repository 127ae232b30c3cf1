"""This module serves the two HTML pages: the sign-in form and the dashboard."""

from html import escape
from pathlib import Path

from starlette.responses import HTMLResponse

STATIC = Path(__file__).with_name("static")


def login_page(problem: str = "", status: int = 401) -> HTMLResponse:
    """Return the sign-in form, with the text of any problem.

    Its style is inlined, since even static files are refused to someone who has not signed in.
    """
    page = (STATIC / "login.html").read_text("utf-8").replace("/* style */", (STATIC / "base.css").read_text("utf-8"))
    return HTMLResponse(page.replace("<!-- problem -->", escape(problem)), status, {"WWW-Authenticate": "Bearer"})


def dashboard_page() -> HTMLResponse:
    """Return the dashboard, whose scripts fetch all its data from the API."""
    return HTMLResponse((STATIC / "index.html").read_bytes())
