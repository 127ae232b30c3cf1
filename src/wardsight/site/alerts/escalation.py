"""This module decides which people's receivers should know of an alert at a given moment."""

from datetime import datetime

from wardsight.site.config import SiteConfig
from wardsight.site.output_config import Receiver
from wardsight.site.store.alerts import Alert


def receivers_due(site: SiteConfig, alert: Alert, now: datetime) -> list[str]:
    """Return the names of the receivers whose turn has come, for an alert that nobody has answered.

    Each tier has `escalate_seconds` to itself. One whose receivers all filter the alert out is passed over, so that
    nobody waits for a shift that is off duty. One with no receivers stands for the dashboard, and keeps its time.
    """
    if alert.kind == "test":
        return [receiver.name for receiver in site.receivers]
    willing = [receiver for receiver in site.receivers if _takes(site, receiver, alert, now)]
    passed_over = {receiver.tier for receiver in site.receivers} - {receiver.tier for receiver in willing}
    # A clock that has been set back must not hold an alert up for as long as it was wrong.
    waited = 0 if alert.kind == "trend" else abs((now - alert.raised).total_seconds())
    return [
        receiver.name
        for receiver in willing
        if waited >= site.alerts.escalate_seconds * len(set(range(1, receiver.tier)) - passed_over)
    ]


def _takes(site: SiteConfig, receiver: Receiver, alert: Alert, now: datetime) -> bool:
    if alert.kind not in receiver.kinds or now.astimezone(site.timezone) not in receiver.hours:
        return False
    if receiver.cameras is None or not (alert.camera or alert.zone):
        return True
    if alert.camera:
        return alert.camera in receiver.cameras
    return any(alert.zone in camera.zone_names for camera in site.cameras if camera.name in receiver.cameras)
