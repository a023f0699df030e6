"""The search for one model: a first grid, steps beyond its edges, then finer steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svrlab.models.catalogue import parameter_keys
from svrlab.models.table_model import TableModel
from svrlab.search.cross_validation import CellResult, CrossValidator
from svrlab.search.execution import Execution
from svrlab.search.grid import Grid, Position
from svrlab.search.selection import Array, Judge, first_best, simplest_within

Fold = tuple[NDArray[np.int64], NDArray[np.int64]]

OK = "ok"
OUT_OF_TIME = "out of time"
_WORTHWHILE_GAIN = 0.002  # of the loss; a step that gains less ends the walk
_SETTLED_GAIN = 0.005  # if four times the rows gain less, still more only confirm the winner
_FIRST_SUBSAMPLE = 3_000
_SUBSAMPLE_GROWTH = 4
_MOST_ROWS_TO_WALK = 50_000  # larger folds only confirm the winner of the subsamples


@dataclass(frozen=True)
class Trial:
    """One cell, cross-validated."""

    cell: dict[str, Any]
    n_rows: int  # in the largest fold that it was fitted on
    status: str
    scores: dict[str, float]
    loss: float  # infinite unless the status is OK, so that no other cell can win
    size: float | None


@dataclass(frozen=True)
class Search:
    trials: list[Trial]
    chosen: int
    held_out: Array  # the chosen cell's predictions for the folds' validation rows
    searched: list[str]  # the parameters that had more than one value
    notices: list[str]

    @property
    def winner(self) -> Trial:
        return self.trials[self.chosen]

    @property
    def lowest_loss(self) -> float:
        """The winner's, unless the one-standard-error rule chose a simpler cell."""
        return min(trial.loss for trial in self.trials if trial.n_rows == self.winner.n_rows)

    @property
    def partial(self) -> bool:
        return any(trial.status == OUT_OF_TIME for trial in self.trials)


class UnfittableError(Exception):
    """Why one model cannot be fitted. The other models go on."""


@dataclass(frozen=True)
class Problem:
    """What one search works on."""

    model: TableModel
    grid: Grid
    X: Array
    y: Array
    weight: Array | None
    folds: Sequence[Fold]
    judge: Judge


def tune(
    problem: Problem, execution: Execution, *, narrow: bool, one_standard_error: bool, seed: int
) -> Search:
    """Search on growing subsamples of each fold's training rows, ending with all of them."""
    n_rows = max(len(train) for train, _ in problem.folds)
    sizes = _subsample_sizes(n_rows) if narrow and problem.grid.is_automatic else []
    earlier: list[Trial] = []
    last: _Walk | None = None
    for size in [*sizes, n_rows]:
        walk = _Walk(replace(problem, folds=thinned(problem.folds, size, seed)), size)
        walk.run(execution, last)
        if last and not walk.found and execution.is_overdue():
            earlier += walk.trials.values()
            break
        if not walk.found:
            raise UnfittableError(f"no cell could be used ({walk.trials[walk.best].status})")
        earlier += last.trials.values() if last else []
        last = walk
    assert last is not None

    chosen = last.simplest() if one_standard_error else last.best
    trials = [*earlier, *last.trials.values()]
    notices = problem.grid.edge_notices(chosen) + _trouble(trials)
    if sizes:
        counts = " and ".join(f"{size:,}" for size in sizes)
        notices.append(
            f"The grid was narrowed on subsamples of {counts} rows before the full fits. "
            "narrow=false searches all of it on all rows."
        )
    index = len(earlier) + list(last.trials).index(chosen)
    return Search(trials, index, last.held_out[chosen], problem.grid.searched(), notices)


