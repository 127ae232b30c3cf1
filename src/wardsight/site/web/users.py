"""These routes let an admin manage the site's users."""

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel

from wardsight.core.errors import InputError
from wardsight.core.settings import Strict
from wardsight.site.status import id_of
from wardsight.site.store import accounts
from wardsight.site.store.accounts import Role, User
from wardsight.site.store.database import Db, audit
from wardsight.site.web.guard import Admin, CurrentSite, require_right

router = APIRouter(prefix="/api/users", tags=["Set-up"], dependencies=[Depends(require_right("administer"))])


class Account(BaseModel):
    """This is a user. token: True for a program, which has a token in place of a password."""

    id: str
    name: str
    role: Role
    token: bool


class NewRole(Strict):
    """This gives a user's role."""

    role: Role


class NewUser(NewRole):
    """This is a user to add. token: True for a program. A robot always gets one."""

    name: str
    token: bool = False


class Credentials(BaseModel):
    """This is a user's new random password or token, which cannot be had again."""

    name: str
    token: bool
    secret: str


@router.get("")
def list_users(site: CurrentSite) -> list[Account]:
    """List the users."""
    with site.database.reading() as db:
        return [
            Account(id=id_of(each.name), name=each.name, role=each.role, token=not accounts.has_password(db, each.name))
            for each in accounts.users(db)
        ]


@router.post("")
def add_user(site: CurrentSite, admin: Admin, new: NewUser) -> Credentials:
    """Add a user."""
    name, token = new.name.strip(), new.token or new.role == "robot"
    with site.database.writing() as db:
        if any(each.name.casefold() == name.casefold() for each in accounts.users(db)):
            raise InputError(f"there is a user named {name} already")
        secret = accounts.create_user(db, name, new.role, token)
        audit(db, admin.name, f"made {name} a {new.role}")
    return Credentials(name=name, token=token, secret=secret)


@router.put("/{user}", status_code=204)
def change_role(site: CurrentSite, admin: Admin, user: str, new: NewRole) -> None:
    """Give the user with this id another role."""
    with site.database.writing() as db:
        name = _other_user(db, admin, user).name
        accounts.set_role(db, name, new.role)
        audit(db, admin.name, f"made {name} a {new.role}")


@router.post("/{user}/secret")
def renew_secret(site: CurrentSite, admin: Admin, user: str) -> Credentials:
    """Give the user with this id a new password or token. The old one and their sessions end."""
    with site.database.writing() as db:
        found = _other_user(db, admin, user)
        token = not accounts.has_password(db, found.name)
        secret = accounts.create_user(db, found.name, found.role, token)
        audit(db, admin.name, f"gave {found.name} a new {'token' if token else 'password'}")
    return Credentials(name=found.name, token=token, secret=secret)


@router.delete("/{user}", status_code=204)
def remove_user(site: CurrentSite, admin: Admin, user: str) -> None:
    """Remove the user with this id, and end their sessions."""
    with site.database.writing() as db:
        name = _other_user(db, admin, user).name
        accounts.remove_user(db, name)
        audit(db, admin.name, f"removed {name}")


def _other_user(db: Db, admin: User, wanted: str) -> User:
    """Return the user with this id. It is never the admin who asks, so the site always keeps one."""
    users = accounts.users(db)
    if admin not in users:  # two admins are removing each other
        raise HTTPException(403, "you are no longer an admin")
    if not (found := next((each for each in users if id_of(each.name) == wanted), None)):
        raise HTTPException(404, "no such user")
    if found == admin:
        raise InputError("only another admin can change or remove your own account")
    return found
