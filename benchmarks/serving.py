"""`wardsight serve` against a real stream server, broker and browser. Name the checks to run, or none for all."""

import json
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np
from common import COMMAND, DATA, rows, wardsight
from prometheus_client.parser import text_string_to_metric_families

from wardsight.site.setup.settings_file import SAMPLE
from wardsight.site.store.database import DAY, HOUR, Database

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import outbreaks
from browsing import signed_in
from rig import Mosquitto, Rtsp, Served, wait_until

TRACKS, EMPTY = SAMPLE.with_name("sample.tracks"), DATA / "urfall/videos/adl-01.mp4"
NOISE = "noise=alls=4:allf=t"


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]


def cameras(*sources):
    return "".join(f"[[cameras]]\nname = 'c{place}'\nsource = '{each}'\n" for place, each in enumerate(sources))


def metric(site, name):
    families = text_string_to_metric_families(site.get("metrics").text)
    return next(sample.value for family in families for sample in family.samples if sample.name == name)


def latency(folder):
    """From the labelled end of a fall, as the site receives it. The event's own start tells where the clip began."""
    row = next(row for row in rows("urfall", "train") if row["label"] == "fall")
    padded = f"fps=10,tpad=start=40:stop=60:start_mode=clone:stop_mode=clone,{NOISE}"
    clip = ffmpeg("-i", row["file"], "-vf", padded, folder / "fall.mp4")
    [start] = [each["start"] for each in wardsight("watch", clip) if each["label"] == "fall"]
    rtsp, broker = Rtsp(folder), Mosquitto(folder)
    with (
        rtsp.up(), broker.up(), Served(folder, cameras(rtsp.address) + broker.table) as site,
        signed_in(site, shutil.which("chromium")) as page, rtsp.playing(clip),
    ):  # fmt: skip
        for count in range(1, 6):
            page.wait_for_selector(f"#alerts :text('A fall in') >> nth={count - 1}", timeout=60_000)
            shown = time.time()
            time.sleep(1)
            fall = [each for each in broker.on("wardsight/events/") if each["label"] == "fall"][count - 1]
            ended = datetime.fromisoformat(fall["start_utc"]).timestamp() - start + 4 + float(row["end"])
            print(f"fall {count}: MQTT {fall['heard'] - ended:.1f} s, page {shown - ended:.1f} s after its end")


def occupied(folder, place, size):
    """One person who acts again and again, with the clip run forwards and backwards so that they never jump."""
    row = [row for row in rows("biisc", "test") if row["pose"] == "standing"][place * 13]
    both = f"fps=10,split[a][b];[b]reverse[r];[a][r]concat,scale={size}"
    return ffmpeg("-i", row["file"], "-filter_complex", both, "-g", 20, folder / f"person{place}-{size[:3]}.mp4")


def load(folder):
    still = f"trim=end_frame=1,loop=299:1,fps=10,scale=640:480,{NOISE}"
    empty = ffmpeg("-i", EMPTY, "-vf", still, "-g", 20, folder / "empty.mp4")
    for title, sources in {
        "4 occupied": [occupied(folder, place, "640:386") for place in range(4)],
        "8 occupied": [occupied(folder, place, "640:386") for place in range(8)],
        "12, 4 occupied": [occupied(folder, place, "640:386") for place in range(4)] + [empty] * 8,
        "12 empty": [empty] * 12,
        "24 empty": [empty] * 24,
        "2 occupied, 1080p": [occupied(folder, place, "1920:1080") for place in range(2)],
        "8 occupied, 1080p": [occupied(folder, place, "1920:1080") for place in range(8)],
    }.items():
        if WORDS and title not in WORDS:
            continue
        with Served(Path(tempfile.mkdtemp(dir=folder)), cameras(*sources)) as site:
            time.sleep(25)
            first, used, delays = site.read("cameras"), metric(site, "process_cpu_seconds_total"), []
            started = time.monotonic()
            while time.monotonic() - started < 50:
                time.sleep(0.5)
                delays += [camera["delay"] for camera in site.read("cameras")]
            last, cores = site.read("cameras"), (metric(site, "process_cpu_seconds_total") - used) / 50
            frames, dropped = (
                np.array([b[n] - a[n] for a, b in zip(first, last, strict=True)]) for n in ("frames", "dropped")
            )
            print(
                f"{title}: {dropped.sum() / (frames + dropped).sum():.1%} dropped, {frames.min()} to {frames.max()} "
                f"frames each, delay {np.median(delays):.1f} s and at worst {max(delays):.1f} s, {cores:.2f} cores,"
                f" {metric(site, 'process_resident_memory_bytes') / 1e6:.0f} MB,"
                f" {sum(zone['advice'] == 'proceed' for zone in site.read('zones'))} may be cleaned",
                flush=True,
            )


