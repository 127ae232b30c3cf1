"""Alerts against a real ntfy, mail server, broker and webhook. Name the checks to run, or none for all.

The site is the real one, but its cameras are scripted, so each time is from the alert on. `faults` takes 30 minutes, or
as many as a number among the arguments says.
"""

import json
import random
import resource
import signal
import socket
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path

import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from wardsight.site.store.database import Database

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rig import Hook, Mosquitto, Ntfy, Smtp, damage, free_port, receiver, wait_until
from scripted import SiteProcess

ROOMS = ("Room 1", "Room 2")
MINUTES = next((float(word) for word in sys.argv[1:] if word[0].isdigit()), 30)


def raised(alert):
    return datetime.fromisoformat(alert["raised"]).timestamp()


def spread(seconds):
    return f"median {np.median(seconds):.2f} s, worst {max(seconds):.2f} s of {len(seconds)}"


def arrival(count, before):
    """Return when a count rises, as seen by asking every 10 ms."""
    wait_until(lambda: count() > before, step=0.01)
    return time.time()


def latency(folder):
    """Alone, and then while one webhook refuses, one hangs, and another and the broker have 100,000 coughs waiting."""
    release = threading.Event()
    with ExitStack() as stack:
        servers = (
            Ntfy(folder),
            Smtp(),
            Mosquitto(folder),
            Hook(),
            Hook(lambda _: 403),
            Hook(lambda _: release.wait() and 200),
        )
        ntfy, smtp, broker, hook, refusing, hanging = (stack.enter_context(each.up()) for each in servers)
        stack.callback(release.set)
        settings = broker.table + hook.table() + receiver("Phone", ntfy.address("phone"), "kinds = 'fall'")
        settings += receiver("Mail", smtp.address(), "kinds = 'fall'")

        def measure(title, more):
            delays = {name: [] for name in ("ntfy", "email", "MQTT", "webhook")}
            with SiteProcess(folder, "alerts.repeat_seconds = 3600\n" + settings + more) as site:
                for _ in range(20):
                    pushes, mails = len(ntfy.on("phone")), len(smtp.heard)
                    fall = site.fall()
                    pushed = arrival(lambda: len(ntfy.on("phone")), pushes)
                    arrival(lambda: len(smtp.heard), mails)
                    posted = wait_until(lambda fall=fall: hook.having(type="alert", id=fall["id"]))
                    published = wait_until(
                        lambda fall=fall: [it for it in broker.on("wardsight/alerts") if it["id"] == fall["id"]]
                    )
                    for name, heard in zip(
                        delays, (pushed, smtp.heard[-1][0], published[0]["heard"], posted[0]["heard"]), strict=True
                    ):
                        delays[name].append(heard - raised(fall))
                    time.sleep(0.3)
                waiting = {each["name"]: each["waiting"] for each in site.read("receivers")}
                site.happen("cough")
                site.stop()
            print(
                title,
                *(f"  {name}: {spread(each)}" for name, each in delays.items()),
                f"  waiting: {waiting}",
                sep="\n",
            )
            return site.data

        data = measure("All receivers work", "")
        with closing(Database(data)) as database, database.writing() as db:
            many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)"
            db.execute(f"{many} INSERT INTO messages (event) SELECT (SELECT max(id) FROM events) FROM n")
        measure("One refuses, one hangs, and coughs wait", refusing.table("refusing") + hanging.table("hanging"))


def escalation(folder):
    """The site is killed between the tiers, and started again at once."""
    late = []
    with Smtp().up() as first, Smtp().up() as second:
        settings = "alerts.escalate_seconds = 20\n" + receiver("One", first.address())
        settings += receiver("Two", second.address(), "tier = 2")
        for _ in range(3):
            with SiteProcess(folder, settings) as site:
                fall, mails = site.fall(), len(second.heard)
                time.sleep(2)
            with SiteProcess(folder, settings) as site:
                late.append(arrival(lambda: len(second.heard), mails) - raised(fall) - 20)
                site.post(f"api/alerts/{fall['id']}/acknowledge")
                arrival(lambda: len(second.heard), mails + 1)
                site.stop()
    print(f"The second tier is told after its time: {spread(late)}")


