"""How often the whole procedure calls two equally good models different.

Every feature is an equally noisy copy of the target. One model is a line through the first feature;
the other picks the best of twelve further features. They are equally good by construction, and
only the scores on the tuning folds favour the larger grid.
"""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, RegressorMixin

from benchmarks.analysis import analyse
from svrlab.models import catalogue

CELLS = 12


class OneOfMany(RegressorMixin, BaseEstimator):
    """A line through one column. The columns are exchangeable, so none is a better choice."""

    _parameter_constraints: dict[str, list[object]] = {}

    def __init__(self, column: int = 0) -> None:
        self.column = column

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.line_ = np.polyfit(X[:, self.column], y, 1)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.polyval(self.line_, X[:, self.column])


@contextmanager
def _in_catalogue() -> Iterator[None]:
    catalogue.ESTIMATORS["OneOfMany"] = OneOfMany
    try:
        yield
    finally:
        del catalogue.ESTIMATORS["OneOfMany"]


def _table(rng: np.random.Generator, rows: int, design: str) -> pd.DataFrame:
    shape = (rows, CELLS + 2)
    draws = rng.normal(size=shape)
    extra = {}
    if design == "group":
        extra = {"g": np.arange(rows) // 5}
        draws = 0.4 * draws + rng.normal(size=shape)[extra["g"]]
    elif design == "time":
        extra = {"t": np.arange(rows)}
        for row in range(1, rows):
            draws[row] += 0.6 * draws[row - 1]
    signal, noise = draws[:, :1], draws[:, 1:]
    columns = {f"x{k:02}": column for k, column in enumerate((signal + noise).T)}
    return pd.DataFrame(columns | extra | {"y": signal[:, 0]})


DESIGNS = {
    "test rows": (200, "rows", []),
    "test groups": (400, "group", ["data.group=g"]),
    "test blocks of time": (600, "time", ["data.time=t"]),
    "nested": (60, "rows", ["validation.test_size=0"]),
    "nested, leave-one-out inside": (20, "rows", []),
}


def simulate(design: str, runs: int) -> pd.DataFrame:
    """For each run: was a difference declared, and did the large grid win the tuning folds?"""
    rows, kind, overrides = DESIGNS[design]
    models = [
        "models=[small,large]",
        "model.small.estimator=OneOfMany",
        "model.large.estimator=OneOfMany",
        f"model.large.grid.column={list(range(1, CELLS + 1))}",
        f"data.features=[{','.join(f'x{k:02}' for k in range(CELLS + 1))}]",
        "n_jobs=1",
    ]
    outcomes = []
    with _in_catalogue():
        for run in range(runs):
            summary = analyse(
                _table(np.random.default_rng(run), rows, kind), *models, *overrides
            ).summary
            (comparison,) = summary.verdict.comparisons
            large_wins = summary.models["large"].cv.rmse < summary.models["small"].cv.rmse
            outcomes.append({"different": comparison.different, "large": large_wins})
    return pd.DataFrame(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print(
        "| Verdict rests on | Rows | Large grid wins the tuning folds | Called different (95% CI) |"
    )
    print("|---|--:|--:|--:|")
    for design, (rows, _, _) in DESIGNS.items():
        outcomes = simulate(design, runs)
        low, high = binomtest(int(outcomes["different"].sum()), runs).proportion_ci()
        print(
            f"| {design} | {rows} | {outcomes['large'].mean():.0%} "
            f"| {outcomes['different'].mean():.1%} ({low:.1%} to {high:.1%}) |",
            flush=True,
        )


if __name__ == "__main__":
    main()
