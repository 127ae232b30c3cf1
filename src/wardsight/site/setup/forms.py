"""These are the settings that the Set-up page shows and sends. No form that is shown holds an address."""

from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr

from wardsight.core.settings import Strict
from wardsight.site.config import MOST_ZONES, Camera, SiteConfig, Zone
from wardsight.site.config_types import AlertKind, Name
from wardsight.site.hours import ALWAYS, Hours
from wardsight.site.output_config import Receiver
from wardsight.sources.corrections import Polygon


def _hours_text(hours: Hours) -> str:
    return "always" if hours == ALWAYS else str(hours)


HoursText = Annotated[str, Field(max_length=200)]
"""Hours are written to the file as they are typed, and checked there."""


class ZoneForm(Strict):
    """This is a zone or a bed. bed_exit: None follows its camera's hours."""

    name: Name
    polygon: Polygon
    bed: bool = False
    bed_exit: HoursText | None = None

    @classmethod
    def of(cls, zone: Zone) -> Self:
        """Return the form that shows these settings."""
        hours = None if zone.bed_exit is None else _hours_text(zone.bed_exit)
        return cls(name=zone.name, polygon=zone.polygon, bed=zone.bed, bed_exit=hours)


class CameraForm(Strict):
    """This is a camera. Its polygons are in shares of the picture as `rotate` turns it."""

    name: Name
    rotate: Literal[0, 90, 180, 270] | None = None
    sound: bool = False
    bed_exit: HoursText | None = None
    doors: list[Polygon] = []
    masks: list[Polygon] = []
    zones: list[ZoneForm] = Field(default=[], max_length=MOST_ZONES)

    @classmethod
    def of(cls, camera: Camera) -> Self:
        """Return the form that shows these settings."""
        return cls.model_validate(
            camera.model_dump(include={"name", "rotate", "sound", "doors", "masks"})
            | {"bed_exit": _hours_text(camera.bed_exit) if camera.bed_exit else None}
            | {"zones": list(map(ZoneForm.of, camera.zones))}
        )


class ReceiverForm(Strict):
    """This is a phone, a chat or a mailbox. kinds, cameras, hours: None means all."""

    name: Name
    tier: int = Field(default=1, ge=1, le=9)
    kinds: Annotated[list[AlertKind], Field(min_length=1)] | None = None
    cameras: Annotated[list[Name], Field(min_length=1)] | None = None
    hours: HoursText | None = None

    @classmethod
    def of(cls, receiver: Receiver) -> Self:
        """Return the form that shows these settings."""
        kinds = receiver.kinds if "kinds" in receiver.model_fields_set else None
        hours = None if receiver.hours == ALWAYS else _hours_text(receiver.hours)
        return cls(name=receiver.name, tier=receiver.tier, kinds=kinds, cameras=receiver.cameras, hours=hours)


class SiteForm(Strict):
    """These are the site's name and time zone, the time that each tier has to answer, and `http.url`."""

    name: Name
    timezone: str | None = None
    escalate_seconds: float
    url: str | None = None

    @classmethod
    def of(cls, site: SiteConfig) -> Self:
        """Return the form that shows these settings."""
        timezone = site.timezone.key if site.timezone else None
        return cls(name=site.name, timezone=timezone, escalate_seconds=site.alerts.escalate_seconds, url=site.http.url)


class Shown[F](Strict):
    """This is a form as it stands in the file.

    version: changes whenever this part of the file does. A change must send it back.
    address: as much of its address as may be shown.
    """

    id: str
    version: str
    address: str | None = None
    form: F


class Submitted[F](Strict):
    """This is a form to save.

    version: the one that was shown, unless this is a new camera or receiver.
    address: a whole new address, with any password. None keeps the stored one.
    """

    form: F
    version: str | None = None
    address: SecretStr | None = Field(default=None, max_length=2000)
