"""Forms are written into the settings file, whose text otherwise stays as people wrote it."""

import stat
import tomllib
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wardsight import InputError
from wardsight.site.setup.document import Document
from wardsight.site.setup.editor import SettingsEditor
from wardsight.site.setup.forms import CameraForm, ReceiverForm, SiteForm, Submitted, ZoneForm
from wardsight.site.setup.settings_file import SettingsFile

FILE = SettingsFile(Path("site.toml"))
WARD = """\
# Ward 4, kept by IT
Name = "Ward 4"   # on the door

# By the lift
[[Cameras]]
name = 'one'
Source = "rtsp://viewer:${HOME}@127.0.0.1:9/sub"  # the small stream
Bed-Exit = "10pm-6am"
aspect = "2:1"
doors = [
  # to the corridor
  [[0, 0], [0.1, 0], [0.1, 1]],
]

# By the window
[[Cameras.zones]]
name = "Bed 1"  # electric
polygon = [[0.5, 0], [1, 0], [1, 1]]
bed = true

# --- East wing ---

# Over the sink
[[Cameras]]
name = "two"
source = "rtsp://127.0.0.1:9/two"
zones = [{name = "Sofa", polygon = [[0, 0], [1, 0], [1, 1]]}]

# The broker in the cellar
[mqtt]
host = "127.0.0.1"

[[receivers]]
name = "kim"
url = "ntfy://127.0.0.1:9/${HOME}"
cameras = ["one", "two"]

# [heartbeat]
"""
ONE = 'name = "one"\nsource = "rtsp://127.0.0.1:9/one"\n'
TWO = ONE.replace("one", "two")
LAYOUTS = [
    WARD,
    WARD.replace("\n", "\r\n"),
    f"[[cameras]]\n{ONE}[[cameras]]\n{TWO}".strip(),
    f"[[cameras]]\n{ONE}[alerts]\nfloor_seconds = 9\n[[cameras]]\n{TWO}[http]\nport = 9\n",
    f"[[cameras]]\n{ONE}[alerts]\n[[cameras.zones]]\nname = 'Z'\npolygon = [[0,0],[1,0],[1,1]]\n[[cameras]]\n{TWO}",
    "alerts.floor_seconds = 9\nreceivers = []\ncameras = [\n{name='one', source=1},\n{name='two', source=2},\n]\n",
]
TRIANGLE = [(0, 0), (0.25, 0), (0.25, 0.5)]


def edited(text, change):
    change(editor := SettingsEditor(text, FILE.parse(text)))
    return editor.document.text()


def change_camera(text, place=0, address=None, **changes):
    def change(editor):
        shown = editor.cameras()[place]
        form = CameraForm(**shown.form.model_dump() | changes)
        editor.change_camera(shown.id, Submitted(form=form, version=shown.version, address=address))

    return edited(text, change)


def remove_camera(text, place):
    return edited(text, lambda editor: editor.remove_camera((it := editor.cameras()[place]).id, it.version))


def test_a_form_that_is_saved_as_it_was_shown_changes_no_byte():
    assert change_camera(WARD) == change_camera(WARD, 1) == WARD
    assert Document(LAYOUTS[1]).text() == LAYOUTS[1]


def test_only_what_was_changed_is_written():
    bed = {"name": "Bed 2", "polygon": [(0.5, 0), (1, 0), (1, 1)], "bed": True}
    expected = WARD.replace("Bed 1", "Bed 2").replace("'one'", '"Hall"').replace('["one"', '["Hall"')
    assert change_camera(WARD, name="Hall", zones=[bed]) == expected