def outages(folder):
    rtsp, clip = Rtsp(folder), occupied(folder, 0, "480:290")
    stuck = ffmpeg("-i", clip, "-vf", "trim=end_frame=1,loop=99:1", folder / "stuck.mp4")
    with Served(folder, "advice.activities = false\n" + cameras(rtsp.address)) as site:

        def until(title, watched):
            started = time.monotonic()
            wait_until(lambda: (site.read("cameras")[0]["state"] in ("online", "overloaded")) == watched)
            print(f"{title}: {site.read('cameras')[0]['state']} after {time.monotonic() - started:.1f} s", flush=True)

        with rtsp.up(), rtsp.playing(clip):
            until("first start", True)
        until("server stopped", False)
        time.sleep(20)
        with rtsp.up() as server:
            with rtsp.playing(clip, "scale=960:580"):
                until("back in another size", True)
                server.send_signal(signal.SIGSTOP)
                until("server frozen", False)
                time.sleep(3)
                server.send_signal(signal.SIGCONT)
            with rtsp.playing(clip):  # the server may have timed the first sender out
                until("server thawed", True)
            until("the camera is gone", False)
            with rtsp.playing(stuck):
                until("a still picture is sent", True)
                until("the picture stays the same", False)
            with rtsp.playing(clip):
                until("it moves again", True)


def kills(folder):
    """The broker is down for the first minute. Then each run is killed at a random moment."""
    broker, rng = Mosquitto(folder), random.Random(0)
    settings = cameras(*[TRACKS] * 4) + broker.table
    with broker.up():
        pass
    with Served(folder, settings):
        time.sleep(60)
    with broker.up():
        for _ in range(20):
            with Served(folder, settings):
                time.sleep(rng.uniform(4, 9))
        with Served(folder, settings) as site:
            time.sleep(3)
            site.stop()
        time.sleep(1)
    with closing(sqlite3.connect(site.data / "wardsight.db")) as db:
        stored, sound = (
            {row[0] for row in db.execute("SELECT id FROM events")},
            db.execute("PRAGMA integrity_check").fetchone(),
        )
    told = [each["id"] for each in broker.on("wardsight/events/")]
    print(
        f"{len(stored)} stored ({sound[0]}), {len(stored - set(told))} undelivered, {len(set(told) - stored)} announced"
    )
    print(f"  but not stored, {len(told) - len(set(told))} repeated")


def memory(folder):
    with Served(folder, cameras(DATA / "scenes/one-by-one.mp4", TRACKS)) as site:
        held = []
        for _ in range(35 * 6):
            time.sleep(10)
            site.read("status"), site.read("flu"), site.read("events")
            held.append(metric(site, "process_resident_memory_bytes") / 1e6)
        first, last = np.median(held[30:48]), np.median(held[-18:])
        print(f"after 5 minutes {first:.0f} MB, 30 minutes on {last:.0f} MB: {last / first - 1:+.1%}")


def routes(folder):
    for count in (10**5, 10**6):
        print(f"{count:,} stored events")
        _routes(Path(tempfile.mkdtemp(dir=folder)), count)


