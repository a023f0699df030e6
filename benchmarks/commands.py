"""Time whole commands, with their imports, figures, report and MLflow.

scikit-learn's times are estimates in its favour: the CPU time of the first fold, times five, spread
evenly over all cores. If it is stopped at the cap, they are lower bounds too.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import TimeoutExpired
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.markdown import duration, print_head, print_machine, print_row, ratio
from benchmarks.measure import Runner
from benchmarks.peers import LIBSVM
from benchmarks.shell import timed
from benchmarks.tables import load_frame
from benchmarks.timed_searches import warm_up

Cell = dict[str, Any]


@dataclass(frozen=True)
class Workspace:
    """A new folder with one table in it."""

    name: str
    frame: pd.DataFrame
    folder: Path

    def data(self) -> list[str]:
        return ["data.path=table.csv", f"data.target={self.frame.columns[-1]}"]

    def run(self, out: str, *overrides: str, cap: float | None = None) -> float:
        # A cache of its own, so that no run gains from another's checkpoints.
        settings = [*self.data(), f"out={out}", f"cache={out}-cache", *overrides]
        return timed(self.folder, "svrlab", "run", *settings, cap=cap)

    def searched(self, kernel: str) -> list[Cell]:
        """The cells that the run fitted on all of a fold's rows."""
        trials = pd.read_csv(self.folder / "run" / "tables" / f"svr_{kernel}-search.csv")
        full = trials[trials["n_rows"] == trials["n_rows"].max()]
        return full.filter(["C", "gamma", "epsilon"]).assign(kernel=kernel).to_dict("records")

    def rbf(self, out: str) -> dict[str, Any]:
        metrics = (self.folder / out / "metrics.json").read_text(encoding="utf-8")
        return json.loads(metrics)["models"]["svr_rbf"]


def time_everyday(spaces: Sequence[Workspace], peer: Runner, cap: float) -> None:
    print_head(
        "Whole commands",
        *("Table", "Rows", "`svrlab run`", "Its SVR searches in scikit-learn", "Ratio"),
        *("`svrlab predict`", "`dvc repro`", "`dvc repro` again"),
    )
    for space in spaces:
        run = space.run("run")
        cells = [*space.searched("rbf"), *space.searched("linear")]
        theirs, stopped = _estimate(peer, space.frame, cells, cap)
        predict = timed(space.folder, "svrlab", "predict", "run", "table.csv", "-o", "new.csv")
        timed(space.folder, "svrlab", "init", "project", *space.data())
        repros = [timed(space.folder / "project", "dvc", "repro") for _ in range(2)]
        print_row(
            *(space.name, f"{len(space.frame):,}", duration(run)),
            *(duration(theirs, stopped), ratio(theirs / run, stopped)),
            *map(duration, (predict, *repros)),
        )


def time_large(spaces: Sequence[Workspace], peer: Runner, cap: float, full_cap: float) -> None:
    print_head(
        "The default run on large tables",
        *("Table", "Rows", "`svrlab run`", "Four RBF cells in scikit-learn", "Ratio"),
        *("RBF's validation RMSE", "With `narrow=false`", "Excess"),
    )
    for space in spaces:
        run = space.run("run")
        winner = space.rbf("run")
        best = winner["params"]
        # The winner and its neighbours on the cheap side, half a decade away.
        cells = [
            {"C": best["C"] / c, "gamma": best["gamma"] / g, "epsilon": best["epsilon"]}
            for c in (1, 10**0.5)
            for g in (1, 10**0.5)
        ]
        theirs, stopped = _estimate(peer, space.frame, cells, cap)
        rmse, against_full = winner["cv"]["rmse"], ["–", "–"]
        with suppress(TimeoutExpired):
            space.run("full", "narrow=false", "models=[svr_rbf]", cap=full_cap)
            full = space.rbf("full")["cv"]["rmse"]
            against_full = [f"{full:.5g}", f"{rmse / full - 1:+.2%}"]
        print_row(
            *(space.name, f"{len(space.frame):,}", duration(run)),
            *(duration(theirs, stopped), ratio(theirs / run, stopped)),
            *(f"{rmse:.5g}", *against_full),
        )


def _estimate(
    peer: Runner, frame: pd.DataFrame, cells: Sequence[Cell], cap: float
) -> tuple[float, bool]:
    run = peer.measure(partial(_search_first_fold, frame, cells), cap)
    return 5 * run.cpu_seconds / cpu_count(), run.result is None


def _search_first_fold(frame: pd.DataFrame, cells: Sequence[Cell]) -> float:
    """With svrlab's share of test rows left out, and its preprocessing."""
    rows = frame.sample(frac=0.8, random_state=0)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include=np.number)),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    model = Pipeline([("columns", columns), ("svr", LIBSVM.regressor("SVR"))])
    search = LIBSVM.search(
        TransformedTargetRegressor(model, transformer=StandardScaler()),
        [{f"regressor__svr__{name}": [value] for name, value in cell.items()} for cell in cells],
        cv=list(KFold(5).split(rows))[:1],
        n_jobs=-1,
        refit=False,
        error_score="raise",
    )
    return float(search.fit(rows.iloc[:, :-1], rows.iloc[:, -1]).best_score_)


def _workspace(scratch: str, spec: str, tables: Path | None) -> Workspace:
    name, _, rows = spec.partition(":")
    space = Workspace(
        name,
        load_frame(name, tables, int(rows) if rows else None),
        Path(tempfile.mkdtemp(dir=scratch)),
    )
    space.frame.to_csv(space.folder / "table.csv", index=False)
    return space


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables: dict[str, Any] = {"nargs": "*", "metavar": "NAME[:ROWS]"}
    parser.add_argument("--everyday", default=["boston", "deliveries:5000"], **tables)
    parser.add_argument("--large", default=["diamonds"], **tables)
    parser.add_argument("--folder", type=Path, help="more tables, as CSV files")
    parser.add_argument("--cap", type=float, default=300, help="seconds for scikit-learn's fold")
    parser.add_argument(
        "--full-cap",
        type=float,
        default=3600,
        help="seconds for a search without narrowing; 0 skips",
    )
    options = parser.parse_args()

    print_machine()
    with tempfile.TemporaryDirectory() as scratch, Runner(partial(warm_up, LIBSVM, [])) as peer:
        everyday = [_workspace(scratch, spec, options.folder) for spec in options.everyday]
        large = [_workspace(scratch, spec, options.folder) for spec in options.large]
        _workspace(scratch, "boston:150", None).run("run", "tracking.enabled=false")  # compiles
        if everyday:
            time_everyday(everyday, peer, options.cap)
        if large:
            time_large(large, peer, options.cap, options.full_cap)


if __name__ == "__main__":
    main()
