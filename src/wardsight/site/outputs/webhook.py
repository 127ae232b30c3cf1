"""This module posts messages to a webhook."""

import httpx

from wardsight.site.output_config import Webhook
from wardsight.site.outputs.http import new_client, status_of
from wardsight.site.outputs.output import Output, RefusedError, UndeliveredError
from wardsight.site.store.messages import Message

REFUSALS = (400, 406, 409, 413, 415, 422)
"""These statuses find fault with one message. Others, such as 401 and 404, would be given to any."""


class WebhookSender(Output):
    """A WebhookSender is the output for one webhook, to which it posts each message as JSON."""

    def __init__(self, settings: Webhook) -> None:
        self._url = settings.url.get_secret_value()
        self.settings, self._kinds = settings, settings.send
        self.name = f"The webhook {settings.name} at {httpx.URL(self._url).host}"
        self.key = f"webhook {settings.name}"
        self._client = new_client(settings.token.get_secret_value() if settings.token else None)

    def wants(self, message: Message) -> bool:
        """Return whether the webhook takes messages of this kind."""
        return message.kind in self._kinds

    def send(self, message: Message) -> None:
        """Post a message."""
        status = status_of(self._client, "POST", self._url, message.to_json())
        if not httpx.codes.is_success(status):
            raise (RefusedError if status in REFUSALS else UndeliveredError)(f"it answers {status}")

    def close(self) -> None:
        """Close the connection."""
        self._client.close()
