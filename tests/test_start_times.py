"""When a recording started, and in which room: from its path, its metadata and the options."""

import logging
import os
import time
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path, PurePath
from zoneinfo import ZoneInfo

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wardsight
from wardsight.api.inputs import sources_of
from wardsight.api.placing import placed, time_zone_of
from wardsight.core.time_zones import moments_of
from wardsight.sources.recorder_names import read_name
from wardsight.sources.source import CLIP_SUFFIXES

BERLIN = ZoneInfo("Europe/Berlin")  # its clocks went back at 03:00 on 2026-10-25, and forward at 02:00 on 2026-03-29


def video(path, minutes=10, **tags):
    """A real file of a tiny picture a minute."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"movflags": "use_metadata_tags"} if set(tags) - {"creation_time"} else {}
    with av.open(f"file:{path}", "w", container_options=options) as container:
        container.metadata.update(tags)
        stream = container.add_stream("mjpeg", rate=Fraction(1, 60))
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 16, 16, "yuvj420p"
        for _ in range(minutes):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
        container.mux(stream.encode())
    return path


def placements(paths, zone=BERLIN, start=None, room=None):
    return [each.placement for each in placed(sources_of(paths, CLIP_SUFFIXES), zone, start, room, for_rates=True)]


def outcome(placement):
    return f"{placement.start:%Y-%m-%d %H:%M:%S}" if placement.start else placement.doubt or "no time"


@pytest.mark.parametrize(
    ("path", "start", "camera"),
    [
        ("ward/cam_2027-01-03_02-00-00.mp4", "2027-01-03 02:00:00", "cam"),
        ("ward/20270103020000.mp4", "2027-01-03 02:00:00", ""),
        ("ward/ch01_20270103020000.mp4", "2027-01-03 02:00:00", "ch01"),
        ("ward/10.0.0.64_01_20270103020000250.mp4", "2027-01-03 02:00:00.250000", "10 0 0 64 01"),
        ("ward/Camera 01_NVR_20270103020000_20270103030000_5539021.mp4", "2027-01-03 02:00:00", "camera 01 nvr"),
        ("ward/NVR_ch2_main_20270103020000_20270103030000.dav", "2027-01-03 02:00:00", "nvr ch2"),
        ("ward/2027-01-03/001/dav/02/02.00.00-02.05.00[R][0@0][0].dav", "2027-01-03 02:00:00", "001"),
        ("2027-01-03/02/ward/00.10.mp4", "2027-01-03 02:00:10+00:00", ""),
        ("ward/front_20270103_020000-20270103_030000_kqzhwa.mp4", "2027-01-03 02:00:00", "front"),
        ("ward/20270103AM/Bay1-20270103-020000-1798938000123-1.mp4", "2027-01-03 02:00:00+01:00", "bay1"),
        ("ward/20270103AM/Bay120270103-020000-1798938000.mp4", "2027-01-03 02:00:00+01:00", "bay1"),
        ("ward/20270103-020000-021000_10.0.0.11-CH2.avi", "2027-01-03 02:00:00", "ch2"),
        ("ward/VID_20270103_020000 (1).mp4", "2027-01-03 02:00:00", "vid"),
        ("ward/PXL_20270103_020000123.TS.mp4", "2027-01-03 02:00:00.123000+00:00", "pxl"),
        ("ward/Recording 2027-01-03 at 2.00.00\u202fPM.mov", "2027-01-03 14:00:00", "recording"),
        ("ward/Door - 1-13-2027, 12.21.12am.mp4", "2027-01-13 00:21:12", "door"),
        ("ward/2027-01-03T02_00_00-0800.mp4", "2027-01-03 02:00:00-08:00", ""),
        ("ward/cam_2027-01-03_02-00-00+0530.mp4", "2027-01-03 02:00:00+05:30", "cam"),
        ("ward/20270103T020000Z_door.mkv", "2027-01-03 02:00:00+00:00", "door"),
        ("ward/20270103-020000-0300.mp4", "2027-01-03 02:00:00", ""),
        ("ward/2027-01-03_02-00-00_zone2.mp4", "2027-01-03 02:00:00", "zone2"),
        ("ward/2027-01-03 14h30.mp4", "2027-01-03 14:30:00", ""),
        ("ward/2027/01/03/02-00-00.mp4", "2027-01-03 02:00:00", ""),
        ("2027-01/2027-01-03/ward/02.00.00.mp4", "2027-01-03 02:00:00", ""),
        ("ward/00000000123000000.mp4", None, ""),
        ("ward/VID-20270103-WA0001.mp4", None, "vid wa"),
        ("ward/20270103_0001.mp4", None, ""),
        ("ward/2027-01-03/000123.mp4", None, ""),
        ("ward/cam2_20270230_020000.mp4", None, "cam2"),
        ("ward/20270103_250000.mp4", None, ""),
        ("ward/02.00.00.mp4", None, ""),
    ],
)
def test_names_as_recorders_write_them(path, start, camera):
    name = read_name(PurePath("/archive", path))
    assert ([str(each) for each in name.starts], name.camera) == ([start] if start else [], camera)
    assert name.folder == PurePath("/archive/ward")


@given(st.lists(st.sampled_from([*"0129-_.:/+ TZhm٣²", "2027", "01", "13", "20270103", "020000", "pm", "utc"])))
def test_no_name_is_an_error(parts):
    assert len(read_name(PurePath(f"/archive/{''.join(parts)}.mp4")).starts) <= 2


@given(
    st.datetimes(datetime(2026, 1, 1), datetime(2027, 1, 1))
    | st.datetimes(*[datetime(2026, 10, 25, h) for h in (0, 3)])
)
def test_a_moment_is_among_those_of_its_local_time(utc):
    moment = utc.replace(tzinfo=UTC, microsecond=0)
    assert moment in moments_of(moment.astimezone(BERLIN).replace(tzinfo=None, fold=0), BERLIN)


NOON, APPLE, ANDROID = "cam_2026-07-01_12-00-00.mp4", "com.apple.quicktime.creationdate", "com.android.version"


@pytest.mark.parametrize(
    ("name", "created", "tags", "start", "expected"),
    [
        (NOON, None, {}, None, "2026-07-01 10:00:00"),
        (NOON, "2026-07-01T10:10:01Z", {}, None, "2026-07-01 10:00:00"),  # its end
        (NOON, "2026-07-20T09:13:44Z", {}, None, "2026-07-01 10:00:00"),  # its export
        (NOON, "2026-07-01T12:00:00Z", {}, None, "2026-07-01 10:00:00"),  # local time as UTC
        (NOON, "1970-01-01T00:00:05Z", {}, None, "2026-07-01 10:00:00"),
        (NOON, "2026-06-11T08:00:00Z", {}, None, "made before the time in its name"),
        (NOON, "2026-06-11T08:00:00Z", {}, "name", "2026-07-01 10:00:00"),
        (NOON, "2026-06-11T08:00:00Z", {}, "metadata", "2026-06-11 08:00:00"),
        (NOON, None, {}, "2026-07-02 08:00", "2026-07-02 06:00:00"),
        ("cam_1970-01-01_00-12-00.mp4", None, {}, None, "clock was not set"),
        ("cam_2026-03-29_02-30-00.mp4", None, {}, None, "skipped as summer time began"),
        ("cam_2026-10-25_02-30-00.mp4", None, {}, None, "came twice"),
        ("cam_2026-10-25_02-30-00.mp4", "2026-10-25T02:30:00Z", {}, None, "came twice"),
        ("cam_2026-10-25_02-30-00.mp4", "2026-10-25T00:30:00Z", {}, None, "2026-10-25 00:30:00"),
        ("cam_2026-10-25_02-30-00.mp4", "2026-10-25T01:40:00Z", {}, None, "2026-10-25 01:30:00"),
        ("cam_2026-10-25_02-30-00.mp4", None, {}, "2026-10-25T02:30+01:00", "2026-10-25 01:30:00"),
        ("ch1_20261025025000_20261025020000.mp4", None, {}, None, "2026-10-25 00:50:00"),
        ("ch1_20261025025000_20261025030000.mp4", None, {}, None, "2026-10-25 01:50:00"),
        ("ch1_20261025021000_20261025022000.mp4", None, {}, None, "came twice"),
        ("03-07-2026 12.00.00.mp4", None, {}, None, "day first or the month first"),
        ("03-07-2026 12.00.00.mp4", "2026-07-03T10:00:00Z", {}, None, "2026-07-03 10:00:00"),
        ("clip.mp4", None, {}, None, "no time"),
        ("clip.mp4", "1904-01-01T00:00:00Z", {}, None, "no time"),
        ("clip.mp4", "2000-01-01T00:03:00Z", {}, None, "no time"),
        ("clip.mp4", "2026-07-01T10:00:00Z", {}, None, "2026-07-01 10:00:00"),
        ("clip.mkv", "2026-07-01T10:00:00Z", {}, "local-metadata", "2026-07-01 08:00:00"),
        ("clip.mp4", "2026-07-01T10:10:00Z", {ANDROID: "16"}, None, "2026-07-01 10:00:00"),
        ("IMG_1.mov", "2026-08-09T10:00:00Z", {APPLE: "2026-07-01T04:00:00-0600"}, None, "2026-07-01 10:00:00"),
        ("ward_2026-07-01.mp4", "2026-07-20T09:13:44Z", {}, None, "that of its export"),
    ],
)
def test_the_name_and_the_metadata_together(tmp_path, name, created, tags, start, expected):
    path = video(tmp_path / name, **tags, **({"creation_time": created} if created else {}))
    assert expected in outcome(*placements(path, start=start))


def test_metadata_cannot_be_the_start_of_a_file_that_was_whole_before_it_could_have_ended(tmp_path):
    path = video(tmp_path / "clip.mp4", creation_time="2026-07-01T10:00:00Z")
    os.utime(path, (0, datetime(2026, 7, 1, 10, 0, 20, tzinfo=UTC).timestamp()))
    assert "that of its export" in outcome(*placements(path))
    assert outcome(*placements(path, start="metadata")) == "2026-07-01 10:00:00"


@pytest.mark.parametrize(("minutes_apart", "known"), [(1, False), (9, True), (0, True)])
def test_a_batch_of_exports_is_not_taken_for_overlapping_recordings(tmp_path, minutes_apart, known):
    for number in range(3):
        video(tmp_path / f"0000000012{number}.mp4", creation_time=f"2026-07-01T10:{number * minutes_apart:02}:00Z")
    assert [bool(each.start) for each in placements(tmp_path)] == [known] * 3


def test_the_run_says_which_zone_it_took_and_what_it_doubts(tmp_path, caplog, monkeypatch):
    video(tmp_path / NOON, creation_time="2026-07-01T19:00:00Z")
    video(tmp_path / "ch1_20260701120000_20260701130000.mp4")
    video(tmp_path / "clip.mp4")
    with monkeypatch.context() as patch, caplog.at_level(logging.INFO, "wardsight"):
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        found = placements(tmp_path, zone=None)
        [twice] = placements(video(tmp_path / "20261101013000.mp4"), zone=None)
    time.tzset()
    assert [outcome(each) for each in found] == ["2026-07-01 16:00:00"] * 2 + ["no time"]
    assert "came twice" in twice.doubt
    for words in ("machine's time zone, EST/EDT", "check --timezone", "shorter than its name", "clip.mp4: left out"):
        assert words in caplog.text


def test_rooms_are_folders_unless_they_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = ["east/1/a.mp4", "west/1/a.mp4", "2027-01-03/101/a.mp4", "hall/2027-01-03/a.mp4", "hall/2027-01-04/a.mp4"]
    assert [each.room for each in placements(paths)] == ["east/1", "west/1", "101", "hall", "hall"]
    named = placements([*paths, "rtsp://nurse:secret@127.0.0.1/live?x=1"], room=["ward", "./hall/=Hall 2"])
    assert [each.room for each in named] == ["ward"] * 3 + ["Hall 2"] * 2 + ["ward"]
    assert "secret" not in str(named)
    assert placements(paths, room={Path("east"): "A"})[0].room == "A"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"timezone": "CET"}, "Europe/Berlin"),
        ({"start": "yesterday"}, "neither a time"),
        ({"start": "2027-01-03"}, "neither a time"),
        ({"start": "0001-01-03 10:00"}, "neither a time"),
        ({"start": "2026-10-25 02:30", "timezone": BERLIN}, "came twice"),
        ({"start": datetime(2026, 3, 29, 2, 30), "timezone": "europe/berlin"}, "was skipped"),
        ({"start": "2027-01-03 10:00"}, "several recordings"),
        ({"start": {"3.mp4": "2027-01-03 10:00"}}, "not among the sources"),
        ({"room": ["a", "b"]}, "given twice"),
        ({"room": "1.mp4= "}, "give a name"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(wardsight.InputError, match=words):
        placements(["1.mp4", "2.mp4"], time_zone_of(options.get("timezone")), options.get("start"), options.get("room"))


def test_a_recorder_without_summer_time_has_an_offset(tmp_path):
    path = video(tmp_path / "cam_2026-03-29_02-30-00.mp4")
    assert {outcome(*placements(path, time_zone_of(zone))) for zone in ("+01:00", "UTC+1")} == {"2026-03-29 01:30:00"}
