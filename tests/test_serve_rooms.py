"""A real site on real video, with default settings: when is a room clear, and when is a camera watched?"""

import signal
import time

import pytest
from rig import Served, wait_until

pytestmark = pytest.mark.live

NOISE = "noise=alls=4:allf=t"


def cameras(**sources):
    return "".join(f"[[cameras]]\nname = '{name}'\nsource = '{source}'\n" for name, source in sources.items())


def advice(site, zone):
    return site.read(f"zones/{zone}/advice")


def alerts(site, kind, camera):
    return [alert for alert in site.read("alerts") if (alert["kind"], alert["camera"]) == (kind, camera)]


@pytest.fixture
def visit(biisc, ffmpeg, tmp_path):
    """Someone coughs and leaves, as the camera turns away from them. Also the empty room alone."""
    [row] = biisc(subject="S001", label="cough", pose="standing", view="front")
    leaving = f"trim=end=6,tpad=stop=3000:stop_mode=clone,crop=200:ih:'max(170-max(t-6,0)*70,0)':0,{NOISE}"
    ffmpeg("-i", row["file"], "-vf", leaving, "-preset", "ultrafast", tmp_path / "visit.mp4")
    ffmpeg("-ss", 12, "-t", 12, "-i", tmp_path / "visit.mp4", "-preset", "ultrafast", tmp_path / "empty.mp4")
    return tmp_path / "visit.mp4", tmp_path / "empty.mp4"


def test_a_room_is_cleaned_after_a_cough_and_one_with_a_man_on_its_floor_never_is(visit, data, ffmpeg, tmp_path):
    grey = "fps=10,tpad=stop_mode=clone:stop_duration=130,format=gray,noise=alls=12:allf=t,format=yuv420p"
    ffmpeg("-i", data / "urfall/videos/fall-01.mp4", "-vf", grey, "-preset", "ultrafast", fall := tmp_path / "fall.mp4")
    told = []

    def follow(site, until):
        def step():
            assert advice(site, "floor")["advice"] == "defer"
            if (now := advice(site, "room")["advice"]) not in told[-1:]:
                told.append(now)
            return now == until

        wait_until(step, 120)

    with Served(tmp_path, cameras(room=visit[0], floor=fall)) as site:
        follow(site, "prioritise")
        assert advice(site, "room")["activity"] == "cough"
        wait_until(lambda: alerts(site, "floor", "floor"))
        site.post("api/cameras/floor/checked").raise_for_status()
        site.post("api/zones/room/cleaned").raise_for_status()
        follow(site, "proceed")
        assert told == ["defer", "prioritise", "proceed"]
        time.sleep(2)
        assert site.stop() == 0
    ffmpeg("-y", "-ss", 10, "-i", fall, "-preset", "ultrafast", lying := tmp_path / "lying.mp4")
    with Served(tmp_path, cameras(room=visit[1], floor=lying)) as site:
        follow(site, "proceed")
        assert told[3:] == ["defer", "proceed"]
        assert [alert["resolved"] for alert in alerts(site, "floor", "floor")] == [None]


def test_rare_pictures_a_turned_one_and_a_stopped_machine_are_not_watched(clip, data, ffmpeg, tmp_path):
    ffmpeg("-stream_loop", 12, "-i", clip, "-vf", "fps=1/3", slow := tmp_path / "slow.mp4")
    turned = data / "field/cough-sideways.mp4"
    settings = cameras(slow=slow, turned=turned, corrected=turned) + "rotate = 270\n"
    with Served(tmp_path, settings) as site:
        wait_until(lambda: alerts(site, "offline", "slow") and alerts(site, "offline", "turned"))
        assert "fewer than 2 pictures a second" in alerts(site, "offline", "slow")[0]["text"]
        assert "rotate = 270" in alerts(site, "offline", "turned")[0]["text"]
        assert {event["source"] for event in wait_until(lambda: site.read("events", label="cough"))} == {"corrected"}
        assert not alerts(site, "offline", "corrected")
        site.process.send_signal(signal.SIGSTOP)
        time.sleep(16)
        site.process.send_signal(signal.SIGCONT)
        wait_until(lambda: alerts(site, "offline", "corrected"))
        wait_until(lambda: len(site.read("cameras/corrected/watched")) >= 2)
        assert all(start == end for start, end in site.read("cameras/slow/watched"))
