"""This module makes one connection to an MQTT broker, and publishes on it with the broker's verdict."""

import queue
import ssl
import time
from collections.abc import Callable

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from wardsight.site.output_config import Mqtt
from wardsight.site.outputs.http import connection_problem
from wardsight.site.outputs.output import UndeliveredError

KEEP_ALIVE = 10
"""An idle connection is checked after this many seconds."""
TIMEOUT = 10.0
"""The broker has this many seconds to answer."""

_CONNECTED, _DISCONNECTED = -1, -2


class MqttConnection:
    """An MqttConnection is never reconnected, so the client cannot send an old message again as if it were new.

    Making one raises `UndeliveredError` if the broker does not accept it.

    will: the topic on which the broker is to retain `offline` if the connection is lost.
    on_message: called on the client's thread with what its subscriptions bring.
    """

    def __init__(
        self, settings: Mqtt, tls: ssl.SSLContext | None, will: str, on_message: Callable[[MQTTMessage], None]
    ) -> None:
        protocol = MQTTProtocolVersion.MQTTv5 if settings.version == 5 else MQTTProtocolVersion.MQTTv311
        self.client = client = Client(CallbackAPIVersion.VERSION2, protocol=protocol, reconnect_on_failure=False)
        self._verdicts: queue.SimpleQueue[tuple[int, ReasonCode]] = queue.SimpleQueue()
        if settings.username:
            password = settings.password.get_secret_value() if settings.password else None
            client.username_pw_set(settings.username.get_secret_value(), password)
        if tls:
            client.tls_set_context(tls)
        client.will_set(will, "offline", qos=1, retain=True)
        client.suppress_exceptions = True  # or a stranger's message could end the client's thread
        verdicts = self._verdicts
        client.on_connect = lambda _client, _data, _flags, reason, _more: verdicts.put((_CONNECTED, reason))
        client.on_disconnect = lambda _client, _data, _flags, reason, _more: verdicts.put((_DISCONNECTED, reason))
        client.on_publish = lambda _client, _data, number, reason, _more: verdicts.put((number, reason))
        client.on_message = lambda _client, _data, message: on_message(message)
        try:
            client.connect(settings.host, settings.port or (8883 if tls else 1883), KEEP_ALIVE)
        except (OSError, UnicodeError) as error:
            raise UndeliveredError(connection_problem(error, "ca_file")) from None
        client.loop_start()
        if (verdict := self._verdict_on(_CONNECTED)).is_failure:
            self.close()
            hint = "; for MQTT 3.1.1, set mqtt.version = 3" if verdict == "Unsupported protocol version" else ""
            raise UndeliveredError(f"{verdict}{hint}")

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        """Publish at QoS 1, and raise `UndeliveredError` unless the broker accepts it. Only one thread may call it."""
        self.discard_verdicts()
        if not self.client.is_connected():
            raise UndeliveredError("the connection was lost")
        if (verdict := self._verdict_on(self.client.publish(topic, payload, 1, retain).mid)).is_failure:
            raise UndeliveredError(f"it denies {topic} ({verdict})")

    def discard_verdicts(self) -> None:
        """Forget the verdicts that nobody waits for, which the client gives even at QoS 0."""
        while not self._verdicts.empty():
            self._verdicts.get()

    def close(self) -> None:
        """Disconnect, and end the client's thread."""
        self.client.disconnect()
        self.client.loop_stop()

    def _verdict_on(self, awaited: int) -> ReasonCode:
        deadline = time.monotonic() + TIMEOUT
        try:
            while (answer := self._verdicts.get(timeout=max(deadline - time.monotonic(), 0)))[0] != _DISCONNECTED:
                if answer[0] == awaited:
                    return answer[1]
            cause = "the connection was lost"
        except queue.Empty:
            cause = "it does not answer"
        self.close()
        raise UndeliveredError(cause)
