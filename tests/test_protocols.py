from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wardsight import InputError, Protocol
from wardsight.training.datasets.folds import inner_folds
from wardsight.training.datasets.inspection import on_both_sides
from wardsight.training.datasets.samples import Sample

PLANS = [
    Protocol("folds"),
    Protocol("leave-one-out"),
    Protocol("random"),
    Protocol(cohort="view"),
    Protocol(cohort="sex"),
]


def people(count, marked=0, named=True):
    """Each has a video from either side, with a span of either class in it."""
    return [
        Sample(
            Path(f"{person}-{view}.mp4"),
            label,
            f"s{person}" if named else None,
            person < marked,
            (start, start + 1),
            cohorts=(("view", view), ("sex", "fm"[person % 2])),
        )
        for person, view, (start, label) in product(range(count), ("left", "right"), enumerate("ab"))
    ]


@given(st.sampled_from(PLANS), st.integers(4, 12), st.integers(0, 2), st.integers(0, 99))
def test_no_person_lies_on_both_sides(plan, count, marked, seed):
    for split in plan.splits(people(count, marked), seed):
        assert not on_both_sides(split.train, split.test)
        assert {sample.label for sample in split.train} == {"a", "b"}


@given(st.sampled_from(["folds", "random"]), st.booleans(), st.integers(0, 99))
def test_the_spans_of_a_video_stay_together_even_when_people_do_not(name, named, seed):
    for split in Protocol(name, mix_people=named).splits(people(6, named=named), seed):
        assert not {sample.file for sample in split.train} & {sample.file for sample in split.test}


def test_two_people_in_one_video_are_held_out_together():
    samples = [*people(4), Sample(Path("0-left.mp4"), "a", "s3", span=(7, 8))]
    assert [split.name for split in Protocol("leave-one-out").splits(samples, 0)] == ["s0 and s3", "s1", "s2"]


@pytest.mark.parametrize("plan", [*PLANS[:2], *PLANS[3:]])
def test_every_row_is_tested_once(plan):
    assert Counter(sample for split in plan.splits(people(8), 0) for sample in split.test) == Counter(people(8))


def test_the_default_is_the_data_s_own_split_or_else_folds():
    assert [len(split.test) for split in Protocol().splits(people(8, marked=3), 0)] == [12]
    assert [len(split.test) for split in Protocol().splits(people(8), 0)] == [8] * 4
    splits = Protocol(without_test=True).splits(people(8, marked=4), 0)
    assert not any(sample.test for split in splits for sample in split.train + split.test)


def test_a_cohort_is_tested_by_a_model_that_never_saw_it():
    [split] = Protocol(cohort="View = Left").splits(people(8, marked=2), 0)
    assert [{dict(s.cohorts)["view"] for s in side} for side in (split.train, split.test)] == [{"right"}, {"left"}]
    [leaky] = Protocol(cohort="view=left", mix_people=True).splits(people(8), 0)
    assert len(on_both_sides(leaky.train, leaky.test)) == 8


def test_random_splits_differ_and_have_their_share():
    splits = Protocol("random", test_share=0.3).splits(people(10), 0)
    assert [len(split.test) for split in splits] == [12] * 5
    assert len({tuple(split.test) for split in splits}) > 3


@pytest.mark.parametrize(
    ("plan", "samples", "cause"),
    [
        ({"name": "kfold"}, people(4), "no such protocol"),
        ({"name": "split"}, people(4), "no rows to test"),
        ({"name": "leave-one-out"}, people(4, named=False), "needs a subject"),
        ({"cohort": "age"}, people(4), "the columns are: sex, view"),
        ({"cohort": "view=above"}, people(4), "it has left, right"),
        ({}, people(1), "share one person"),
    ],
)
def test_a_protocol_that_cannot_be_followed_says_why(plan, samples, cause):
    with pytest.raises(InputError, match=cause):
        Protocol(**plan).splits(samples, 0)


@given(st.integers(4, 12), st.integers(0, 9))
def test_inner_folds_keep_people_apart_and_are_even(count, seed):
    folds = inner_folds(people(count), 4, seed).tolist()
    assert len({(sample.subject, fold) for sample, fold in zip(people(count), folds, strict=True)}) == count
    assert sorted(Counter(folds).values())[::3] == [4 * (count // 4), 4 * -(-count // 4)]
