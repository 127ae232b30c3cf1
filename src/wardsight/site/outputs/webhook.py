"""Posting messages to an address."""

import logging
from collections.abc import Iterator, Sequence

import httpx

from wardsight.site.config import Webhook
from wardsight.site.outputs.delivery import UndeliveredError
from wardsight.site.store.messages import Message

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs whole addresses, and a webhook's is its secret


class Hook:
    def __init__(self, settings: Webhook) -> None:
        self._url, self._kinds = settings.url.get_secret_value(), settings.send
        self.name = f"The webhook {settings.name} at {httpx.URL(self._url).host}"
        self.key = f"webhook {settings.name}"
        headers = {"Authorization": f"Bearer {settings.token.get_secret_value()}".encode()} if settings.token else {}
        self._client = httpx.Client(headers={name.encode(): value for name, value in headers.items()}, timeout=10)

    def deliver(self, batch: Sequence[Message]) -> Iterator[int]:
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
            raise UndeliveredError(type(error).__name__) from None

    def close(self) -> None:
        self._client.close()
