"""The settings editor shows the settings file as forms, and writes forms back into its text."""

import hmac
import json
import secrets
import tomllib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from wardsight.core.errors import InputError
from wardsight.core.settings import lookup
from wardsight.site.config import Camera, SiteConfig
from wardsight.site.output_config import Receiver
from wardsight.site.setup.addresses import shown_receiver, shown_source, typed_receiver, typed_source
from wardsight.site.setup.document import Document, Table, add_entry, entries, remove_entry, subtable, update
from wardsight.site.setup.forms import CameraForm, ReceiverForm, Shown, SiteForm, Submitted, ZoneForm
from wardsight.site.status import id_of

_VERSION_KEY = secrets.token_bytes(32)  # so that no password can be guessed from a version


class ConflictError(InputError):
    """Someone else has changed the same settings since they were shown."""


class SettingsEditor:
    """A SettingsEditor makes one change to a file's text, and leaves all that it does not touch as it was written.

    config: the settings in that text.
    """

    def __init__(self, text: str, config: SiteConfig) -> None:
        self.config, self._text, self._written = config, text, tomllib.loads(text)

    @cached_property
    def document(self) -> Document:
        """The text with its changes. It is slow to parse, and showing the forms does without it."""
        return Document(self._text)

    def site(self) -> Shown[SiteForm]:
        """Return the form of the site as a whole."""
        form = SiteForm.of(self.config)
        return Shown(id="site", version=_version(form.model_dump()), form=form)

    def cameras(self) -> list[Shown[CameraForm]]:
        """Return each camera's form."""
        return [
            _shown(CameraForm.of(camera), table, shown_source(lookup(table, "source")))
            for camera, table in zip(self.config.cameras, entries(self._written, "cameras"), strict=True)
        ]

    def receivers(self) -> list[Shown[ReceiverForm]]:
        """Return each receiver's form."""
        return [
            _shown(ReceiverForm.of(receiver), table, shown_receiver(lookup(table, "url")))
            for receiver, table in zip(self.config.receivers, entries(self._written, "receivers"), strict=True)
        ]

    def change_site(self, submitted: Submitted[SiteForm]) -> None:
        """Change the site as a whole."""
        shown = self.site()
        _require_version(shown.version, submitted.version, "the site's settings")
        old, new = shown.form.model_dump(), submitted.form.model_dump()
        for key, heading in {"name": None, "timezone": None, "escalate_seconds": "alerts", "url": "http"}.items():
            if new[key] != old[key]:
                update(subtable(self.document.root, heading) if heading else self.document.root, old, {key: new[key]})

    def add_camera(self, submitted: Submitted[CameraForm], replacing: Sequence[str] = ()) -> None:
        """Add a camera. replacing: the names of those that it takes the place of."""
        form = submitted.form
        values = {"name": form.name, "source": typed_source(_required_address(submitted))}
        table = add_entry(self.document.root, "cameras", values | form.model_dump(exclude={"zones"}))
        _write_zones(table, [], form.zones)
        for place, camera in reversed(list(enumerate(self.config.cameras))):
            if camera.name in replacing:
                self._rename_in_receivers(camera.name, form.name)
                remove_entry(self.document.root, "cameras", place)

    def change_camera(self, camera_id: str, submitted: Submitted[CameraForm]) -> None:
        """Change a camera. Receivers that name it follow a new name."""
        place, table = self._find("cameras", self.config.cameras, camera_id, submitted.version)
        camera, new = self.config.cameras[place], submitted.form
        old = CameraForm.of(camera)
        values = new.model_dump(exclude={"zones"})
        if submitted.address:
            values["source"] = typed_source(submitted.address.get_secret_value())
        if camera.aspect and ((new.rotate or 0) - (old.rotate or 0)) % 180:
            values["aspect"] = round(1 / camera.aspect, 4)
        update(table, old.model_dump(), values)
        _write_zones(table, old.zones, new.zones)
        self._rename_in_receivers(old.name, new.name)

    def remove_camera(self, camera_id: str, version: str) -> None:
        """Remove a camera, also from the receivers that name it."""
        place, _ = self._find("cameras", self.config.cameras, camera_id, version)
        if len(self.config.cameras) == 1:
            raise InputError("a site needs a camera; add another before you remove this one")
        self._rename_in_receivers(self.config.cameras[place].name, None)
        remove_entry(self.document.root, "cameras", place)

    def add_receiver(self, submitted: Submitted[ReceiverForm]) -> None:
        """Add a receiver."""
        values = {"name": submitted.form.name, "url": typed_receiver(_required_address(submitted))}
        add_entry(self.document.root, "receivers", values | submitted.form.model_dump())

    def change_receiver(self, receiver_id: str, submitted: Submitted[ReceiverForm]) -> None:
        """Change a receiver."""
        place, table = self._find("receivers", self.config.receivers, receiver_id, submitted.version)
        values = submitted.form.model_dump()
        if submitted.address:
            values["url"] = typed_receiver(submitted.address.get_secret_value())
        update(table, ReceiverForm.of(self.config.receivers[place]).model_dump(), values)

    def remove_receiver(self, receiver_id: str, version: str) -> None:
        """Remove a receiver."""
        place, _ = self._find("receivers", self.config.receivers, receiver_id, version)
        remove_entry(self.document.root, "receivers", place)

    def _find(
        self, key: str, settings: Sequence[Camera | Receiver], wanted: str, version: str | None
    ) -> tuple[int, Table]:
        """Return the place and the table of a camera or a receiver that is still as it was shown."""
        for place, (each, table) in enumerate(zip(settings, entries(self._written, key), strict=True)):
            if id_of(each.name) == wanted:
                _require_version(_version(table), version, each.name)
                return place, entries(self.document.root, key)[place]
        raise ConflictError("someone else has removed or renamed this meanwhile, so nothing was saved")

    def _rename_in_receivers(self, old: str, new: str | None) -> None:
        """Give a camera another name in each receiver's list, or with None take it out."""
        for receiver, table in zip(self.config.receivers, entries(self.document.root, "receivers"), strict=True):
            if receiver.cameras:
                names = list(filter(None, (new if name == old else name for name in receiver.cameras)))
                if not names:  # with no list it would be told of every camera
                    raise InputError(f"the receiver {receiver.name} is for {old} alone; change or remove it first")
                update(table, {"cameras": receiver.cameras}, {"cameras": names})


