"""The site's settings file."""

import ipaddress
import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

import httpx
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    IPvAnyNetwork,
    SecretStr,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from wardsight.actions.decisions import THRESHOLD
from wardsight.core.arrays import Floats
from wardsight.core.labels import clean_label
from wardsight.core.settings import Strict, read_settings
from wardsight.room.exits import contains
from wardsight.sources.corrections import Corrections, Polygon
from wardsight.sources.source import KNOWN_SCHEMES, TRACKS_SUFFIX, Source

SAMPLE = Path(__file__).parents[1] / "builtin" / "site.toml"
SAMPLE_DATA = Path("runs/sample-site")
MOST_CAMERAS, MOST_ZONES = 64, 32


def _filled(text: Any) -> Any:
    """With each `${NAME}` taken from the environment, and escaped where it is an address's user or password."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise ValueError(f"the environment has no {found[1]}")
        within = "://" in text[: found.start()] and "@" in text[found.end() :]
        return quote(os.environ[found[1]], safe="") if within else os.environ[found[1]]

    return re.sub(r"\$\{(\w+)\}", value, text) if isinstance(text, str) else text


def _beside(path: Path, info: ValidationInfo) -> Path:
    if re.search(r"[\x00-\x1f]", str(path)):  # between double quotes, the \t of C:\temp is a tab
        raise ValueError("put a path with backslashes in single quotes")
    return Path((info.context or {}).get("folder", "")) / Path(str(path).replace("\\", "/")).expanduser()


def _source(text: Any, info: ValidationInfo) -> Source:
    if not isinstance(text, str | int) or isinstance(text, bool):
        raise ValueError("give a stream's address, a webcam's number or a file")
    source = Source.at(_filled(text))
    if source.unknown_scheme:
        raise ValueError(KNOWN_SCHEMES)
    if source.kind == "file" and not os.path.isfile(path := _beside(Path(source.location), info)):  # noqa: PTH113
        # An address that lacks its scheme is taken for a file, and may hold a password.
        raise ValueError("no such file; an address starts with rtsp:// or http://")
    return Source(path.name, "file", str(path)) if source.kind == "file" else source


def _address(url: SecretStr) -> SecretStr:
    try:
        parsed = httpx.URL(url.get_secret_value())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ValueError("give an address that starts with http:// or https://")
    return url


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Secret = Annotated[SecretStr, BeforeValidator(_filled)]
File = Annotated[Path, AfterValidator(_beside)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Zone(Strict):
    name: Name
    polygon: Polygon
    bed: bool = False


class Camera(Corrections):
    """These are one camera's settings. What lies in none of its zones is a zone with the camera's own name."""

    name: Name
    source: Annotated[Source, BeforeValidator(_source)]
    zones: list[Zone] = Field(default=[], max_length=MOST_ZONES)
    doors: list[Polygon] = []

    @model_validator(mode="after")
    def _corrections_need_pictures(self) -> Self:
        if self.stated and self.source.suffix == TRACKS_SUFFIX:
            raise ValueError(f"saved tracks hold no pictures to mask or correct; leave out {self.stated[0]}")
        return self

    @property
    def live_source(self) -> Source:
        """Its source as the site reads it: under the camera's name, corrected, and in real time if it is a file."""
        corrections = Corrections.model_validate({name: getattr(self, name) for name in self.stated})
        return replace(self.source, name=self.name, corrections=corrections, replay=self.source.kind == "file")

    @property
    def zone_names(self) -> list[str]:
        """The names of its zones, the camera's own first."""
        return list(dict.fromkeys([self.name, *(zone.name for zone in self.zones)]))

    @property
    def beds(self) -> list[Polygon]:
        """The polygons of the zones that are beds."""
        return [zone.polygon for zone in self.zones if zone.bed]

    def zone_at(self, box: Floats) -> str:
        """Return the name of the first zone that holds the middle of a box, in shares of the picture."""
        return next((zone.name for zone in self.zones if contains(zone.polygon, box)), self.name)


class Alerts(Strict):
    repeat_seconds: float = Field(default=60, ge=1)
    floor_seconds: float = Field(default=30, ge=1)
    offline_seconds: float = Field(default=15, ge=1)


class Retention(Strict):
    snippet_days: float = Field(default=7, ge=0, le=36500)
    event_days: float = Field(default=90, ge=1, le=36500)


class Advising(Strict):
    vocabulary: File | None = None
    activities: bool = True


class Mqtt(Strict):
    host: Annotated[
        str, Field(pattern=r"^([\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F:]*:[0-9a-fA-F]*)$"), BeforeValidator(_filled)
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
    name: Name = "main"
    url: Annotated[Secret, AfterValidator(_address)]
    token: Secret | None = None
    send: list[Literal["event", "alert"]] = Field(default=["event", "alert"], min_length=1)


class Http(Strict):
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
    name: Name = "wardsight"
    data: File = Field(default=Path("wardsight-data"), validate_default=True)
    model: File | None = None
    threshold: float = Field(default=THRESHOLD, gt=0, le=1)
    flu: File | None = None
    cameras: list[Camera] = Field(min_length=1, max_length=MOST_CAMERAS)
    alerts: Alerts = Alerts()
    retention: Retention = Retention()
    advice: Advising = Advising()
    mqtt: Mqtt | None = None
    webhooks: list[Webhook] = Field(default=[], max_length=16)
    http: Http = Http()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        named = {"cameras": [c.name for c in self.cameras], "webhooks": [w.name for w in self.webhooks]}
        for kind, names in (named | {"zones": self.zones}).items():
            folded = [clean_label(unicodedata.normalize("NFKC", name)) for name in names]
            if twice := [name for name, key in zip(names, folded, strict=True) if folded.count(key) > 1]:
                hint = "spell a shared zone alike" if kind == "zones" else "give each a name of its own"
                raise ValueError(f"{kind}: two are named {twice[0]}; {hint}")
        return self

    @property
    def has_video(self) -> bool:
        """True if any camera gives pictures, and not saved tracks."""
        return any(camera.source.suffix != TRACKS_SUFFIX for camera in self.cameras)

    @property
    def zones(self) -> list[str]:
        """Cameras share a zone by giving it the same name."""
        return list(dict.fromkeys(name for camera in self.cameras for name in camera.zone_names))


def read_site(path: Path | None) -> SiteConfig:
    """Without a file, the sample site, which keeps its data in the current folder."""
    site = read_settings(SiteConfig, path or SAMPLE)
    return site if path else site.model_copy(update={"data": SAMPLE_DATA})
