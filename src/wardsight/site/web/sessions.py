"""Signing in and out, with a limit on guesses."""

import sqlite3
import threading
import time
from collections import deque
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel
from starlette.responses import RedirectResponse, Response

from wardsight.site.store import accounts
from wardsight.site.store.accounts import User
from wardsight.site.store.database import Database, audit
from wardsight.site.web.guard import COOKIE, CurrentSite
from wardsight.site.web.pages import login_page

router = APIRouter(tags=["Access"])

WINDOW = 300.0
BY_ADDRESS, BY_NAME, IN_ALL = 5, 25, 1000
"""Wrong passwords within `WINDOW` seconds. One address is stopped long before it can lock a user out."""


class LoginLimiter:
    def __init__(self) -> None:
        self._wrong, self._lock = deque[tuple[float, str, str]](), threading.Lock()

    def authenticate(self, request: Request, database: Database, name: str, password: str) -> User | None:
        address, folded = request.client.host if request.client else "", name.casefold()
        with self._lock:  # held throughout, or guesses sent together would all get in before the first is counted
            while self._wrong and self._wrong[0][0] < time.monotonic() - WINDOW:
                self._wrong.popleft()
            here, theirs = (
                sum(each[place] == key for each in self._wrong) for place, key in ((1, address), (2, folded))
            )
            if here >= BY_ADDRESS or theirs >= BY_NAME or len(self._wrong) >= IN_ALL:
                raise HTTPException(429, "Too many wrong passwords. Wait five minutes.")
            with database.reading() as db:
                if not (user := accounts.user_with_password(db, name, password)):
                    self._wrong.append((time.monotonic(), address, folded))
            return user


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


@router.post("/login", include_in_schema=False)
def login(request: Request, site: CurrentSite, form: Annotated[dict[str, str], Depends(_form)]) -> Response:
    name, address = form.get("name", "").strip(), request.client.host if request.client else "nowhere"
    try:
        user = request.app.state.login_limiter.authenticate(request, site.database, name, form.get("password", ""))
        with site.database.writing() as db:
            if not user:  # the name is not logged, as it may be a password typed in the wrong box
                audit(db, "nobody", f"gave a wrong name or password from {address}")
                return login_page("Wrong name or password.")
            audit(db, user.name, f"signed in from {address}")
            key = accounts.new_key(db, user.name, accounts.SESSION)
    except HTTPException as refusal:
        return login_page(refusal.detail, refusal.status_code)
    except sqlite3.OperationalError as error:
        return login_page(f"Nothing can be stored, so nothing is announced: {error}.", 503)
    answer, secure = RedirectResponse("./", 303), request.url.scheme == "https"
    answer.set_cookie(COOKIE, key, accounts.SESSION, httponly=True, samesite="strict", secure=secure)
    return answer


@router.post("/logout", include_in_schema=False)
def logout(request: Request, site: CurrentSite) -> Response:
    with site.database.writing() as db:
        accounts.drop_key(db, request.cookies.get(COOKIE, ""))
    (answer := RedirectResponse("./", 303)).delete_cookie(COOKIE)
    return answer


class NewPassword(BaseModel):
    old: str
    new: str


@router.post("/api/password", status_code=204)
def change_password(request: Request, site: CurrentSite, passwords: NewPassword) -> None:
    """Change your own. It ends all your sessions."""
    if not (
        user := request.app.state.login_limiter.authenticate(
            request, site.database, request.state.user.name, passwords.old
        )
    ):
        raise HTTPException(403, "the old password is wrong")
    with site.database.writing() as db:
        accounts.set_password(db, user.name, passwords.new)
        audit(db, user.name, "changed their password")
