"""This module serves the HTML pages: the dashboard, and the forms that need no sign-in."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from starlette.responses import HTMLResponse

STATIC = Path(__file__).with_name("static")

_TEMPLATES = Environment(loader=FileSystemLoader([STATIC.with_name("templates"), STATIC]), autoescape=True)


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    """Return a form. Its style is inlined, since even static files are refused to someone who has not signed in."""
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)


def login_page(problem: str = "", status: int = 401) -> HTMLResponse:
    """Return the sign-in form, with the text of any problem."""
    response = page("login.html", status, problem=problem)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def dashboard_page() -> HTMLResponse:
    """Return the dashboard, whose scripts fetch all its data from the API."""
    return HTMLResponse((STATIC / "index.html").read_bytes())
