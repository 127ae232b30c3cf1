"""Every server of wardsight refuses requests from other sites and large bodies, and sends the same security headers."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 16 << 10
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; "
        "img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class BaseGuard:
    """A guard refuses bad requests before any route sees them, and adds the security headers to every response.

    A subclass adds its own check of who is asking.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self.headers_for(scope))
            await send(message)

        refusal = await run_in_threadpool(self.refusal, Request(scope))
        await (refusal or self._app)(scope, receive, with_headers)

    def headers_for(self, scope: Scope) -> Mapping[str, str]:
        """Return the headers to add to the response."""
        return HEADERS

    def refusal(self, request: Request) -> Response | None:
        """Return the response that refuses a request, or None if it may go on."""
        headers = request.headers
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return JSONResponse({"detail": "a request from another site is refused"}, 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY:
            return JSONResponse({"detail": f"a body needs a Content-Length of at most {MAX_BODY:,} bytes"}, 413)
        return None


def _is_cross_site(request: Request) -> bool:
    """Return whether a browser sent this request from another site's page.

    Programs send neither header, and cannot be tricked into making a request.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    return "origin" in request.headers and urlsplit(request.headers["origin"]).netloc != request.headers.get("host")
