"""This module sends alerts to people's phones, chats and mailboxes, through Apprise."""

import logging
import re
from collections import OrderedDict
from collections.abc import Sequence

from apprise import Apprise, AppriseResultStatus, NotifyFormat, NotifyType

from wardsight.runtime.trust import trust_file
from wardsight.site.alerts import wording
from wardsight.site.alerts.links import AnswerLinks
from wardsight.site.apprise_service import load_service
from wardsight.site.config import SiteConfig
from wardsight.site.output_config import Receiver
from wardsight.site.outputs.output import Output, RefusedError, UndeliveredError
from wardsight.site.store.alerts import Alert
from wardsight.site.store.messages import Message, Priority

TIMEOUT = 30
"""A service has this many seconds to take a message."""
REMEMBERED = 1000
"""What it last said is remembered for this many alerts."""

# Apprise's log may hold the address, so only these words are shown: those of the first pattern that it matches.
_CAUSES = {
    r"CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted, has expired, or is for another name",
    r"error=(401|403)|\(53[045], ": "it does not accept the login or token",
    r"error=([1-5]\d\d)": r"it answers \1",
    r"\(([45]\d\d), b?['\"]": r"the mail server answers \1",
    r"Connection refused": "no connection (Connection refused)",
    r"timed out": "it does not answer",
    r"NameResolutionError|Errno -\d|label empty|idna": "its host name is not found",
    r"SSL|STARTTLS": "no encrypted connection could be made",
    r"[Cc]onnection error": "no connection",
    r"[Nn]o .*(recipients|targets|topics)": "its address names nobody to send to",
}


class Notifier(Output):
    """A Notifier is the output for one of the site's `receivers`.

    It words each alert as it stands when it is sent, and never says the same twice. So a phone that was out of reach
    for an hour gets one message for each alert, and not every repeat.
    """

    reaches_people = True
    priorities = (Priority.URGENT, Priority.ALERT)
    longest_pause = 15.0

    def __init__(self, site: SiteConfig, settings: Receiver, links: AnswerLinks) -> None:
        self._site, self._receiver, self._links = site, settings.name, links
        self._service = load_service(settings.url.get_secret_value())
        self._apprise = Apprise(self._service)
        self._said = OrderedDict[int, tuple[object, ...]]()
        self.settings = settings
        self.name = f"The receiver {settings.name}"
        self.key = f"receiver {settings.name}"

    def follow(self, site: SiteConfig, labels: Sequence[str]) -> None:
        """Word the next messages by the site's new settings."""
        self._site = site

    def wants(self, message: Message) -> bool:
        """Return whether the message is addressed to this receiver."""
        return self._receiver in message.recipients

    def send(self, message: Message) -> None:
        """Tell the receiver how an alert stands, unless it knows."""
        alert = message.body
        assert isinstance(alert, Alert)
        state = alert.repeats, alert.acknowledged, alert.resolved
        if self._said.get(alert.id) == state:
            return
        if message.priority == Priority.URGENT:
            self._service._last_io_datetime = None  # or Apprise waits until a second or more after its last message
        self._notify(alert)
        self._said[alert.id] = state
        self._said.move_to_end(alert.id)
        if len(self._said) > REMEMBERED:
            self._said.popitem(last=False)

    def _notify(self, alert: Alert) -> None:
        lines = wording.details(self._site, alert)
        if needs_answer := alert.is_open and not alert.acknowledged:
            lines.append(f"Answer: {self._links.link(alert, self._receiver, self._site.alerts.link_hours)}")
        kind = NotifyType.FAILURE if alert.is_waiting else NotifyType.WARNING if needs_answer else NotifyType.SUCCESS
        if self._service.verify_certificate:
            self._service.verify_certificate = trust_file()  # type: ignore[assignment]
        body, title = "\n".join(lines), wording.title(alert)
        with self._apprise.notify(
            body, title, kind, NotifyFormat.TEXT, timeout=TIMEOUT, log_level=logging.DEBUG
        ) as result:
            if result:
                return
            entries = list(result.logs())
        if result.status == AppriseResultStatus.TIMEOUT:
            raise UndeliveredError("it does not answer")
        cause = _cause("\n".join(entry.message for entry in entries if "Payload" not in entry.message))
        if any(entry.level == "INFO" and entry.message.startswith("Sent") for entry in entries):
            # Trying again would flood those of its recipients who have the message.
            raise RefusedError(f"only some of its recipients have it, since {cause}")
        raise UndeliveredError(cause)


def _cause(log: str) -> str:
    matches = (found.expand(words) for pattern, words in _CAUSES.items() if (found := re.search(pattern, log)))
    return next(matches, "the service did not take the message")
