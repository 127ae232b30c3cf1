"""This module words an alert for people: in a message, and on the page that its link opens."""

from datetime import datetime

from wardsight.site.config import SiteConfig
from wardsight.site.store.alerts import Alert


def title(alert: Alert) -> str:
    """Return one line that says what has happened, in which room, and whether it has been dealt with."""
    text = alert.text
    if alert.camera and alert.zone and alert.camera != alert.zone:
        text = f"{alert.camera}: {text}"
    if alert.resolved and not alert.is_waiting:
        text = f"Ended: {text}"
    elif alert.acknowledged:
        text = f"Answered by {alert.acknowledged_by}: {text}"
    elif alert.repeats:
        text = f"Still unanswered: {text}"
    return " ".join(text.split())


def details(site: SiteConfig, alert: Alert) -> list[str]:
    """Return the sentences that say where and when, and what has become of the alert."""

    def clock(time: datetime) -> str:
        return f"{time.astimezone(site.timezone):%H:%M:%S}"

    place = ", ".join(dict.fromkeys(filter(None, [site.name, alert.camera, alert.zone])))
    raised = alert.raised.astimezone(site.timezone)
    lines = [f"{place}, at {raised:%H:%M:%S %Z} on {raised.day} {raised:%b}."]
    if alert.acknowledged:
        lines.append(f"{alert.acknowledged_by} answered at {clock(alert.acknowledged)}.")
    if alert.resolved:
        lines.append(
            f"{'They were seen to be up' if alert.kind == 'floor' else 'It ended'} at {clock(alert.resolved)}."
        )
    return lines
