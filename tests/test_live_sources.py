"""Cameras as they are in the field, against real servers on loopback: segments, snapshots, passwords, certificates."""

import base64
import hashlib
import http.server
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from urllib.request import parse_http_list, parse_keqv_list

import cv2
import numpy as np
import pytest
from rig import free_port, listens, running, serving, wait_until

import wardsight
from wardsight.core.records import Disconnected
from wardsight.site.output_config import Webhook
from wardsight.site.outputs.output import UndeliveredError
from wardsight.site.outputs.webhook import WebhookSender
from wardsight.sources.opening import Timeouts
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording, open_video

pytestmark = pytest.mark.live

AWKWARD_PASSWORD = "s#e/c?r@e%t"


def first_frames(video, count):
    """Each frame comes with the seconds by which it was late."""
    frames = islice(next(video.segments()), count)
    return [(frame, (datetime.now(UTC) - frame.utc).total_seconds()) for frame in frames]


@pytest.fixture
def hls(ffmpeg, clip, tmp_path):
    """`hls(seconds)` handles a live playlist of the looped clip, which gains a segment every so many seconds."""

    def handler(seconds):
        (folder := tmp_path / str(seconds)).mkdir()
        encode = ["-t", 48, "-preset", "ultrafast", "-g", 10 * seconds, "-hls_time", seconds, "-hls_list_size", 0]
        ffmpeg("-stream_loop", -1, "-i", clip, *encode, folder / "part.m3u8")
        started = []

        class Playlist(http.server.SimpleHTTPRequestHandler):
            def do_GET(self):
                started.append(time.monotonic())
                newest = 2 + int((started[-1] - started[0]) / seconds)
                head = f"#EXTM3U\n#EXT-X-TARGETDURATION:{seconds}\n#EXT-X-MEDIA-SEQUENCE:{newest - 2}\n"
                parts = (f"#EXTINF:{seconds},\npart{number}.ts\n" for number in range(newest - 2, newest + 1))
                (folder / "live.m3u8").write_text(head + "".join(parts))
                super().do_GET()

        return partial(Playlist, directory=folder)

    return handler


def test_hls_gives_every_event_without_drops_or_reconnection(hls, clip, caplog):
    assert list(wardsight.watch(clip))  # the networks are loaded before the clock matters
    stop = threading.Event()
    with serving(hls(2)) as short, serving(hls(6)) as long:
        threading.Timer(26, stop.set).start()
        records = list(wardsight.watch_records([f"{short}/live.m3u8", f"{long}/live.m3u8"], stop=stop))
    for summary in (record for record in records if isinstance(record, wardsight.Summary)):
        events = [each for each in records if isinstance(each, wardsight.Event) and each.source == summary.source]
        whole = [event.start for event in events if event.label == "cough" and 1 < event.start < 20]
        assert len(whole) >= 3
        assert np.diff(whole) == pytest.approx(5.1, abs=0.5)
        assert (summary.dropped, summary.error) == (0, None)
    assert not [record for record in records if isinstance(record, wardsight.Gap)]
    assert "reconnecting" not in caplog.text


@pytest.mark.parametrize("flags", ["frag_keyframe+empty_moov", "frag_keyframe"])
def test_fragmented_mp4_is_live_and_evenly_paced(ffmpeg, clip, flags):
    encode = ["-preset", "ultrafast", "-g", 10, "-movflags", flags, "-flush_packets", 1, "-f", "mp4", "-"]

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with running(
                "ffmpeg", "-v", "fatal", "-nostdin", "-re", "-t", 3, "-i", clip, *encode, stdout=self.wfile
            ) as it:
                it.wait()

    with serving(Camera) as address:
        segments = open_video(Source.at(f"{address}/live.mp4")).segments()
        frames = list(next(segments))
        assert next(segments) == Disconnected("the pictures have stopped")
    assert [frame.tick for frame in frames] == list(range(30))
    assert (frames[-1].utc - frames[0].utc).total_seconds() == pytest.approx(2.9, abs=0.6)


def snapshot_camera(clip, scheme=None, renewed=0.05):
    """Return a handler that gives one JPEG a request behind this kind of login, and a count of its answers."""
    pictures = [cv2.imencode(".jpg", f.pixels)[1].tobytes() for f in open_recording(Source.at(clip)).frames()]
    answers = Counter()

    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def admits(header):
        kind, _, given = header.partition(" ")
        if scheme == "Basic":
            return given == base64.b64encode(f"nurse:{AWKWARD_PASSWORD}".encode()).decode()
        if kind == "Digest":
            said = parse_keqv_list(parse_http_list(given))
            login, request = md5("nurse", "ward", AWKWARD_PASSWORD), md5("GET", said["uri"])
            return said["response"] == md5(login, "once", said["nc"], said["cnonce"], "auth", request)
        return scheme is None

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status = 200 if admits(self.headers.get("Authorization", "")) else 401
            answers[status] += 1
            body = pictures[int(time.monotonic() / renewed) % len(pictures)] if status == 200 else b""
            self.send_response(status)
            self.send_header("WWW-Authenticate", f'{scheme} realm="ward", nonce="once", qop="auth"')
            if scheme != "Basic":  # some cameras give no length
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    return Camera, answers


