"""The search for one model: its grids walked on growing subsamples, and the choice of a cell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svrlab.search.execution import Execution
from svrlab.search.selection import Array, first_best, simplest_within
from svrlab.search.walk import OK, OUT_OF_TIME, Fold, Problem, Trial, Walk

_FIRST_SUBSAMPLE = 3_000
_SUBSAMPLE_GROWTH = 4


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


def tune(
    problem: Problem, execution: Execution, *, narrow: bool, one_standard_error: bool, seed: int
) -> Search:
    """Search on growing subsamples of each fold's training rows, ending with all of them."""
    n_rows = max(len(train) for train, _ in problem.folds)
    is_automatic = any(grid.is_automatic for grid in problem.grids)
    sizes = _subsample_sizes(n_rows) if narrow and is_automatic else []
    earlier: list[Trial] = []
    last: list[Walk] = []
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
    searched = dict.fromkeys(name for grid in problem.grids for name in grid.searched())
    return Search(trials, len(earlier) + chosen, walk.held_out[position], list(searched), notices)


def _walk_all(
    problem: Problem, n_rows: int, smaller: list[Walk], execution: Execution
) -> list[Walk]:
    """Each grid from its start or, given walks on a smaller subsample, from their winners."""
    if smaller:
        earlier = _best_first(smaller)
        walks = [Walk(problem, walk.grid, n_rows) for walk in earlier]
        for walk, before in zip(walks, earlier, strict=True):
            walk.resume(execution, before)
        return walks

    walks = [Walk(problem, grid, n_rows) for grid in problem.grids]
    if execution.deadline is not None:
        # However short the budget, there is one cell to return, and then one for each grid.
        for walk in walks:
            found = any(other.found for other in walks)
            walk.try_middle(execution if found else replace(execution, deadline=None))
    for walk in [*_best_first(walks), *(walk for walk in walks if not walk.found)]:
        walk.start(execution)
    return walks


def _best_first(walks: Sequence[Walk]) -> list[Walk]:
    """Those with a usable cell, in the order to follow in case the time runs out."""
    return sorted((w for w in walks if w.found), key=lambda walk: walk.trials[walk.best].loss)


def _trials(walks: Sequence[Walk]) -> list[Trial]:
    return [trial for walk in walks for trial in walk.trials.values()]


def _simplest(trials: Sequence[Trial], margin: float) -> int:
    """The one-standard-error rule. At equal size, more regularisation is simpler."""
    complexities = [(t.size or 0, -t.cell.get("alpha", 0), t.cell.get("C", 0)) for t in trials]
    return simplest_within([trial.loss for trial in trials], complexities, margin)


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
