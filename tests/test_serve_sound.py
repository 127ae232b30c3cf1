"""A site listens only where it is told to, and shows what was heard in its store, API, MQTT and dashboard."""

import gzip
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from browsing import signed_in
from rig import Served, wait_until

from wardsight import Event
from wardsight.core.heard import Heard, HeardBout
from wardsight.site.store import counts, events
from wardsight.site.store.database import HOUR, Database
from wardsight.sources.trackfile import TrackWriter, read_tracks


def test_a_released_store_gains_evidence_and_keeps_listened_time_apart(tmp_path):
    released = Path(__file__).with_name("released") / "store-1.db.gz"
    (tmp_path / "wardsight.db").write_bytes(gzip.decompress(released.read_bytes()))
    hour = 499722
    when = datetime.fromtimestamp(hour * HOUR + 5, UTC)
    cough = Event("Hall", 40, "cough", 0, 1, 0.9, {"cough": 0.9}, (0, 0, 9, 9), when, when, evidence="both")
    with closing(Database(tmp_path)) as database, database.writing() as db:
        assert {event.evidence for event in events.all_events(db, events.Selection())} == {"sight"}
        before = counts.hourly_counts(db, "Bed", hour, hour + 1)[:, 0]
        assert before[2:].tolist() == [1, 0, 0]
        time_counts = counts.TimeCounts("Hall")
        time_counts.hours["Bed", hour] += [0, 1800, 1800, 900]
        counts.add_time_counts(db, time_counts)
        heard = events.add_event(db, cough, "Bed")
        nobody = events.add_event(db, replace(cough, person=None, evidence="sound"), "Bed")
        events.review_event(db, events.get_event(db, nobody), "confirmed", None, "kim")
        assert counts.hourly_counts(db, "Bed", hour, hour + 1)[:, 0] - before == pytest.approx([0, 0.5, 1, 0.25, 1])
        events.review_event(db, events.get_event(db, heard), "dismissed", None, "kim")
        assert np.array_equal(counts.hourly_counts(db, "Bed", hour, hour + 1)[[2, 4], 0], [1, 0])


@pytest.mark.live
def test_only_the_camera_with_sound_turned_on_listens(sample, mosquitto, chromium, tmp_path):
    coughs = {2: HeardBout(2.0, 3.0, {"cough": 0.9}), 0: HeardBout(0.0, 0.2, {"sneeze": 0.95})}
    with closing(TrackWriter(tmp_path / "ward.tracks")) as writer:
        for people in read_tracks(sample):
            second, tenths = divmod(people.tick, 10)
            if not tenths:
                writer.add_heard(Heard(second, second + 1, "working", (coughs[second],) if second in coughs else ()))
            writer.add(people if people.tick > 3 else people.nobody())
    cameras = "".join(
        f'[[cameras]]\nname = "{name}"\nsource = "{source}"\n{sound}\n'
        for name, source, sound in [
            ("on", "ward.tracks", "sound = true"),
            ("off", "ward.tracks", ""),
            ("muted", sample, "sound = true"),
        ]
    )
    with mosquitto.up(), Served(tmp_path, mosquitto.table + cameras) as site, signed_in(site, chromium) as page:

        def first(camera, label):
            return wait_until(lambda: site.read("events", camera=camera, label=label))[-1]

        cough, sneeze, seen = first("on", "cough"), first("on", "sneeze"), first("off", "cough")
        assert [(each["person"], each["evidence"]) for each in (cough, sneeze, seen)] == [
            (1, "both"),
            (None, "sound"),
            (1, "sight"),
        ]
        assert [each["sound"] for each in site.read("status")["cameras"]] == ["listening", "off", "silent"]
        wait_until(lambda: {"both", "sound"} <= {each["evidence"] for each in mosquitto.on("wardsight/events/on")})
        assert ",both" in site.get("api/events.csv").text
        listened = wait_until(lambda: [each for each in site.read("flu") if each["evidence"]["listened"]])
        assert {(each["camera"], each["evidence"]["sneezes"]) for each in listened} == {("on", 0)}
        assert page.locator(".pill.sound").all_inner_texts() == ["Listening", "No sound"]
        page.goto(f"{site.base_url}#/history?camera=on")
        page.wait_for_selector("#events :text('seen and heard')")
        page.wait_for_selector("#events :text('heard, from nobody in view')")
