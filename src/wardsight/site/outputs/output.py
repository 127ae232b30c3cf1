"""This module says what every output does, and how it tells of a failure."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from wardsight.core.settings import Strict
from wardsight.site.config import SiteConfig
from wardsight.site.store.messages import Message, Priority


class UndeliveredError(Exception):
    """A receiver could not be reached, so the message is tried again. The text is the cause, and holds no secret."""


class RefusedError(Exception):
    """A receiver will not take this one message, so it is set aside. The text is the cause, and holds no secret."""


class Output(ABC):
    """An Output sends messages to one receiver, such as a phone, an MQTT broker or a webhook.

    name: what it is called in faults and logs, which is safe to show.
    key: what the store and the API know it by.
    settings: its own part of the site's settings. If that changes, another output takes its place.
    reaches_people: False if the receiver is a program.
    priorities: those of the messages that it may want.
    longest_pause: the pause between failed attempts grows with the outage, up to this many seconds.
    """

    name: str
    key: str
    settings: Strict
    reaches_people = False
    priorities: tuple[Priority, ...] = tuple(Priority)
    longest_pause = 5.0

    def wants(self, message: Message) -> bool:
        """Return whether this message is to be sent to it."""
        return True

    @abstractmethod
    def send(self, message: Message) -> None:
        """Return once the receiver has accepted the message, or raise `UndeliveredError` or `RefusedError`."""

    def follow(self, site: SiteConfig, labels: Sequence[str]) -> None:  # noqa: B027 - most know nothing of them
        """Take the site's new settings and the classes of its events, from any thread."""

    def check(self) -> None:  # noqa: B027 - most have no connection to keep
        """Keep the connection up, and raise `UndeliveredError` if an outage shows even with nothing to send."""

    def close(self) -> None:  # noqa: B027
        """Close the connection."""
