"""This module reads and checks the site's settings file. `docs/site.md` describes each key."""

import ipaddress
import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    IPvAnyNetwork,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from wardsight.actions.thresholds import DEFAULT_THRESHOLDS, Thresholds, parse_thresholds
from wardsight.core.arrays import Floats
from wardsight.core.errors import listed
from wardsight.core.labels import clean_label
from wardsight.core.settings import Strict, read_settings
from wardsight.core.time_zones import parse_time_zone
from wardsight.room.exits import contains
from wardsight.site.config_types import File, Name, Port, TypedHours, expand_variables, resolve_path
from wardsight.site.hours import NEVER, Hours
from wardsight.site.output_config import Heartbeat, Mqtt, Receiver, Webhook
from wardsight.sources.corrections import Corrections, Polygon
from wardsight.sources.source import KNOWN_SCHEMES, TRACKS_SUFFIX, Source

MOST_CAMERAS = 64
MOST_ZONES = 32
MOST_RECEIVERS = 64


def _parse_source(text: Any, info: ValidationInfo) -> Source:
    if not isinstance(text, str | int) or isinstance(text, bool):
        raise ValueError("give a stream's address, a webcam's number or a file")
    source = Source.at(expand_variables(text))
    if source.unknown_scheme:
        raise ValueError(KNOWN_SCHEMES)
    if source.kind != "file":
        return source
    path = resolve_path(Path(source.location), info)
    if not os.path.isfile(path):  # noqa: PTH113
        # An address that lacks its scheme is taken for a file, and may hold a password.
        raise ValueError("no such file; an address starts with rtsp:// or http://")
    return Source(path.name, "file", str(path))


class Zone(Strict):
    """A zone is a named part of a camera's picture.

    polygon: its corners, in shares of the picture's width and height.
    bed: true if lying there is not lying on the floor.
    bed_exit: the hours in which getting up from this bed raises an alert. By default, they are its camera's.
    """

    name: Name
    polygon: Polygon
    bed: bool = False
    bed_exit: TypedHours | None = None

    @model_validator(mode="after")
    def _only_a_bed_has_exits(self) -> Self:
        if self.bed_exit and not self.bed:
            raise ValueError("bed_exit is for a bed; add bed = true, or put bed_exit above the camera's zones")
        return self


class Camera(Corrections):
    """These are one camera's settings. What lies in none of its zones is a zone with the camera's own name.

    bed_exit: the hours in which getting up from any bed in its picture raises an alert.
    sound: True to listen for coughs and sneezes. Otherwise its sound is not asked for.
    """

    name: Name
    source: Annotated[Source, BeforeValidator(_parse_source)]
    zones: list[Zone] = Field(default=[], max_length=MOST_ZONES)
    doors: list[Polygon] = []
    bed_exit: TypedHours = NEVER
    sound: bool = False

    @model_validator(mode="after")
    def _corrections_need_pictures(self) -> Self:
        if self.stated and not self.has_pictures:
            raise ValueError(f"saved tracks hold no pictures to mask or correct; leave out {self.stated[0]}")
        return self

    @property
    def has_pictures(self) -> bool:
        """This is False for saved tracks."""
        return self.source.suffix != TRACKS_SUFFIX

    @property
    def live_source(self) -> Source:
        """The site reads the source under the camera's name, corrected, and in real time if it is a file."""
        corrections = Corrections.model_validate({name: getattr(self, name) for name in self.stated})
        replay = self.source.kind == "file"
        return replace(self.source, name=self.name, corrections=corrections, replay=replay, sound=self.sound)

    @property
    def zone_names(self) -> list[str]:
        """These are the names of its zones, with the camera's own first."""
        return list(dict.fromkeys([self.name, *(zone.name for zone in self.zones)]))

    @property
    def beds(self) -> list[Polygon]:
        """These are the polygons of the zones that are beds."""
        return [zone.polygon for zone in self.zones if zone.bed]

    @property
    def bed_exit_hours(self) -> list[tuple[str, Hours]]:
        """These are the names of the zones in which bed exits raise alerts, each with its hours."""
        zones = [(zone.name, self.bed_exit if zone.bed_exit is None else zone.bed_exit) for zone in self.zones]
        return [(name, hours) for name, hours in dict.fromkeys([(self.name, self.bed_exit), *zones]) if hours]

    def bed_exit_at(self, box: Floats) -> tuple[str, Hours]:
        """Return the zone of someone who lies in this box, and its hours. A bed comes before a zone around it."""
        holding = [zone for zone in self.zones if contains(zone.polygon, box)]
        if not (zone := max(holding, key=lambda zone: zone.bed, default=None)):
            return self.name, self.bed_exit
        return zone.name, self.bed_exit if zone.bed_exit is None else zone.bed_exit

    def zone_at(self, box: Floats) -> str:
        """Return the name of the first zone that holds the middle of a box, in shares of the picture."""
        return next((zone.name for zone in self.zones if contains(zone.polygon, box)), self.name)


