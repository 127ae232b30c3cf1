"""Live sources, against a real RTSP server and real HTTP, all on loopback."""

import csv
import http.server
import threading
import time
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import cv2
import pytest
from rig import PASSWORD, serving, wait_until

import wardsight
from wardsight.sources.live import LiveSettings
from wardsight.sources.source import Source
from wardsight.sources.video import open_recording, open_video

pytestmark = pytest.mark.live


@pytest.fixture
def camera(rtsp, clip):
    """`with camera(width) as address` plays the clip."""
    with rtsp.up():
        yield lambda width=480: rtsp.playing(clip, f"scale={width}:-2")


def test_a_camera_that_comes_back_in_another_size(camera, tmp_path):
    records, stop, out = [], threading.Event(), tmp_path / "out"

    def watch(address):
        for record in wardsight.watch_records(f"{address}?key={PASSWORD}", out=out, save_tracks=True, stop=stop):
            records.append(record)

    def of(kind):
        return [record for record in records if isinstance(record, kind)]

    try:
        with camera() as address:
            watcher = threading.Thread(target=watch, args=[address])
            watcher.start()
            wait_until(lambda: of(wardsight.Event))
        time.sleep(2)
        with camera(960):
            wait_until(lambda: any(event.box[0] > 400 for event in of(wardsight.Event)))
    finally:
        stop.set()
    watcher.join()
    first, [gap, *_], [summary] = of(wardsight.Event)[0], of(wardsight.Gap), of(wardsight.Summary)
    assert gap.end - gap.start >= 2
    assert abs((first.start_utc - summary.started).total_seconds() - first.start) < 0.2
    assert 0 < (datetime.now(UTC) - first.end_utc).total_seconds() < 120
    assert (summary.error, summary.stopped) == (None, False)
    assert "not watched" in (out / "report.html").read_text()
    rates = list(csv.DictReader((out / "rates.csv").read_text().splitlines()))
    watched = sum(float(row["watched_seconds"]) for row in rates if row["label"] == "cough")
    assert watched == pytest.approx(summary.seconds - sum(seconds for _, seconds in summary.unwatched))
    assert sum(int(row["events"] or 0) for row in rates) == len(of(wardsight.Event))
    assert not any(PASSWORD in path.name or PASSWORD.encode() in path.read_bytes() for path in out.iterdir())


def test_one_picture_over_and_over_is_a_gap(rtsp, clip, caplog):
    stop, records = threading.Event(), []
    with rtsp.up(), rtsp.playing(clip, "loop=-1:1,realtime") as address:
        watcher = threading.Thread(target=lambda: records.extend(wardsight.watch_records(address, stop=stop)))
        watcher.start()
        try:
            wait_until(lambda: "frozen" in caplog.text)
            time.sleep(3)
        finally:
            stop.set()
            watcher.join()
    *_, gap = (record for record in records if isinstance(record, wardsight.Gap))
    assert gap.start <= 3  # from the last sign of life, and not from when that was noticed
    assert gap.end - gap.start >= 2


def test_a_frozen_connection_is_opened_again(rtsp, clip, monkeypatch):
    monkeypatch.setattr("wardsight.sources.live.SETTINGS", LiveSettings(frozen_seconds=1))
    with rtsp.up(), rtsp.playing(clip, "loop=-1:1,realtime") as address:
        segments = open_video(Source.at(address)).segments()
        *_, last = next(segments)
        assert next(segments).cause == "the picture is frozen"
        again = next(next(segments))
    assert last.fault == again.fault == "frozen"
    assert again.tick > last.tick


def test_a_slow_reader_drops_frames_and_does_not_fall_behind(camera):
    with camera() as address:
        stop, dropped = threading.Event(), 0
        feed = open_video(Source.at(address), stop)
        for count, frame in enumerate(next(feed.segments())):
            dropped += frame.dropped
            if count == 12:
                stop.set()
                assert feed.ticks - frame.tick < 30  # it would be 48 if every frame waited its turn
            time.sleep(0.5)
    assert dropped > 15


def test_a_wrong_password_is_named_but_not_shown(camera, run):
    with camera() as address:
        wrong = address.replace(PASSWORD, "wrongsecret")
        done = run("watch", wrong)
        with pytest.raises(wardsight.InputError) as raised:
            list(wardsight.watch(wrong))
    assert done.returncode == 2
    assert "401" in done.stderr
    assert "wrongsecret" not in done.stdout + done.stderr + "".join(traceback.format_exception(raised.value))


def test_a_recording_over_http_is_read_whole(ffmpeg, clip, tmp_path):
    ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", tmp_path / "clip.mp4")
    with serving(partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)) as address:
        [event] = wardsight.watch(f"{address}/clip.mp4?token={PASSWORD}")
    assert (event.source, event.label, event.start_utc) == (f"{address}/clip.mp4", "cough", None)


def test_motion_jpeg_is_timed_by_arrival_and_a_stall_reconnects(clip):
    pictures = [cv2.imencode(".jpg", f.pixels)[1].tobytes() for f in open_recording(Source.at(clip)).frames()][:25]
    stop = threading.Event()

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for jpeg in pictures:
                self.wfile.write(
                    b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
                )
                time.sleep(0.2)
            stop.wait(30)

    with serving(Camera) as address:
        segments = open_video(Source.at(address), stop).segments()
        first = list(next(segments))
        assert next(segments).cause == "the pictures have stopped"
        again = next(next(segments))
        stop.set()
    assert (first[-1].tick - first[-11].tick) / 10 == pytest.approx(2, abs=0.6)  # FFmpeg alone would say 0.4 s
    assert again.tick - first[-1].tick >= 50


def test_a_missing_webcam_gets_one_line(run):
    done = run("watch", "97")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("error: webcam 97: ")


def test_a_certificate_is_checked_unless_the_address_says_otherwise(ffmpeg, clip, certificate, tmp_path, monkeypatch):
    ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", tmp_path / "clip.mp4")
    with serving(partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path), certificate) as address:
        with pytest.raises(wardsight.InputError, match="SSL_CERT_FILE"):
            open_video(Source.at(f"{address}/clip.mp4"))
        assert len(list(open_video(Source.at(f"{address}/clip.mp4#unverified")).frames())) > 40
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert len(list(open_video(Source.at(f"{address}/clip.mp4")).frames())) > 40


def test_a_connection_ends_when_the_picture_stops_and_the_sound_goes_on(ffmpeg, clip, tmp_path):
    ffmpeg("-t", 2, "-i", clip, "-f", "lavfi", "-i", "anoisesrc=d=60", "-map", "0:v", "-map", 1, tmp_path / "a.ts")
    sent = []

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with (tmp_path / "a.ts").open("rb") as stream, suppress(ConnectionError):
                self.wfile.write(stream.read(300_000))
                while part := stream.read(5000):
                    self.wfile.write(part)
                    time.sleep(0.1)
                sent.append("all")

    with serving(Camera) as address:
        assert list(next(open_video(Source.at(address)).segments()))
        assert not sent
