"""Test RMSE of the automatic RBF grid, beside a dense grid, untuned SVR and the polynomial."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.analysis import analyse
from benchmarks.tables import load_frame, table_names


def dense_grid(n_features: int) -> list[str]:
    """Ten Cs from 0.1 to 3,162, ten gammas from 0.003 to 100 over the features, three epsilons."""
    return [
        "model.svr_rbf.grid.C={geomspace:[0.1,3162,10]}",
        f"model.svr_rbf.grid.gamma={{geomspace:[{0.00316 / n_features},{100 / n_features},10]}}",
        "model.svr_rbf.grid.epsilon=[0.03,0.1,0.3]",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="use this folder's CSV files")
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--rows", type=int, default=3000)
    options = parser.parse_args()
    folder = options.folder
    names = sorted(file.stem for file in folder.glob("*.csv")) if folder else table_names()

    print("| Table | Rows | Cells | Automatic | Dense | Gap | CV gap | Untuned SVR | Polynomial |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    gaps = []
    for name in options.tables or names:
        frame = load_frame(name, folder, options.rows)
        default = analyse(frame, "models=[svr_rbf,polynomial]", "variants.untuned.estimator=SVR")
        dense = analyse(frame, "models=[svr_rbf]", *dense_grid(frame.shape[1] - 1))["svr_rbf"]
        ours = default["svr_rbf"]
        gaps.append(ours.test.rmse / dense.test.rmse - 1)
        print(
            f"| {name} | {len(frame):,} | {ours.n_cells} | {ours.test.rmse:.5g} "
            f"| {dense.test.rmse:.5g} | {gaps[-1]:+.1%} | {ours.cv.rmse / dense.cv.rmse - 1:+.1%} "
            f"| {default['untuned'].test.rmse:.5g} | {default['polynomial'].test.rmse:.5g} |",
            flush=True,
        )
    print(f"\nMean gap {np.mean(gaps):+.2%}, largest {max(gaps):+.2%}.")


if __name__ == "__main__":
    main()