def _routes(folder, count):
    rng, now, labels = random.Random(0), time.time(), ("cough", "sneeze", "wave", "drink", "call", "scratch")
    with closing(Database(folder / "wardsight-data")) as database, database.writing() as db:
        for number in range(count):
            start, camera, label = now - 89 * DAY * (1 - number / count), f"c{rng.randrange(4)}", rng.choice(labels)
            row = camera, camera, number // 5, label, start, start + 2, 0.9, json.dumps({label: 0.9}), "[1, 2, 3, 4]"
            db.execute(
                "INSERT INTO events (camera, zone, person, label, start, end, confidence, scores, box, counted)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*row, label in labels[:2]),
            )
        db.execute("INSERT INTO messages (event) SELECT id FROM events")
        db.execute(
            "INSERT INTO stays SELECT camera, person, zone, end, id % 900, id % 4, 0, NULL, 0 FROM events GROUP BY 1, 2"
        )
        db.execute(f"UPDATE hours SET watched = {HOUR}, readable_seconds = {HOUR}")
    paths = (
        "events events?limit=1000 events?before=50000 events?label=fall events?camera=c1&label=fall events?zone=c2 "
        "events?zone=c1&label=fall events?camera=c1&zone=c2 events?review=confirmed events?review=none "
        "events?camera=c1&review=dismissed events?label=cough&review=dismissed events?until=2020-01-01 events/777 "
        "status alerts flu zones zones/c0/trend cameras/c0/watched audit reviews.zip ../metrics ../health ../ "
        "site cameras zones/c0/advice openapi.json"
    )
    with Served(folder, cameras(*[TRACKS] * 4)) as site:
        time.sleep(3)
        times = {
            p: max(site.get(f"api/{p}").raise_for_status().elapsed.total_seconds() for _ in range(3))
            for p in paths.split()
        }
        posts = {
            "events/777/review": {"verdict": "dismissed"},
            "evidence": {"camera": "c0", "person": site.read("events?camera=c0")[0]["person"], "fever": True},
        } | dict.fromkeys(("alerts/test", "alerts/1/acknowledge", "zones/c0/cleaned", "cameras/c0/checked"))
        for path, body in posts.items():
            times[path] = site.post(f"api/{path}", json=body).raise_for_status().elapsed.total_seconds()
        times["erasing an event"] = site.delete("api/events/778").raise_for_status().elapsed.total_seconds()
        print(f"the median of {len(times)}: {np.median(list(times.values())) * 1000:.0f} ms")
        print(
            *(f"{seconds * 1000:.0f} ms {path}" for path, seconds in sorted(times.items(), key=lambda it: -it[1])[:8]),
            sep="\n",
        )
        print(f"the whole CSV: {site.get('api/events.csv').elapsed.total_seconds():.1f} s")
    for command in (
        "check",
        "backup copy.db",
        "export events.csv",
        f"erase --camera c1 --until {datetime.fromtimestamp(now):%FT%T}",
    ):
        started = time.perf_counter()
        subprocess.run([COMMAND, "site", *command.split()], cwd=folder, check=True)
        print(f"site {command}: {time.perf_counter() - started:.1f} s", flush=True)


def trend(_):
    for visitors in (40, 150, 600):
        rng = np.random.default_rng(visitors)
        day, days = (outbreaks.share_flagged(rng, visitors, 300, hours) for hours in (24, 72))
        false = outbreaks.false_alerts_a_month(rng, visitors, 100)
        print(f"{visitors} visitors a day: {day:.0%} flagged in a day, {days:.0%} in three; {false:.2f} false a month")


CHECKS = {check.__name__: check for check in (latency, load, outages, kills, memory, routes, trend)}
WORDS = [word for word in sys.argv[1:] if word not in CHECKS]
"""Titles of `load`, to run only those."""

if __name__ == "__main__":
    for name in [word for word in sys.argv[1:] if word in CHECKS] or CHECKS:
        with tempfile.TemporaryDirectory() as scratch:
            CHECKS[name](Path(scratch))
