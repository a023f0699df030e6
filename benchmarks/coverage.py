"""The share of new rows inside the shipped model's 90% intervals, averaged over seeds."""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks.analysis import analyse
from benchmarks.tables import load_frame
from svrlab.data.splits import TINY
from svrlab.evaluation.intervals import Calibration
from svrlab.prediction.predictor import PredictionWarning

_NEW_ROWS = 2000
_GROUP_SIZE = 20


def _friedman(rows: int, seed: int) -> pd.DataFrame:
    X, y = make_friedman1(rows, n_features=5, noise=1, random_state=seed)
    return pd.DataFrame(X, columns=list("abcde")).assign(y=y)


def _heavy_tails(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, rows)
    return pd.DataFrame({"x": x, "y": np.sin(x) + 0.1 * (1 + x) * rng.standard_t(3, rows)})


def _groups(rows: int, seed: int) -> pd.DataFrame:
    """A group's rows share half of each feature's variance, and most of the noise."""
    rng, group = np.random.default_rng(seed), np.arange(rows) // _GROUP_SIZE
    shared, own = rng.normal(size=(2, rows, 4))
    X = (shared[group, :3] + own[:, :3]) / np.sqrt(2)
    y = 2 * np.sin(X[:, 0]) + X[:, 1] + shared[group, 3] + 0.3 * own[:, 3]
    return pd.DataFrame(X, columns=list("abc")).assign(group=group, y=y)


def _diamonds(rows: int, seed: int) -> pd.DataFrame:
    return load_frame("diamonds").sample(rows, random_state=seed)


TABLES = {
    "Friedman 1": _friedman,
    "heavy tails, growing noise": _heavy_tails,
    "diamonds": _diamonds,
    f"groups of {_GROUP_SIZE} rows": _groups,
}


def coverage(table: str, rows: int, seed: int, *overrides: str) -> dict[str, float]:
    """The share of all new rows, and of the fifth of the predictions that is covered least."""
    frame = TABLES[table](rows + _NEW_ROWS, seed)
    known, new = frame.iloc[:rows], frame.iloc[rows:]
    run = analyse(known, *overrides, *["data.group=group"] * ("group" in frame))
    predicted, actual = run.training.shipped.predict_table(new), new.iloc[:, -1]
    inside = actual.between(predicted["lower"], predicted["upper"])

    validated = run.results.rows[run.summary.best].dropna(subset="out_of_fold")
    errors = (validated["actual"] - validated["out_of_fold"]).abs().to_numpy()
    margins = Calibration.of_one_width(errors).margins(predicted["prediction"].to_numpy(), 0.9)
    inside_one_width = (actual - predicted["prediction"]).abs() <= margins
    fifth = pd.qcut(predicted["prediction"].rank(method="first"), 5, labels=False)
    return {
        "all": inside.mean(),
        "worst fifth": inside.groupby(fifth).mean().min(),
        "worst fifth at one width": inside_one_width.groupby(fifth).mean().min(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    seeds = range(parser.parse_args().seeds)
    warnings.simplefilter("ignore", PredictionWarning)  # a small sample lacks some levels
    print("| Table | Rows | Mean coverage | Lowest | Highest | Worst fifth | With one width |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for table, make in TABLES.items():
        for rows in (200 if make is _groups else 20, 300, 1000):
            shares = pd.DataFrame(coverage(table, rows, seed) for seed in seeds)
            mean, overall = shares.mean(), shares["all"]
            # A tiny table has one width anyway, and takes it from other errors.
            fixed = f"{mean['worst fifth at one width']:.0%}" if rows >= TINY else "–"
            print(
                f"| {table} | {rows:,} | {mean['all']:.1%} | {overall.min():.1%} "
                f"| {overall.max():.1%} | {mean['worst fifth']:.0%} | {fixed} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
