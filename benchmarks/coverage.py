"""The share of new rows inside the shipped model's 90% intervals, averaged over seeds."""

import argparse

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks.analysis import analyse
from benchmarks.tables import load_frame

_NEW_ROWS = 2000


def _friedman(rows: int, seed: int) -> pd.DataFrame:
    X, y = make_friedman1(rows, n_features=5, noise=1, random_state=seed)
    return pd.DataFrame(X, columns=list("abcde")).assign(y=y)


def _heavy_tails(rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 6, rows)
    return pd.DataFrame({"x": x, "y": np.sin(x) + 0.1 * (1 + x) * rng.standard_t(3, rows)})


def _diamonds(rows: int, seed: int) -> pd.DataFrame:
    return load_frame("diamonds").sample(rows, random_state=seed)


TABLES = {
    "Friedman 1": _friedman,
    "heavy tails, growing noise": _heavy_tails,
    "diamonds": _diamonds,
}


def coverage(table: str, rows: int, seed: int, *overrides: str) -> float:
    frame = TABLES[table](rows + _NEW_ROWS, seed)
    known, new = frame.iloc[:rows], frame.iloc[rows:]
    predicted = analyse(known, *overrides).training.shipped.predict_table(new)
    return float(new.iloc[:, -1].between(predicted["lower"], predicted["upper"]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    seeds = range(parser.parse_args().seeds)
    print("| Table | Rows | Mean coverage | Lowest | Highest |\n|---|--:|--:|--:|--:|")
    for table in TABLES:
        for rows in (300, 1000):
            shares = [coverage(table, rows, seed) for seed in seeds]
            print(
                f"| {table} | {rows:,} | {np.mean(shares):.1%} | {min(shares):.1%} "
                f"| {max(shares):.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
