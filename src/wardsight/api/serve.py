"""This module holds the public call `wardsight.serve`."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wardsight.actions.model import Model
from wardsight.api.flu import BAYESIAN, flu_network
from wardsight.api.inputs import Folder, warm_up, watcher_in
from wardsight.core.errors import InputError
from wardsight.perception import person_search
from wardsight.pipeline.tracking import NEEDS_PIXELS
from wardsight.room.vocabulary import read_vocabulary
from wardsight.runtime.devices import running_on
from wardsight.site.config import SiteConfig, read_site
from wardsight.site.screening import SiteScreening
from wardsight.site.site import Site
from wardsight.site.store import accounts
from wardsight.site.store.database import SERVING_LOCK, Database, audit
from wardsight.site.upkeep import StoreChecker
from wardsight.site.web.app import create_app
from wardsight.site.web.server import address_of, listen_socket, serving
from wardsight.sources.source import TRACKS_SUFFIX

log = logging.getLogger(__name__)

Ready = Callable[[str, str | None], None]
"""This is called with the dashboard's address and, if the site had no admin, the new one's password."""


def serve(
    site: Folder | None = None,
    *,
    port: int | None = None,
    device: str = "cpu",
    stop: threading.Event | None = None,
    ready: Ready | None = None,
) -> None:
    """Run a site until `stop` is set.

    site: its settings file. By default, the sample site runs.
    port: the dashboard's port, in place of that in the settings. 0 takes any that is free.
    device: `cuda` runs the networks on a GPU.
    ready: called once the site is up, with the dashboard's address and the password of any new admin. By default,
        they are printed.
    """
    settings = read_site(None if site is None else Path(site))
    model = watcher_in(settings.model)
    settings.threshold.check_labels(model.labels)
    vocabulary = read_vocabulary(settings.advice.vocabulary)
    vocabulary.check_events(model.labels, settings.advice.vocabulary)
    screening = SiteScreening(flu_network(settings.flu or BAYESIAN, settings.model))
    with (
        running_on(device),
        closing(Database(settings.data)) as database,
        _folder_lock(settings.data),
        listen_socket(settings.http, port) as listener,
    ):
        checker = StoreChecker(database)
        with ThreadPoolExecutor(1) as beside:  # a large store takes as long to check as the networks to load
            checking = beside.submit(checker.check)
            _load_networks(settings, model)
        address = address_of(settings.http, listener)
        try:
            checking.result()
            database.resume()
            running = Site(settings, database, checker, model, vocabulary, address)
            with (
                running.running(),
                serving(create_app(running, screening), settings.http, listener, running.supervisor),
            ):
                if settings.receivers and not settings.http.url:
                    log.warning("the links in messages open only on this machine; for phones, set http.url")
                (ready or _print_address)(address, _first_password(database))
                (stop or threading.Event()).wait()
                running.stopping.set()  # ends the streams, for which the web server would wait
        except sqlite3.DatabaseError as error:
            raise InputError(f"{database.path}: {checker.fault or error}") from None


@contextmanager
def _folder_lock(folder: Path) -> Iterator[None]:
    """Hold the data folder's lock, so that no second site serves from it."""
    try:
        lock = FileLock(folder / SERVING_LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder}: another wardsight is serving from this data folder") from None
    with lock:
        yield


def _load_networks(site: SiteConfig, model: Model) -> None:
    """Load every network that the site needs, so that a missing one fails at the start."""
    saved = [camera.name for camera in site.cameras if camera.source.suffix == TRACKS_SUFFIX]
    if saved and model.needs_pixels:
        raise InputError(f"{saved[0]}: {NEEDS_PIXELS}")
    for network in model.networks():
        network.load()
    if site.has_video:
        warm_up(model, sound=any(camera.sound for camera in site.cameras))
        person_search.load()


def _first_password(database: Database) -> str | None:
    """Create an admin if the site has none, and return their password."""
    with database.writing() as db:
        if any(user.role == "admin" for user in accounts.users(db)):
            return None
        audit(db, "wardsight", "made the first admin")
        return accounts.create_user(db, "admin", "admin", token=False)


def _print_address(address: str, password: str | None) -> None:
    print(address, *([f"Sign in as admin with the password {password}"] if password else []), sep="\n", flush=True)
