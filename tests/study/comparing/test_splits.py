from collections import Counter
from math import ceil

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from facelib.study import Split, is_even, random_splits, split_by_person


def test_with_impostors_tests_every_image_outside_training_set():
    actual = Split(np.array([1, 4]), np.array([0]), seed=7).with_impostors(6)
    assert actual.train.tolist() == [1, 4]
    assert actual.test.tolist() == [0, 2, 3, 5]
    assert actual.seed == 7


@given(
    image_counts=st.lists(st.integers(1, 9), min_size=1, max_size=8),
    n_train=st.none() | st.integers(1, 9),
)
def test_random_splits_partition_images_of_each_subject(image_counts, n_train):
    assume(n_train is None or n_train < max(image_counts))
    labels = np.repeat([f"p{index}" for index in range(len(image_counts))], image_counts)
    if n_train is None:
        expected_train_counts = [ceil(count / 2) for count in image_counts]
    else:
        expected_train_counts = [max(1, min(n_train, count - 1)) for count in image_counts]
    for train, test, _ in random_splits(labels, 2, n_train):
        assert sorted([*train, *test]) == list(range(len(labels)))
        assert list(Counter(labels[train]).values()) == expected_train_counts


def test_random_splits_with_larger_n_splits_extend_list(orl):
    expected = random_splits(orl.people, 2, seed=0)[1]
    actual = random_splits(orl.people, 4, seed=0)[1]
    np.testing.assert_array_equal(actual.train, expected.train)
    assert actual.seed == expected.seed


def test_random_splits_differ_between_indices_and_seeds(orl):
    splits = random_splits(orl.people, 4, seed=0) + random_splits(orl.people, 2, seed=1)
    assert len({split.train.tobytes() for split in splits}) == 6
    assert len({split.seed for split in splits}) == 6


def test_random_splits_sample_subjects_and_images(orl):
    split = random_splits(orl.people, 1, n_people=20, n_images=6)[0]
    assert list(Counter(orl.people[split.train]).values()) == [3] * 20
    assert list(Counter(orl.people[split.test]).values()) == [3] * 20


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"n_train": 0.8}, "n_train must be an instance of int"),
        ({"n_train": 0}, "n_train == 0, must be >= 1"),
        ({"n_train": 10}, "n_train must be at most 9, which leaves one image to test"),
        ({"n_train": 3, "n_images": 3}, "n_train must be at most 2"),
        ({"n_people": 99}, "n_people must be at most 6"),
        ({"n_people": -1}, "n_people == -1, must be >= 1"),
        ({"n_images": 11}, "n_images must be at most 10"),
    ],
)
def test_random_splits_raise_on_infeasible_size(orl_subset, sizes, message):
    with pytest.raises(ValueError, match=message):
        random_splits(orl_subset.people, 1, **sizes)


def test_random_splits_log_subjects_with_too_few_images(caplog):
    random_splits(list("aaaaaabbbbcc"), 1, n_train=5)
    assert "2 of 3 subjects have too few images for n_train=5, and train on 1 to 3" in caplog.text


def test_split_by_person_trains_on_first_half_of_each_subject(orl):
    assert split_by_person(orl.people).train[:7].tolist() == [0, 1, 2, 3, 4, 10, 11]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["s10", "s9", "s13", "s2", "s10"], [True, False, False, True, True]),
        (["Cy", "Al", "Bo", "Di"], [False, False, True, True]),
        (["a2020", "b2020"], [False, True]),
    ],
)
def test_is_even_uses_last_digit_or_else_sorted_index(labels, expected):
    assert is_even(labels).tolist() == expected
