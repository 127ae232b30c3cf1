"""These routes sign users in and out, with a limit on wrong passwords."""

import sqlite3
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel
from starlette.responses import RedirectResponse, Response

from wardsight.site.store import accounts
from wardsight.site.store.accounts import User
from wardsight.site.store.database import Database, audit
from wardsight.site.web.guard import COOKIE, CurrentSite, Form
from wardsight.site.web.pages import login_page

router = APIRouter(tags=["Access"])


@dataclass(frozen=True)
class LoginLimits:
    """LoginLimits caps the wrong passwords within a time.

    One address is stopped long before it can lock a user out, and one name long before it can lock out a shared PC.

    seconds: the time for which a wrong password counts.
    by_name_at_address: how many may come from one address for one user's name.
    by_address, by_name, in_all: how many may come from one address, for one user's name, and from everywhere.
    """

    seconds: float = 300.0
    by_name_at_address: int = 5
    by_address: int = 50
    by_name: int = 25
    in_all: int = 1000


LIMITS = LoginLimits()


class _Failure(NamedTuple):
    time: float
    address: str
    name: str


class LoginLimiter:
    """A LoginLimiter checks passwords, and refuses to once there have been too many wrong ones."""

    def __init__(self) -> None:
        self._failures = deque[_Failure]()
        self._lock = threading.Lock()

    def authenticate(self, request: Request, database: Database, name: str, password: str) -> User | None:
        """Return the user with this name and password, or None. Over a limit, raise an `HTTPException` of 429."""
        address = request.client.host if request.client else ""
        folded_name = name.casefold()
        with self._lock:  # held throughout, or guesses sent together would all get in before the first is counted
            while self._failures and self._failures[0].time < time.monotonic() - LIMITS.seconds:
                self._failures.popleft()
            if (
                sum((failure.address, failure.name) == (address, folded_name) for failure in self._failures)
                >= LIMITS.by_name_at_address
                or sum(failure.address == address for failure in self._failures) >= LIMITS.by_address
                or sum(failure.name == folded_name for failure in self._failures) >= LIMITS.by_name
                or len(self._failures) >= LIMITS.in_all
            ):
                raise HTTPException(429, "Too many wrong passwords. Wait five minutes.")
            with database.reading() as db:
                user = accounts.user_with_password(db, name, password)
            if not user:
                self._failures.append(_Failure(time.monotonic(), address, folded_name))
            return user


@router.get("/login", include_in_schema=False)
def login_form() -> Response:
    """Get the sign-in form."""
    return login_page(status=200)


# The form posts to the address at which it is shown, so that a bookmarked view outlasts the sign-in.
@router.post("/", include_in_schema=False)
@router.post("/login", include_in_schema=False)
def login(request: Request, site: CurrentSite, form: Form) -> Response:
    """Check the sign-in form, and set a session cookie if it is right."""
    name = form.get("name", "").strip()
    address = request.client.host if request.client else "nowhere"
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
    except sqlite3.DatabaseError as error:
        return login_page(f"Nobody can sign in while nothing can be stored: {error}.", 503)
    return _with_session(request, RedirectResponse("./", 303), key)


@router.post("/renew", include_in_schema=False)
def renew(request: Request, site: CurrentSite) -> Response:
    """Keep the browser's session from running out. An open dashboard asks for this every hour."""
    key = request.cookies.get(COOKIE, "")
    with site.database.writing() as db:
        renewed = accounts.renew_session(db, key)
    return _with_session(request, Response(status_code=204), key) if renewed else Response(status_code=204)


def _with_session(request: Request, answer: Response, key: str) -> Response:
    secure = request.url.scheme == "https"
    answer.set_cookie(COOKIE, key, accounts.SESSION, httponly=True, samesite="strict", secure=secure)
    return answer


@router.post("/logout", include_in_schema=False)
def logout(request: Request, site: CurrentSite) -> Response:
    """End the browser's session."""
    with site.database.writing() as db:
        accounts.drop_key(db, request.cookies.get(COOKIE, ""))
    answer = RedirectResponse("./", 303)
    answer.delete_cookie(COOKIE)
    return answer


class NewPassword(BaseModel):
    """A change of password gives the old one and the new one."""

    old: str
    new: str


@router.post("/api/password", status_code=204)
def change_password(request: Request, site: CurrentSite, passwords: NewPassword) -> None:
    """Change your own password, which ends all your sessions."""
    limiter = request.app.state.login_limiter
    user = limiter.authenticate(request, site.database, request.state.user.name, passwords.old)
    if not user:
        raise HTTPException(403, "the old password is wrong")
    with site.database.writing() as db:
        accounts.set_password(db, user.name, passwords.new)
        audit(db, user.name, "changed their password")
