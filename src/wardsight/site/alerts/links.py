"""This module signs and checks the links from which an alert is answered without signing in."""

import hmac
import json
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from wardsight.site.store.alerts import Alert

PATH = "/answer/"


@dataclass(frozen=True)
class Token:
    """A Token is the last part of a link.

    alert: the id of the one alert that it answers.
    expires: in seconds since 1970.
    """

    alert: int
    expires: int
    signature: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Return the token that this text spells, or None. It may still be forged."""
        found = re.fullmatch(r"([1-9][0-9]{0,17})-([1-9][0-9]{0,11})-([0-9a-f]{32})", text)
        return cls(int(found[1]), int(found[2]), found[3]) if found else None

    def __str__(self) -> str:
        return f"{self.alert}-{self.expires}-{self.signature}"


class AnswerLinks:
    """AnswerLinks makes a link for each alert and receiver, so that an answer tells whose it is.

    address: the dashboard's, as phones reach it.
    """

    def __init__(self, key: bytes, address: str) -> None:
        self._key = key
        self.address = address

    def link(self, alert: Alert, receiver: str, hours: float) -> str:
        """Return a link that works for so many hours from now."""
        expires = round(time.time() + hours * 3600)
        return f"{self.address.rstrip('/')}{PATH}{Token(alert.id, expires, self._sign(alert, receiver, expires))}"

    def holder(self, token: Token, alert: Alert, receivers: Iterable[str]) -> str | None:
        """Return the one of these receivers for which a token was signed, or None. It may have expired."""
        signed = (
            name for name in receivers if hmac.compare_digest(token.signature, self._sign(alert, name, token.expires))
        )
        return next(signed, None)

    def _sign(self, alert: Alert, receiver: str, expires: int) -> str:
        # With its time, a link fits no later alert that has the same id, as after an old store is put back.
        content = json.dumps([alert.id, alert.raised.timestamp(), receiver, expires])
        return hmac.digest(self._key, content.encode(), "sha256").hex()[:32]
