"""Body positions, floor alerts with no zones, and things that pass for people. The clips are training rows."""

import threading

import av
import cv2
import numpy as np
import pytest

from wardsight.actions.model_folder import BUILTIN
from wardsight.core.frame import FPS
from wardsight.pipeline.observations import NeverAPerson, Seen
from wardsight.pipeline.stream import PipelineSettings, observe
from wardsight.recipes import load_model
from wardsight.room.bed_exit import BedExitMonitor
from wardsight.room.monitor import RoomMonitor
from wardsight.sources.source import Source

NOISE = "noise=alls=4:allf=t"


def slow(*values):
    """Leave a further case of a costly test to `make test-all`."""
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.fixture
def held(data, ffmpeg, tmp_path):
    """Make a clip that holds its last picture for some seconds."""

    def make(name, seconds, before="null"):
        filters = f"fps=10,{before},tpad=stop_mode=clone:stop_duration={seconds},{NOISE}"
        ffmpeg("-y", "-i", data / name, "-vf", filters, "-preset", "ultrafast", path := tmp_path / "held.mp4")
        return path

    return make


def there_and_back(seconds):
    """Return the filter that holds a clip's last picture, and then plays it all backwards."""
    return f"tpad=stop_mode=clone:stop_duration={seconds},split[a][b];[b]reverse[r];[a][r]concat"


class Room:
    """This is a site's pipeline and its monitors, on a recording's clock."""

    def __init__(self, path):
        self.tick, self.observations, self.exits, self.down = 0, [], [], []
        self.monitor, beds = RoomMonitor(lambda: self.tick / FPS), BedExitMonitor(lambda: self.tick / FPS)
        settings = PipelineSettings(search_for_people=True, positions=True)
        for observation in observe(Source.at(path), load_model(BUILTIN), settings, threading.Event()):
            if isinstance(observation, Seen):
                self.tick, self.last = observation.people.tick, observation
                self.down.append(bool(self.monitor.on_floor(5)))
            else:
                self.observations.append(observation)
            self.monitor.update(observation)
            self.exits += beds.update(observation)

    @property
    def falls(self):
        return [each for each in self.observations if getattr(each, "label", None) == "fall"]


@pytest.mark.parametrize(
    ("name", "position"),
    [
        slow("urfall/videos/adl-04.mp4", "upright"),
        slow("urfall/videos/adl-07.mp4", "sitting"),
        slow("urfall/videos/adl-37.mp4", "lying"),
        ("rooms/coffee/39.mp4", "floor"),
    ],
)
def test_only_someone_on_the_floor_is_timed_there_with_no_zones(held, name, position):
    room = Room(held(name, 12))
    assert list(room.last.positions.values()) == [position]
    assert room.down[-1] == any(room.down) == (position == "floor")


def test_someone_who_lay_there_from_the_start_is_on_the_floor_and_has_not_fallen(held):
    room = Room(held("rooms/coffee/39.mp4", 12, "trim=start=5,setpts=PTS-STARTPTS"))
    assert room.down[-1] and not room.falls


@pytest.mark.parametrize(
    "name", ["rooms/coffee/13.mp4", slow("rooms/lab/a02-t1-c1.mp4"), slow("rooms/beds/fall-004.mp4")]
)
def test_a_faller_stays_on_the_floor_though_lost_half_out_of_view_or_never_tracked(held, name):
    room = Room(held(name, 15))
    assert len(room.falls) == 1 and all(room.down[-50:])


def test_the_time_on_the_floor_ends_when_they_are_seen_to_be_up(held):
    room = Room(held("rooms/coffee/16.mp4", 5, there_and_back(5)))
    assert any(room.down) and not room.down[-1]


def test_getting_out_of_bed_is_one_exit(held):
    room = Room(held("urfall/videos/adl-37.mp4", 1, there_and_back(6)))
    assert len(room.exits) == 1 and not room.falls


@pytest.fixture
def filmed(ffmpeg, tmp_path):
    """Make a clip of an RGB picture, with a sensor's noise."""

    def make(picture, seconds=45):
        cv2.imwrite(still := tmp_path / "still.png", picture[..., ::-1])
        options = "-vf", f"format=yuv420p,{NOISE}", "-t", seconds, "-preset", "ultrafast"
        ffmpeg("-loop", 1, "-r", 10, "-i", still, *options, clip := tmp_path / "still.mp4")
        return clip

    return make


@pytest.mark.parametrize("name", ["fall-14", slow("fall-20")])
def test_a_backpack_neither_lies_on_the_floor_nor_keeps_a_room_occupied(data, filmed, name):
    """The room is the median of clips in which people are elsewhere, with one clip's backpack put back."""
    clips = [data / f"urfall/videos/fall-{number}.mp4" for number in (19, 20, 22, 23, 25, 26, 28, 29)]
    room = np.median([picture for clip in clips for picture in pictures_in(clip)[::3]], axis=0).astype(np.uint8)
    bag = np.s_[int(0.62 * room.shape[0]) :, int(0.2 * room.shape[1]) : int(0.37 * room.shape[1])]
    room[bag] = pictures_in(data / f"urfall/videos/{name}.mp4")[0][bag]
    watched = Room(filmed(room))
    assert watched.monitor.status().state == "clear" and not watched.down[-1]


@pytest.mark.slow
def test_a_poster_does_not_keep_a_room_occupied(data, filmed):
    room, poster = (pictures_in(data / name)[0] for name in ("urfall/videos/adl-37.mp4", "urfall/videos/adl-26.mp4"))
    room, poster = cv2.resize(room, (640, 480)), cv2.resize(poster, (640, 480))[60:400, 220:400]
    framed = cv2.copyMakeBorder(cv2.resize(poster, (80, 150)), 5, 5, 5, 5, cv2.BORDER_CONSTANT, value=(20, 20, 20))
    room[40:200, 420:510] = framed
    watched = Room(filmed(room))
    assert any(isinstance(each, NeverAPerson) for each in watched.observations)
    assert watched.monitor.status().state == "clear"


@pytest.mark.parametrize(
    "name", ["rooms/beds/roll-004.mp4", slow("rooms/beds/roll-013.mp4"), slow("urfall/videos/adl-22.mp4")]
)
def test_someone_asleep_never_becomes_furniture(held, name):
    room = Room(held(name, 45, "format=gray"))
    assert not any(isinstance(each, NeverAPerson) for each in room.observations)
    assert room.monitor.status().state != "clear" and not any(room.down)


def pictures_in(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
