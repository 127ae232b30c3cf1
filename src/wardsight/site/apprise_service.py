"""This module is the site's one door to Apprise, whose log and errors may hold an address's token."""

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apprise import NotifyBase

# Apprise tells why a message failed only in its debug log, which is read for that and must go nowhere else.
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)
logging.getLogger("urllib3").setLevel(logging.ERROR)


def load_service(url: str) -> NotifyBase:
    """Return the service at an Apprise address, or raise a `ValueError` that does not repeat it."""
    from apprise import Apprise, AppriseAsset  # it is slow to import, and most commands never need it

    # With no icons, a phone fetches nothing from elsewhere.
    asset = AppriseAsset(app_id="wardsight", app_desc="wardsight", app_url="", image_url_mask="", image_url_logo="")
    if not (service := Apprise.instantiate(url.strip(), asset)):
        raise ValueError("give one whole Apprise address, such as ntfys://HOST/TOPIC or mailtos://USER:PASSWORD@HOST")
    return service
