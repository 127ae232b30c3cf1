"""Real servers for the tests and benchmarks, all on loopback."""

import email
import email.policy
import http.server
import json
import queue
import re
import signal
import socket
import sqlite3
import ssl
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx
from aiosmtpd.controller import Controller
from paho.mqtt.client import CallbackAPIVersion, Client

from wardsight.site.store import accounts
from wardsight.site.store.database import Database

PASSWORD = "hunter2secret"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=60, step=0.05):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(step)
    return found


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(handler, certificate=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_name("key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        server.shutdown()


def listens(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


class Rtsp:
    """MediaMTX, behind a password."""

    def __init__(self, folder):
        self._folder, self._port, self._log = folder, free_port(), folder / "mediamtx.log"
        off = "".join(f"{protocol}: no\n" for protocol in ("rtmp", "hls", "webrtc", "srt"))
        user = f"{{user: nurse, pass: {PASSWORD}, permissions: [{{action: publish}}, {{action: read}}]}}"
        own = f"rtspAddress: 127.0.0.1:{self._port}\nrtspTransports: [tcp]\nauthInternalUsers: [{user}]\n"
        (folder / "mediamtx.yml").write_text(off + own + "paths: {all_others: }\n")
        self.address = f"rtsp://nurse:{PASSWORD}@127.0.0.1:{self._port}/ward"

    @contextmanager
    def up(self):
        with self._log.open("w") as log, running("mediamtx", "mediamtx.yml", stdout=log, cwd=self._folder) as process:
            wait_until(lambda: listens(self._port))
            yield process

    @contextmanager
    def playing(self, clip, filters="null", sound=(), path=""):
        """Over and over. sound: FFmpeg's options for it. path: is added to the address."""
        before, address = self.log.count("is publishing"), self.address + path
        encode = ["-vf", filters, "-c:v", "libx264", "-preset", "veryfast", "-tune", "zerolatency", "-g", "5"]
        send = [*sound, "-f", "rtsp", "-rtsp_transport", "tcp", address]
        with running("ffmpeg", "-v", "fatal", "-nostdin", "-re", "-stream_loop", "-1", "-i", clip, *encode, *send):
            wait_until(lambda: self.log.count("is publishing") > before)
            yield address

    @property
    def log(self):
        return self._log.read_text()


class Mosquitto:
    """With a listener whose session the broker keeps. heard: the time, topic and body of each message."""

    def __init__(self, folder):
        self.port, self.heard, self._settings = free_port(), [], folder / "mosquitto.conf"
        self._settings.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nuser root\nlog_type none\n"
            f"persistence true\npersistence_location {folder}/\n"
        )
        self.table = f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\n'

    def allow(self, rules):
        """Set its ACL, from its next start on."""
        (acl := self._settings.with_name("acl")).write_text(rules)
        self._settings.write_text(self._settings.read_text().partition("acl_file")[0] + f"acl_file {acl}\n")

    @contextmanager
    def up(self):
        client, subscribed = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False), threading.Event()
        client.on_message = lambda _, __, it: self.heard.append((time.time(), it.topic, it.payload.decode()))
        client.on_subscribe = lambda *_: subscribed.set()
        with running("mosquitto", "-c", self._settings) as process:
            wait_until(lambda: listens(self.port))
            client.connect("127.0.0.1", self.port)
            client.subscribe("#", qos=1)
            client.loop_start()
            assert subscribed.wait(10)
            try:
                yield self
            finally:
                client.disconnect()
                client.loop_stop()
                process.terminate()
                process.wait()

    def on(self, prefix):
        return [json.loads(body) | {"heard": at} for at, topic, body in list(self.heard) if topic.startswith(prefix)]


class Ntfy:
    """An ntfy server, which keeps its messages through a restart."""

    def __init__(self, folder):
        self._folder, self.port = folder, free_port()

    def address(self, topic):
        return f"ntfy://127.0.0.1:{self.port}/{topic}?mode=private"

    @contextmanager
    def up(self):
        (settings := self._folder / "ntfy.yml").write_text(
            f"listen-http: 127.0.0.1:{self.port}\ncache-file: {self._folder}/ntfy.db\nlog-level: error\n"
            "visitor-request-limit-exempt-hosts: 127.0.0.1\n"
        )
        with running("ntfy", "serve", "--config", settings), httpx.Client(trust_env=False) as self._client:
            wait_until(lambda: listens(self.port))
            yield self

    def on(self, topic):
        answer = self._client.get(f"http://127.0.0.1:{self.port}/{topic}/json?poll=1").raise_for_status()
        return [json.loads(line) for line in answer.text.splitlines()]


class Smtp:
    """A mail server that has no mailbox `nobody`. heard: the time, subject and text of each mail."""

    def __init__(self):
        self.port, self.heard = free_port(), []

    def address(self, to="nurse@ward.example"):
        return f"mailto://127.0.0.1:{self.port}?from=site@ward.example&to={to}"

    @contextmanager
    def up(self):
        (server := Controller(self, "127.0.0.1", self.port)).start()
        try:
            yield self
        finally:
            server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 no such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.heard.append((time.time(), mail["subject"], mail.get_body().get_content()))
        return "250 OK"


class Hook:
    """A webhook or a monitor. answer: gives the status for a body. taken: the bodies that got 200, with the time."""

    def __init__(self, answer=lambda body: 200):
        self.answer, self.taken = answer, []

    @contextmanager
    def up(self, certificate=None):
        hook = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
                if (status := hook.answer(body)) == 200:
                    hook.taken.append(body | {"heard": time.time()})
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.end_headers()

            do_GET = do_POST

            def log_message(self, *_):
                pass

        with serving(Handler, certificate) as self.url:
            yield self

    def table(self, name="main"):
        return f"[[webhooks]]\nname = '{name}'\nurl = '{self.url}/{PASSWORD}'\n"

    def having(self, **wanted):
        return [body for body in list(self.taken) if wanted.items() <= body.items()]


def receiver(name, url, more=""):
    return f"[[receivers]]\nname = '{name}'\nurl = '{url}'\n{more}\n"


def damage(store, name, how):
    """Spoil a small table or index of a store that is not in use: its entries are `hidden`, or it is `garbled`."""
    with closing(sqlite3.connect(store)) as db:
        [[page]] = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (name,))
    with store.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\x0a\0\0\0\0\x10\0\0" if how == "hidden" else b"\xff" * 4096)


