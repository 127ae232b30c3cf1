"""This module makes requests to addresses that are secrets, as those of webhooks and monitors are."""

import logging
import ssl
from typing import Any

import httpx

from wardsight.runtime.trust import refusal, trust_context
from wardsight.site.outputs.output import UndeliveredError

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs whole addresses


def new_client(token: str | None = None) -> httpx.Client:
    """Return a client that trusts what cameras are checked against. token: sent as a bearer token."""
    headers = {b"Authorization": f"Bearer {token}".encode()} if token else {}
    return httpx.Client(headers=headers, timeout=10, verify=trust_context())


def status_of(client: httpx.Client, method: str, url: str, body: dict[str, Any] | None = None) -> int:
    """Send a request and return the answer's status, or raise an `UndeliveredError` that does not hold the address."""
    try:
        with client.stream(method, url, json=body) as answer:  # its body is not read
            return answer.status_code
    except (httpx.HTTPError, UnicodeError) as error:
        raise UndeliveredError(connection_problem(error)) from None


def connection_problem(error: BaseException, trust_setting: str = "SSL_CERT_FILE") -> str:
    """Name the failure of a connection without its own message, which may hold the address."""
    origin: BaseException | None = error
    while origin:
        if isinstance(origin, ssl.SSLCertVerificationError):
            return refusal(origin, trust_setting)
        if isinstance(origin, UnicodeError):
            return "its host name is not valid"
        if isinstance(origin, TimeoutError):
            return "it does not answer"
        if isinstance(origin, OSError) and not isinstance(origin, ssl.SSLError) and origin.strerror:
            return f"no connection ({origin.strerror})"
        origin = origin.__cause__ or origin.__context__
    return f"no connection ({type(error).__name__})"
