"""This module describes the entities that Home Assistant discovers over MQTT."""

from collections.abc import Iterator, Sequence
from typing import Any

from wardsight.site.config import SiteConfig
from wardsight.site.health import WATCHED
from wardsight.site.output_config import Mqtt
from wardsight.site.status import ADVICE_LASTS, id_of

EVENT = (
    "({} if value_json.late else {'event_type': value_json.label, 'id': value_json.id, 'zone': value_json.zone,"
    " 'start_utc': value_json.start_utc, 'end_utc': value_json.end_utc, 'evidence': value_json.evidence}) | tojson"
)
"""Home Assistant dates an event by its arrival, so a late one becomes an empty object, which it ignores."""


def all_topics(mqtt: Mqtt) -> str:
    """Return a topic filter that matches all of this site's entities, past and present."""
    return f"{mqtt.discovery}/+/{id_of(mqtt.prefix)}/+/config"


def entities(site: SiteConfig, mqtt: Mqtt, labels: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each entity's discovery topic and configuration.

    Names that users chose appear only as display names, so that none can get into a template.

    labels: the classes of events that the model gives.
    """
    node = id_of(mqtt.prefix)

    def entity(kind: str, key: str, name: str, topic: str, template: str, **more: Any) -> tuple[str, dict[str, Any]]:
        return f"{mqtt.discovery}/{kind}/{node}/{key}/config", {
            "name": name,
            "unique_id": f"{node}_{key}",
            "state_topic": f"{mqtt.prefix}/{topic}",
            "value_template": "{{ " + template + " }}",
            "availability_topic": f"{mqtt.prefix}/status",
            "device": {"identifiers": [node], "name": site.name, "manufacturer": "wardsight"},
            **more,
        }

    def binary_sensor(key: str, name: str, topic: str, test: str, kind: str) -> tuple[str, dict[str, Any]]:
        return entity("binary_sensor", key, name, topic, f"'ON' if {test} else 'OFF'", device_class=kind)

    yield binary_sensor("fall", "Unanswered fall", "site", "value_json.unanswered", "safety")
    yield binary_sensor("fault", "Fault", "site", "value_json.faults", "problem")
    for camera in site.cameras:
        name = camera.name
        key = id_of(name)
        watched = f"value_json.state in {WATCHED}"
        yield binary_sensor(f"{key}_watched", f"{name} watched", f"cameras/{key}", watched, "connectivity")
        yield entity("sensor", f"{key}_people", f"{name} people", f"cameras/{key}", "value_json.people")
        yield entity("event", f"{key}_event", f"{name} event", f"events/{key}", EVENT, event_types=list(labels))
    for zone in site.bed_exit_zones:
        key = id_of(zone)
        unanswered = f"'{key}' in value_json.bed_exits"
        yield binary_sensor(f"{key}_bed_exit", f"{zone} unanswered bed exit", "site", unanswered, "safety")
    for zone in site.zones:
        key = id_of(zone)
        yield binary_sensor(
            f"{key}_rising", f"{zone} symptoms rising", "site", f"'{key}' in value_json.rising", "problem"
        )
        yield entity(
            "sensor",
            f"{key}_advice",
            f"{zone} advice",
            f"zones/{key}",
            "value_json.advice",
            expire_after=round(ADVICE_LASTS),
        )
