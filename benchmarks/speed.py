"""Time svrlab against scikit-learn and scikit-learn-intelex, side by side on all cores.

Each tool runs in its own warmed-up process. A call under half a second is the best of three.
A peer that is stopped at the cap shows as a lower bound, and so does the ratio if both were.
intelex is also stopped once it has lost to scikit-learn. Memory is the peak above the idle tool.
"""

import argparse
import math
import os
import statistics
import tempfile
import timeit
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import scale

from benchmarks.markdown import duration, megabytes, print_head, print_machine, print_row, ratio
from benchmarks.measure import Measurement, Runner
from benchmarks.peers import INTELEX, LIBSVM, OURS, Tool
from benchmarks.tables import TUNED_ON, Table, friedman, load_sized
from benchmarks.timed_searches import GRIDS, Grid, run_floor, run_search, warm_up

TOOLS: tuple[Tool, ...] = (OURS, LIBSVM, INTELEX)
NAMES = [tool.name for tool in TOOLS]
DEFAULT_TABLES = [
    *("concrete", "diamonds:4000"),
    *("boston", "college", "car_prices", "chicago", "deliveries", "hotel_rates"),
]
# A peer starts no fit after the cap. One that is still running this much later is killed.
_GRACE_SECONDS = 3
_COMPILE_SECONDS = 30


@dataclass(frozen=True)
class Bench:
    runners: dict[Tool, Runner]
    cap: float
    one_fold_above: int

    def folds(self, table: Table) -> int:
        return 1 if len(table.y) > self.one_fold_above else 5

    def ours(self, call: Callable[[], Any]) -> Measurement:
        # Some methods are compiled only when a table first needs them, which is timed apart.
        first = self.runners[OURS].measure(call, self.cap + _COMPILE_SECONDS)
        return first if first.result is None else self.runners[OURS].best_of_three(call, math.inf)


def time_grid(bench: Bench, tables: Sequence[Table], grid: Grid) -> None:
    peers = [LIBSVM] if grid.kind == "polynomial" else [LIBSVM, INTELEX]
    print_head(
        f"Grid search: {grid.title}",
        *("Table", "Rows × features", "Folds", OURS.name, *(peer.name for peer in peers)),
        *("Ratio", "CPU, ours / peer", "Memory, ours / peer", "Largest R² gap", "Over the floor"),
    )
    gains: dict[str, list[tuple[float, bool]]] = {}
    for table in tables:
        folds = bench.folds(table)
        ours = bench.ours(partial(run_search, OURS, grid, table, folds))
        if _was_cut(ours):
            print_row(*_describe(table), folds, "stopped or failed", *["–"] * (len(peers) + 5))
            gains.setdefault(_standing(table), []).append((math.nan, False))
            continue
        cap, theirs = bench.cap, []
        for peer in peers:
            search = partial(run_search, peer, grid, table, folds, cap)
            theirs.append(bench.runners[peer].best_of_three(search, cap + _GRACE_SECONDS))
            cap = min(cap, max(theirs[-1].seconds, 0.5))
        faster = min(theirs, key=lambda run: run.seconds)
        gain = (faster.seconds / ours.seconds, _was_cut(faster))
        gains.setdefault(_standing(table), []).append(gain)
        reference = theirs[0].result
        if reference is None or np.isnan(reference).all():
            reference = _scores_at_small_c(bench, grid, table, len(ours.result))
        over_floor = "–"
        if "gamma" in grid.axes and "kernel" not in grid.fixed:
            floor = bench.ours(partial(run_floor, grid, table, folds))
            over_floor = ratio(ours.seconds / floor.seconds)
        print_row(
            *_describe(table),
            folds,
            *(duration(run.seconds, _was_cut(run)) for run in (ours, *theirs)),
            ratio(*gain),
            f"{duration(ours.cpu_seconds)} / {duration(faster.cpu_seconds, _was_cut(faster))}",
            f"{megabytes(ours.added_bytes)} / {megabytes(faster.added_bytes)}",
            _agreement(ours.result, reference),
            over_floor,
        )
    print()
    for standing, found in gains.items():
        values, bounds = zip(*found, strict=True)
        if np.isnan(values).any():
            print(f"No geometric mean, {standing}: svrlab did not finish every table.")
            continue
        mean = ratio(statistics.geometric_mean(values), any(bounds))
        print(f"Geometric mean, {standing}: {mean}; lowest {ratio(*min(found))}.", flush=True)


def time_fit(bench: Bench, tables: Sequence[Table]) -> None:
    print_head("One cold fit, C = 1", "Table", "Rows × features", *NAMES, "Ratio")
    for table in tables:
        _print_race(bench, _describe(table), partial(_fit_seconds, table=table))


def time_predict(bench: Bench, tables: Sequence[Table]) -> None:
    print_head("Prediction", "Fitted on", "Rows × features", "Rows predicted", *NAMES, "Ratio")
    for table in tables:
        for rows in (10_000, 1):
            seconds = partial(_predict_seconds, table=table, rows=rows)
            _print_race(bench, [*_describe(table), f"{rows:,}"], seconds)


