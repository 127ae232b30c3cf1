"""Who is told of an alert and when, and what its link is good for."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight.site.alerts import wording
from wardsight.site.alerts.escalation import receivers_due
from wardsight.site.alerts.links import AnswerLinks, Token
from wardsight.site.config import SiteConfig
from wardsight.site.store.alerts import Alert

MIDNIGHT = datetime(2027, 7, 1, 22, tzinfo=UTC)  # in Berlin
FALL = Alert(id=7, kind="fall", camera="A", zone="Bed", text="A fall in Bed", raised=MIDNIGHT, announced=MIDNIGHT)
LINKS = AnswerLinks(b"key", "https://ward.example/")


def site(**receivers):
    return SiteConfig(
        name="Ward 4",
        timezone="Europe/Berlin",
        cameras=[{"name": name, "source": "rtsp://127.0.0.1:9/"} for name in "AB"],
        receivers=[{"name": name, "url": "json://127.0.0.1:9"} | more for name, more in receivers.items()],
    )


@pytest.mark.parametrize(
    ("first", "changes", "seconds", "due"),
    [
        ({}, {}, 119, "a"),
        ({}, {}, 120, "ab"),
        ({}, {}, 240, "abc"),
        ({}, {}, -3600, "abc"),
        ({"hours": "23:30-01:00"}, {}, 0, "a"),
        ({"hours": "21:00-23:00"}, {}, 0, "b"),
        ({"hours": "21:00-23:00"}, {}, 120, "bc"),
        ({"cameras": "B"}, {}, 0, "b"),
        ({"cameras": "B"}, {"kind": "storage", "camera": None, "zone": None}, 0, "a"),
        ({"cameras": "B"}, {"kind": "trend", "camera": None, "zone": "B"}, 999, "a"),
        ({"kinds": ["Bed exit"]}, {}, 0, "b"),
        ({"kinds": ["Bed exit"]}, {"kind": "bed_exit"}, 0, "a"),
        ({"tier": 2}, {}, 119, ""),
        ({"hours": "21:00-23:00", "kinds": "fall"}, {"kind": "test"}, 0, "abc"),
    ],
)
def test_tiers_are_told_in_turn_and_one_that_filters_an_alert_out_is_passed_over(first, changes, seconds, due):
    config, alert = site(a=first, b={"tier": 2}, c={"tier": 3}), FALL.model_copy(update=changes)
    assert receivers_due(config, alert, MIDNIGHT + timedelta(seconds=seconds)) == list(due)


def test_a_message_says_what_where_and_when_by_the_sites_clock():
    assert [wording.title(FALL), *wording.details(site(), FALL)] == [
        "A: A fall in Bed",
        "Ward 4, A, Bed, at 00:00:00 CEST on 2 Jul.",
    ]


@given(st.data())
def test_a_link_that_is_altered_anywhere_is_nobodys(data):
    text = LINKS.link(FALL, "Kim", 1).rpartition("/")[2]
    place, put = data.draw(st.integers(0, len(text))), data.draw(st.text("0123456789abcdefA-\u0663 ", max_size=1))
    altered = text[:place] + put + text[place + data.draw(st.integers(0, 1)) :]
    token = Token.parse(altered)
    holder = token and LINKS.holder(token, FALL.model_copy(update={"id": token.alert}), ["Lee", "Kim"])
    assert holder == ("Kim" if altered == text else None)


def test_a_link_fits_no_other_site_no_removed_receiver_and_no_later_alert_with_its_id():
    token = Token.parse(LINKS.link(FALL, "Kim", 1).rpartition("/")[2])
    later = FALL.model_copy(update={"raised": MIDNIGHT + timedelta(1)})
    assert AnswerLinks(b"other", "").holder(token, FALL, ["Kim"]) is None
    assert LINKS.holder(token, FALL, ["Lee"]) is None
    assert LINKS.holder(token, later, ["Kim"]) is None
