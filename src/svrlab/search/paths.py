"""From the cells of a grid to paths, the unit of work for threads, checkpoints and Dask."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, TypeVar

from sklearn.base import clone

from svrlab.models.path import Cell

Fitted = TypeVar("Fitted")


@dataclass(frozen=True, eq=False)
class CellGroup:
    """Cells that differ only in some parameters."""

    shared: Cell
    cells: list[Cell]  # the parameters that differ
    positions: list[int]  # of the cells, in the sequence they were taken from


def group_cells(cells: Sequence[Cell], may_differ: Collection[str]) -> list[CellGroup]:
    """Group the cells that agree on every other parameter, in order of first appearance."""
    groups: dict[Hashable, CellGroup] = {}
    for position, cell in enumerate(cells):
        shared = {name: value for name, value in cell.items() if name not in may_differ}
        key = frozenset((name, _identity(value)) for name, value in shared.items())
        group = groups.setdefault(key, CellGroup(shared, [], []))
        group.cells.append({name: value for name, value in cell.items() if name in may_differ})
        group.positions.append(position)
    return list(groups.values())


def _identity(value: Any) -> Hashable:
    # The type counts: to scikit-learn, 1 can be a count where 1.0 is a share.
    return (type(value), value) if isinstance(value, Number | str) else id(value)


def configured(estimator: Any, parameters: Cell) -> Any:
    """An unfitted copy of the estimator. Parameters may be estimators, so they are copied too."""
    return clone(estimator).set_params(**clone(dict(parameters), safe=False))


def fit_sparing_failures(
    fit: Callable[[Sequence[Cell]], Sequence[Fitted]], cells: Sequence[Cell]
) -> list[Fitted | Exception]:
    """Fit the cells together. If that fails, halve the path until the cells at fault are alone."""
    try:
        return list(fit(cells))
    except Exception as error:
        if len(cells) == 1:
            return [error]
    middle = len(cells) // 2
    return fit_sparing_failures(fit, cells[:middle]) + fit_sparing_failures(fit, cells[middle:])
