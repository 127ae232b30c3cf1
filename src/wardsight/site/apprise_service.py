"""This module is the site's one door to Apprise, whose log and errors may hold an address's token."""

import logging
import re
import threading
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apprise import NotifyBase

# Apprise tells why a message failed only in its debug log, which is read for that and must go nowhere else.
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)
logging.getLogger("urllib3").setLevel(logging.ERROR)

_LOGIN = re.compile(r"^((?:mailto|ntfy)s?://)([^/?#]*)(?=@)", re.IGNORECASE)
"""This matches a scheme, and the login up to the last @ before the host."""
_PUBLIC_NTFY = re.compile(r"^\w+://ntfy\.sh/|[?&]mode=cloud\b", re.IGNORECASE)
_NO_HOST = "its host cannot be read; in a password, write / # ? as %2F %23 %3F, or take it from ${NAME}"


def load_service(url: str) -> NotifyBase:
    """Return the service at an Apprise address, or raise a `ValueError` that does not repeat it.

    Apprise makes what it can of a mistyped address, and then tells the wrong people or none. Those are refused here.
    """
    # Apprise ends a login at its first @, but a mail server's user is often an email address.
    url = _LOGIN.sub(lambda found: found[1] + found[2].replace("@", "%40"), url.strip())
    if re.search(r"[\s,;]\w+://", url):
        raise ValueError("holds several addresses; give each a receiver of its own")
    service, warnings = _instantiate(url)
    if not service:
        raise ValueError("give one whole Apprise address, such as ntfys://HOST/TOPIC or mailtos://USER:PASSWORD@HOST")
    if problem := _problem_of(service, url):
        raise ValueError(problem)
    if re.search(r"Dropped|is invalid and will be ignored", warnings):
        raise ValueError("one of its recipients or topics is not valid, and would get nothing")
    return service


def _instantiate(url: str) -> tuple[NotifyBase | None, str]:
    """Return what Apprise makes of an address, and its warnings, which may quote the address."""
    from apprise import Apprise, AppriseAsset  # it is slow to import, and most commands never need it

    # With no icons, a phone fetches nothing from elsewhere.
    asset = AppriseAsset(app_id="wardsight", app_desc="wardsight", app_url="", image_url_mask="", image_url_logo="")
    thread, log = threading.get_ident(), BufferingHandler(10_000)
    log.addFilter(lambda record: record.thread == thread and record.levelno >= logging.WARNING)
    logging.getLogger("apprise").addHandler(log)
    try:
        return Apprise.instantiate(url, asset), "\n".join(record.getMessage() for record in log.buffer)
    finally:
        logging.getLogger("apprise").removeHandler(log)


def _problem_of(service: NotifyBase, url: str) -> str | None:
    """Return why an address of ntfy or of a mail server would not reach those who are meant, or None."""
    from apprise.plugins.email import NotifyEmail
    from apprise.plugins.ntfy import NotifyNtfy

    if isinstance(service, NotifyEmail) and not service.smtp_host:
        return _NO_HOST
    if not isinstance(service, NotifyNtfy):
        return None
    # Without a host and a topic that it can read, Apprise posts to the public ntfy.sh, where anyone can listen.
    if service.mode == "cloud" and not _PUBLIC_NTFY.search(url):
        return f"give ntfys://HOST/TOPIC, with ntfy.sh as the host for the public service. If it has both, {_NO_HOST}"
    if not service.topics or re.search(r"://[^/]*/[^?]*\s", url):
        return "give a topic after the host, of letters, digits, - and _"
    return None
