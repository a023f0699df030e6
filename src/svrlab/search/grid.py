"""A grid of given and automatic axes, and the cells to try next."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod
from numbers import Real
from typing import Any

from svrlab.search.axes import Ladder

_COUNTS = ("degree", "basis_degree", "n_neighbors")  # these end at 1; others end at 0

Position = tuple[int, ...]  # a cell, as an index into each axis


@dataclass(frozen=True)
class Grid:
    """A list is an axis that the user gave, and is searched exactly."""

    axes: Mapping[str, Ladder | list[Any]]
    held: Mapping[str, int] = field(default_factory=dict)  # given axes kept at one index

    @property
    def is_automatic(self) -> bool:
        return any(isinstance(axis, Ladder) for axis in self.axes.values())

    def cell(self, position: Position) -> dict[str, Any]:
        return {
            name: _values(axis)[index]
            for (name, axis), index in zip(self.axes.items(), position, strict=True)
        }

    def searched(self) -> list[str]:
        return [name for name, axis in self.axes.items() if len(_values(axis)) > 1]

    def first(self) -> list[Position]:
        return list(product(*map(self._start, self.axes)))

    def first_size(self) -> int:
        return prod(len(self._start(name)) for name in self.axes)

    def around(self, centre: Position, *, fine: bool) -> list[Position]:
        """A box over the coupled axes, and one step at a time along the others.

        The box follows the ridge along which a larger C makes up for a smaller gamma.
        """
        box: list[list[int]] = []
        lines: list[Position] = []
        for k, ((name, axis), here) in enumerate(zip(self.axes.items(), centre, strict=True)):
            near = [here] if name in self.held else list(range(len(_values(axis))))
            if isinstance(axis, Ladder):
                step = 1 if fine else axis.stride
                steps = range(-axis.reach, axis.reach + 1)
                near = sorted({min(max(here + s * step, 0), near[-1]) for s in steps})
            coupled = isinstance(axis, Ladder) and axis.coupled
            box.append(near if coupled else [here])
            lines += [] if coupled else [(*centre[:k], i, *centre[k + 1 :]) for i in near]
        return list(dict.fromkeys([centre, *product(*box), *lines]))

    def edge_notices(self, position: Position) -> list[str]:
        """Where a better value may lie beyond what was searched."""
        notices = []
        for (name, axis), index in zip(self.axes.items(), position, strict=True):
            values = _values(axis)
            value = values[index]
            if isinstance(axis, Ladder):
                if axis.cut and index == len(values) - 1:
                    notices.append(f"{name} stops at {value}: {axis.cut}.")
            elif len(values) > 1 and all(_is_number(v) for v in values):
                side = {max(values): "largest", min(values): "smallest"}.get(value)
                if side and value != (1 if name in _COUNTS else 0):
                    notices.append(
                        f"The best {name}, {value:g}, is the {side} in its grid: a better one may "
                        "lie beyond that edge. Widen the grid to see."
                    )
        return notices

    def _start(self, name: str) -> tuple[int, ...]:
        axis = self.axes[name]
        if isinstance(axis, Ladder):
            return axis.start
        return (self.held[name],) if name in self.held else tuple(range(len(axis)))


def _values(axis: Ladder | list[Any]) -> list[Any] | tuple[Any, ...]:
    return axis.values if isinstance(axis, Ladder) else axis


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
