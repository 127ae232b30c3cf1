"""These are the settings of a site's outputs: people's receivers, MQTT, webhooks and the heartbeat."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from wardsight.core.settings import Strict
from wardsight.site.apprise_service import load_service
from wardsight.site.config_types import (
    AlertKind,
    File,
    Name,
    Port,
    Secret,
    SecretUrl,
    TypedHours,
    TypedKind,
    expand_variables,
)
from wardsight.site.hours import ALWAYS


def _check_apprise_url(url: SecretStr) -> SecretStr:
    load_service(url.get_secret_value())
    return url


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


class Receiver(Strict):
    """These settings give one phone, chat, mailbox or pager, and the alerts that it is told of.

    url: its address, as Apprise writes them.
    tier: it is told once the tiers before it have had their time to answer.
    cameras: by default, all. An alert about the site as a whole passes this filter.
    """

    name: Name
    url: Annotated[Secret, AfterValidator(_check_apprise_url)]
    tier: int = Field(default=1, ge=1, le=9)
    kinds: Annotated[list[TypedKind], BeforeValidator(_as_list), Field(min_length=1)] = list(get_args(AlertKind))
    cameras: Annotated[list[Name], BeforeValidator(_as_list), Field(min_length=1)] | None = None
    hours: TypedHours = ALWAYS


class Mqtt(Strict):
    """These settings give the MQTT broker.

    port: by default 1883, or 8883 with TLS.
    ca_file: the certificate by which to check the broker. It implies `tls`.
    prefix: the start of every topic.
    discovery: Home Assistant's discovery prefix, or an empty string for no discovery.
    version: 3 for a broker that has only MQTT 3.1.1, and so cannot say that it denies a message.
    """

    host: Annotated[
        str, Field(pattern=r"^([\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F:]*:[0-9a-fA-F]*)$"), BeforeValidator(expand_variables)
    ]
    port: Port | None = None
    username: Secret | None = None
    password: Secret | None = None
    tls: bool = False
    ca_file: File | None = None
    prefix: str = Field(default="wardsight", pattern=r"^[\w-]+(/[\w-]+)*$", max_length=80)
    discovery: str = Field(default="homeassistant", pattern=r"^([\w-]+(/[\w-]+)*)?$", max_length=80)
    version: Literal[3, 5] = 5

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
    url: SecretUrl
    token: Secret | None = None
    send: list[Literal["event", "alert"]] = Field(default=["event", "alert"], min_length=1)


class Heartbeat(Strict):
    """These settings give an outside monitor, whose `url` is fetched every so many `seconds` while the site works."""

    url: SecretUrl
    seconds: float = Field(default=60, ge=1, le=86400)
