"""This module shows an outside monitor and systemd that the site works, and falls silent when it does not."""

import socket
import time

import httpx

from wardsight.site.output_config import Heartbeat
from wardsight.site.outputs.http import new_client, status_of
from wardsight.site.outputs.output import UndeliveredError

RETRY = 5.0
"""A heartbeat that failed is tried again after this many seconds."""
REPRIEVE = 60
"""While the site holds records in memory, it keeps asking systemd for this many seconds more."""


class HeartbeatSender:
    """A HeartbeatSender fetches a monitor's address at the set interval.

    fault: why the monitor is not being reached, or None if it is.
    """

    def __init__(self, settings: Heartbeat) -> None:
        self._settings = settings
        self._client = new_client()
        self._due = 0.0
        self.fault: str | None = None

    def beat(self, hindrance: str | None) -> None:
        """Send a heartbeat if one is due. hindrance: why the site does not work, in which case none is sent."""
        if hindrance or time.monotonic() < self._due:
            return
        began = time.monotonic()
        try:
            status = status_of(self._client, "GET", self._settings.url.get_secret_value())
            cause = None if httpx.codes.is_success(status) else f"it answers {status}"
        except UndeliveredError as error:
            cause = str(error)
        self.fault = cause and f"The heartbeat's monitor is not being reached: {cause}"
        self._due = began + (min(self._settings.seconds, RETRY) if cause else self._settings.seconds)

    def close(self) -> None:
        """Close the connection."""
        self._client.close()


def notify_systemd(address: str, hindrance: str | None, holds_records: bool) -> None:
    """Feed systemd's watchdog if the site works, and else tell it why not.

    The watchdog starts with `READY`, so a site that a restart has not mended is left running.

    address: the socket in `NOTIFY_SOCKET`.
    holds_records: True if a restart would lose what waits in memory for the store.
    """
    lines = [f"STATUS={' '.join(hindrance.split())}"] if hindrance else ["READY=1", "WATCHDOG=1", "STATUS=Watching"]
    if holds_records:
        lines.append(f"EXTEND_TIMEOUT_USEC={REPRIEVE * 10**6}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto("\n".join(lines).encode(), "\0" + address[1:] if address.startswith("@") else address)
