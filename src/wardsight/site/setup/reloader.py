"""The reloader keeps a running site on what its settings file says, whoever changes that."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import watchfiles

from wardsight.core.errors import InputError, WardsightError, describe_failure
from wardsight.site.config import SiteConfig
from wardsight.site.loaded import LoadedSettings
from wardsight.site.setup.changes import describe_changes
from wardsight.site.setup.editor import ConflictError, SettingsEditor
from wardsight.site.setup.settings_file import SettingsFile
from wardsight.site.site import Site
from wardsight.site.store.database import audit
from wardsight.site.supervisor import Worker

log = logging.getLogger(__name__)

SETTLING = 0.3
"""A changed file counts once it has stayed the same for this many seconds, since editors save in several steps."""
LOOK_EVERY = 2.0
"""The file is also read this often, since a network share or a link to another folder reports no change."""
EDITOR = "the settings file"
"""The audit log gives this as the user for a change that did not come from the page."""
LISTENING = ("host", "port", "certificate", "key", "proxies")
"""These keys of `http`, and `data`, are read only at the start."""

Load = Callable[[SiteConfig, LoadedSettings], LoadedSettings]
"""This reads the files that some settings name, given the settings that are in effect."""


class Reloader:
    """A Reloader makes changes to the settings one at a time. A wrong file changes nothing, and is a fault.

    text: that of the file with which the site was started.
    """

    def __init__(self, site: Site, file: SettingsFile, text: str, load: Load) -> None:
        self.file, self._site, self._load = file, site, load
        self._lock = threading.Lock()
        self._accepted = text, site.config  # the last text that was right, and its settings
        self._seen: str | None = text  # the last that was tried, or None if the file could not be read

    def editor(self) -> SettingsEditor:
        """Return an editor, only to read from, of the last text that was right."""
        return SettingsEditor(*self._accepted)

    def edit(self, user: str, change: Callable[[SettingsEditor], None]) -> None:
        """Make a change to the file as it is now, and put it into effect. An `InputError` leaves all as it was."""
        with self._lock:
            text = self.file.read()
            self._reload(text)  # an editor's change that is not yet noticed is not this user's
            if text != self._accepted[0]:
                raise InputError(f"mend the settings file first: {self._site.settings_fault}")
            change(editor := self.editor())
            changed = editor.document.text()
            try:
                config = self.file.parse(changed)
            except InputError as error:
                raise InputError(str(error).removeprefix(f"{self.file.path}: ")) from None
            self._apply(changed, config, user, save=partial(self._replace, text, changed))

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Follow the file for as long as the block lasts."""
        supervisor = self._site.supervisor
        supervisor.start(worker := Worker("Following the settings file", self._watch, patience=math.inf))
        try:
            yield
        finally:
            supervisor.stop(worker.name, seconds=15)

    def _watch(self, stop: threading.Event) -> None:
        path = self.file.path
        # The folder is watched, since editors replace the file.
        for changes in watchfiles.watch(
            path.parent, watch_filter=lambda _, changed: Path(changed).name == path.name, recursive=False,
            stop_event=stop, debounce=500, rust_timeout=round(LOOK_EVERY * 1000), yield_on_timeout=True,
        ):  # fmt: skip
            self._look(stop, saved=bool(changes))

    def _look(self, stop: threading.Event, saved: bool) -> None:
        """Take up the file if it has changed. saved: a wrong text is tried again, as what it names may be mended."""
        text = self._text()
        if text == self._seen and (not saved or text == self._accepted[0]):
            return
        stop.wait(SETTLING)
        with self._lock:
            try:
                if (settled := self.file.read()) == text:
                    self._reload(settled)
            except InputError as error:
                self._seen = None
                self._refuse(str(error))

    def _text(self) -> str | None:
        try:
            return self.file.read()
        except InputError:
            return None

    def _reload(self, text: str) -> None:
        if text == self._seen == self._accepted[0]:
            return
        self._seen = text
        try:
            self._apply(text, self.file.parse(text), EDITOR)
        except WardsightError as error:
            self._refuse(str(error))
        except Exception as error:  # noqa: BLE001 - shown as a fault, while the site goes on
            self._refuse(f"{self.file.path}: taking it up {describe_failure(error)}")

    def _replace(self, earlier: str, text: str) -> None:
        if self.file.read() != earlier:
            raise ConflictError("someone has saved the settings file at the same moment, so nothing was saved")
        self.file.write(text)

    def _apply(self, text: str, config: SiteConfig, user: str, save: Callable[[], None] = lambda: None) -> None:
        """Put settings into effect. save: called once they are known to be right, and before anything changes."""
        site = self._site
        running = site.config
        http = config.http.model_copy(update={key: getattr(running.http, key) for key in LISTENING})
        in_effect = config.model_copy(update={"data": running.data, "http": http})
        loaded = replace(self._load(config, site.loaded), config=in_effect)
        save()
        site.apply(loaded)
        earlier, self._accepted, self._seen = self._accepted[1], (text, config), text
        for action in describe_changes(earlier, config):
            log.info("%s: %s", user, action)
            site.writer.put(partial(audit, user=user, action=action), essential=True)
        site.writer.wait(1)
        waiting = ["data"] * (config.data != running.data)
        waiting += [f"http.{key}" for key in LISTENING if getattr(config.http, key) != getattr(http, key)]
        self._set_fault(f"Restart the site for the new {' and '.join(waiting)} to take effect" if waiting else None)

    def _refuse(self, cause: str) -> None:
        if self._set_fault(f"The site runs on its earlier settings, since the file is wrong. {cause}"):
            self._site.writer.put(partial(audit, user=EDITOR, action=f"was refused: {cause}"), essential=True)

    def _set_fault(self, fault: str | None) -> bool:
        """Show a fault, or none, and return whether that is news."""
        is_news, self._site.settings_fault = fault != self._site.settings_fault, fault
        if is_news and fault:
            log.warning("%s", fault)
        return is_news
