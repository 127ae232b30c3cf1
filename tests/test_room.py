"""The room monitor, on a clock and a camera of the test's own. Boxes are in hundredths of the picture."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wardsight.actions.activity import Activity
from wardsight.core.frame import Frame
from wardsight.core.people import People
from wardsight.core.records import Disconnected, Event
from wardsight.core.window import sightings
from wardsight.perception.person_search import SearchResult
from wardsight.perception.posture import position_by_pose
from wardsight.pipeline.observations import NeverAPerson, Searched, Seen
from wardsight.room.advice import advice_for
from wardsight.room.monitor import RECORDED, RoomChecked, RoomMemory, RoomMonitor, RoomStatus

STANDING, LYING, AT_EDGE, IN_DOOR = np.array([[30, 20, 45, 85], [20, 70, 60, 85], [92, 20, 100, 85], [78, 20, 90, 85]])
DOOR = [(0.72, 0), (0.96, 0), (0.96, 1), (0.72, 1)]
BED = [(0, 0.5), (0.7, 0.5), (0.7, 1), (0, 1)]
PIXELS = np.zeros((100, 100, 3), np.uint8)


def shifted(box, right):
    return box + np.array([right, 0, right, 0])


def flattened(box):
    return np.array([box[0] - 8, 73, box[2] + 8, 85])


class Scene:
    """found, suspects: what the search finds. By default it finds nobody, however many are there."""

    def __init__(self, **options):
        self.tick, self.found, self.suspects, self.rearranged, self.searching = 0, [], [], False, True
        self.positions, self.lost_boxes = {}, {}  # by default, a position follows from the box
        self.monitor = RoomMonitor(lambda: self.tick / 10, **options)

    def show(self, people, unreadable=(), proof_age=0, **frame_fields):
        """Give one frame. people: a box for each person number."""
        self.tick += 1
        frame = Frame(PIXELS, self.tick, self.tick, (100, 100), proof_age=proof_age)
        seen = People.without_poses(frame, list(people), np.reshape(list(people.values()), (-1, 4)))
        width, height = (seen.xyxy[:, 2:] - seen.xyxy[:, :2]).T
        # The pose of someone who lies is seldom read.
        seen = replace(seen, metre=seen.metre * (height > width) * ~np.isin(seen.ids, unreadable), **frame_fields)
        positions = {number: position_by_pose(each) for number, each in sightings(seen).items()} | self.positions
        self.monitor.update(Seen(seen, frame, positions=positions, lost=self.lost_boxes))
        if self.searching and not people and not seen.fault and not self.tick % 50:
            found, suspects = (np.reshape(boxes, (-1, 4)) / 100 for boxes in (self.found, self.suspects))
            result = SearchResult(found, suspects, on_floor=found, in_bed=found[:0])
            self.monitor.update(Searched(self.tick, result, self.rearranged))
            self.rearranged = False

    def play(self, seconds, people=None, **options):
        for _ in range(round(seconds * 10)):
            self.show(people or {}, **options)
        return self.monitor.status().state

    def move(self, number, start, end, seconds=2, others=None, **options):
        for box in np.linspace(start, end, round(seconds * 10)):
            self.show({number: box} | (others or {}), **options)

    def fall_event(self, number, box):
        self.monitor.update(Event("", number, "fall", 0, 1, 0.9, {}, tuple(box)))

    @property
    def lost(self):
        return self.monitor.status().lost

    @property
    def down(self):
        return bool(self.monitor.on_floor(30))


@pytest.mark.parametrize("upset", [{"dropped": 12}, {"fault": "dark"}, {"fault": "slow"}, {"fault": "frozen"}])
def test_a_room_needs_30_empty_seconds_at_the_start_and_after_any_upset(upset):
    scene = Scene()
    assert [scene.play(29), scene.play(2), scene.play(1, **upset)] == ["unknown", "clear", "unknown"]
    assert [scene.play(29), scene.play(2)] == ["unknown", "clear"]


def test_seeing_nobody_is_not_enough():
    scene = Scene()
    scene.searching = False
    assert scene.play(120) == "unknown"
    scene.searching, scene.suspects = True, [LYING]
    assert scene.play(120) == "unknown"
    scene.suspects = []
    assert [scene.play(20), scene.play(15)] == ["unknown", "clear"]
    scene.searching = False
    assert scene.play(61) == "unknown"


def test_a_room_whose_pictures_stop_is_unknown_at_once():
    scene = Scene()
    assert scene.play(40) == "clear"
    scene.tick += 20
    assert [scene.play(0), scene.play(5), scene.play(30)] == ["unknown", "unknown", "clear"]
    scene.monitor.update(Disconnected("refused"))
    assert scene.monitor.status().doubt == "the camera is offline"


def test_the_wait_is_never_rounded_up_to_its_end():
    scene = Scene()
    scene.play(29.9)
    assert scene.monitor.status().doubt == "it has looked empty for only 29 of 30 s"


def test_a_clear_room_needs_a_sign_of_life_that_is_recent_and_came_after_it_emptied():
    scene = Scene()
    assert scene.play(40, proof_age=None) == "unknown"
    assert "frozen" not in scene.monitor.status().doubt
    assert [scene.play(1), scene.play(1, proof_age=None)] == ["clear", "unknown"]
    scene.move(1, STANDING, AT_EDGE)
    assert [scene.play(40, proof_age=400), scene.play(2, proof_age=400)] == ["unknown", "clear"]


@pytest.mark.parametrize("spell", ["dark from the start", "dark", "slow", "no pictures"])
def test_after_a_blind_spell_a_recording_waits_as_long_as_a_site(spell):
    scene = Scene(settings=RECORDED)
    if spell != "dark from the start":
        assert scene.play(5) == "clear"
    if spell == "no pictures":
        scene.tick += 6000
    else:
        scene.play(5, fault=spell.split()[0])
    assert [scene.play(29), scene.play(7)] == ["unknown", "clear"]
    scene.move(1, STANDING, AT_EDGE)
    assert scene.play(5) == "clear"


@pytest.mark.parametrize(("hidden_before", "state"), [(True, "occupied"), (False, "clear")])
def test_only_someone_who_was_in_view_when_it_went_dark_is_found_in_their_place_afterwards(hidden_before, state):
    scene = Scene()
    scene.play(3, {1: STANDING}), scene.play(2 * hidden_before), scene.play(3, fault="dark")
    scene.play(2, {2: STANDING}), scene.move(2, STANDING, AT_EDGE)
    assert scene.play(60) == state


@pytest.mark.parametrize(("hidden_before", "state"), [(True, "occupied"), (False, "clear")])
def test_only_someone_who_was_in_view_before_a_restart_is_found_in_their_place_afterwards(hidden_before, state):
    before = Scene()
    before.play(3, {1: STANDING}), before.play(2 * hidden_before), before.play(1, fault="dark")
    scene = Scene(memory=Scene(memory=before.monitor.memory(30)).monitor.memory(30))
    scene.play(2, {2: STANDING}), scene.move(2, STANDING, AT_EDGE)
    assert scene.play(60) == state


def test_someone_who_shows_only_briefly_between_two_blind_spells_is_still_found():
    scene = Scene()
    scene.play(3, {1: STANDING}), scene.play(3, fault="dark"), scene.play(0.1, {2: STANDING})
    scene.play(3, fault="dark"), scene.play(2, {3: STANDING}), scene.move(3, STANDING, AT_EDGE)
    assert scene.play(60) == "clear"


@pytest.mark.parametrize(("light", "state"), [(0.2, "unknown"), (5, "clear")])
def test_short_breaks_add_up_to_a_blind_spell_if_they_are_close_together(light, state):
    scene = Scene(settings=RECORDED)
    for _ in range(4):
        scene.play(light), scene.play(1, fault="dark")
    assert scene.play(10) == state


def test_the_reason_for_someone_lost_leads_with_an_unusable_picture():
    scene = Scene()
    scene.move(1, STANDING, AT_EDGE), scene.play(5, fault="dark")
    assert advice_for("", scene.monitor.status(), "video").reason.startswith("the picture is too dark; 1 person")


@pytest.mark.parametrize("seconds", [2, 60])
@pytest.mark.parametrize(("rearranged", "state"), [(False, "clear"), (True, "unknown")])
def test_after_darkness_a_room_that_looks_different_may_hold_someone(rearranged, state, seconds):
    scene = Scene()
    scene.play(40), scene.play(seconds, fault="dark")
    scene.rearranged = rearranged
    assert (scene.play(120), scene.monitor.status().needs_check) == (state, rearranged)
    scene.monitor.update(RoomChecked())
    assert scene.play(1) == "clear"


def test_a_room_that_changed_in_the_dark_is_clear_after_ten_quiet_minutes():
    scene = Scene()
    scene.play(40), scene.play(60, fault="dark")
    scene.rearranged = True
    assert [scene.play(590), scene.play(20), scene.monitor.status().needs_check] == ["unknown", "clear", False]


@pytest.mark.parametrize(
    ("end", "doors", "lost"),
    [(AT_EDGE, [], 0), (shifted(IN_DOOR, -20), [], 1), (IN_DOOR, [DOOR], 0), ([0, 20, 8, 85], [DOOR], 1)],
    ids=["an edge", "the middle", "a door", "an edge beside a marked door"],
)
def test_only_an_exit_lets_someone_leave(end, doors, lost):
    scene = Scene(doors=doors)
    scene.move(1, STANDING, end), scene.play(1)
    assert scene.lost == lost


def test_someone_who_stands_at_the_edge_or_sinks_below_it_has_not_left():
    for start, end in ((AT_EDGE, AT_EDGE), ([40, 20, 60, 100], [40, 90, 70, 100])):
        scene = Scene()
        scene.move(1, start, end), scene.play(1)
        assert scene.lost == 1


@pytest.mark.parametrize("doors", [[], [[(0, 0.8), (1, 0.8), (1, 1), (0, 1)]]])
def test_walking_out_below_the_camera_is_leaving_unless_it_was_a_fall(doors):
    scene = Scene(doors=doors)
    scene.move(1, [40, 10, 55, 70], [40, 35, 60, 100], 1), scene.move(1, [40, 35, 60, 100], [40, 85, 60, 100], 1)
    assert scene.play(3) == "unknown"
    scene.fall_event(1, [40, 50, 60, 100])
    assert (scene.play(40), scene.down) == ("occupied", True)


def test_someone_who_seemed_to_walk_out_is_on_the_floor_if_the_search_then_finds_something_there():
    scene = Scene()
    scene.move(1, [40, 10, 55, 70], [40, 35, 60, 100], 1), scene.move(1, [40, 35, 60, 100], [40, 85, 60, 100], 1)
    scene.suspects = [[25, 40, 75, 100]]
    assert (scene.play(40), scene.down) == ("occupied", True)


def test_someone_who_falls_in_the_door_is_still_there_when_a_nurse_has_come_and_gone():
    scene = Scene(doors=[DOOR])
    scene.move(1, STANDING, IN_DOOR), scene.move(1, IN_DOOR, flattened(IN_DOOR), 0.6)
    assert (scene.play(40), scene.down) == ("occupied", True)
    scene.move(2, IN_DOOR, STANDING), scene.move(2, STANDING, IN_DOOR)
    assert (scene.play(60), scene.down) == ("occupied", True)


@pytest.mark.parametrize(("box", "unreadable"), [(STANDING, [2]), (shifted(STANDING, 30), [2]), (IN_DOOR, [])])
def test_a_glimpse_does_not_find_someone_again(box, unreadable):
    scene = Scene(doors=[DOOR])
    scene.play(3, {1: STANDING}), scene.play(1), scene.play(0.3, {2: box}, unreadable=unreadable)
    assert (scene.play(60), scene.lost) == ("occupied", 1)


@pytest.mark.parametrize("shift", [0, 30])
def test_someone_who_is_seen_well_again_is_found_and_may_leave(shift):
    scene = Scene()
    scene.play(3, {1: STANDING}), scene.play(1), scene.move(2, shifted(STANDING, shift), AT_EDGE)
    assert scene.play(36) == "clear"


@pytest.mark.parametrize("unreadable", [[], [2]])
def test_a_patient_who_is_wheeled_in_within_a_nurse_s_box_is_a_second_person(unreadable):
    scene, seated = Scene(), np.array([31, 45, 44, 85])
    scene.play(1, {1: STANDING}), scene.play(4, {1: STANDING, 2: seated}, unreadable=unreadable)
    scene.move(1, STANDING, AT_EDGE)
    assert (scene.play(60), scene.lost) == ("occupied", 1)


def test_a_brief_second_box_on_someone_is_no_second_person():
    scene = Scene()
    scene.play(2, {1: STANDING}), scene.play(1.3, {1: STANDING, 2: STANDING + 2}, unreadable=[2])
    scene.move(1, STANDING, AT_EDGE)
    assert scene.play(36) == "clear"


def test_someone_lost_before_a_restart_counts_until_the_room_is_checked():
    scene = Scene(memory=RoomMemory([IN_DOOR / 100]))
    scene.move(1, STANDING, [0, 20, 8, 85])
    assert scene.play(60) == "occupied"
    scene.monitor.update(RoomChecked())
    assert scene.play(1) == "clear"


def test_someone_down_stays_so_through_a_restart_and_a_passer_by():
    scene = Scene(memory=RoomMemory([LYING / 100], [LYING / 100]))
    scene.move(1, AT_EDGE, [0, 20, 8, 85]), scene.play(60)
    assert scene.down


def test_30_seconds_on_the_floor_count_even_if_the_tracker_loses_them():
    scene = Scene()
    scene.play(5, {1: LYING}), scene.play(1, {1: STANDING}), scene.play(5, {1: LYING}), scene.play(18)
    assert not scene.down
    scene.play(2)
    assert scene.down
    scene.play(3, {1: STANDING})
    assert not scene.down


@pytest.mark.parametrize(("beds", "down"), [([], True), ([BED], False)])
def test_someone_never_tracked_is_found_on_the_floor_but_not_in_bed(beds, down):
    scene = Scene(beds=beds)
    scene.found = [LYING]
    assert (scene.play(50), scene.down) == ("occupied", down)
    scene.found = []
    assert scene.play(60) == "occupied"


@pytest.mark.parametrize("seen_by", ["the tracker", "the search", "a doubtful search", "nothing"])
def test_checking_a_room_never_overrides_what_the_camera_sees(seen_by):
    scene = Scene()
    people = {1: LYING} if seen_by == "the tracker" else {}
    scene.found, scene.suspects = [LYING] * (seen_by == "the search"), [LYING] * (seen_by == "a doubtful search")
    scene.play(5, {1: LYING}), scene.play(35, people)
    scene.monitor.update(RoomChecked())
    assert (scene.down, scene.play(1, people) != "clear") == (seen_by != "nothing",) * 2
    assert (scene.play(60, people) != "clear", scene.down) == (seen_by != "nothing",) * 2


@pytest.mark.parametrize("status", [RoomStatus(people=1), RoomStatus(lost=1), RoomStatus(doubt="fog")])
def test_cleaning_waits_for_a_clear_room(status):
    soiled = [Activity("cough", 0.9)]
    assert advice_for("", status, "video", soiled).advice == "defer"
    assert advice_for("", RoomStatus(), "video", soiled).advice == "prioritise"


@dataclass
class Actor:
    """number: the tracker's, or None while they are hidden. seen: the camera has shown them.

    hid_in_view: the camera was looking when they last went out of sight.
    """

    spot: np.ndarray
    box: np.ndarray
    number: int | None
    seen: bool = False
    hid_in_view: bool = False


class Story:
    """People act, the camera shows what it can, and after every tick the monitor is held to the truth."""

    def __init__(self, marked_door):
        self.scene, self.exit = Scene(doors=[DOOR] * marked_door), IN_DOOR if marked_door else AT_EDGE
        self.inside, self.numbers, self.blind = {}, iter(range(1, 10_000)), None

    def tick(self, false_box=None):
        people = {actor.number: actor.box for actor in self.inside.values() if actor.number}
        if self.blind in ("gap", "offline"):
            self.scene.tick += 1
        elif self.blind:
            self.scene.show({}, fault=self.blind)
        else:
            self.scene.show(people | ({} if false_box is None else {0: false_box}), unreadable=[0])
            for actor in self.inside.values():
                actor.seen |= bool(actor.number)
                actor.hid_in_view = not actor.number
        if self.scene.monitor.status().state == "clear":
            assert not any(actor.seen for actor in self.inside.values())
            assert not self.blind or (self.blind == "gap" and self.scene.tick - self.blinded <= 16)

    def wait(self, seconds):
        for _ in range(round(seconds * 10)):
            self.tick()

    def walk(self, actor, end, seconds):
        for box in np.linspace(actor.box, end, round(seconds * 10)):
            actor.box = box
            self.tick()

    def act(self, verb, who, seconds, flag):
        actor = self.inside.get(who)
        if verb == "wait":
            self.wait(seconds)
        elif verb in ("dark", "frozen", "gap", "offline"):
            self.go_blind(verb)
        elif verb == "recover":
            self.recover(flag)
        elif verb == "stand in":
            self.stand_in(actor, seconds)
        elif not actor:
            self.inside[who] = actor = Actor(shifted([12, 20, 24, 85], 20 * who), self.exit, next(self.numbers))
            self.walk(actor, actor.spot, 2)
        elif not actor.number:
            self.while_hidden(verb, actor, seconds)
        elif verb == "hide" and actor.seen:
            actor.number = None
            self.wait(0.2)
        elif verb == "fall" and actor.seen:
            self.fall(actor, in_the_exit=flag, recognised=seconds > 5)
        elif verb == "leave":
            self.walk(actor, actor.spot, 1), self.walk(actor, self.exit, 2)
            del self.inside[who]
            self.wait(0.2)

    def go_blind(self, how):
        if not self.blind:
            self.blind, self.blinded = how, self.scene.tick
            if how == "offline":
                self.scene.monitor.update(Disconnected("refused"))
            self.wait(2)

    def recover(self, renumbered):
        for actor in self.inside.values() if self.blind and renumbered else ():
            actor.number = actor.number and next(self.numbers)
        self.blind = None
        self.wait(0.5)

    def stand_in(self, hidden, seconds):
        """A stranger comes in the dark, is seen where someone had hidden before it, and walks out."""
        if hidden and not hidden.number and hidden.hid_in_view:
            self.go_blind("dark"), self.recover(renumbered=True)
            standing = np.array([hidden.box[0], 20, hidden.box[0] + 12, 85])
            self.inside["stranger"] = Actor(standing, standing, next(self.numbers))
            self.wait(min(seconds, 4)), self.act("leave", "stranger", 0, False)

    def while_hidden(self, verb, actor, seconds):
        if verb == "hide":  # the detector flickers on them
            self.tick(false_box=actor.box), self.tick()
        else:
            actor.number = next(self.numbers)
            self.wait(min(seconds, 4))

    def fall(self, actor, in_the_exit, recognised):
        if actor.box[1] < 50:
            self.walk(actor, self.exit if in_the_exit else actor.spot, 2)
            self.walk(actor, flattened(actor.box).clip(0, 100), 0.6)
            number, actor.number = actor.number, None
            self.wait(3)
            if recognised and not self.blind:
                self.scene.fall_event(number, actor.box)


def steps(*verbs):
    step = st.tuples(st.sampled_from(verbs), st.integers(0, 2), st.sampled_from([0.1, 0.5, 2, 6, 36]), st.booleans())
    return st.lists(step, min_size=4, max_size=14)


@settings(max_examples=150)
@given(
    st.booleans(),
    steps("wait", "fall", "dark", "frozen", "gap", "offline", *["hide", "leave", "stand in", "recover"] * 2),
)
@example(False, [(verb, 0, 2, False) for verb in ("enter", "hide", "stand in")])
def test_a_room_is_never_clear_while_someone_whom_it_saw_is_inside_or_while_it_cannot_look(marked_door, story):
    played = Story(marked_door)
    for step in story:
        played.act(*step)
    played.recover(renumbered=True)
    for who, actor in list(played.inside.items()):  # only the hidden stay, which leaves the most to remember
        if actor.number:
            played.act("leave", who, 0, False)
    played.wait(36)


@given(st.booleans(), steps("wait", "hide", "leave"))
def test_a_room_is_clear_once_everyone_has_been_seen_to_leave(marked_door, story):
    played = Story(marked_door)
    for step in story:
        played.act(*step)
    for who in list(played.inside):
        if not played.inside[who].number:
            played.act("come out", who, 2, False)
        played.act("leave", who, 2, False)
    played.wait(36)
    assert played.scene.monitor.status().state == "clear"


@pytest.mark.parametrize(("position", "down"), [("floor", True), ("lying", False), ("sitting", False)])
def test_only_the_position_puts_someone_who_lies_on_the_floor(position, down):
    scene = Scene()
    scene.positions = {1: position}
    scene.play(35, {1: LYING})
    assert scene.down == down


def test_someone_lost_on_the_floor_stays_there_while_a_nurse_stands_over_them():
    scene = Scene()
    scene.play(2, {1: STANDING})
    scene.positions, scene.lost_boxes = {1: "floor"}, {1: LYING / 100}
    scene.play(31)
    scene.move(2, AT_EDGE, STANDING), scene.play(10, {2: STANDING})
    assert scene.down


def test_a_fall_by_someone_never_tracked_keeps_the_room_occupied_and_is_timed():
    scene = Scene()
    assert scene.play(40) == "clear"
    scene.fall_event(None, LYING)
    assert (scene.play(31), scene.down) == ("occupied", True)


def test_a_thing_leaves_nobody_behind_unless_it_was_taken_for_someone_lost():
    for lost_there, state in [(False, "clear"), (True, "occupied")]:
        scene = Scene()
        scene.play(5, {1: STANDING} if lost_there else {}), scene.play(1), scene.play(6, {2: STANDING})
        scene.monitor.update(NeverAPerson(2))
        assert scene.play(40) == state
