"""This module holds the `wardsight site` commands, which look after a site's store whether it is running or not."""

import getpass
import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wardsight.cli.console import messages, plain, results, table, warn
from wardsight.core.errors import InputError, WardsightError
from wardsight.core.files import atomic_write

if TYPE_CHECKING:
    from wardsight.site.store.alerts import Alert
    from wardsight.site.store.database import Database

app = typer.Typer(help="Look after a site's users and data.", no_args_is_help=True)

Data = Annotated[Path, typer.Option("--data", metavar="DIR", help="The site's data folder.")]
Name = Annotated[str, typer.Argument(metavar="NAME")]
Time = Annotated[
    datetime | None,
    typer.Option(parser=datetime.fromisoformat, metavar="TIME", help="As 2027-01-31T08:00, in this machine's time."),
]
DATA = Path("wardsight-data")
ALERT_HEADINGS = ("Alert", "Raised", "Camera", "What", "Answered by", "Outcome")


@contextmanager
def _open_store(folder: Path, action: str = "") -> Iterator[Database]:
    """Open an existing store, and add `action` to its audit log if the block succeeds."""
    from wardsight.site.store.database import NAME, Database, audit

    if not (folder / NAME).is_file():
        raise InputError(f"{folder}: holds no {NAME}; name the site's data folder with --data")
    with closing(Database(folder)) as database:
        try:
            yield database
            if action:
                with database.writing() as db:
                    audit(db, f"{getpass.getuser()} (command)", action)
        except sqlite3.DatabaseError as error:
            raise WardsightError(f"{database.path}: {error}") from None


def _require_new(path: Path) -> Path:
    if path.exists():
        raise InputError(f"{path}: exists already")
    return path


def _write_csv(file: Path, lines: Iterator[str]) -> None:
    with atomic_write(_require_new(file)) as scratch, scratch.open("w", encoding="utf-8", newline="") as sheet:
        scratch.chmod(0o600)
        sheet.writelines(lines)


@app.command()
def user(
    name: Name,
    role: Annotated[Literal["viewer", "reviewer", "robot", "admin"], typer.Option()],
    token: Annotated[bool, typer.Option("--token", help="For a program. A robot always gets one.")] = False,
    data: Data = DATA,
) -> None:
    """Add a user, or make one anew, and print their random password or token."""
    from wardsight.site.store.accounts import create_user, users

    with _open_store(data, f"made {name} a {role}") as database, database.writing() as db:
        for earlier in users(db):
            if earlier.name.lower() == name.lower():
                warn(f"this replaces the {earlier.role} {earlier.name}, whose password and tokens no longer work")
        secret = create_user(db, name, role, token or role == "robot")
    print(secret)


@app.command()
def users(data: Data = DATA) -> None:
    """List the users."""
    from wardsight.site.store.accounts import users

    with _open_store(data) as database, database.reading() as db:
        results.print(table(("User", "Role"), [(each.name, each.role) for each in users(db)]))


@app.command()
def remove(name: Name, data: Data = DATA) -> None:
    """Remove a user, and end their sessions."""
    from wardsight.site.store.accounts import remove_user

    with _open_store(data, f"removed {name}") as database, database.writing() as db:
        if not remove_user(db, name):
            raise InputError(f"{name}: no such user")


@app.command()
def backup(file: Path, data: Data = DATA) -> None:
    """Copy the whole store to a new file, and verify the copy."""
    from wardsight.site.store.integrity import back_up, find_damage

    with _open_store(data, "made a backup") as database:
        back_up(database, _require_new(file))
        if damage := find_damage(database):
            warn(f"the backup is sound, but the store is damaged ({damage}); `wardsight site check` mends it")


@app.command()
def check(data: Data = DATA) -> None:
    """Check the store for damage, and mend it if that can be done."""
    from wardsight.site.store.integrity import find_damage, mend

    with _open_store(data) as database:
        if damage := find_damage(database):
            warn(f"the store is damaged: {damage}")
            mend(database)
        messages.print("The store has been mended" if damage else "The store is sound")


