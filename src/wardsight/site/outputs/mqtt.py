"""This module publishes messages and the site's state to an MQTT broker."""

import json
import ssl
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from wardsight.core.errors import InputError
from wardsight.runtime.trust import refusal, trust_context
from wardsight.site.config import Mqtt, SiteConfig
from wardsight.site.outputs.delivery import UndeliveredError
from wardsight.site.outputs.discovery import all_topics, entities
from wardsight.site.status import CameraStatus, ZoneAdvice, id_of
from wardsight.site.store.events import StoredEvent
from wardsight.site.store.messages import Message

KEEP_ALIVE = 10
"""An idle connection is checked after this many seconds."""
TIMEOUT = 10.0
"""The broker has this many seconds to answer."""


class MqttPublisher:
    """An MqttPublisher is the `Receiver` for the site's broker. It connects and reconnects in the background.

    labels: the classes of events, for Home Assistant's discovery.
    """

    name = "The MQTT broker"
    key = "mqtt"

    def __init__(self, site: SiteConfig, settings: Mqtt, labels: Sequence[str]) -> None:
        self._prefix = settings.prefix
        self._cause = "no connection"  # what to report while it is not connected
        self._answered = threading.Event()  # set once the first attempt to connect has ended, either way
        self._entities = dict(entities(site, settings, labels)) if settings.discovery else {}
        self._discovery_filter = all_topics(settings)
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if settings.username:
            password = settings.password.get_secret_value() if settings.password else None
            client.username_pw_set(settings.username.get_secret_value(), password)
        tls = settings.tls or bool(settings.ca_file)
        if tls:
            try:
                own = settings.ca_file and ssl.create_default_context(cafile=settings.ca_file)
                client.tls_set_context(own or trust_context())
            except OSError:
                raise InputError(f"mqtt.ca_file: {settings.ca_file} is missing, or is no certificate") from None
        client.will_set(f"{self._prefix}/status", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 5)
        client.on_connect = lambda _client, _data, _flags, reason, _properties: self._on_connect(reason)
        client.on_message = lambda _client, _data, message: self._remove_stale_entity(message)
        client.on_connect_fail = lambda *_: self._on_connect_fail(sys.exception())
        client.connect_async(settings.host, settings.port or (8883 if tls else 1883), KEEP_ALIVE)
        client.loop_start()

    def _on_connect(self, reason: ReasonCode) -> None:
        self._cause = str(reason) if reason.is_failure else "no connection"
        self._answered.set()
        if not reason.is_failure:
            self._client.publish(f"{self._prefix}/status", "online", qos=1, retain=True)
            for topic, entity in self._entities.items():
                self._client.publish(topic, json.dumps(entity), retain=True)
            if self._entities:
                self._client.subscribe(self._discovery_filter)

    def _on_connect_fail(self, error: BaseException | None) -> None:
        self._cause = refusal(error, "ca_file") if isinstance(error, ssl.SSLCertVerificationError) else "no connection"
        self._answered.set()

    def _remove_stale_entity(self, entity: MQTTMessage) -> None:
        """Clear an entity that the broker retains for a camera or zone that has been removed."""
        if entity.retain and entity.topic not in self._entities:
            self._client.publish(entity.topic, retain=True)

    def deliver(self, batch: Sequence[Message]) -> Iterator[int]:
        """Publish the messages, and yield each one's id once the broker has acknowledged it."""
        self._answered.wait(TIMEOUT)
        if not self._client.is_connected():  # or the client would queue them in memory, again at each try
            raise UndeliveredError(self._cause)
        sent = [self._publish(_topic(message), message.to_json(), qos=1) for message in batch]
        for message, receipt in zip(batch, sent, strict=True):
            if not _was_published(receipt, TIMEOUT):
                raise UndeliveredError("it does not answer")
            yield message.id

    def publish_status(self, site: dict[str, Any], cameras: list[CameraStatus], zones: list[ZoneAdvice]) -> None:
        """Publish the state of the site, its cameras and its zones, if the broker is connected.

        None of it is retained, since a `proceed` must not outlive the site.
        """
        if self._client.is_connected():
            self._publish("site", site)
            for camera in cameras:
                self._publish(f"cameras/{camera.id}", camera.model_dump(mode="json"))
            for zone in zones:
                self._publish(f"zones/{zone.id}", zone.model_dump(mode="json"))

    def _publish(self, topic: str, body: dict[str, Any], qos: int = 0) -> MQTTMessageInfo:
        return self._client.publish(f"{self._prefix}/{topic}", json.dumps(body), qos)

    def close(self) -> None:
        """Announce that the site is offline, and disconnect."""
        _was_published(self._client.publish(f"{self._prefix}/status", "offline", qos=1, retain=True), 1)
        self._client.disconnect()
        self._client.loop_stop()


def _topic(message: Message) -> str:
    return f"events/{id_of(message.body.source)}" if isinstance(message.body, StoredEvent) else "alerts"


def _was_published(receipt: MQTTMessageInfo, seconds: float) -> bool:
    with suppress(RuntimeError, ValueError):  # the connection has just gone
        receipt.wait_for_publish(seconds)
        return receipt.is_published()
    return False