def unstored(folder):
    """No file of the site may grow, as on a full disk."""
    with Hook().up() as hook, SiteProcess(folder, hook.table()) as site:
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        delays = []
        for _ in range(20):
            fall = site.fall()
            delays.append(wait_until(lambda fall=fall: hook.having(id=fall["id"]))[0]["heard"] - raised(fall))
    print(f"A fall that cannot be stored, to a webhook: {spread(delays)}")


def advice(folder):
    """From the camera's report of a cough, which the advice shows once it is stored."""
    delays = []
    with SiteProcess(folder, "") as site, site.stream("GET", "api/advice/stream?zone=Bed 1") as answer:
        soiled = (json.loads(line[6:])["soiled"] for line in answer.iter_lines() if line.startswith("data: "))
        for _ in range(20):
            time.sleep(random.uniform(0.1, 0.3))
            began = time.time()
            site.happen("cough")
            next(filter(None, soiled))
            delays.append(time.time() - began)
            site.post("api/zones/Bed 1/cleaned")
            next(each for each in soiled if not each)
    print(f"A change of advice, to a robot's stream: {spread(delays)}")


class Ward:
    """A site with its receivers, each of which can be taken down. Each fault is a context manager."""

    def __init__(self, folder, stack):
        self.folder, self.site, self._port = folder, None, free_port()
        self.ntfy, self.smtp, self.broker, self.hook = Ntfy(folder), Smtp(), Mosquitto(folder), Hook()
        self._up = {each: stack.enter_context(ExitStack()) for each in (self.ntfy, self.smtp, self.broker, self.hook)}
        for server, up in self._up.items():
            up.enter_context(server.up())
        self._site_up = stack.enter_context(ExitStack())
        self._settings = "timezone = 'UTC'\nalerts = {repeat_seconds = 10, escalate_seconds = 8, fault_seconds = 5}\n"
        self._settings += self.broker.table + self.hook.table() + receiver("Phone", self.ntfy.address("phone"))
        self._settings += receiver("Mail", self.smtp.address()) + receiver(
            "Head", self.ntfy.address("head"), "tier = 2"
        )
        self.start()

    def start(self):
        self._site_up.close()
        self.site = self._site_up.enter_context(SiteProcess(self.folder, self._settings, ROOMS, port=self._port))

    @contextmanager
    def _down(self, server):
        self._up[server].close()
        yield
        self._up[server].enter_context(server.up())

    @contextmanager
    def _hook_answers(self, answer):
        self.hook.answer = answer
        yield
        self.hook.answer = lambda _: 200

    def ntfy_down(self):
        return self._down(self.ntfy)

    def mail_down(self):
        return self._down(self.smtp)

    def broker_down(self):
        return self._down(self.broker)

    @contextmanager
    def broker_denies(self):
        with self.broker_down():
            self.broker.allow("topic read #\n")
        yield
        with self.broker_down():
            self.broker.allow("topic #\n")

    def webhook_fails(self):
        return self._hook_answers(lambda _: 503)

    def webhook_hangs(self):
        return self._hook_answers(lambda _: time.sleep(12) or 504)

    def webhook_refuses_coughs(self):
        return self._hook_answers(lambda body: 400 if body.get("label") == "cough" else 200)

    @contextmanager
    def disk_full(self):
        resource.prlimit(self.site.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        yield
        resource.prlimit(self.site.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    @contextmanager
    def folder_gone(self):
        away = self.site.data.rename(self.folder / "away")
        yield
        away.rename(self.site.data)

    @contextmanager
    def store_locked(self):
        with closing(sqlite3.connect(self.site.data / "wardsight.db", timeout=20)) as db:
            db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def idle_connections(self):
        with ExitStack() as opened:
            for _ in range(300):
                opened.enter_context(socket.create_connection(("127.0.0.1", self._port)))
            yield

    def kill(self):
        self.site.stop(signal.SIGKILL)
        self.start()

    def kill_and_damage_an_index(self):
        self.site.stop(signal.SIGKILL)
        with closing(sqlite3.connect(store := self.site.data / "wardsight.db")) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        damage(store, "messages_by_priority", "garbled")
        self.start()

    def usage(self):
        families = text_string_to_metric_families(self.site.get("metrics").text)
        values = {sample.name: sample.value for family in families for sample in family.samples}
        threads = len(list(Path(f"/proc/{self.site.process.pid}/task").iterdir()))
        return values["process_resident_memory_bytes"] / 1e6, values["process_open_fds"], threads


def faults(folder):
    """Rounds of up to two faults at once. The first half also has kills; in the second, one process is measured."""
    rng, counts, usage = random.Random(0), Counter(), []
    with ExitStack() as stack:
        ward = Ward(folder, stack)
        of_outputs = ward.ntfy_down, ward.mail_down, ward.broker_down, ward.broker_denies, ward.webhook_fails
        of_outputs += ward.webhook_hangs, ward.webhook_refuses_coughs
        of_site = ward.disk_full, ward.folder_gone, ward.store_locked, ward.idle_connections
        began = time.monotonic()
        while (done := (time.monotonic() - began) / 60 / MINUTES) < 1:
            of_output, own = rng.choice(of_outputs), rng.choice(of_site)
            # What waits only in memory does not outlive a kill, so a kill comes in place of a fault of the store.
            kill = (
                rng.choice([ward.kill] * 3 + [ward.kill_and_damage_an_index])
                if done < 0.5 and rng.random() < 0.6
                else None
            )
            counts.update([of_output.__name__, (kill or own).__name__])
            with of_output(), nullcontext() if kill else own():
                for _ in range(rng.randint(2, 5)):
                    for _ in range(rng.randint(0, 6)):
                        ward.site.happen("cough", rng.choice(ROOMS))
                    time.sleep(rng.uniform(1.1, 4))  # so that no two falls share a second
                    ward.site.happen("fall", rng.choice(ROOMS))
                    counts["falls"] += 1
                time.sleep(rng.uniform(0.3, 2))
                if kill:
                    kill()
            time.sleep(rng.uniform(2, 6))
            for alert in ward.site.read("status")["alerts"]:
                if rng.random() < 0.8:
                    ward.site.post(f"api/alerts/{alert['id']}/acknowledge").raise_for_status()
            if done >= 0.5:
                usage.append(ward.usage())
        for alert in ward.site.read("status")["alerts"]:  # so that no tier is told while the messages are counted
            ward.site.post(f"api/alerts/{alert['id']}/acknowledge").raise_for_status()
        wait_until(lambda: not any(each["waiting"] or each["fault"] for each in ward.site.read("receivers")), 300)
        report(ward, counts, np.array(usage))


def report(ward, counts, usage):
    print(f"{MINUTES:g} minutes:", ", ".join(f"{count} {name}" for name, count in counts.most_common()))
    stored = ward.site.read("alerts")
    while older := ward.site.read("alerts", before=stored[-1]["id"]):
        stored += older
    falls = [each for each in stored if each["kind"] == "fall"]
    pushes = {topic: [each["title"] + each["message"] for each in ward.ntfy.on(topic)] for topic in ("phone", "head")}
    texts = {
        "Phone": pushes["phone"],
        "Head": pushes["head"],
        "Mail": [subject + text for _, subject, text in ward.smtp.heard],
    }
    print(f"{len(stored)} alerts stored, {len(falls)} of them falls")
    for name, heard in texts.items():
        due = [each for each in stored if name in each["told"]]
        lost = [
            it for it in due if not any(it["text"] in text and f", at {it['raised'][11:19]}" in text for text in heard)
        ]
        print(f"  {name}: {len(lost)} of {len(due)} missing, in {len(heard)} messages")
    for name, heard in ("MQTT", ward.broker.on("wardsight/alerts")), ("webhook", ward.hook.having(type="alert")):
        lost = {each["id"] for each in stored} - {each["id"] for each in heard}
        subjects = {(each["message"], each["id"]) for each in heard}
        reused = len(subjects) - len(dict(subjects))
        repeated = len(heard) - len(subjects)
        print(f"  {name}: {len(lost)} of {len(stored)} missing; {repeated} repeated; {reused} numbers reused")
    quarters = [np.median(part, axis=0) for part in np.array_split(usage, 4)]
    for place, name in enumerate(("MB resident", "open files", "threads")):
        print(f"{name}, by quarters of the second half:", ", ".join(f"{each[place]:.1f}" for each in quarters))
    with closing(sqlite3.connect(ward.site.data / "wardsight.db")) as db:
        print("The store is", db.execute("PRAGMA integrity_check").fetchone()[0])


CHECKS = {check.__name__: check for check in (latency, escalation, unstored, advice, faults)}

if __name__ == "__main__":
    for name in [word for word in sys.argv[1:] if word in CHECKS] or CHECKS:
        with tempfile.TemporaryDirectory() as scratch:
            CHECKS[name](Path(scratch))
