"""Test RMSE of the automatic RBF grid, beside a dense grid, untuned SVR and the polynomial."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.analysis import analyse
from benchmarks.tables import load_frame, table_names


def dense_grid(n_features: int) -> list[str]:
    """Ten Cs from 0.1 to 3,162, ten gammas from 0.003 to 100 over the features, three epsilons."""
    return [
        "model.svr_rbf.grid.C={geomspace:[0.1,3162,10]}",
        f"model.svr_rbf.grid.gamma={{geomspace:[{0.00316 / n_features},{100 / n_features},10]}}",
        "model.svr_rbf.grid.epsilon=[0.03,0.1,0.3]",
    ]


def compare(frame: pd.DataFrame, seed: int) -> dict[str, float]:
    default = analyse(
        frame, f"seed={seed}", "models=[svr_rbf,polynomial]", "variants.untuned.estimator=SVR"
    )
    alone = [f"seed={seed}", "models=[svr_rbf]"]
    dense = analyse(frame, *alone, *dense_grid(frame.shape[1] - 1))
    # The dense grid has standard scaling only, so this is the search on equal terms.
    standard = default
    if "feature_scaling" in default["svr_rbf"].searched:
        standard = analyse(frame, *alone, "preprocess.feature_scaling=standard")
    return {
        "cells": default["svr_rbf"].n_cells,
        "default": default["svr_rbf"].test.rmse,
        "standard": standard["svr_rbf"].test.rmse,
        "dense": dense["svr_rbf"].test.rmse,
        "untuned": default["untuned"].test.rmse,
        "polynomial": default["polynomial"].test.rmse,
    }


def _gap(splits: pd.DataFrame, search: str) -> tuple[float, str]:
    excess = (splits[search] - splits["dense"]) / splits["dense"].mean()
    return excess.mean(), f"{excess.mean():+.1%} ± {excess.sem():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="use this folder's CSV files")
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--rows", type=int, default=3000)
    # One split's gap has an SD of up to 5%, so it takes twenty to tell 3% from luck.
    parser.add_argument("--seeds", type=int, default=20, help="splits to average over")
    parser.add_argument("--save", type=Path, help="a CSV file for each split's figures")
    options = parser.parse_args()
    folder = options.folder
    names = sorted(file.stem for file in folder.glob("*.csv")) if folder else table_names()

    print(
        "| Table | Cells | Default | Dense | Gap | Single splits | Gap at standard scaling "
        "| Untuned SVR | Polynomial |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    )
    measured = {}
    for name in options.tables or names:
        frame = load_frame(name, folder, options.rows)
        splits = pd.DataFrame(compare(frame, seed) for seed in range(options.seeds))
        mean, by_split = splits.mean(), splits["default"] / splits["dense"] - 1
        print(
            f"| {name} | {mean['cells']:.0f} | {mean['default']:.5g} | {mean['dense']:.5g} "
            f"| {_gap(splits, 'default')[1]} | {by_split.min():+.1%} to {by_split.max():+.1%} "
            f"| {_gap(splits, 'standard')[1]} | {mean['untuned']:.5g} | {mean['polynomial']:.5g} |",
            flush=True,
        )
        measured[name] = splits
        if options.save:
            pd.concat(measured, names=["table", "seed"]).to_csv(options.save)
    for search, label in [("default", "\nDefault"), ("standard", "At standard scaling")]:
        gaps = [_gap(splits, search)[0] for splits in measured.values()]
        print(f"{label}: mean gap {np.mean(gaps):+.1%}, largest {max(gaps):+.1%}.")


if __name__ == "__main__":
    main()
