"""A delivery worker brings one receiver all its messages, the most pressing first, however long it is away."""

import logging
import sqlite3
import threading
import time
from functools import partial

from wardsight.site.alerts.manager import AlertManager
from wardsight.site.outbox import News, Outbox
from wardsight.site.outputs.output import Output, RefusedError, UndeliveredError
from wardsight.site.store import deliveries, messages
from wardsight.site.store.alerts import Alert
from wardsight.site.store.messages import Batch, Message, Priority

log = logging.getLogger(__name__)

ROUND_SECONDS = 5.0
"""A round of sending starts on no message after this long."""
URGENT_FAILURES = 3
"""A round goes on past this many urgent messages that fail, so that one on which a receiver chokes hides no other."""


class DeliveryWorker:
    """A DeliveryWorker sends messages to one output in rounds, and tries again after a failure.

    cause: why the receiver is not being reached, or None if it is.
    """

    def __init__(self, output: Output, outbox: Outbox, alerts: AlertManager) -> None:
        self.output = output
        self.cause: str | None = None
        self._outbox, self._writer, self._alerts = outbox, outbox.writer, alerts
        with self._writer.database.reading() as db:
            self._saved = deliveries.load_cursors(db, output.key)
        self._cursors = dict.fromkeys(output.priorities, outbox.last_number) | self._saved
        self._save_cursors()
        self._sent_ahead: set[int] = set()  # beyond their cursor: sent from memory, or past one that failed
        self._resending_after: int | None = None
        self._news = News(-1, -1)  # as it stood when the last round began
        self._round_began = self._next_round = self._last_success = time.monotonic()
        self._failures: list[str] = []  # of the current round

    @property
    def fault(self) -> str | None:
        """The fault names the receiver with the cause."""
        return f"{self.output.name} is not being reached: {cause}" if (cause := self.cause) else None

    def waiting(self) -> int:
        """Return how many stored messages it has not yet dealt with."""
        with self._writer.database.reading() as db:
            return sum(messages.count_after(db, number, priority) for priority, number in self._cursors.copy().items())

    def resend_set_aside(self) -> None:
        """Have the messages that were set aside tried once more, after all others."""
        self._resending_after = 0

    def step(self, stop: threading.Event) -> None:
        """Send one round if it is time to, or else wait a moment. News of an alert cuts a pause short."""
        news = self._outbox.news
        has_news = news.pressing != self._news.pressing if self.fault else news != self._news
        if has_news or time.monotonic() >= self._next_round:
            self._send_round()
        else:
            self._outbox.wait_for_news(news, min(self._next_round - time.monotonic(), 0.25))

    def finish(self) -> None:
        """Make one last attempt if the receiver works, and close the output."""
        try:
            if not self.fault:
                self._send_round()
        finally:
            self.output.close()

    def _send_round(self) -> None:
        self._news, self._round_began, self._failures = self._outbox.news, time.monotonic(), []
        try:
            finished = all(map(self._send_priority, self.output.priorities)) and self._resend()
            self.output.check()
        except UndeliveredError as error:
            self._failures.append(str(error))
        except sqlite3.DatabaseError as error:
            self._failures.append(f"the store cannot be read ({error})")
        finally:
            self._save_cursors()
        now = time.monotonic()
        if not self._failures:
            self.cause, self._last_success = None, now
            self._next_round = now + (1 if finished else 0)
            return
        self._next_round = now + min(0.25 + (now - self._last_success) / 4, self.output.longest_pause)
        if self._failures[0] != self.cause:
            self.cause = self._failures[0]
            log.warning("%s", self.fault)

    def _send_priority(self, priority: Priority) -> bool:
        """Send the next messages of one priority, and return whether the round may go on to the next priority."""
        unstored = {each.id: each for each in self._outbox.from_memory() if each.priority == priority}
        stored: Batch = {}
        try:
            with self._writer.database.reading() as db:
                stored = messages.messages_after(db, self._cursors[priority], priority)
        except sqlite3.DatabaseError as error:  # what is in memory can still be sent
            self._failures.append(f"the store cannot be read ({error})")
        failures = 0
        for number, message in (stored | unstored).items():
            if number not in self._sent_ahead:
                if self._should_yield(priority):
                    return False
                if self._attempt(number, message):
                    self._sent_ahead.add(number)
                elif (failures := failures + 1) > (URGENT_FAILURES if priority == Priority.URGENT else 0):
                    break
            if number in stored and not failures:
                self._cursors[priority] = number
                self._sent_ahead.discard(number)
        return bool(failures) or len(stored) < messages.BATCH_SIZE

    def _resend(self) -> bool:
        """Send the next messages that were set aside, if that was asked for, and return whether none is left."""
        if self._resending_after is None or self._failures:
            return True
        with self._writer.database.reading() as db:
            batch = messages.set_aside_after(db, self._resending_after, self.output.key)
        for number, message in batch.items():
            if self._should_yield(Priority.EVENT) or not self._attempt(number, message, was_set_aside=True):
                return False
            self._resending_after = number
        if not batch:
            self._resending_after = None
        return not batch

    def _should_yield(self, priority: Priority) -> bool:
        """Return whether to end the round here, so that the next one starts with the most pressing messages."""
        overtaken = priority != Priority.URGENT and self._outbox.news.pressing != self._news.pressing
        return overtaken or time.monotonic() - self._round_began > ROUND_SECONDS

    def _attempt(self, number: int, message: Message | None, was_set_aside: bool = False) -> bool:
        """Send a message, skip it or set it aside. Return False if it has to be tried again."""
        key, refusal = self.output.key, None
        if not message:
            self._writer.database.damage_seen.set()
            self._writer.put(partial(deliveries.set_aside, receiver=key, message=number), essential=True)
            self._alerts.notice("malformed", f"Message {number} is malformed in the store, and was set aside")
            return True
        if not self.output.wants(message := self._outbox.refreshed(message)):
            return True
        try:
            self.output.send(message)
        except UndeliveredError as error:
            self._failures.append(str(error))
            return False
        except RefusedError as error:
            refusal = str(error)
            self._writer.put(partial(deliveries.set_aside, receiver=key, message=number), essential=True)
            if not (isinstance(message.body, Alert) and message.body.kind == "notice"):  # or it would never end
                self._alerts.notice(key, f"{self.output.name} refused a message, which was set aside: {refusal}")
        if was_set_aside and not refusal:
            self._writer.put(partial(deliveries.take_back, receiver=key, message=number), essential=True)
        if isinstance(message.body, Alert):
            self._writer.put(partial(deliveries.add_receipt, receiver=key, alert=message.body.id, refusal=refusal))
        return True

    def _save_cursors(self) -> None:
        if self._cursors != self._saved:
            self._saved = dict(self._cursors)
            save = partial(deliveries.save_cursors, receiver=self.output.key, cursors=self._saved)
            self._writer.put(save, essential=True)
