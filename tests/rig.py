"""Real servers for the tests and benchmarks, all on loopback."""

import http.server
import json
import queue
import re
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx
from paho.mqtt.client import CallbackAPIVersion, Client

from wardsight.site.store import accounts
from wardsight.site.store.database import Database

PASSWORD = "hunter2secret"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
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
        threading.Thread(target=server.serve_forever, daemon=True).start()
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


def token_for(data, role, name=None):
    with closing(Database(data)) as database, database.writing() as db:
        return accounts.create_user(db, name or f"{role} program", role, token=True)


class Served(httpx.Client):
    """`wardsight serve` with these settings, and an admin's client for it. log: all that it has printed."""

    def __init__(self, folder, settings, **options):
        (folder / "site.toml").write_text(settings)
        self.data, self.log, self._stack, lines = folder / "wardsight-data", "", ExitStack(), queue.Queue()
        command = Path(sys.executable).with_name("wardsight"), "serve", folder / "site.toml", "--port", 0
        self.process = self._stack.enter_context(running(*command, stderr=subprocess.PIPE, text=True))

        def read():
            for line in self.process.stderr:
                self.log += line
                lines.put(line)
            lines.put("")

        self._reader = threading.Thread(target=read, daemon=True)
        self._reader.start()
        while not (line := lines.get(timeout=300)).startswith("Dashboard: "):
            assert line, self.log
        self.password = next(iter(re.findall(r"password (\S+)", self.log)), None)
        headers = {"Authorization": f"Bearer {token_for(self.data, 'admin')}"}
        super().__init__(base_url=line.split()[1], headers=headers, timeout=30, trust_env=False, **options)

    def read(self, path, **params):
        return self.get(f"api/{path}", params=params).raise_for_status().json()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self._reader.join(30)
        return self.process.wait(30)

    def __exit__(self, *error):
        self.process.kill()
        self._reader.join(5)
        self._stack.close()
        super().__exit__(*error)


@contextmanager
def signed_in(site, chromium, **options):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        page = browser.new_page(**options)
        page.goto(str(site.base_url))
        page.fill("[name=name]", "admin")
        page.fill("[name=password]", site.password)
        page.click("button")
        page.wait_for_selector("#cameras h3")
        yield page
