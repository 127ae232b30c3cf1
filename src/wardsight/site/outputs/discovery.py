"""The entities that Home Assistant discovers over MQTT."""

from collections.abc import Iterator, Sequence
from typing import Any

from wardsight.site.config import Mqtt, SiteConfig
from wardsight.site.health import WATCHED
from wardsight.site.status import ADVICE_LASTS, id_of


def all_topics(mqtt: Mqtt) -> str:
    """A filter for this site's entities, past and present."""
    return f"{mqtt.discovery}/+/{id_of(mqtt.prefix)}/+/config"


def entities(site: SiteConfig, mqtt: Mqtt, labels: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each one's topic and settings. Users' names are only ever names: none gets into a template."""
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

    def switch(key: str, name: str, topic: str, test: str, kind: str) -> tuple[str, dict[str, Any]]:
        return entity("binary_sensor", key, name, topic, f"'ON' if {test} else 'OFF'", device_class=kind)

    yield switch("fall", "Unanswered fall", "site", "value_json.unanswered", "safety")
    yield switch("fault", "Fault", "site", "value_json.faults", "problem")
    for camera in site.cameras:
        name, key = camera.name, id_of(camera.name)
        watched = f"value_json.state in {WATCHED}"
        yield switch(f"{key}_watched", f"{name} watched", f"cameras/{key}", watched, "connectivity")
        yield entity("sensor", f"{key}_people", f"{name} people", f"cameras/{key}", "value_json.people")
        told = "{'event_type': value_json.label, 'id': value_json.id, 'zone': value_json.zone} | tojson"
        yield entity("event", f"{key}_event", f"{name} event", f"events/{key}", told, event_types=list(labels))
    for zone in site.zones:
        key, lasts = id_of(zone), round(ADVICE_LASTS)
        yield switch(f"{key}_rising", f"{zone} symptoms rising", "site", f"'{key}' in value_json.rising", "problem")
        yield entity(
            "sensor", f"{key}_advice", f"{zone} advice", f"zones/{key}", "value_json.advice", expire_after=lasts
        )