def _write_zones(camera: Table, old: Sequence[ZoneForm], new: Sequence[ZoneForm]) -> None:
    """Write a camera's zones. One that keeps its name or its corners keeps its table, and so its comments."""
    names, waiting = {zone.name for zone in new}, list(old)
    for place, zone in enumerate(new):
        alike = [
            ahead
            for ahead, each in enumerate(waiting)
            if each.name == zone.name or (each.polygon == zone.polygon and each.name not in names)
        ]
        if not alike:
            add_entry(camera, "zones", zone.model_dump(), place)
            continue
        for _ in range(alike[0]):
            remove_entry(camera, "zones", place)
        update(entries(camera, "zones")[place], waiting[alike[0]].model_dump(), zone.model_dump())
        del waiting[: alike[0] + 1]
    for _ in waiting:
        remove_entry(camera, "zones", len(new))


def _shown[F: (CameraForm, ReceiverForm)](form: F, table: Table, address: str) -> Shown[F]:
    return Shown(id=id_of(form.name), version=_version(table), address=address, form=form)


def _required_address(submitted: Submitted[Any]) -> str:
    if not submitted.address:
        raise InputError("address: give one")
    return submitted.address.get_secret_value()


def _version(values: object) -> str:
    return hmac.digest(_VERSION_KEY, json.dumps(values, sort_keys=True, default=str).encode(), "sha256").hex()[:32]


def _require_version(current: str, given: str | None, name: str) -> None:
    if given != current:
        raise ConflictError(f"someone else has changed {name} meanwhile, so nothing was saved")
