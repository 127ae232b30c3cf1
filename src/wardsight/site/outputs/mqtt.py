"""This module publishes messages and the site's state to an MQTT broker."""

import json
import math
import secrets
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import MQTTMessage

from wardsight.core.errors import InputError
from wardsight.runtime.trust import trust_context
from wardsight.site.config import SiteConfig
from wardsight.site.output_config import Mqtt
from wardsight.site.outputs.discovery import all_topics, entities
from wardsight.site.outputs.mqtt_connection import MqttConnection
from wardsight.site.outputs.output import Output, UndeliveredError
from wardsight.site.status import CameraStatus, ZoneAdvice, id_of
from wardsight.site.store.events import StoredEvent
from wardsight.site.store.messages import Message

CLASH_SHOWN = 10.0
"""Another site on the same prefix is a fault until it has been silent for this many seconds."""


class MqttPublisher(Output):
    """An MqttPublisher is the output for the site's broker.

    labels: the classes of events, for Home Assistant's discovery.
    """

    name = "The MQTT broker"
    key = "mqtt"
    settings: Mqtt

    def __init__(self, site: SiteConfig, settings: Mqtt, labels: Sequence[str]) -> None:
        self.settings, self._prefix = settings, settings.prefix
        self._status_topic, self._site_topic = f"{settings.prefix}/status", f"{settings.prefix}/site"
        self.follow(site, labels)
        self._announced: dict[str, dict[str, Any]] | None = None  # the entities, as this connection has told of them
        self._tls = tls_context(settings)
        self._connection: MqttConnection | None = None
        self._shown_online = False
        self._run = secrets.token_hex(8)  # tells its own `site` messages from those of another site
        self._other_site_heard = -math.inf

    @property
    def clash(self) -> str | None:
        """The fault if another site publishes under the same prefix, or else None."""
        if time.monotonic() - self._other_site_heard > CLASH_SHOWN:
            return None
        return f"Another site uses the MQTT prefix {self._prefix}; give each its own mqtt.prefix"

    def follow(self, site: SiteConfig, labels: Sequence[str]) -> None:
        """Have Home Assistant told of the site's cameras and zones as they now are, on the same connection."""
        self._entities = dict(entities(site, self.settings, labels)) if self.settings.discovery else {}

    def send(self, message: Message) -> None:
        """Publish a message, and return once the broker has accepted it."""
        topic = f"events/{id_of(message.body.source)}" if isinstance(message.body, StoredEvent) else "alerts"
        self._connected().publish(f"{self._prefix}/{topic}", json.dumps(message.to_json()))

    def check(self) -> None:
        """Connect if need be, and see to it that `status` says `online`."""
        connection = self._connected()
        connection.discard_verdicts()
        if not self._shown_online:
            connection.publish(self._status_topic, "online", retain=True)
            self._shown_online = True

    def publish_status(self, site: dict[str, Any], cameras: list[CameraStatus], zones: list[ZoneAdvice]) -> None:
        """Publish the state of the site, its cameras and its zones, if the broker is connected.

        None of it is retained, since a `proceed` must not outlive the site.
        """
        if (connection := self._connection) and connection.client.is_connected():
            states = {"site": site | {"run": self._run}}
            states |= {f"cameras/{camera.id}": camera.model_dump(mode="json") for camera in cameras}
            states |= {f"zones/{zone.id}": zone.model_dump(mode="json") for zone in zones}
            for topic, state in states.items():
                connection.client.publish(f"{self._prefix}/{topic}", json.dumps(state))

    def close(self) -> None:
        """Announce that the site is offline, and disconnect."""
        if connection := self._connection:
            with suppress(UndeliveredError):
                connection.publish(self._status_topic, "offline", retain=True)
            connection.close()

    def _connected(self) -> MqttConnection:
        connection = self._connection
        if not (connection and connection.client.is_connected()):
            if connection:
                connection.close()
            self._connection, self._shown_online, self._announced = None, False, None
            connection = MqttConnection(self.settings, self._tls, self._status_topic, self._on_message)
            self._connection = connection
            for topic in self._status_topic, self._site_topic:
                connection.client.subscribe(topic)
        if self._entities != self._announced:
            self._announced = self._entities
            for topic, entity in self._announced.items():
                connection.client.publish(topic, json.dumps(entity), retain=True)
            if self._announced:  # each subscription brings what the broker has retained, and so shows what is stale
                connection.client.subscribe(all_topics(self.settings))
        return connection

    def _on_message(self, message: MQTTMessage) -> None:
        if message.topic == self._site_topic:
            if not message.retain and self._run.encode() not in message.payload:
                self._other_site_heard = time.monotonic()
        elif message.topic == self._status_topic:
            if message.payload == b"offline":  # the will of another site, or of this one's last connection
                self._shown_online = False
        elif message.retain and message.topic not in self._entities and self._connection:
            self._connection.client.publish(message.topic, retain=True)  # its camera or zone has been removed


def tls_context(settings: Mqtt) -> ssl.SSLContext | None:
    """Return the context by which the broker is checked, or None if it is reached without TLS."""
    if not (settings.tls or settings.ca_file):
        return None
    try:
        return ssl.create_default_context(cafile=settings.ca_file) if settings.ca_file else trust_context()
    except OSError:
        raise InputError(f"mqtt.ca_file: {settings.ca_file} is missing, or is no certificate") from None
