"""Publishing messages and the site's state to an MQTT broker."""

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

KEEP_ALIVE, PATIENCE = 10, 10.0


class MqttPublisher:
    name, key = "The MQTT broker", "mqtt"

    def __init__(self, site: SiteConfig, settings: Mqtt, labels: Sequence[str]) -> None:
        self._prefix, self._cause, self._answered = settings.prefix, "no connection", threading.Event()
        self._entities = dict(entities(site, settings, labels)) if settings.discovery else {}
        self._discovered = all_topics(settings)
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if settings.username:
            password = settings.password.get_secret_value() if settings.password else None
            client.username_pw_set(settings.username.get_secret_value(), password)
        if tls := settings.tls or bool(settings.ca_file):
            try:
                own = settings.ca_file and ssl.create_default_context(cafile=settings.ca_file)
                client.tls_set_context(own or trust_context())
            except OSError:
                raise InputError(f"mqtt.ca_file: {settings.ca_file} is missing, or is no certificate") from None
        client.will_set(f"{self._prefix}/status", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 5)
        client.on_connect = lambda _, __, ___, reason, ____: self._connected(reason)
        client.on_message = lambda _, __, message: self._withdraw(message)
        client.on_connect_fail = lambda *_: self._failed(sys.exception())
        client.connect_async(settings.host, settings.port or (8883 if tls else 1883), KEEP_ALIVE)
        client.loop_start()

    def _connected(self, reason: ReasonCode) -> None:
        self._cause = str(reason) if reason.is_failure else "no connection"
        self._answered.set()
        if not reason.is_failure:
            self._client.publish(f"{self._prefix}/status", "online", qos=1, retain=True)
            for topic, entity in self._entities.items():
                self._client.publish(topic, json.dumps(entity), retain=True)
            if self._entities:
                self._client.subscribe(self._discovered)

    def _failed(self, error: BaseException | None) -> None:
        self._cause = refusal(error, "ca_file") if isinstance(error, ssl.SSLCertVerificationError) else "no connection"
        self._answered.set()

    def _withdraw(self, entity: MQTTMessage) -> None:
        """The broker still holds the entities of cameras and zones that have since been removed."""
        if entity.retain and entity.topic not in self._entities:
            self._client.publish(entity.topic, retain=True)

    def deliver(self, batch: Sequence[Message]) -> Iterator[int]:
        self._answered.wait(PATIENCE)
        if not self._client.is_connected():  # or the client would queue them in memory, again at each try
            raise UndeliveredError(self._cause)
        sent = [self._publish(_topic(message), message.to_json(), qos=1) for message in batch]
        for message, receipt in zip(batch, sent, strict=True):
            if not _taken(receipt, PATIENCE):
                raise UndeliveredError("it does not answer")
            yield message.id

    def publish_status(self, site: dict[str, Any], cameras: list[CameraStatus], zones: list[ZoneAdvice]) -> None:
        """None of it is retained: a `proceed` must not outlive the site."""
        if self._client.is_connected():
            self._publish("site", site)
            for camera in cameras:
                self._publish(f"cameras/{camera.id}", camera.model_dump(mode="json"))
            for zone in zones:
                self._publish(f"zones/{zone.id}", zone.model_dump(mode="json"))

    def _publish(self, topic: str, body: dict[str, Any], qos: int = 0) -> MQTTMessageInfo:
        return self._client.publish(f"{self._prefix}/{topic}", json.dumps(body), qos)

    def close(self) -> None:
        _taken(self._client.publish(f"{self._prefix}/status", "offline", qos=1, retain=True), 1)
        self._client.disconnect()
        self._client.loop_stop()


def _topic(message: Message) -> str:
    return f"events/{id_of(message.body.source)}" if isinstance(message.body, StoredEvent) else "alerts"


def _taken(receipt: MQTTMessageInfo, seconds: float) -> bool:
    with suppress(RuntimeError, ValueError):  # the connection has just gone
        receipt.wait_for_publish(seconds)
        return receipt.is_published()
    return False