def time_threads(bench: Bench, tables: Sequence[Table]) -> None:
    print_head("RBF grid, five folds", "Table", "Rows × features", "One thread", "Two", "Ratio")
    for table in tables:
        one, two = (
            bench.ours(partial(run_search, OURS, GRIDS["rbf"], table, 5, n_jobs=n)) for n in (1, 2)
        )
        if one.result is None or two.result is None:
            print_row(*_describe(table), "stopped", "–", "–")
            continue
        if not np.array_equal(one.result, two.result):
            raise SystemExit(f"The scores on {table.name} depend on n_jobs.")
        gain = ratio(one.seconds / two.seconds)
        print_row(*_describe(table), duration(one.seconds), duration(two.seconds), gain)


def time_compilation(bench: Bench, tables: Sequence[Table]) -> None:
    print_head("The first small search in a process", "Numba's cache", "Time")
    search = partial(run_search, OURS, GRIDS["rbf"], friedman(200), 5)
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        for state in ("empty: once per installation", "filled"):
            with Runner(os.getpid) as runner:
                print_row(state, duration(runner.measure(search, math.inf).seconds))


def _print_race(bench: Bench, labels: Sequence[str], seconds: Callable[[Tool], float]) -> None:
    cap = bench.cap + _COMPILE_SECONDS
    runs = [bench.runners[tool].measure(partial(seconds, tool), cap) for tool in TOOLS]
    times = ["stopped" if run.result is None else duration(run.result) for run in runs]
    ours, *theirs = (run.result for run in runs)
    finished = [time for time in theirs if time is not None]
    print_row(*labels, *times, ratio(min(finished) / ours) if ours and finished else "–")


def _fit_seconds(tool: Tool, table: Table) -> float:
    X, y = scale(table.X), scale(table.y)
    model = tool.regressor("SVR")
    return _least_seconds(lambda: model.fit(X, y))


def _predict_seconds(tool: Tool, table: Table, rows: int) -> float:
    X = scale(table.X)
    model = tool.regressor("SVR").fit(X, scale(table.y))
    new = np.random.default_rng(0).choice(X, rows)
    return _least_seconds(lambda: model.predict(new))


def _least_seconds(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while sum(times) < 0.3 or (len(times) < 2 and sum(times) < 5):
        times.append(timeit.timeit(call, number=1))
    return min(times)


def _was_cut(run: Measurement) -> bool:
    return run.result is None or bool(np.isnan(run.result).any())


def _scores_at_small_c(bench: Bench, grid: Grid, table: Table, cells: int) -> NDArray[np.float64]:
    """Where LIBSVM was stuck on the first cells, the last ones can still be compared."""
    scores = np.full(cells, np.nan)
    if "C" in grid.axes:
        easy = replace(grid, axes=grid.axes | {"C": grid.axes["C"][-2:]})
        search = partial(run_search, LIBSVM, easy, table, bench.folds(table), bench.cap)
        found = bench.runners[LIBSVM].measure(search, bench.cap + _GRACE_SECONDS).result
        if found is not None:
            scores[-len(found) :] = found
    return scores


def _agreement(ours: NDArray[np.float64], reference: NDArray[np.float64]) -> str:
    gaps = np.abs(ours - reference)
    known = ~np.isnan(gaps)
    if not known.any():
        return "–"
    worst = np.nanargmax(gaps)
    notes = [] if known.all() else [f"{known.sum()} of {len(gaps)} cells"]
    if reference[worst] < 0:  # far below zero, R² magnifies any difference
        notes.append(f"where R² is {reference[worst]:.3g}")
    return f"{gaps[worst]:.0e}" + (f" ({'; '.join(notes)})" if notes else "")


def _standing(table: Table) -> str:
    return "tuned on" if table.name in TUNED_ON else "held out"


def _describe(table: Table) -> list[str]:
    return [f"{table.name} ({_standing(table)})", "{:,} × {}".format(*table.X.shape)]


WORK: dict[str, Callable[[Bench, Sequence[Table]], None]] = {
    **{name: partial(time_grid, grid=grid) for name, grid in GRIDS.items()},
    "fit": time_fit,
    "predict": time_predict,
    "threads": time_threads,
    "compile": time_compilation,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "work",
        nargs="*",
        default=list(WORK),
        help=f"any of {', '.join(WORK)}, or with its own tables: nu=boston,college",
    )
    parser.add_argument("--tables", nargs="+", default=DEFAULT_TABLES, metavar="NAME[:ROWS]")
    parser.add_argument("--folder", type=Path, help="more tables, as CSV files")
    parser.add_argument("--cap", type=float, default=300, help="seconds for a peer on one table")
    parser.add_argument(
        "--one-fold-above", type=int, default=4000, metavar="ROWS", help="for every tool alike"
    )
    options = parser.parse_args(arguments)

    plan = []
    for request in options.work:
        name, _, own_tables = request.partition("=")
        if name not in WORK:
            parser.error(f"no work '{name}'; choose from {', '.join(WORK)}")
        specs = own_tables.split(",") if own_tables else options.tables
        plan.append((name, [load_sized(spec, options.folder) for spec in specs]))
    grids = [GRIDS[name] for name, _ in plan if name in GRIDS]

    print_machine()
    with ExitStack() as stack:
        runners = {t: stack.enter_context(Runner(partial(warm_up, t, grids))) for t in TOOLS}
        bench = Bench(runners, options.cap, options.one_fold_above)
        for name, tables in plan:
            WORK[name](bench, tables)


if __name__ == "__main__":
    main()
