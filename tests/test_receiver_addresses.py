"""A receiver's address, as people type it, reaches those who are meant or is refused. Nothing is sent here."""

import pytest

from wardsight.site.apprise_service import load_service

MAIL = "?from=site@ward.example&to=kim@ward.example"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        # Apprise would post these to the public ntfy.sh.
        ("ntfys://https://ntfy.example/hunter2", "give ntfys://HOST/TOPIC"),
        ("ntfys://kim:hunter2/x@ntfy.example/ward4", "write / # \\? as"),
        ("ntfy://192.0.2.300/hunter2", "give ntfys://HOST/TOPIC"),
        ("ntfys:///hunter2", "give ntfys://HOST/TOPIC"),
        ("ntfy://hunter2:8080", "give ntfys://HOST/TOPIC"),
        # With these it would tell nobody, or not everyone.
        ("ntfys://tk_hunter2@ntfy.example/", "give a topic"),
        ("ntfys://ntfy.example/hunter2 4", "give a topic"),
        ("ntfys://ntfy.example/ward4,hunter2.b", "one of its recipients or topics is not valid"),
        (f"ntfy://ntfy.example/hunter2, mailto://mail.example{MAIL}", "several addresses"),
        (f"mailtos://kim:hunter2#x@mail.example{MAIL}", "its host cannot be read"),
        (f"mailtos://mail.example{MAIL},hunter2.example", "one of its recipients or topics is not valid"),
    ],
)
def test_a_mistyped_address_is_refused_without_repeating_it(url, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        load_service(url)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "ntfys://ntfy.sh/ward4",
        "https://ntfy.sh/ward4",
        "ntfy://ward4?mode=cloud",
        " ntfys://tk_a@ntfy.example/ward4?priority=max&click=https://ward4.example\n",
    ],
)
def test_a_whole_address_is_taken(url):
    assert load_service(url).topics == ["ward4"]


@pytest.mark.parametrize("login", ["kim@ward.example:p@ss", "kim%40ward.example:p%40ss"])
def test_a_login_may_hold_an_at_sign(login):
    service = load_service(f"mailtos://{login}@mail.example{MAIL}")
    assert (service.user, service.password, service.smtp_host) == ("kim@ward.example", "p@ss", "mail.example")
