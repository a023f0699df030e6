"""One grid on one set of folds: its first cells, steps beyond its edges, then finer steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svrlab.models.catalogue import parameter_keys
from svrlab.models.table_model import TableModel
from svrlab.search.cross_validation import CellResult, CrossValidator
from svrlab.search.execution import Execution
from svrlab.search.grid import Grid, Position
from svrlab.search.selection import Array, Judge, first_best

Fold = tuple[NDArray[np.int64], NDArray[np.int64]]

OK = "ok"
OUT_OF_TIME = "out of time"
_WORTHWHILE_GAIN = 0.002  # of the loss; a step that gains less ends the walk
_SETTLED_GAIN = 0.005  # if four times the rows gain less, still more only confirm the winner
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
class Problem:
    """What one search works on."""

    model: TableModel
    grids: Sequence[Grid]  # each is walked on its own, and the best cell of all wins
    X: Array
    y: Array
    weight: Array | None
    folds: Sequence[Fold]
    judge: Judge


class Walk:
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

    def resume(self, execution: Execution, smaller: "Walk") -> None:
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
