"""The alert manager raises, escalates, repeats, answers and resolves alerts."""

import itertools
import threading
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from wardsight.core.errors import InputError
from wardsight.site.alerts.escalation import receivers_due
from wardsight.site.config import SiteConfig
from wardsight.site.outbox import Outbox
from wardsight.site.store import alerts, events
from wardsight.site.store.alerts import FALLS, URGENT, Alert, Cause, Outcome
from wardsight.site.store.database import Db, audit, last_id, utc_datetime
from wardsight.site.store.messages import Priority

MOST_NOTE = 1000
"""A note has at most this many characters."""
LATELY = 15 * 60
"""For this many seconds screens show who has answered an urgent alert, and the answer can be taken back."""


class AlertManager:
    """An AlertManager holds the open alerts in memory, so that they go on whatever becomes of the store.

    It is the only one to change an alert, from any thread, and it has each change stored and announced.

    config: the site's settings, which may be replaced.
    """

    def __init__(self, config: SiteConfig, outbox: Outbox) -> None:
        self.config = config
        self._outbox, self._writer = outbox, outbox.writer
        self._lock = outbox.writer.lock
        self._answering = threading.Lock()  # may be held while the store is read, as `_lock` never is
        with self._writer.database.reading() as db:
            self._ids = itertools.count(last_id(db, "alerts") + 1)
            stored = alerts.open_alerts(db)
            self._answered = alerts.answer_times(db, time.time() - LATELY)
        self._open = {number: alert for number, alert in stored.items() if alert}
        for number in stored.keys() - self._open.keys():
            self.notice(f"alert {number}", f"Alert {number} is open, but its row in the store is malformed")

    def open_alerts(self) -> list[Alert]:
        """Return the open alerts: unanswered falls first, then bed exits, then the newest."""
        with self._lock:
            found = list(self._open.values())
        return sorted(found, key=lambda it: (it.is_waiting and it.kind in FALLS, it.is_waiting, it.id), reverse=True)

    def lately_answered(self) -> list[Alert]:
        """Return the urgent alerts that were answered a short while ago, and still lack an outcome."""
        with self._lock:
            self._answered = {number: at for number, at in self._answered.items() if abs(time.time() - at) < LATELY}
            numbers = list(self._answered)
        return [alert for alert in map(self.get, numbers) if alert and alert.acknowledged and not alert.outcome]

    def get(self, number: int) -> Alert | None:
        """Return the alert with this id as it now stands, or None."""
        if alert := self._in_memory(number):
            return alert
        with self._writer.database.reading() as db:
            return alerts.get_alert(db, number)

    def raise_alert(self, cause: Cause, text: str, event: int | None = None) -> Alert:
        """Raise a new alert. event: the id of the event that it tells of, if any."""
        now = _now()
        with self._lock:
            alert = Alert(id=next(self._ids), text=text, event=event, raised=now, announced=now, **cause._asdict())
            due = receivers_due(self.config, alert, now)
            return self._change(alert, due, is_new=True, told=tuple(due))

    def notice(self, subject: str, text: str) -> None:
        """Tell of something that has happened to the site, unless an open notice on this subject does so already."""
        cause = Cause("notice", subject=subject)
        with self._lock:
            if all(alert.cause != cause for alert in self._open.values()):
                self.raise_alert(cause, text)

    def set_conditions(self, holding: Mapping[Cause, str]) -> None:
        """Raise an alert with its text for each new condition, and resolve those of all that no longer hold."""
        with self._lock:
            active = {alert.cause: alert for alert in self._open.values() if alert.is_active}
            for cause, text in holding.items():
                if cause not in active:
                    self.raise_alert(cause, text)
            for cause, alert in active.items():
                if cause not in holding:
                    self._change(alert, alert.told, resolved=_now())

    def escalate(self) -> None:
        """Tell the receivers whose turn has come of each unanswered alert, and repeat the urgent ones that are due."""
        now = _now()
        with self._lock:
            for alert in [alert for alert in self._open.values() if not alert.acknowledged]:
                due = receivers_due(self.config, alert, now)
                if new := [name for name in due if name not in alert.told]:
                    alert = self._change(alert, new, is_new=True, told=(*alert.told, *new))
                silence = abs((now - alert.announced).total_seconds())
                if alert.is_waiting and silence >= self.config.alerts.repeat_seconds:
                    again = [name for name in due if name not in new]
                    self._change(alert, again, announced=now, repeats=alert.repeats + 1)
        self._outbox.release_overdue()

    def answer(self, number: int, user: str, outcome: Outcome | None = None, note: str | None = None) -> Alert | None:
        """Record that someone has answered an alert, and return it, or None if there is none with this id.

        Only the first answer counts as its acknowledgement. An outcome or a note replaces the earlier one, and an
        outcome also reviews the alert's event.
        """
        with self._answering:
            if not (found := self.get(number)):
                return None
            if outcome and found.kind not in URGENT:
                raise InputError(f"outcome: only an alert of the kinds {', '.join(URGENT)} has one")
            if note and len(note) > MOST_NOTE:
                raise InputError(f"note: is over the limit of {MOST_NOTE:,} characters")
            with self._lock:
                alert = self._record_answer(self._in_memory(number) or found, user, outcome, note)
        self._writer.wait(1)
        return alert

    def reopen(self, number: int, user: str) -> Alert | None:
        """Take back a recent answer, so that the alert calls everyone again. Return None if there is no such alert."""
        with self._answering:
            if not (found := self.get(number)) or found.is_waiting:
                return found
            if all(alert.id != number for alert in self.lately_answered()):
                raise InputError(f"only an urgent alert with no outcome can be reopened, within {LATELY // 60} minutes")
            with self._lock:
                alert = self._in_memory(number) or found
                self._writer.put(partial(audit, user=user, action=f"reopened alert {number}"), essential=True)
                again = {"announced": _now(), "repeats": alert.repeats + 1}
                alert = self._change(alert, alert.told, is_new=True, acknowledged=None, acknowledged_by=None, **again)
        self._writer.wait(1)
        return alert

    def drop_event(self, event: int) -> None:
        """Forget the open alerts of an event that is about to be erased."""
        with self._lock:
            self._open = {number: alert for number, alert in self._open.items() if alert.event != event}
        self._writer.wait(1)

    def _record_answer(self, alert: Alert, user: str, outcome: Outcome | None, note: str | None) -> Alert:
        changes: dict[str, Any] = {}
        actions = []
        if not alert.acknowledged:
            changes |= {"acknowledged": _now(), "acknowledged_by": user}
            actions.append(f"acknowledged alert {alert.id}")
            if alert.kind in URGENT:
                self._answered[alert.id] = time.time()
        if outcome:
            changes |= {"outcome": outcome, "outcome_by": user}
            actions.append(f"gave alert {alert.id} the outcome {outcome}")
            if alert.event:
                self._writer.put(partial(_review, number=alert.event, outcome=outcome, user=user), essential=True)
        if note is not None and (note.strip() or None) != alert.note:
            changes |= {"note": note.strip() or None, "outcome_by": user}
            actions.append(f"wrote the note of alert {alert.id}")
        for action in actions:
            self._writer.put(partial(audit, user=user, action=action), essential=True)
        return self._change(alert, () if alert.acknowledged else alert.told, **changes) if changes else alert

    def _in_memory(self, number: int) -> Alert | None:
        with self._lock:
            return self._open.get(number) or self._outbox.unstored_alert(number)

    def _change(self, alert: Alert, recipients: Sequence[str], is_new: bool = False, **changes: Any) -> Alert:
        """Change an alert, and have that stored and announced. is_new: the recipients have not heard of it yet."""
        alert = alert.model_copy(update=changes)
        if alert.is_open:
            self._open[alert.id] = alert
        else:
            self._open.pop(alert.id, None)
        urgent = is_new and alert.kind in (*URGENT, "test")
        self._outbox.post_alert(alert, Priority.URGENT if urgent else Priority.ALERT, recipients)
        return alert


def _now() -> datetime:
    return utc_datetime(time.time())


def _review(db: Db, number: int, outcome: Outcome, user: str) -> None:
    if event := events.get_event(db, number):
        events.review_event(db, event, "dismissed" if outcome == "no fall" else "confirmed", None, user)