def test_a_comment_stays_with_the_heading_below_it():
    new = Submitted(form=CameraForm(name="three"), address="rtsp://127.0.0.1:9/3")
    table = '[[Cameras]]\nname = "three"\nsource = "rtsp://127.0.0.1:9/3"\n\n'
    assert edited(WARD, lambda editor: editor.add_camera(new)) == WARD.replace("# The broker", table + "# The broker")
    gone = WARD[WARD.index("# By the lift") : WARD.index("# --- East")]
    assert remove_camera(WARD, 0) == WARD.replace(gone, "").replace('"one", ', "")
    gone = WARD[WARD.index("# Over the sink") : WARD.index("# The broker")]
    assert remove_camera(WARD, 1) == WARD.replace(gone, "").replace(', "two"', "")


def test_a_zone_keeps_its_comments_when_another_is_put_before_it():
    zones = [
        {"name": "Cot", "polygon": TRIANGLE},
        {"name": "Bed 1", "polygon": [(0.5, 0), (1, 0), (1, 1)], "bed": True},
    ]
    table = '[[Cameras.zones]]\nname = "Cot"\npolygon = [[0, 0], [0.25, 0], [0.25, 0.5]]\n\n'
    assert change_camera(WARD, zones=zones) == WARD.replace("# By the window", table + "# By the window")


def test_turning_a_picture_turns_its_stated_aspect():
    assert FILE.parse(change_camera(WARD, rotate=90)).cameras[0].aspect == 0.5
    assert FILE.parse(change_camera(WARD, rotate=180)).cameras[0].aspect == 2


def test_a_camera_that_a_receiver_alone_is_for_is_not_removed():
    with pytest.raises(InputError, match="the receiver kim is for one alone"):
        remove_camera(WARD.replace(', "two"]', "]"), 0)


@pytest.mark.parametrize("text", LAYOUTS, ids=range(len(LAYOUTS)))
@settings(max_examples=6)
@given(st.text(min_size=1, max_size=9).map("<{}>".format), st.lists(st.sampled_from(["Bed 1", "Z", "Y"]), unique=True))
@example("<script>\"\n[[cameras]]\nname = '${HOME}\\\x1b\x7f\u2028>", ["Y", "Bed 1"])
def test_any_name_stays_text_however_the_file_is_laid_out(text, name, zones):
    zones = [ZoneForm(name=each, polygon=TRIANGLE) for each in zones]
    before = FILE.parse(text)
    text = change_camera(text, name=name, zones=zones, masks=[TRIANGLE], sound=True, doors=[])
    added = CameraForm(name="three", zones=zones, doors=[TRIANGLE])
    text = edited(text, lambda editor: editor.add_camera(Submitted(form=added, address="7")))
    text = remove_camera(text, 1)
    receiver = ReceiverForm(name=name, tier=2, cameras=[name])
    text = edited(text, lambda editor: editor.add_receiver(Submitted(form=receiver, address="json://127.0.0.1:9")))
    site = SiteForm(name=name, timezone="Europe/Berlin", escalate_seconds=30, url="https://ward.example")
    text = edited(text, lambda editor: editor.change_site(Submitted(form=site, version=editor.site().version)))
    after = FILE.parse(text)
    first, second = map(CameraForm.of, after.cameras)
    assert (first.name, first.zones, first.masks, first.sound, first.doors) == (name, zones, [TRIANGLE], True, [])
    assert (second, ReceiverForm.of(after.receivers[-1]), SiteForm.of(after)) == (added, receiver, site)
    assert (after.cameras[0].source, after.mqtt) == (before.cameras[0].source, before.mqtt)
    assert (after.alerts.floor_seconds, after.http.port) == (before.alerts.floor_seconds, before.http.port)


def test_a_file_keeps_its_permissions_and_its_link_and_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    (real := tmp_path / "real.toml").write_text("a = 1")
    real.chmod(0o640)
    (link := tmp_path / "site.toml").symlink_to(real)
    SettingsFile(link).write("a = 2")
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="cannot be written: No space"):
        SettingsFile(link).write("a = 3")
    real.chmod(0o440)
    with pytest.raises(InputError, match="is read-only"):
        SettingsFile(link).write("a = 4")
    assert (tomllib.loads(real.read_text()), len(list(tmp_path.iterdir()))) == ({"a": 2}, 2)
