"""This module reads and checks the site's settings file. `docs/site.md` describes each key."""

import ipaddress
import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote
from zoneinfo import ZoneInfo

import httpx
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    IPvAnyNetwork,
    PlainSerializer,
    PlainValidator,
    SecretStr,
    StringConstraints,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from wardsight.actions.thresholds import DEFAULT_THRESHOLDS, Thresholds, parse_thresholds
from wardsight.core.arrays import Floats
from wardsight.core.labels import clean_label
from wardsight.core.settings import Strict, read_settings
from wardsight.room.exits import contains
from wardsight.site.hours import NEVER, Hours, parse_hours, parse_time_zone
from wardsight.sources.corrections import Corrections, Polygon
from wardsight.sources.source import KNOWN_SCHEMES, TRACKS_SUFFIX, Source

SAMPLE = Path(__file__).parents[1] / "builtin" / "site.toml"
SAMPLE_DATA = Path("runs/sample-site")
MOST_CAMERAS = 64
MOST_ZONES = 32


def _expand_variables(text: Any) -> Any:
    """Replace each `${NAME}` from the environment, escaped where it is an address's user or password."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise ValueError(f"the environment has no {found[1]}")
        in_credentials = "://" in text[: found.start()] and "@" in text[found.end() :]
        return quote(os.environ[found[1]], safe="") if in_credentials else os.environ[found[1]]

    return re.sub(r"\$\{(\w+)\}", value, text) if isinstance(text, str) else text


def _resolve_path(path: Path, info: ValidationInfo) -> Path:
    """Resolve a path against the folder of the settings file."""
    if re.search(r"[\x00-\x1f]", str(path)):  # between double quotes, the \t of C:\temp is a tab
        raise ValueError("put a path with backslashes in single quotes")
    return Path((info.context or {}).get("folder", "")) / Path(str(path).replace("\\", "/")).expanduser()


def _parse_source(text: Any, info: ValidationInfo) -> Source:
    if not isinstance(text, str | int) or isinstance(text, bool):
        raise ValueError("give a stream's address, a webcam's number or a file")
    source = Source.at(_expand_variables(text))
    if source.unknown_scheme:
        raise ValueError(KNOWN_SCHEMES)
    if source.kind != "file":
        return source
    path = _resolve_path(Path(source.location), info)
    if not os.path.isfile(path):  # noqa: PTH113
        # An address that lacks its scheme is taken for a file, and may hold a password.
        raise ValueError("no such file; an address starts with rtsp:// or http://")
    return Source(path.name, "file", str(path))


def _check_http_url(url: SecretStr) -> SecretStr:
    try:
        parsed = httpx.URL(url.get_secret_value())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ValueError("give an address that starts with http:// or https://")
    return url


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Secret = Annotated[SecretStr, BeforeValidator(_expand_variables)]
File = Annotated[Path, AfterValidator(_resolve_path)]
Port = Annotated[int, Field(ge=1, le=65535)]
TypedHours = Annotated[Hours, PlainValidator(parse_hours), PlainSerializer(str), WithJsonSchema({"type": "string"})]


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
    """

    name: Name
    source: Annotated[Source, BeforeValidator(_parse_source)]
    zones: list[Zone] = Field(default=[], max_length=MOST_ZONES)
    doors: list[Polygon] = []
    bed_exit: TypedHours = NEVER

    @model_validator(mode="after")
    def _corrections_need_pictures(self) -> Self:
        if self.stated and self.source.suffix == TRACKS_SUFFIX:
            raise ValueError(f"saved tracks hold no pictures to mask or correct; leave out {self.stated[0]}")
        return self

    @property
    def live_source(self) -> Source:
        """The site reads the source under the camera's name, corrected, and in real time if it is a file."""
        corrections = Corrections.model_validate({name: getattr(self, name) for name in self.stated})
        return replace(self.source, name=self.name, corrections=corrections, replay=self.source.kind == "file")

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
    floor_seconds: someone must be on the floor for this long to raise an alert.
    offline_seconds: a camera must be unwatched for this long to raise an alert.
    """

    repeat_seconds: float = Field(default=60, ge=1)
    floor_seconds: float = Field(default=30, ge=1)
    offline_seconds: float = Field(default=15, ge=1)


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


class Mqtt(Strict):
    """These settings give the MQTT broker.

    port: by default 1883, or 8883 with TLS.
    ca_file: the certificate by which to check the broker. It implies `tls`.
    prefix: the start of every topic.
    discovery: Home Assistant's discovery prefix, or an empty string for no discovery.
    """

    host: Annotated[
        str, Field(pattern=r"^([\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F:]*:[0-9a-fA-F]*)$"), BeforeValidator(_expand_variables)
    ]
    port: Port | None = None
    username: Secret | None = None
    password: Secret | None = None
    tls: bool = False
    ca_file: File | None = None
    prefix: str = Field(default="wardsight", pattern=r"^[\w-]+(/[\w-]+)*$", max_length=80)
    discovery: str = Field(default="homeassistant", pattern=r"^([\w-]+(/[\w-]+)*)?$", max_length=80)

    @model_validator(mode="after")
    def _password_has_a_user(self) -> Self:
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        return self


class Webhook(Strict):
    """These settings give one address to which messages are posted.

    token: sent as a bearer token.
    send: the kinds of messages that it takes.
    """

    name: Name = "main"
    url: Annotated[Secret, AfterValidator(_check_http_url)]
    token: Secret | None = None
    send: list[Literal["event", "alert"]] = Field(default=["event", "alert"], min_length=1)


class Http(Strict):
    """These settings say where the dashboard and the API listen.

    certificate, key: the files for TLS.
    proxies: the networks of the reverse proxies whose forwarded headers are trusted.
    """

    host: Name = "127.0.0.1"
    port: Port = 8470
    certificate: File | None = None
    key: File | None = None
    proxies: list[IPvAnyNetwork] = []

    @model_validator(mode="after")
    def _passwords_are_not_sent_in_the_clear(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("a key needs its certificate")
        local = self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        if not (local or self.certificate or self.proxies):
            raise ValueError("beyond this machine, give a certificate and key, or the proxies that do TLS for it")
        return self


class SiteConfig(Strict):
    """A SiteConfig is the whole settings file. Its paths are relative to that file's folder.

    data: the folder that holds the store.
    model: a trained model's folder, in place of the built-in one.
    threshold: the confidence from which a bout is an event, or a table with one for each label.
    flu: a file of the site's own tables for flu support.
    timezone: the one whose clocks the hours of `bed_exit` go by. By default, it is the machine's.
    """

    name: Name = "wardsight"
    data: File = Field(default=Path("wardsight-data"), validate_default=True)
    model: File | None = None
    threshold: Annotated[Thresholds, PlainValidator(parse_thresholds)] = DEFAULT_THRESHOLDS
    flu: File | None = None
    timezone: Annotated[ZoneInfo | None, PlainValidator(parse_time_zone)] = None
    cameras: list[Camera] = Field(min_length=1, max_length=MOST_CAMERAS)
    alerts: Alerts = Alerts()
    retention: Retention = Retention()
    advice: Advising = Advising()
    mqtt: Mqtt | None = None
    webhooks: list[Webhook] = Field(default=[], max_length=16)
    http: Http = Http()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names_by_kind = {
            "cameras": [camera.name for camera in self.cameras],
            "webhooks": [webhook.name for webhook in self.webhooks],
            "zones": self.zones,
        }
        for kind, names in names_by_kind.items():
            folded = [clean_label(unicodedata.normalize("NFKC", name)) for name in names]
            if twice := [name for name, key in zip(names, folded, strict=True) if folded.count(key) > 1]:
                hint = "spell a shared zone alike" if kind == "zones" else "give each a name of its own"
                raise ValueError(f"{kind}: two are named {twice[0]}; {hint}")
        return self

    @property
    def has_video(self) -> bool:
        """The site has video if any camera gives pictures, and not saved tracks."""
        return any(camera.source.suffix != TRACKS_SUFFIX for camera in self.cameras)

    @property
    def bed_exit_zones(self) -> list[str]:
        """These are the names of the zones in which bed exits raise alerts, each once."""
        return list(dict.fromkeys(name for camera in self.cameras for name, _ in camera.bed_exit_hours))

    @property
    def zones(self) -> list[str]:
        """These are the names of all zones, each once. Cameras share a zone by giving it the same name."""
        return list(dict.fromkeys(name for camera in self.cameras for name in camera.zone_names))


def read_site(path: Path | None) -> SiteConfig:
    """Read a site's settings. With no path, return the sample site, which keeps its data in the current folder."""
    site = read_settings(SiteConfig, path or SAMPLE)
    return site if path else site.model_copy(update={"data": SAMPLE_DATA})
