"""This module posts messages to a webhook."""

import logging
import ssl
from collections.abc import Iterator, Sequence

import httpx

from wardsight.runtime.trust import refusal, trust_context
from wardsight.site.config import Webhook
from wardsight.site.outputs.delivery import UndeliveredError
from wardsight.site.store.messages import Message

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs whole addresses, and a webhook's is its secret


class WebhookSender:
    """A WebhookSender is the `Receiver` for one webhook, to which it posts each message as JSON."""

    def __init__(self, settings: Webhook) -> None:
        self._url = settings.url.get_secret_value()
        self._kinds = settings.send
        self.name = f"The webhook {settings.name} at {httpx.URL(self._url).host}"
        self.key = f"webhook {settings.name}"
        headers = {"Authorization": f"Bearer {settings.token.get_secret_value()}".encode()} if settings.token else {}
        self._client = httpx.Client(
            headers={name.encode(): value for name, value in headers.items()}, timeout=10, verify=trust_context()
        )

    def deliver(self, batch: Sequence[Message]) -> Iterator[int]:
        """Post the messages of the kinds that the webhook takes, and yield each id, posted or skipped."""
        for message in batch:
            if message.kind in self._kinds:
                self._post(message)
            yield message.id

    def _post(self, message: Message) -> None:
        try:
            with self._client.stream("POST", self._url, json=message.to_json()) as answer:  # its body is not read
                if not answer.is_success:
                    raise UndeliveredError(f"it answers {answer.status_code}")
        except httpx.HTTPError as error:
            raise UndeliveredError(_cause(error)) from None

    def close(self) -> None:
        """Close the connection."""
        self._client.close()


def _cause(error: httpx.HTTPError) -> str:
    """Name a failure without its own message, which may hold the address."""
    origin: BaseException | None = error
    while origin and not isinstance(origin, ssl.SSLCertVerificationError):
        origin = origin.__cause__ or origin.__context__
    return refusal(origin) if isinstance(origin, ssl.SSLCertVerificationError) else type(error).__name__
