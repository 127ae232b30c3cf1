"""This module keeps connections that ask for nothing from crowding out those that do."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

MOST_CONNECTIONS = 256
REQUEST_SECONDS = 10.0
"""A connection has this long to send a whole request, however slowly its bytes come."""


class TimedConnection(H11Protocol):
    """A TimedConnection is closed if no request comes in time, or sooner if a new connection needs its place."""

    _deadline: asyncio.TimerHandle

    @property
    def _is_idle(self) -> bool:
        """It is idle unless it is being answered for a request that has come whole."""
        return self.cycle is None or self.cycle.response_complete or self.cycle.more_body

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Make room for the connection, at the cost of the one that has been idle for longest."""
        if len(self.connections) >= MOST_CONNECTIONS:
            idle = [each for each in self.connections if isinstance(each, TimedConnection) and each._is_idle]
            if idle:
                min(idle, key=lambda each: each._deadline.when())._drop_if_idle()
        super().connection_made(transport)
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self._drop_if_idle)

    def on_response_complete(self) -> None:
        """Start the time for the next request."""
        self._deadline.cancel()
        self._deadline = self.loop.call_later(REQUEST_SECONDS, self._drop_if_idle)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop the time."""
        self._deadline.cancel()
        super().connection_lost(exc)

    def _drop_if_idle(self) -> None:
        if self._is_idle:
            self.connections.discard(self)
            self.transport.abort()