@pytest.mark.parametrize(
    ("scheme", "path"), [(None, "now.jpg"), ("Basic", "snap.cgi?file=a.jpg"), ("Digest", "picture")]
)
def test_one_picture_a_request_is_polled_at_the_analysis_rate(clip, scheme, path, caplog):
    caplog.set_level(logging.DEBUG)
    camera, answers = snapshot_camera(clip, scheme)
    with serving(camera) as address:
        video = open_video(Source.at(f"{address}/{path}".replace("//", f"//nurse:{AWKWARD_PASSWORD}@")))
        frames = first_frames(video, 20)
    assert 19 <= frames[-1][0].tick <= 24
    assert answers[200] < 30
    assert answers[401] < 5
    assert "s#e" not in caplog.text
    assert "s%23e" not in caplog.text


def test_a_snapshot_that_is_seldom_renewed_gives_few_frames(clip):
    with serving(snapshot_camera(clip, renewed=1)[0]) as address:
        frames = first_frames(open_video(Source.at(address)), 3)
    assert frames[-1][0].tick >= 9


def test_a_site_keeps_trying_and_plays_a_recording_in_real_time(ffmpeg, clip, tmp_path, caplog):
    with serving(partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)) as address:
        segments = open_video(Source.at(f"{address}/a.mp4"), keep_trying=True).segments()
        assert [next(segments), next(segments)] == [Disconnected("cannot be opened: Server returned 404 Not Found")] * 2
        assert len(caplog.messages) == 1
        ffmpeg("-t", 1, "-i", clip, "-movflags", "faststart", tmp_path / "a.mp4")
        ticks = []
        while len(ticks) < 15:
            if not isinstance(segment := next(segments), Disconnected):
                for frame in islice(segment, 15):
                    assert frame.utc.timestamp() < time.time() + 0.1
                    ticks.append(frame.tick)
    assert (np.diff(ticks) > 0).all()


def test_a_replayed_file_loops_without_a_break(ffmpeg, clip, tmp_path):
    ffmpeg("-t", 0.8, "-i", clip, tmp_path / "a.mp4")
    frames = first_frames(open_video(Source("a", "file", str(tmp_path / "a.mp4"), replay=True)), 20)
    assert [frame.tick for frame, _ in frames] == list(range(20))
    assert min(delay for _, delay in frames) > -0.1


READER = """
import sys, time
from wardsight.sources.opening import Timeouts
from wardsight.sources.source import Source
from wardsight.sources.video import open_video
for segment in open_video(Source.at(sys.argv[1])).segments():
    for line in [segment.cause] if hasattr(segment, "cause") else (f"{f.tick} {f.number}" for f in segment):
        print(line, flush=True)
"""


def test_a_stopped_program_sees_a_jump_and_no_stale_pictures(rtsp, clip):
    with (
        rtsp.up(),
        rtsp.playing(clip) as address,
        running(sys.executable, "-c", READER, address, stdout=subprocess.PIPE, text=True) as reader,
    ):
        lines = list(islice(reader.stdout, 10))
        reader.send_signal(signal.SIGSTOP)
        time.sleep(4)
        reader.send_signal(signal.SIGCONT)
        lines += islice(reader.stdout, 15)
    broken = lines.index("this machine was suspended or stalled\n")
    (tick, number), (next_tick, next_number) = (map(int, lines[broken + side].split()) for side in (-1, 1))
    assert next_tick - tick >= 35
    assert next_number - number < 5


def certificate_for(folder, names):
    """It is signed by itself, and its `key` lies beside it."""
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=ward -addext subjectAltName={names} -keyout key -out crt"
    subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    return folder / "crt"


