"""Users, their passwords and their tokens, all stored hashed."""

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
SHORTEST_PASSWORD = 12

_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


@dataclass(frozen=True)
class User:
    name: str
    role: Role

    @property
    def rights(self) -> tuple[Right, ...]:
        return RIGHTS[self.role]


def grant(db: Db, name: str, role: Role, token: bool) -> str:
    """Make a user anew, which ends their sessions. Returns their random password or token."""
    if not 0 < len(name) <= 80 or not name.isprintable() or name != name.strip():
        raise InputError("a user's name has 1 to 80 printable characters, and no space at either end")
    remove_user(db, name)
    db.execute("INSERT INTO users VALUES (?, ?, NULL)", (name, role))
    if token:
        return new_key(db, name, None)
    set_password(db, name, password := secrets.token_urlsafe(15))
    return password


def remove_user(db: Db, name: str) -> bool:
    return bool(db.execute("DELETE FROM users WHERE name = ?", (name,)).rowcount)


def users(db: Db) -> list[User]:
    return [User(*row) for row in db.execute("SELECT name, role FROM users ORDER BY name")]


def set_password(db: Db, name: str, password: str) -> None:
    """Their sessions end."""
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"a password needs {SHORTEST_PASSWORD} characters or more")
    db.execute("UPDATE users SET password = ? WHERE name = ?", (_HASHER.hash(password), name))
    db.execute("DELETE FROM keys WHERE user = ?", (name,))


def user_with_password(db: Db, name: str, password: str) -> User | None:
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
    key = secrets.token_urlsafe(32)
    db.execute("INSERT INTO keys VALUES (?, ?, ?)", (_digest(key), name, lifetime and time.time() + lifetime))
    return key


def drop_key(db: Db, key: str) -> None:
    db.execute("DELETE FROM keys WHERE digest = ?", (_digest(key),))


def user_with_key(db: Db, key: str) -> User | None:
    query = "SELECT name, role FROM keys JOIN users ON user = name WHERE digest = ? AND coalesce(expires > ?, 1)"
    row = db.execute(query, (_digest(key), time.time())).fetchone()
    return row and User(*row)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
