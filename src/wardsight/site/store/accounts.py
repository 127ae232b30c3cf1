"""This module keeps the users. Their passwords and keys are stored hashed.

A key is a program's token or a browser's session cookie.
"""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from wardsight.core.errors import InputError
from wardsight.site.store.database import DAY, Db

Role = Literal["viewer", "reviewer", "robot", "admin"]
Right = Literal["view", "advice", "respond", "report", "administer"]
RIGHTS: dict[Role, tuple[Right, ...]] = {
    "viewer": ("view", "advice"),
    "reviewer": ("view", "advice", "respond", "report"),
    "robot": ("advice", "report"),
    "admin": ("view", "advice", "respond", "report", "administer"),
}
SESSION = 30 * DAY
"""A browser stays signed in for this many seconds after it last had the dashboard open."""
SHORTEST_PASSWORD = 12

_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


@dataclass(frozen=True)
class User:
    """A User is a person or a program that may use the site."""

    name: str
    role: Role

    @property
    def rights(self) -> tuple[Right, ...]:
        """A user's rights are those of their role."""
        return RIGHTS[self.role]


def create_user(db: Db, name: str, role: Role, token: bool) -> str:
    """Create a user, and return their random password or token.

    A user who already has this name is replaced, which ends their sessions.

    token: True gives them a token, as a program needs, in place of a password.
    """
    if not 0 < len(name) <= 80 or not name.isprintable() or name != name.strip():
        raise InputError("a user's name has 1 to 80 printable characters, and no space at either end")
    remove_user(db, name)
    db.execute("INSERT INTO users VALUES (?, ?, NULL)", (name, role))
    if token:
        return new_key(db, name, None)
    password = secrets.token_urlsafe(15)
    set_password(db, name, password)
    return password


def remove_user(db: Db, name: str) -> bool:
    """Remove a user with their keys, and return whether there was one of that name."""
    return bool(db.execute("DELETE FROM users WHERE name = ?", (name,)).rowcount)


def set_role(db: Db, name: str, role: Role) -> None:
    """Give a user another role, which holds from their next request."""
    db.execute("UPDATE users SET role = ? WHERE name = ?", (role, name))


def has_password(db: Db, name: str) -> bool:
    """Return whether a user signs in with a password, and not with a token."""
    return bool(db.execute("SELECT 1 FROM users WHERE name = ? AND password IS NOT NULL", (name,)).fetchone())


def users(db: Db) -> list[User]:
    """Return all users, in the order of their names."""
    return [User(*row) for row in db.execute("SELECT name, role FROM users ORDER BY name")]


def set_password(db: Db, name: str, password: str) -> None:
    """Set a user's password, and end their sessions."""
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"a password needs {SHORTEST_PASSWORD} characters or more")
    db.execute("UPDATE users SET password = ? WHERE name = ?", (_HASHER.hash(password), name))
    db.execute("DELETE FROM keys WHERE user = ?", (name,))


def user_with_password(db: Db, name: str, password: str) -> User | None:
    """Return the user with this name and password, or None if either is wrong."""
    row = db.execute("SELECT * FROM users WHERE name = ? AND password IS NOT NULL", (name,)).fetchone()
    if row is None:
        _HASHER.hash(password)  # as slow as a real check, or the time would tell which names exist
        return None
    try:
        _HASHER.verify(row["password"], password)
    except VerificationError:
        return None
    return User(row["name"], row["role"])


def new_key(db: Db, name: str, lifetime: float | None) -> str:
    """Create and return a key for a user.

    lifetime: the seconds until it expires, or None if it never does.
    """
    key = secrets.token_urlsafe(32)
    db.execute("INSERT INTO keys VALUES (?, ?, ?)", (_digest(key), name, lifetime and time.time() + lifetime))
    return key


def renew_session(db: Db, key: str) -> bool:
    """Give a session its whole lifetime again, and return whether the key is a session's that still holds."""
    update = "UPDATE keys SET expires = :now + :lifetime WHERE digest = :digest AND expires > :now"
    return bool(db.execute(update, {"now": time.time(), "lifetime": SESSION, "digest": _digest(key)}).rowcount)


def drop_key(db: Db, key: str) -> None:
    """Revoke a key."""
    db.execute("DELETE FROM keys WHERE digest = ?", (_digest(key),))


def user_with_key(db: Db, key: str) -> User | None:
    """Return the user whose key this is, or None if it is unknown or has expired."""
    query = "SELECT name, role FROM keys JOIN users ON user = name WHERE digest = ? AND coalesce(expires > ?, 1)"
    row = db.execute(query, (_digest(key), time.time())).fetchone()
    return row and User(*row)


def link_key(db: Db) -> bytes:
    """Return the site's key for signing links, which is made on the first call."""
    db.execute("UPDATE site SET link_key = ? WHERE link_key IS NULL", (secrets.token_bytes(32),))
    return db.execute("SELECT link_key FROM site").fetchone()[0]


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