def test_rtsp_passwords_as_typed_and_a_certificate_without_the_address(rtsp, clip, tmp_path, monkeypatch):
    passwords = {"typed": AWKWARD_PASSWORD, "percent": "ab%41cd", "sender": "sender"}
    users = ", ".join(
        f"{{user: {user}, pass: 'sha256:{base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()}', "
        "permissions: [{action: publish}, {action: read}]}"
        for user, password in passwords.items()
    )
    plain, secure, own = free_port(), free_port(), certificate_for(tmp_path, "DNS:localhost")
    (tmp_path / "mediamtx.yml").write_text(
        "".join(f"{protocol}: no\n" for protocol in ("rtmp", "hls", "webrtc", "srt"))
        + f"rtspAddress: 127.0.0.1:{plain}\nrtspsAddress: 127.0.0.1:{secure}\nrtspTransports: [tcp]\n"
        + "rtspEncryption: optional\nrtspServerKey: key\nrtspServerCert: crt\n"
        + f"authInternalUsers: [{users}]\npaths: {{ward: }}\n"
    )
    send = ["-preset", "ultrafast", "-c:v", "libx264", "-g", 5, "-f", "rtsp", "-rtsp_transport", "tcp"]
    play = ["ffmpeg", "-v", "fatal", "-nostdin", "-re", "-stream_loop", -1, "-i", clip, *send]

    def outcome(address):
        try:
            return "connects" if first_frames(open_video(Source.at(address)), 1) else "is empty"
        except wardsight.InputError as error:
            return str(error)

    with running("mediamtx", "mediamtx.yml", cwd=tmp_path, stdout=subprocess.DEVNULL):
        wait_until(lambda: listens(plain))
        with running(*play, f"rtsp://sender:sender@127.0.0.1:{plain}/ward"):
            wait_until(lambda: outcome(f"rtsp://typed:{AWKWARD_PASSWORD}@127.0.0.1:{plain}/ward") == "connects", 20)
            monkeypatch.setenv("SSL_CERT_FILE", str(own))
            addresses = [
                f"rtsp://percent:ab%41cd@127.0.0.1:{plain}/ward",
                f"rtsp://percent:ab%2541cd@127.0.0.1:{plain}/ward",
                f"rtsps://sender:sender@127.0.0.1:{secure}/ward",
                f"rtsps://sender:sender@localhost:{secure}/ward",
                f"rtsps://typed:{AWKWARD_PASSWORD}@127.0.0.1:{secure}/ward#unverified",
            ]
            percent, escaped, by_number, by_name, unverified = ThreadPoolExecutor().map(outcome, addresses)
    assert "write a real % as %25" in percent
    assert "41cd" not in percent
    assert "its certificate is for localhost, and not for 127.0.0.1" in by_number
    assert escaped == by_name == unverified == "connects"


def test_trusting_is_not_advised_for_a_certificate_that_lacks_the_address(require, tmp_path):
    require(shutil.which("openssl"), "openssl")
    with (
        serving(http.server.SimpleHTTPRequestHandler, certificate_for(tmp_path, "DNS:camera.invalid")) as address,
        pytest.raises(wardsight.InputError, match=r"is for camera\.invalid, and not for 127\.0\.0\.1") as raised,
    ):
        open_video(Source.at(address))
    assert "SSL_CERT_FILE" not in str(raised.value)


def test_the_systems_store_is_trusted_for_streams_and_webhooks(ffmpeg, clip, certificate, tmp_path, monkeypatch):
    class Server(http.server.SimpleHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(204)
            self.end_headers()

    class Alert:
        to_json = dict

    ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", tmp_path / "clip.mp4")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with serving(partial(Server, directory=tmp_path), certificate) as address:
        with pytest.raises(UndeliveredError, match="its certificate is not trusted"):
            WebhookSender(Webhook(url=address)).send(Alert)
        (store := tmp_path / "store").mkdir()
        shutil.copy(certificate, store / "hospital.pem")
        subprocess.run(["openssl", "rehash", store], check=True)
        monkeypatch.setenv("SSL_CERT_DIR", os.fspath(store))
        WebhookSender(Webhook(url=address)).send(Alert)
        assert len(list(open_video(Source.at(f"{address}/clip.mp4")).frames())) > 40


@pytest.mark.parametrize("closed", [True, False])
def test_a_playlist_whose_encoder_has_stopped_is_not_played_again(ffmpeg, clip, tmp_path, monkeypatch, closed):
    monkeypatch.setattr("wardsight.sources.connection.TIMEOUTS", Timeouts(segment=1.5))
    playlist = tmp_path / "live.m3u8"
    ffmpeg("-t", 1, "-i", clip, "-g", 5, "-hls_time", 0.5, "-hls_flags", "omit_endlist", playlist)
    with serving(partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)) as address:
        segments = open_video(Source.at(f"{address}/live.m3u8")).segments()
        assert list(next(segments))
        assert isinstance(next(segments), Disconnected)
        if closed:
            playlist.write_text(playlist.read_text() + "#EXT-X-ENDLIST\n")
            assert "has ended" in next(segments).cause
        else:
            assert not list(next(segments))