def token_for(data, role, name=None):
    with closing(Database(data)) as database, database.writing() as db:
        return accounts.create_user(db, name or f"{role} program", role, token=True)


class SiteClient(httpx.Client):
    """An admin's client for the site whose settings are in this folder."""

    def __init__(self, folder, address, password, data="wardsight-data", **options):
        self.data, self.password = folder / data, password
        headers = {"Authorization": f"Bearer {token_for(self.data, 'admin')}"}
        super().__init__(base_url=address, headers=headers, timeout=30, trust_env=False, **options)

    def read(self, path, **params):
        return self.get(f"api/{path}", params=params).raise_for_status().json()


class Served(SiteClient):
    """`wardsight serve` with these settings, or with None the sample site. script: in its place. log: its output."""

    def __init__(self, folder, settings, script=None, port=0, **options):
        if settings is None:
            file, cwd, options["data"] = [], folder, "runs/sample-site"
        else:
            file, cwd = [folder / "site.toml"], None
            file[0].write_text(settings)
        self.log, self._stack, lines = "", ExitStack(), queue.Queue()
        program = [sys.executable, script] if script else [Path(sys.executable).with_name("wardsight")]
        command = *program, "serve", *file, "--port", port
        self.process = self._stack.enter_context(running(*command, stderr=subprocess.PIPE, text=True, cwd=cwd))

        def read():
            for line in self.process.stderr:
                self.log += line
                lines.put(line)
            lines.put("")

        self._reader = threading.Thread(target=read, daemon=True)
        self._reader.start()
        while not (line := lines.get(timeout=300)).startswith("Dashboard: "):
            assert line, self.log
        super().__init__(folder, line.split()[1], next(iter(re.findall(r"password (\S+)", self.log)), None), **options)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self._reader.join(30)
        return self.process.wait(30)

    def __exit__(self, *error):
        self.process.kill()
        self._reader.join(5)
        self._stack.close()
        super().__exit__(*error)
