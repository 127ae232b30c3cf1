"""An activity counts only on evidence of it, and not because of where someone stands."""

import csv
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from PIL import Image

from wardsight.actions.activity import ActivityClassifier, bystander_phrase
from wardsight.core import boxes
from wardsight.core.errors import InputError
from wardsight.perception.detector import detect
from wardsight.room.vocabulary import read_vocabulary

VOCABULARY = read_vocabulary()


def with_box(pixels):
    return pixels, max(detect(pixels, 0.7).xyxy, key=boxes.area)


def first_frames(data, kind, count):
    rows = csv.DictReader((data / "rooms/labels.csv").read_text().splitlines())
    files = [row["file"] for row in rows if row["kind"] == kind and row["split"] == "train"]
    for file in files[:count]:
        with av.open(str(data / "rooms" / file)) as container:
            yield with_box(next(container.decode(video=0)).to_ndarray(format="rgb24"))


def confident(classifier, people):
    activities = filter(None, (classifier.classify(*person) for person in people))
    return [activity.label for activity in activities if activity.confidence >= VOCABULARY.confidence]


@pytest.fixture(scope="module")
def builtin():
    return ActivityClassifier(list(VOCABULARY.activities))


@pytest.fixture(scope="module")
def by_a_bed(data):
    return list(first_frames(data, "getting into bed", 6))


@pytest.fixture(scope="module")
def in_bed(data):
    return list(first_frames(data, "turning in bed", 4))


def test_standing_by_a_bed_is_only_standing(builtin, by_a_bed):
    assert set(confident(builtin, by_a_bed)) == {"standing"}


@pytest.mark.parametrize("label", ["changing bed sheets", "making a bed", "disinfecting a mattress"])
def test_a_sites_only_label_does_not_win_by_its_setting(label, by_a_bed, in_bed):
    assert confident(ActivityClassifier([label]), by_a_bed[:3] + in_bed[:2]) == []


def test_people_in_bed_are_lying_in_it(builtin, in_bed):
    found = confident(builtin, in_bed)
    assert len(found) >= 3 and set(found) == {"lying in a hospital bed"}


def test_meals_are_found(builtin, data):
    paths = sorted((data / "stills/eating").iterdir())[:6]
    people = [with_box(np.array(Image.open(path).convert("RGB"))) for path in paths]
    assert confident(builtin, people).count("eating a meal") >= 3


def test_threads_get_the_same_answers(builtin, by_a_bed, in_bed):
    people = by_a_bed[:2] + in_bed[:2]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda person: builtin.classify(*person), people))
    assert together == [builtin.classify(*person) for person in people]


@pytest.mark.parametrize("box", [(10, 10, 10, 10), (5000, 5000, 5100, 5200), (-300, -300, -200, -200)])
def test_a_box_without_pixels_has_no_activity(builtin, in_bed, box):
    assert builtin.classify(in_bed[0][0], np.array(box, float)) is None


def test_no_labels_give_no_activity_and_too_many_are_refused(in_bed):
    assert ActivityClassifier(["other"]).classify(*in_bed[0]) is None
    with pytest.raises(InputError, match="over the limit"):
        ActivityClassifier([f"activity {number}" for number in range(501)])


@pytest.mark.parametrize(
    ("label", "phrase"),
    [
        ("changing bed sheets", "standing next to bed sheets"),
        ("Sitting_in_a_wheelchair", "standing next to a wheelchair"),
        ("standing next to a sink", "standing next to a sink"),
        ("walking", None),
        ("bett beziehen", None),
    ],
)
def test_a_bystander_stands_next_to_a_labels_objects(label, phrase):
    assert bystander_phrase(label) == phrase
