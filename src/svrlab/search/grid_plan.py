"""Sorts a grid's candidates by the work that they can share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import clone

from svrlab.errors import SvrlabError, suggest
from svrlab.models.path import Cell, PathEstimator
from svrlab.search.libsvm import path_estimator
from svrlab.search.paths import configured, group_cells
from svrlab.search.wrappers import find_core


@dataclass(frozen=True, eq=False)
class PathPlan:
    regressor: PathEstimator
    cells: list[Cell]  # in the regressor's own names
    candidates: list[int]


@dataclass(frozen=True)
class Preprocessing:
    """Candidates that differ only in the regressor's parameters."""

    estimator: Any
    paths: list[PathPlan]


@dataclass(frozen=True)
class GridPlan:
    accelerated: list[Preprocessing] = field(default_factory=list)
    ordinary: list[int] = field(default_factory=list)


def plan_grid(estimator: Any, candidates: Sequence[Cell]) -> GridPlan:
    plan = GridPlan()
    names = {name for candidate in candidates for name in candidate}
    structural = {
        name for cell in candidates for name, value in cell.items() if _is_structural(value)
    }
    if getattr(find_core(estimator).regressor, "kernel", None) == "precomputed":
        structural |= {name for name in names if name.endswith("kernel")}
    for layout in group_cells(candidates, names - structural):
        for example in {frozenset(cell): cell for cell in layout.cells}.values():
            _refuse_misspelt_names(estimator, {**layout.shared, **example})
        laid_out = configured(estimator, layout.shared)
        core = find_core(laid_out)
        regressor = path_estimator(core.regressor)
        if regressor is None:
            plan.ordinary.extend(layout.positions)
            continue
        own_names = {name for name in names if name.startswith(core.prefix)}
        for setting in group_cells(layout.cells, own_names):
            cells = [
                {name.removeprefix(core.prefix): value for name, value in cell.items()}
                for cell in setting.cells
            ]
            paths = [
                PathPlan(
                    configured(regressor, group.shared),
                    group.cells,
                    [layout.positions[setting.positions[index]] for index in group.positions],
                )
                for group in group_cells(cells, regressor.path_parameters())
            ]
            plan.accelerated.append(Preprocessing(configured(laid_out, setting.shared), paths))
    return plan


def _is_structural(value: Any) -> bool:
    """Whether the value may swap a step, or change how the rows are split."""
    if isinstance(value, str):
        return value in ("passthrough", "precomputed")
    return value is None or isinstance(value, list) or hasattr(value, "fit")


def _refuse_misspelt_names(estimator: Any, candidate: Cell) -> None:
    # The estimator decides what is valid: some take more names than get_params lists.
    trial = clone(estimator)
    try:
        trial.set_params(**clone(dict(candidate), safe=False))
    except ValueError as error:
        valid = trial.get_params()
        unknown = [name for name in candidate if name not in valid]
        if not unknown:
            raise
        # A bare 'C' is nearer to 'svr__C' than its spelling says.
        nested = [name for name in valid if name.endswith(f"__{unknown[0]}")]
        advice = f"Did you mean '{nested[0]}'?" if nested else suggest(unknown[0], valid)
        raise SvrlabError(
            f"Invalid parameter '{unknown[0]}' for estimator {type(estimator).__name__} "
            f"in param_grid. {advice}"
        ) from error