class _Walk:
    """The cells tried on one set of folds."""

    def __init__(self, problem: Problem, n_rows: int) -> None:
        self.problem, self.n_rows = problem, n_rows
        self.keys = parameter_keys(problem.model)
        self.trials: dict[Position, Trial] = {}
        self.held_out: dict[Position, Array] = {}
        self.settled = False  # more rows no longer move the winner

    @property
    def found(self) -> bool:
        return bool(self.held_out)

    @property
    def best(self) -> Position:
        return list(self.trials)[first_best([trial.loss for trial in self.trials.values()])]

    def run(self, execution: Execution, smaller: "_Walk | None") -> None:
        """From the first grid, or from the winner on a smaller subsample."""
        grid = self.problem.grid
        if smaller is None and execution.deadline is not None:
            # However short the budget, there is one cell to return.
            with self._validator(replace(execution, deadline=None)) as validator:
                self._try(validator, [grid.first()[len(grid.first()) // 2]])
        with self._validator(execution) as validator:
            if smaller is None:
                self._try(validator, grid.first())
                if grid.is_automatic and self.found:
                    self._climb(validator, self.best, fine=False)
                    self._climb(validator, self.best, fine=True)
            elif smaller.settled or self.n_rows > _MOST_ROWS_TO_WALK:
                self._try(validator, [smaller.best])
                self.settled = True
            else:
                self._climb(validator, smaller.best, fine=True)
                inherited, found = self.trials[smaller.best].loss, self.trials[self.best].loss
                self.settled = found > inherited * (1 - _SETTLED_GAIN)

    def simplest(self) -> Position:
        """The one-standard-error rule."""
        trials = self.trials.values()
        margin = self.problem.judge.standard_error(self.held_out[self.best])
        # At equal size, more regularisation is simpler.
        complexities = [(t.size or 0, -t.cell.get("alpha", 0), t.cell.get("C", 0)) for t in trials]
        return list(self.trials)[simplest_within([t.loss for t in trials], complexities, margin)]

    def _validator(self, execution: Execution) -> CrossValidator:
        p = self.problem
        return CrossValidator(
            p.model, p.X, p.y, p.folds, sample_weight=p.weight, execution=execution
        )

    def _climb(self, validator: CrossValidator, centre: Position, *, fine: bool) -> None:
        while True:
            self._try(validator, self.problem.grid.around(centre, fine=fine))
            before, centre = self.trials[centre].loss, self.best
            if not self.trials[centre].loss < before * (1 - _WORTHWHILE_GAIN):
                return

    def _try(self, validator: CrossValidator, positions: Sequence[Position]) -> None:
        cells = {p: self.problem.grid.cell(p) for p in positions if p not in self.trials}
        if not cells:
            return
        keyed = [{self.keys[name]: v for name, v in cell.items()} for cell in cells.values()]
        for (position, cell), result in zip(cells.items(), validator.evaluate(keyed), strict=True):
            status, scores, loss = _status(result), {}, inf
            if result.predictions:
                held_out = np.concatenate(result.predictions)
                scores = self.problem.judge.scores(held_out)
                if status == OK:
                    loss = self.problem.judge.loss(scores)
                    if loss < inf:
                        self.held_out[position] = held_out
                    else:
                        status = f"failed: its {self.problem.judge.metric} is not a finite number"
            self.trials[position] = Trial(cell, self.n_rows, status, scores, loss, result.size)


def _status(result: CellResult) -> str:
    if result.error is not None:
        return f"failed: {result.error}"
    if not result.finished:
        return OUT_OF_TIME
    return OK if result.converged else "not converged"


def _subsample_sizes(n_rows: int) -> list[int]:
    sizes = [_FIRST_SUBSAMPLE * _SUBSAMPLE_GROWTH**k for k in range(3)]
    return [size for size in sizes if 2 * size <= n_rows]


def thinned(folds: Sequence[Fold], size: int, seed: int) -> list[Fold]:
    """The same validation rows, so that groups and time order hold and scores compare."""
    rng = np.random.default_rng(seed)
    return [
        (np.sort(rng.choice(train, size, replace=False)) if size < len(train) else train, held)
        for train, held in folds
    ]


def _trouble(trials: Sequence[Trial]) -> list[str]:
    by_status: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial.status not in (OK, OUT_OF_TIME):
            by_status.setdefault(trial.status, []).append(trial)
    notices = []
    for status, group in by_status.items():
        cells = "; ".join(", ".join(f"{k}={v}" for k, v in t.cell.items()) for t in group[:3])
        more = f" and {len(group) - 3} more" if len(group) > 3 else ""
        notices.append(f"Left out of the search ({status}): {cells}{more}.")
    return notices
