"""These routes are behind the link in a message. Opening it changes nothing, since mail scanners open links."""

import re
import time
from collections.abc import Mapping
from typing import get_args

from fastapi import APIRouter, HTTPException
from starlette.responses import RedirectResponse, Response

from wardsight.core.errors import InputError
from wardsight.site.alerts import wording
from wardsight.site.alerts.links import PATH, Token
from wardsight.site.alerts.manager import MOST_NOTE
from wardsight.site.site import Site
from wardsight.site.store.alerts import URGENT, Alert, Outcome
from wardsight.site.web.guard import CurrentSite, Form
from wardsight.site.web.pages import page

router = APIRouter(include_in_schema=False)

MOST_NAME = 40


def _open_link(site: Site, text: str) -> tuple[Alert, str]:
    """Return the alert that a link answers and the receiver that it was sent to, or raise an `HTTPException`."""
    token = Token.parse(text)
    alert = site.alerts.get(token.alert) if token else None
    holder = site.links.holder(token, alert, (each.name for each in site.config.receivers)) if token and alert else None
    if not (token and alert and holder):
        raise HTTPException(403, "This link is not valid. Use the newest message, or the dashboard.")
    if token.expires < time.time():
        raise HTTPException(410, "This link has expired. Use the newest message, or the dashboard.")
    return alert, holder


def _alert_page(site: Site, alert: Alert, typed: Mapping[str, str], not_saved: str | None = None) -> Response:
    """Return an alert's page. typed, not_saved: a form that was refused, which is shown again, and the cause."""
    return page(
        "answer.html",
        422 if not_saved else 200,
        alert=alert,
        title=wording.title(alert),
        details=wording.details(site.config, alert),
        has_outcome=alert.kind in URGENT,
        most_name=MOST_NAME,
        most_note=MOST_NOTE,
        typed=typed,
        not_saved=not_saved,
    )


@router.api_route(PATH + "{token:path}", methods=["GET", "HEAD"])
def show_alert(site: CurrentSite, token: str) -> Response:
    """Show an alert, with a button to answer it, or else a form for its outcome."""
    try:
        alert, _ = _open_link(site, token)
    except HTTPException as refusal:
        return page("answer.html", refusal.status_code, problem=refusal.detail)
    return _alert_page(site, alert, {})


@router.post(PATH + "{token:path}")
def answer_alert(site: CurrentSite, token: str, form: Form) -> Response:
    """Answer an alert in the name of the link's receiver, and of whoever gives theirs."""
    try:
        alert, holder = _open_link(site, token)
    except HTTPException as refusal:
        return page("answer.html", refusal.status_code, problem=refusal.detail)
    # The name goes into other people's chats, where marks such as @ and < have powers.
    name = " ".join(re.sub(r"[\x00-\x1f\x7f@<>\[\]()*_`~|:/\\#&]", " ", form.get("name", "")).split())[:MOST_NAME]
    outcome = next((each for each in get_args(Outcome) if each == form.get("outcome")), None)
    if outcome == form.get("shown_outcome"):  # it was left as it was, so one that a colleague has given since stays
        outcome = None
    note = form.get("note", "").replace("\r\n", "\n").strip() or None
    try:
        site.alerts.answer(alert.id, f"{name} ({holder})" if name else holder, outcome, note)
    except InputError as error:
        return _alert_page(site, alert, form, str(error))
    return RedirectResponse(token, 303)
