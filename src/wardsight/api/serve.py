"""This module holds the public calls `wardsight.serve` and `wardsight.check_site`."""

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
from wardsight.site.config import SiteConfig
from wardsight.site.loaded import LoadedSettings
from wardsight.site.outputs.mqtt import tls_context
from wardsight.site.screening import SiteScreening
from wardsight.site.setup.probe import Probe, probe
from wardsight.site.setup.reloader import Reloader
from wardsight.site.setup.settings_file import SettingsFile
from wardsight.site.site import Site
from wardsight.site.store import accounts
from wardsight.site.store.database import SERVING_LOCK, Database, audit
from wardsight.site.upkeep import StoreChecker
from wardsight.site.web.app import create_app
from wardsight.site.web.server import address_of, check_certificate, listen_socket, serving

log = logging.getLogger(__name__)

PROBED_AT_ONCE = 8
"""`check_site` tries this many cameras at a time."""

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

    site: its settings file, which is followed as it changes. By default, the sample site runs, as Set-up left it.
    port: the dashboard's port, in place of that in the settings. 0 takes any that is free.
    device: `cuda` runs the networks on a GPU.
    ready: called once the site is up, with the dashboard's address and the password of any new admin. By default,
        they are printed.
    """
    file = SettingsFile(None if site is None else Path(site))
    text = file.read()
    loaded = _load(settings := file.parse(text))
    with (
        running_on(device),
        closing(Database(settings.data)) as database,
        _folder_lock(settings.data),
        listen_socket(settings.http, port) as listener,
    ):
        checker = StoreChecker(database)
        with ThreadPoolExecutor(1) as beside:  # a large store takes as long to check as the networks to load
            checking = beside.submit(checker.check)
            _load_networks(settings, loaded.model)
        address = address_of(settings.http, listener)
        try:
            checking.result()
            database.resume()
            running = Site(loaded, database, checker, address)
            reloader = Reloader(running, file, text, _load)
            with (
                running.running(),
                reloader.watching(),
                serving(create_app(running, reloader), settings.http, listener, running.supervisor),
            ):
                if settings.receivers and not settings.http.url:
                    log.warning("the links in messages open only on this machine; for phones, set http.url")
                (ready or _print_address)(address, _first_password(database))
                (stop or threading.Event()).wait()
                running.stopping.set()  # ends the streams, for which the web server would wait
        except sqlite3.DatabaseError as error:
            raise InputError(f"{database.path}: {checker.fault or error}") from None


def check_site(site: Folder | None = None) -> dict[str, Probe]:
    """Test a site's settings, and return what each camera gives, by its name. Wrong settings raise `InputError`.

    It leaves the store and the port alone and sends no message, so the site may be running meanwhile.
    """
    file = SettingsFile(None if site is None else Path(site))
    settings = _load(file.parse(file.read())).config
    with ThreadPoolExecutor(PROBED_AT_ONCE) as pool:
        probes = pool.map(probe, [camera.live_source for camera in settings.cameras])
        return {camera.name: found for camera, found in zip(settings.cameras, probes, strict=True)}


def _load(settings: SiteConfig, earlier: LoadedSettings | None = None) -> LoadedSettings:
    """Read and check the files that some settings name. earlier: has the model, if that is the same."""
    model = earlier.model if earlier and earlier.config.model == settings.model else watcher_in(settings.model)
    settings.threshold.check_labels(model.labels)
    saved = [camera.name for camera in settings.cameras if not camera.has_pictures]
    if saved and model.needs_pixels:
        raise InputError(f"{saved[0]}: {NEEDS_PIXELS}")
    vocabulary = read_vocabulary(settings.advice.vocabulary)
    vocabulary.check_events(model.labels, settings.advice.vocabulary)
    screening = SiteScreening(flu_network(settings.flu or BAYESIAN, settings.model))
    check_certificate(settings.http)
    if settings.mqtt:
        tls_context(settings.mqtt)
    return LoadedSettings(settings, model, vocabulary, screening)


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
