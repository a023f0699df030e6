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
    grids: Sequence[Grid]  # each is walked on its own, and the best cell of all wins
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
    is_automatic = any(grid.is_automatic for grid in problem.grids)
    sizes = _subsample_sizes(n_rows) if narrow and is_automatic else []
    earlier: list[Trial] = []
    last: list[_Walk] = []
    for size in [*sizes, n_rows]:
        sample = replace(problem, folds=thinned(problem.folds, size, seed))
        walks = _walk_all(sample, size, last, execution)
        if not any(walk.found for walk in walks):
            if not (last and execution.is_overdue()):
                raise UnfittableError(f"no cell could be used ({_trials(walks)[0].status})")
            earlier += _trials(walks)
            break
        earlier += _trials(last)
        last = walks

    places = [(walk, position) for walk in last for position in walk.trials]
    chosen = first_best([trial.loss for trial in _trials(last)])
    walk, position = places[chosen]
    trials = [*earlier, *_trials(last)]
    notices = walk.grid.edge_notices(position) + _trouble(trials)
    if one_standard_error:
        chosen = _simplest(_trials(last), problem.judge.standard_error(walk.held_out[position]))
        walk, position = places[chosen]
    if sizes:
        counts = " and ".join(f"{size:,}" for size in sizes)
        notices.append(
            f"The grid was narrowed on subsamples of {counts} rows before the full fits. "
            "narrow=false searches all of it on all rows."
        )
    return Search(
        trials, len(earlier) + chosen, walk.held_out[position], walk.grid.searched(), notices
    )


def _walk_all(
    problem: Problem, n_rows: int, smaller: list["_Walk"], execution: Execution
) -> list["_Walk"]:
    """Each grid from its start or, given walks on a smaller subsample, from their winners."""
    walks: list[_Walk] = []
    if smaller:
        # The best first, in case the time runs out.
        for earlier in sorted(smaller, key=lambda walk: walk.trials[walk.best].loss):
            if earlier.found:
                walks.append(_Walk(problem, earlier.grid, n_rows))
                walks[-1].resume(execution, earlier)
        return walks
    for grid in problem.grids:
        walks.append(_Walk(problem, grid, n_rows))
        if execution.deadline is not None and not any(walk.found for walk in walks):
            # However short the budget, there is one cell to return.
            walks[-1].try_middle(replace(execution, deadline=None))
        walks[-1].start(execution)
    return walks


def _trials(walks: Sequence["_Walk"]) -> list[Trial]:
    return [trial for walk in walks for trial in walk.trials.values()]


def _simplest(trials: Sequence[Trial], margin: float) -> int:
    """The one-standard-error rule. At equal size, more regularisation is simpler."""
    complexities = [(t.size or 0, -t.cell.get("alpha", 0), t.cell.get("C", 0)) for t in trials]
    return simplest_within([trial.loss for trial in trials], complexities, margin)


class _Walk:
    """The cells of one grid, tried on one set of folds."""

    def __init__(self, problem: Problem, grid: Grid, n_rows: int) -> None:
        self.problem, self.grid, self.n_rows = problem, grid, n_rows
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

    def try_middle(self, execution: Execution) -> None:
        first = self.grid.first()
        with self._validator(execution) as validator:
            self._try(validator, [first[len(first) // 2]])

    def start(self, execution: Execution) -> None:
        with self._validator(execution) as validator:
            self._try(validator, self.grid.first())
            if self.grid.is_automatic and self.found:
                self._climb(validator, self.best, fine=False)
                self._climb(validator, self.best, fine=True)

    def resume(self, execution: Execution, smaller: "_Walk") -> None:
        """From the winner on a smaller subsample."""
        with self._validator(execution) as validator:
            if smaller.settled or self.n_rows > _MOST_ROWS_TO_WALK:
                self._try(validator, [smaller.best])
                self.settled = True
            else:
                self._climb(validator, smaller.best, fine=True)
                inherited, found = self.trials[smaller.best].loss, self.trials[self.best].loss
                self.settled = found > inherited * (1 - _SETTLED_GAIN)

    def _validator(self, execution: Execution) -> CrossValidator:
        p = self.problem
        return CrossValidator(
            p.model, p.X, p.y, p.folds, sample_weight=p.weight, execution=execution
        )

    def _climb(self, validator: CrossValidator, centre: Position, *, fine: bool) -> None:
        while True:
            self._try(validator, self.grid.around(centre, fine=fine))
            before, centre = self.trials[centre].loss, self.best
            if not self.trials[centre].loss < before * (1 - _WORTHWHILE_GAIN):
                return

    def _try(self, validator: CrossValidator, positions: Sequence[Position]) -> None:
        cells = {p: self.grid.cell(p) for p in positions if p not in self.trials}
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