class Alerts(Strict):
    """These settings time the alerts.

    repeat_seconds: an urgent alert is announced again this often, until someone acknowledges it.
    escalate_seconds: each tier of receivers has this long to answer, before the next is told too.
    link_hours: the link in a message works for this long.
    floor_seconds: someone must be on the floor for this long to raise an alert.
    offline_seconds: a camera must be unwatched for this long to raise an alert.
    fault_seconds: a fault of the site or of an output must last this long to raise an alert.
    """

    repeat_seconds: float = Field(default=60, ge=1)
    escalate_seconds: float = Field(default=120, ge=1)
    link_hours: float = Field(default=12, gt=0, le=24 * 30)
    floor_seconds: float = Field(default=30, ge=1)
    offline_seconds: float = Field(default=15, ge=1)
    fault_seconds: float = Field(default=15, ge=1)


class Retention(Strict):
    """These settings say how long the store keeps things.

    snippet_days: the days for which the poses around an event are kept.
    event_days: the days for which events and alerts are kept.
    """

    snippet_days: float = Field(default=7, ge=0, le=36500)
    event_days: float = Field(default=90, ge=1, le=36500)


class Advising(Strict):
    """These settings shape the advice for disinfection robots.

    vocabulary: a file of the site's own activities, in place of the built-in one.
    activities: False turns off the recognition of activities from pictures.
    """

    vocabulary: File | None = None
    activities: bool = True


def _check_public_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url := url.strip(), re.IGNORECASE):
        raise ValueError("give the dashboard's address as a phone opens it, such as https://ward4.example:8470")
    return url


class Http(Strict):
    """These settings say where the dashboard and the API listen.

    certificate, key: the files for TLS.
    proxies: the networks of the reverse proxies whose forwarded headers are trusted.
    url: the address at which phones reach the dashboard, for the links in messages.
    """

    host: Name = "127.0.0.1"
    port: Port = 8470
    certificate: File | None = None
    key: File | None = None
    proxies: list[IPvAnyNetwork] = []
    url: Annotated[str, AfterValidator(_check_public_url)] | None = None

    @model_validator(mode="after")
    def _passwords_are_not_sent_in_the_clear(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("a key needs its certificate")
        if not (self.is_local or self.certificate or self.proxies):
            raise ValueError("beyond this machine, give a certificate and key, or the proxies that do TLS for it")
        return self

    @property
    def is_local(self) -> bool:
        """Only this machine can connect."""
        return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback


class SiteConfig(Strict):
    """A SiteConfig is the whole settings file. Its paths are relative to that file's folder.

    data: the folder that holds the store.
    model: a trained model's folder, in place of the built-in one.
    threshold: the confidence from which a bout is an event, or a table with one for each label.
    flu: a file of the site's own tables for flu support.
    timezone: the one whose clocks hours and the times in messages go by. By default, it is the machine's.
    """

    name: Name = "wardsight"
    data: File = Field(default=Path("wardsight-data"), validate_default=True)
    model: File | None = None
    threshold: Annotated[Thresholds, PlainValidator(parse_thresholds)] = DEFAULT_THRESHOLDS
    flu: File | None = None
    timezone: Annotated[ZoneInfo | None, PlainValidator(parse_time_zone)] = None
    cameras: list[Camera] = Field(max_length=MOST_CAMERAS)
    alerts: Alerts = Alerts()
    retention: Retention = Retention()
    advice: Advising = Advising()
    receivers: list[Receiver] = Field(default=[], max_length=MOST_RECEIVERS)
    heartbeat: Heartbeat | None = None
    mqtt: Mqtt | None = None
    webhooks: list[Webhook] = Field(default=[], max_length=16)
    http: Http = Http()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names_by_kind = {
            "cameras": [camera.name for camera in self.cameras],
            "receivers": [receiver.name for receiver in self.receivers],
            "webhooks": [webhook.name for webhook in self.webhooks],
            "zones": self.zones,
        }
        for kind, names in names_by_kind.items():
            folded = [clean_label(unicodedata.normalize("NFKC", name)) for name in names]
            if twice := [name for name, key in zip(names, folded, strict=True) if folded.count(key) > 1]:
                hint = "spell a shared zone alike" if kind == "zones" else "give each a name of its own"
                raise ValueError(f"{kind}: two are named {twice[0]}; {hint}")
        return self

    @model_validator(mode="after")
    def _receivers_can_work(self) -> Self:
        cameras = [camera.name for camera in self.cameras]
        for receiver in self.receivers:
            if unknown := [name for name in receiver.cameras or () if name not in cameras]:
                raise ValueError(
                    f'receivers."{receiver.name}".cameras: no {unknown[0]}; the site has {listed(cameras)}'
                )
        if self.receivers and not self.http.url and (self.http.proxies or not self.http.is_local):
            raise ValueError(
                "http.url: give the address at which phones reach the dashboard, for the links in messages"
            )
        return self

    @property
    def has_video(self) -> bool:
        """The site has video if any camera gives pictures, and not saved tracks."""
        return any(camera.has_pictures for camera in self.cameras)

    @property
    def bed_exit_zones(self) -> list[str]:
        """These are the names of the zones in which bed exits raise alerts, each once."""
        return list(dict.fromkeys(name for camera in self.cameras for name, _ in camera.bed_exit_hours))

    @property
    def zones(self) -> list[str]:
        """These are the names of all zones, each once. Cameras share a zone by giving it the same name."""
        return list(dict.fromkeys(name for camera in self.cameras for name in camera.zone_names))


def read_site(path: Path) -> SiteConfig:
    """Read a site's settings."""
    return read_settings(SiteConfig, path)
