"""This route gives the site's metrics to Prometheus."""

from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from wardsight.site.health import BLIND
from wardsight.site.site import Site
from wardsight.site.web.guard import VIEWING

router = APIRouter(tags=["Site"])


class _SiteCollector(Collector):
    """This collector reads the site's state afresh at each scrape."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def collect(self) -> Iterator[Metric]:
        site = self._site
        cameras = site.cameras()
        for family, name, meaning, values in (
            (GaugeMetricFamily, "camera_up", "Whether it is watched", [each.state not in BLIND for each in cameras]),
            (GaugeMetricFamily, "people", "People in view", [each.people for each in cameras]),
            (GaugeMetricFamily, "delay_seconds", "From a picture to its analysis", [each.delay for each in cameras]),
            (CounterMetricFamily, "frames", "Frames analysed", [each.frames for each in cameras]),
            (CounterMetricFamily, "dropped_frames", "Frames dropped to keep up", [each.dropped for each in cameras]),
        ):
            metric = family(f"wardsight_{name}", meaning, labels=["camera"])
            for camera, value in zip(cameras, values, strict=True):
                metric.add_metric([camera.name], value)
            yield metric
        events = CounterMetricFamily("wardsight_events", "Events found", labels=["camera", "label"])
        for worker in site.workers:
            for label in site.model.labels[1:]:
                events.add_metric([worker.camera.name, label], worker.events[label])
        exits = CounterMetricFamily("wardsight_bed_exits", "Bed-exit alerts raised", labels=["camera", "zone"])
        for worker in site.workers:
            for zone in dict(worker.camera.bed_exit_hours):
                exits.add_metric([worker.camera.name, zone], worker.bed_exits[zone])
        waiting = GaugeMetricFamily("wardsight_undelivered", "Messages that a receiver lacks", labels=["receiver"])
        rising = GaugeMetricFamily("wardsight_rising", "Whether coughs and sneezes are rising", labels=["zone"])
        flagged = {alert.zone for alert in site.alerts.open_alerts() if alert.kind == "trend"}
        for zone in site.config.zones:
            rising.add_metric([zone], zone in flagged)
        for delivery in site.deliveries:
            waiting.add_metric([delivery.output.key], delivery.waiting())
        yield from (
            events,
            exits,
            waiting,
            rising,
            GaugeMetricFamily("wardsight_faults", "Faults on show", len(site.faults())),
        )


def registry_of(site: Site) -> CollectorRegistry:
    """Return a registry with the site's metrics and those of this process."""
    registry = CollectorRegistry()
    registry.register(_SiteCollector(site))
    ProcessCollector(registry=registry)
    return registry


@router.get("/metrics", dependencies=VIEWING, response_class=Response)
def metrics(request: Request) -> Response:
    """Get the metrics in Prometheus's text format."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)
