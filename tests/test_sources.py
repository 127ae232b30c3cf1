from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight.api.inputs import sources_of
from wardsight.sources.address import Address
from wardsight.sources.source import VIDEO_SUFFIXES, Source


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("rtsp://admin:secret@cam:554/live", "rtsp://cam:554/live"),
        ("RTSP://admin:secret@cam/live", "rtsp://cam/live"),
        ("rtsp://admin:se@c/r?et@cam/live", "rtsp://cam/live"),
        ("http://cam/video?user=a&token=secret", "http://cam/video"),
        ("http://cam/video?user=a@b.org&token=secret", "http://cam/video"),
        ("http://a:secret@cam/video?user=a@b.org&token=secret", "http://cam/video"),
        ("rtsp://cam/user=admin_password=secret_channel=1", "rtsp://cam/user=admin_"),
        (Path("rtsp://admin:secret@cam/live"), "rtsp://cam/live"),
        (" rtsp://admin:secret@cam/live\r", "rtsp://cam/live"),
        ("rstp://admin:secret@cam/live", "rstp://cam/live"),
        ("admin:secret@cam:554/live", "cam:554/live"),
        ("cam/video?token=secret", "cam/video"),
        (0, "webcam 0"),
        ("ward: bed #2?.mp4", "ward: bed #2?.mp4"),
    ],
)
def test_names_hold_no_secrets(address, name):
    source = Source.at(address)
    assert source.name == name
    assert "secret" not in repr(source)


@given(*[st.text("@/?:#=&%. a1", max_size=6)] * 2, st.sampled_from(["rtsp://u:{}@cam/a", "http://cam/a?token={}"]))
def test_no_typed_password_survives(before, after, template):
    assert "SECRET" not in Source.at(template.format(f"{before}SECRET{after}")).name


def test_folders_give_their_videos_in_order(tmp_path):
    for name in ("b.MP4", "a/c.mkv", "._b.MP4", ".trash/d.mp4", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    names = [source.name for source in sources_of([tmp_path, tmp_path / "b.MP4"], VIDEO_SUFFIXES)]
    assert names == [str(tmp_path / "a/c.mkv"), str(tmp_path / "b.MP4")]


def test_cameras_that_differ_only_in_their_query_get_names_of_their_own():
    sources = sources_of(["rtsp://nvr/cam?channel=1", "rtsp://nvr/cam?channel=2"], VIDEO_SUFFIXES)
    assert [source.name for source in sources] == ["rtsp://nvr/cam", "rtsp://nvr/cam (2)"]


@given(st.text("@/?:#&% +[x", min_size=1, max_size=8), st.sampled_from(["cam/live", "10.0.0.5:554/a?u=b@c.org"]))
def test_a_password_is_taken_as_typed(password, rest):
    address = Address.parse(f"rtsp://admin:{password}@{rest}")
    assert (address.credentials, address.rest) == (("admin", password), rest)
    assert unquote(urlsplit(address.url).password) == password


@pytest.mark.parametrize(
    "location",
    [
        "http://cam/clip@2x.mp4",
        "http://10.0.0.5:8080/clip@2x.mp4",
        "http://cam:8080/video?user=a@b.org",
        "rtsp://admin:p%23w%40@[::1]:554/live",
        "rtsp://admin:secret@cam/video?user=a@b.org",
    ],
)
def test_a_well_formed_address_is_left_as_it_is(location):
    assert Address.parse(location).url == location
