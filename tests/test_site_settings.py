import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight import InputError
from wardsight.site.config import read_site
from wardsight.site.status import id_of

CAMERA = '[[cameras]]\nname = "Hall"\nsource = "rtsp://nurse:hunter2@camera/live"\n'
RECEIVER = '[[receivers]]\nname = "Kim"\nurl = "ntfy://127.0.0.1:9/hunter2"\n'


@pytest.fixture
def read(tmp_path):
    def call(text):
        (tmp_path / "site.toml").write_text(text)
        return read_site(tmp_path / "site.toml")

    return call


def test_a_host_from_the_environment_keeps_its_port_and_spaces_around_an_address_are_dropped(read, monkeypatch):
    monkeypatch.setenv("RELAY", "127.0.0.1:9")
    mail = "mailto://${RELAY}?from=site@ward.example&to=kim@ward.example"
    site = read(f'{CAMERA}[[receivers]]\nname = "Kim"\nurl = "{mail}"\n[heartbeat]\nurl = " http://127.0.0.1:9/a "')
    assert site.receivers[0].url.get_secret_value().startswith("mailto://127.0.0.1:9?")
    assert site.heartbeat.url.get_secret_value() == "http://127.0.0.1:9/a"


def test_secrets_come_from_the_environment_and_are_never_shown(read, monkeypatch, tmp_path):
    monkeypatch.setenv("SECRET", "p@ss/w0rd")
    site = read(CAMERA.replace("hunter2", "${SECRET}") + '[mqtt]\nhost = "h"\nusername = "u"\npassword = "${SECRET}"')
    assert site.cameras[0].source.location == "rtsp://nurse:p%40ss%2Fw0rd@camera/live"
    assert site.mqtt.password.get_secret_value() == "p@ss/w0rd"
    assert "w0rd" not in repr(site)
    assert (site.data, site.http.host) == (tmp_path / "wardsight-data", "127.0.0.1")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cameras: Field required"),
        (CAMERA + "speed = 3", 'cameras."Hall".speed: no such setting'),
        (CAMERA.replace("source", "sorce"), "sorce: no such setting"),
        (CAMERA.replace("[[cameras]]", "[cameras]"), "cameras: .* double brackets"),
        (CAMERA + "doors = [[0, 0], [1, 1], [1, 0]]", "doors.0: a polygon is a list of corners"),
        (CAMERA.replace("rtsp://nurse:hunter2@", ""), "source: no such file"),
        (CAMERA * 2, "two are named Hall"),
        (CAMERA.replace("rtsp://", ""), "source: a stream address starts"),
        (CAMERA.replace("rtsp", "ftp"), "source: a stream address starts"),
        (CAMERA.replace("camera/", "${NOT_SET}/"), "source: the environment has no NOT_SET"),
        (CAMERA + "masks = [[[0, 0], [640, 0], [0, 480]]]", "masks.0: corners are shares"),
        (CAMERA + "masks = [[[0, 0], [1, 1], [1, 0], [0, 1]]]", "masks.0: list the corners in order"),
        (CAMERA + 'zones = [{name = "hall", polygon = [[0, 0], [1, 1], [1, 0]]}]', "spell a shared zone alike"),
        (CAMERA + '[mqtt]\nhost = "mqtt://broker:1883"', "mqtt.host: "),
        (CAMERA + '[http]\nhost = "0.0.0.0"', "http: beyond this machine, give a certificate"),
        (CAMERA + '[[webhooks]]\nurl = "hunter2"', "webhooks.0.url: give an address"),
        (CAMERA + RECEIVER.replace("ntfy:", "ntfi:"), 'receivers."Kim".url: give one whole Apprise address'),
        (CAMERA + RECEIVER * 2, "two are named Kim"),
        (CAMERA + RECEIVER + 'cameras = ["Hal"]', "cameras: no Hal; the site has Hall"),
        (CAMERA + RECEIVER + 'kinds = ["falls"]', "kinds.0: Input should be 'fall'"),
        (CAMERA + RECEIVER + 'hours = "10-6"', "hours: .* by day or by night"),
        (CAMERA + RECEIVER + '[http]\nproxies = ["127.0.0.1"]', "http.url: give the address at which phones"),
        (CAMERA + '[http]\nurl = "ward4:8470"', "http.url: give the dashboard's address"),
        (CAMERA + '[heartbeat]\nurl = "hunter2"', "heartbeat.url: give an address"),
        (CAMERA + '[mqtt]\nhost = "h"\nprefix = "a/#"', "mqtt.prefix: "),
    ],
)
def test_a_mistake_names_its_key_and_no_password(read, text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(text)
    assert "hunter2" not in str(raised.value)


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_name_has_an_id_of_its_own_that_is_safe_in_a_topic(one, other):
    assert id_of(one).replace("-", "").replace("_", "").encode().isalnum()
    assert (id_of(one) == id_of(other)) == (one == other)