@app.command()
def trust_clock(data: Data = DATA) -> None:
    """Let retention go by the clock again after it has jumped. What is too old by it is then erased."""
    from wardsight.site.store.clock import forget_jumps

    with _open_store(data, "declared the clock right") as database, database.writing() as db:
        messages.print(f"{forget_jumps(db)} jumps of the clock forgotten")


@app.command()
def export(file: Path, since: Time = None, until: Time = None, data: Data = DATA) -> None:
    """Write the events to a new CSV file."""
    from wardsight.site.store.events import Selection
    from wardsight.site.store.exports import events_csv

    chosen = Selection(since=since and since.astimezone(), until=until and until.astimezone())
    with _open_store(data, "exported events") as database:
        _write_csv(file, events_csv(database, chosen))


@app.command()
def alerts(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE.csv]", show_default="print the newest 50")] = None,
    kind: Annotated[str | None, typer.Option("--kind", metavar="KIND", help="Such as fall or offline.")] = None,
    camera: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    zone: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    answered: Annotated[bool | None, typer.Option("--answered/--unanswered", show_default="both")] = None,
    outcome: Annotated[
        Literal["hurt", "not hurt", "no fall", "none"] | None, typer.Option(case_sensitive=False)
    ] = None,
    since: Time = None,
    until: Time = None,
    data: Data = DATA,
) -> None:
    """List the alerts with who answered, how fast and the outcome, or write them to a new CSV file."""
    from pydantic import ValidationError

    from wardsight.core.settings import first_problem
    from wardsight.site.store.alerts import AlertSelection, latest_alerts
    from wardsight.site.store.database import knows_name
    from wardsight.site.store.exports import alerts_csv

    filters = {"kind": kind, "camera": camera, "zone": zone, "answered": answered, "outcome": outcome}
    times = {"since": since and since.astimezone(), "until": until and until.astimezone()}
    try:
        chosen = AlertSelection.model_validate(filters | times)
    except ValidationError as error:
        raise InputError(f"--{first_problem(error, 'no such option')}") from None
    with _open_store(data, "exported alerts" if file else "") as database, database.reading() as db:
        for column, name in ("camera", camera), ("zone", zone):
            if name is not None and not knows_name(db, column, name):
                raise InputError(f"--{column}: the store knows no {column} {name}")
        if file:
            _write_csv(file, alerts_csv(database, chosen))
        else:
            results.print(table(ALERT_HEADINGS, [_alert_row(alert) for alert in latest_alerts(db, chosen, 50)], "left"))


def _alert_row(alert: Alert) -> tuple[str, ...]:
    answered = f"{alert.acknowledged_by}, after {alert.answer_seconds:.0f} s" if alert.acknowledged else ""
    return (
        str(alert.id),
        f"{alert.raised.astimezone():%F %T}",
        alert.camera or "",
        alert.text,
        answered,
        alert.outcome or "",
    )


@app.command()
def reviews(folder: Path, data: Data = DATA) -> None:
    """Write the reviewed events' poses to a new folder, as a data set for `train --adapt`."""
    from wardsight.site.store.snippets import reviewed_files

    with (
        _open_store(data, "exported reviews") as database,
        database.reading() as db,
        atomic_write(_require_new(folder)) as scratch,
    ):
        scratch.mkdir(0o700)
        count = 0
        for name, content in reviewed_files(db):
            (scratch / name).write_bytes(content)
            count += name != "labels.csv"
    messages.print(plain(f"{count} reviewed events in {folder}"))


@app.command()
def erase(
    camera: Annotated[str | None, typer.Option(metavar="NAME", show_default="all")] = None,
    since: Time = None,
    until: Time = None,
    data: Data = DATA,
) -> None:
    """Erase the events, poses and counts of a camera, of a time, or of both. It cannot be undone."""
    from wardsight.site.store.maintenance import erase

    if not (camera or since or until):
        raise InputError("say what to erase: --camera, --since or --until")
    start = since.timestamp() if since else -math.inf
    end = until.timestamp() if until else math.inf
    with _open_store(data, f"erased {camera or 'all cameras'} from {since} until {until}") as database:
        count = erase(database, camera, start, end)
        messages.print(f"{count} events erased, and the counts of each hour in that time")
