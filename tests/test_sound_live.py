"""A camera's sound, through a real RTSP server on loopback."""

import threading
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

import pytest
from rig import wait_until

import wardsight
from wardsight.perception.sound import shipped_detector
from wardsight.pipeline.listening import LiveListener
from wardsight.sources.source import Source
from wardsight.sources.video import open_video

pytestmark = pytest.mark.live

CODECS = {"aac": ["-c:a", "aac"], "g711": ["-c:a", "pcm_mulaw", "-ar", 8000]}


@pytest.fixture
def dubbed(dub, clip, cough, tmp_path):
    return dub(tmp_path / "cough.mkv", clip, cough, 2, 5.1, "-c:a", "pcm_s16le")


def test_aac_and_g711_give_the_event_of_the_file(rtsp, dubbed):
    [expected], events, stop = wardsight.watch(dubbed), [], threading.Event()

    def heard(address):
        # The stream is joined in the middle of the clip, so its first cough may be only a part of one.
        return [event for event in events if event.source.endswith(address[-4:]) and event.start > 2]

    def watch(addresses):
        for event in wardsight.watch(addresses, sound=True, stop=stop):
            events.append(event)

    with rtsp.up(), ExitStack() as cameras:
        addresses = [cameras.enter_context(rtsp.playing(dubbed, sound=CODECS[name], path=name)) for name in CODECS]
        watcher = threading.Thread(target=watch, args=[addresses])
        watcher.start()
        try:
            firsts = [wait_until(lambda address=address: heard(address))[0] for address in addresses]
        finally:
            stop.set()
            watcher.join()
    for event in firsts:
        assert (event.label, event.evidence, expected.evidence) == ("cough", "both", "both")
        assert event.end - event.start == pytest.approx(expected.end - expected.start, abs=0.3)
        assert event.box == pytest.approx(expected.box, abs=15)
        assert event.start_utc


def test_sound_is_not_requested_unless_it_is_turned_on_and_its_end_leaves_the_picture(rtsp, dubbed):
    stop = threading.Event()
    ends = ["-af", "atrim=end=4", "-c:a", "pcm_alaw", "-ar", 8000, "-max_interleave_delta", 100_000]
    with rtsp.up(), rtsp.playing(dubbed, sound=ends) as address:
        video = open_video(replace(Source.at(address), sound=True), stop)
        listener = LiveListener(video.sound, shipped_detector())
        ticks = [frame.tick for frame in islice(next(video.segments()), 70)]
        heard = list(listener.finish())
        assert "2 tracks" in rtsp.log.split("is reading")[-1]
        assert open_video(replace(Source.at(address), sound=None), stop).sound is None
        assert "1 track (H264)" in rtsp.log.split("is reading")[-1]
    assert len(ticks) == 70
    assert ticks[-1] < 80
    assert 1 < heard[-1].end < 4.5
