import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from svrlab import SvrlabError
from svrlab.config.model import Validation
from svrlab.data.dataset import Dataset
from svrlab.data.splits import Splitter


def split(y, seed=0, roles=None, **validation):
    y = np.asarray(y, dtype=float)
    dataset = Dataset(None, y[:, None], y, np.arange(len(y)), "", **roles or {})
    return Splitter(dataset, Validation(**validation), seed).split()


def boundaries(result):
    return [*result.folds, (result.train, result.test)]


@settings(max_examples=30)
@given(st.integers(30, 200), st.integers(0, 99), st.integers(1, 3))
def test_each_training_row_validates_once_per_repeat_and_no_test_row_does(n, seed, repeats):
    result = split(np.arange(n), seed, repeats=repeats)
    assert sorted([*result.train, *result.test]) == list(range(n))
    held = np.concatenate([held for _, held in result.folds])
    assert sorted(held) == sorted(np.tile(result.train, repeats))
    assert all(sorted([*train, *held]) == sorted(result.train) for train, held in result.folds)


def test_the_test_rows_are_scikit_learns():
    train, test = train_test_split(np.arange(50), test_size=0.25, random_state=10)
    result = split(np.arange(50), 10, test_size=0.25)
    assert (result.train.tolist(), result.test.tolist()) == (train.tolist(), test.tolist())


def test_a_tiny_table_gets_leave_one_out_and_no_test_rows():
    result = split(np.arange(29))
    assert (len(result.folds), len(result.test)) == (29, 0)
    assert len(split(np.arange(29), folds=4).folds) == 4


@settings(max_examples=30)
@given(st.integers(0, 99))
def test_groups_and_copies_never_cross_a_split(seed):
    labels = np.random.default_rng(seed).integers(0, 60, 150)
    for result in split(np.arange(150), seed, {"group": labels}), split(labels, seed):
        assert len(result.test)
        assert all(len(held) for _, held in result.folds)
        assert not any(set(labels[a]) & set(labels[b]) for a, b in boundaries(result))


def test_equal_rows_of_a_table_with_few_settings_are_not_copies():
    y = np.arange(300) % 6
    assert all(set(y[held]) == set(y[train]) for train, held in split(y).folds)


@settings(max_examples=30)
@given(st.integers(0, 99), st.integers(0, 10))
def test_time_runs_forward_with_its_gap_whatever_the_order_of_rows(seed, gap):
    time = np.random.default_rng(seed).integers(0, 50, 120).astype(float)
    for train, held in boundaries(split(np.arange(120), roles={"time": time}, gap=gap)):
        assert time[train].max() < time[held].min()
        assert (time < time[held].min()).sum() - len(train) == gap


@pytest.mark.parametrize(("first_moment", "gap", "validated"), [(1, 0, [2, 3]), (10, 10, [2])])
def test_a_first_moment_too_short_to_train_on_is_skipped(first_moment, gap, validated):
    time = np.concatenate([np.zeros(first_moment), 1 + np.arange(50) // 10])
    result = split(np.arange(len(time)), roles={"time": time}, gap=gap)
    assert [time[held[0]] for _, held in result.folds] == validated
    assert all(len(train) >= 2 for train, _ in result.folds)


def test_groups_that_follow_one_another_can_be_split_in_time():
    batch = np.arange(60) // 12
    result = split(np.arange(60), roles={"time": np.arange(60.0), "group": batch})
    assert all(batch[train].max() < batch[held].min() for train, held in boundaries(result))


def test_a_row_that_fills_the_table_is_spread_over_the_parts():
    y = np.maximum(np.arange(200) - 110, 0)
    assert all(0 in y[train] and 0 in y[held] for train, held in boundaries(split(y)))


def test_rows_of_zero_weight_are_in_no_part():
    result = split(np.arange(50), roles={"weight": (np.arange(50) >= 10).astype(float)})
    assert sorted([*result.train, *result.test]) == list(range(10, 50))


def test_a_separate_test_file_is_the_test_rows():
    result = split(np.arange(50), roles={"is_test": np.arange(50) >= 45})
    assert result.test.tolist() == [45, 46, 47, 48, 49]


@pytest.mark.parametrize(
    ("roles", "validation", "message"),
    [
        ({"group": np.arange(40) % 2}, {}, "Too few groups"),
        ({}, {"folds": 39}, "Too few distinct rows for 39 folds"),
        ({"time": np.zeros(40)}, {}, "fewer than two rows"),
        ({"time": np.arange(40.0), "group": np.arange(40) % 4}, {}, "not both"),
    ],
)
def test_an_impossible_split_is_refused(roles, validation, message):
    with pytest.raises(SvrlabError, match=message):
        split(np.arange(40), roles=roles, **validation)
