"""Which rows train, validate and test. Groups, time order and copies govern all three."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold, ShuffleSplit

from svrlab.config.model import Validation
from svrlab.data.dataset import Dataset
from svrlab.data.table import count
from svrlab.errors import SvrlabError

Rows = NDArray[np.int64]
Fold = tuple[Rows, Rows]

TINY = 30  # below this many rows: leave-one-out, and no test rows
_FOLDS = 5
_TEST_SIZE = 0.2
_MOST_FOLDS = 2_000
_TIME_BLOCKS = 15  # few enough to be nearly independent, enough for a test to reach 0.1%


@dataclass(frozen=True)
class Split:
    """Indices into the dataset's rows."""

    train: Rows
    test: Rows
    folds: list[Fold]
    description: str
    label: str | None = None  # set when the folds' scores are not honest ones


def first_validated(folds: Sequence[Fold]) -> tuple[Rows, Rows, Rows]:
    """The validated rows, each one's first place among the folds' predictions, and its fold."""
    held = [rows for _, rows in folds]
    rows, first = np.unique(np.concatenate(held), return_index=True)
    return rows, first, np.repeat(np.arange(len(held)), list(map(len, held)))[first]


class Splitter:
    def __init__(self, dataset: Dataset, validation: Validation, seed: int) -> None:
        self.dataset, self.validation = dataset, validation
        self.seed = seed if validation.seed is None else validation.seed
        # A weight of zero is the same as leaving the row out.
        self.rows = np.arange(len(dataset.y))
        if dataset.weight is not None:
            self.rows = self.rows[dataset.weight > 0]
        self.original = np.arange(len(dataset.y))
        if validation.keep_copies_together:
            self.original = dataset.first_copies

    @property
    def n_copies(self) -> int:
        return int((self.original != np.arange(len(self.original))).sum())

    def n_known(self, is_held: NDArray[np.bool_]) -> int:
        """How many of these rows have their group, or a copy, among the others."""
        held, others = np.flatnonzero(is_held), np.flatnonzero(~is_held)
        return int(np.isin(self._units(held), self._units(others)).sum())

    def split(self) -> Split:
        scheme = self.validation.scheme
        train, test = self._hold_out()
        if scheme == "in_sample":
            return Split(train, test, [(train, train)], "scored on the training rows", "in-sample")
        if scheme == "test_rows":
            if not len(test):
                raise SvrlabError("validation.scheme=test_rows needs validation.test_size above 0.")
            label = "selected on the test rows"
            return Split(train, test, [(train, test)], label, label)
        return self.within(train, test)

    def within(self, train: Rows, test: Rows) -> Split:
        """The folds that tune a model on `train`."""
        validation = self.validation
        by_default = validation.scheme == "auto" and validation.folds is None
        if self.dataset.time is None and (
            validation.scheme == "leave_one_out" or (by_default and len(self.rows) < TINY)
        ):
            units = self._units(train)
            self._require(len(np.unique(units)), 2, "leave-one-out")
            if len(np.unique(units)) > _MOST_FOLDS:
                raise SvrlabError(
                    f"Leave-one-out is limited to {_MOST_FOLDS:,} rows. Use validation.folds=10."
                )
            folds = [(train[units != unit], train[units == unit]) for unit in np.unique(units)]
            by_group = self.dataset.group is not None
            return Split(train, test, folds, "leave-one-group-out" if by_group else "leave-one-out")

        folds = self.k_folds(train)
        if self.dataset.time is not None:
            gap = f", with a gap of {count(validation.gap, 'row')}" if validation.gap else ""
            return Split(train, test, folds, f"{count(len(folds), 'fold')} forward in time{gap}")
        kind = "shuffled" if validation.shuffle else "unshuffled"
        kind = "grouped" if self.dataset.group is not None else kind
        repeats = self._repeats()
        again = f", repeated {repeats} times" if repeats > 1 else ""
        return Split(train, test, folds, f"{len(folds) // repeats} {kind} folds{again}")

    def k_folds(self, rows: Rows) -> list[Fold]:
        """Also the outer folds of nested cross-validation."""
        if self.dataset.time is not None:
            return self._forward_folds(rows)
        units = self._units(rows)
        n_units = len(np.unique(units))
        k = self.validation.folds or max(2, min(_FOLDS, n_units))
        self._require(n_units, k, f"{k} folds")
        folds = []
        for repeat in range(self._repeats()):
            shuffle = self.validation.shuffle
            seed = (self.seed + repeat) % 2**32 if shuffle else None
            if self.dataset.group is not None:
                parts = GroupKFold(k, shuffle=shuffle, random_state=seed).split(rows, groups=units)
                held = [np.isin(units, units[part]) for _, part in parts]
            else:
                firsts = units[np.sort(np.unique(units, return_index=True)[1])]
                parts = KFold(k, shuffle=shuffle, random_state=seed).split(firsts)
                held = [np.isin(units, firsts[part]) for _, part in parts]
            folds += [(rows[~mask], rows[mask]) for mask in held]
        return folds

    def independent_units(self, rows: Rows) -> Rows:
        """A number for each row, equal where rows must be resampled together."""
        time = self.dataset.time
        if time is None or self.dataset.group is not None:
            return self._units(rows)
        earlier = np.searchsorted(np.sort(time[rows]), time[rows])
        return earlier * _TIME_BLOCKS // len(rows)

    def _repeats(self) -> int:
        return self.validation.repeats if self.validation.shuffle else 1

    def _units(self, rows: Rows) -> Rows:
        return (self.original if self.dataset.group is None else self.dataset.group)[rows]

    def _require(self, have: int, need: int, purpose: str) -> None:
        if have < need:
            what = "distinct rows" if self.dataset.group is None else "groups"
            raise SvrlabError(
                f"Too few {what} for {purpose}: {have} to train on, and {need} are needed. "
                "Add rows, or lower validation.folds or validation.test_size."
            )

    def _hold_out(self) -> Fold:
        dataset, validation, rows = self.dataset, self.validation, self.rows
        if dataset.is_test is not None:
            train, test = rows[~dataset.is_test[rows]], rows[dataset.is_test[rows]]
            if validation.gap:
                ((train, _),) = self._trainable([self._forward(train, np.inf, np.inf)])
            return train, test
        share = validation.test_size
        if share is None:
            tiny = len(rows) < TINY and validation.scheme != "test_rows"
            share = 0 if tiny or validation.scheme == "in_sample" else _TEST_SIZE
        if share == 0:
            return rows, rows[:0]
        n_test = ceil(share * len(rows))
        self._require(len(rows) - n_test, 2, f"validation.test_size={share}")
        if dataset.time is not None:
            start = np.sort(dataset.time[rows])[-n_test]
            return self._trainable([self._forward(rows, start, np.inf)])[0]

        units = self._units(rows)
        n_units = len(np.unique(units))
        self._require(n_units - ceil(share * n_units), 2, f"validation.test_size={share}")
        order = rows
        if dataset.group is not None:
            splitter = GroupShuffleSplit(1, test_size=share, random_state=self.seed)
            held = units[next(splitter.split(rows, groups=units))[1]]
        else:
            # scikit-learn's `train_test_split`, order included; a copy follows its original.
            splitter = ShuffleSplit(1, test_size=share, random_state=self.seed)
            train, test = next(splitter.split(rows))
            order, held = rows[np.concatenate([train, test])], rows[test]
        is_held = np.isin(self._units(order), held)
        return order[~is_held], order[is_held]

    def _forward_folds(self, rows: Rows) -> list[Fold]:
        assert self.dataset.time is not None
        k = self.validation.folds or _FOLDS
        times = np.sort(self.dataset.time[rows])
        # Rows of one moment stay together, so ties can leave fewer folds than were asked for.
        first = min(max(len(rows) // (k + 1), self.validation.gap + 2), len(rows) - 1)
        starts = np.unique(times[first + np.arange(k) * (len(rows) - first) // k])
        ends = [*starts[1:], np.inf]
        return self._trainable(
            [self._forward(rows, start, end) for start, end in zip(starts, ends, strict=True)]
        )

    def _forward(self, rows: Rows, start: float, end: float) -> Fold:
        """The rows from `start` until `end`, and those before them that may train."""
        time, group = self.dataset.time, self.dataset.group
        assert time is not None
        rows = rows[np.argsort(time[rows], kind="stable")]
        held = rows[(time[rows] >= start) & (time[rows] < end)]
        train = rows[time[rows] < start]
        train = train[: max(0, len(train) - self.validation.gap)]
        if group is not None:
            train = train[~np.isin(group[train], group[held])]
        return train, held

    def _trainable(self, folds: list[Fold]) -> list[Fold]:
        """Ties, the gap or a long first group can leave an early fold no past to learn from."""
        kept = [(train, held) for train, held in folds if len(train) >= 2]
        if not kept:
            remedy = (
                "Its groups run through the whole period: use data.time to predict the future of "
                "known groups, or data.group to predict new ones, not both."
                if self.dataset.group is not None
                else "Lower validation.gap or validation.folds, or check data.time."
            )
            raise SvrlabError(f"A split in time leaves fewer than two rows to train on. {remedy}")
        return kept
