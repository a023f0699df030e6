"""Which rows can be learned from, and their target, weight, group and time."""

import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrlab.data.categories import level_key
from svrlab.data.dates import looks_like_dates, read_dates
from svrlab.data.numbers import parse_numbers
from svrlab.data.table import Column, Table, count, fold, quote

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|totaal|somme|итого|合计|合計):?")
_MEAN = re.compile(r"(average|mean|mittelwert|moyenne):?")
_SUMMARY_ROWS = 3  # a total, a mean and so on, at the foot of a table


@dataclass(frozen=True)
class Rows:
    """The usable rows of one table."""

    table: Table
    numbers: NDArray[np.int64]  # among the source's data rows, from 1
    roles: dict[str, NDArray]  # "target", and those of "weight", "group", "time", "truth" in use
    notices: list[str]


def usable_rows(table: Table, positions: dict[str, int]) -> Rows:
    """`positions` gives the column of each role."""
    numbers = np.arange(1, len(table.cells) + 1)
    notices = []

    def leave_out(rows: NDArray[np.bool_], reason: str) -> None:
        nonlocal table, numbers
        if rows.any():
            notices.append(
                f"{table.source}: left out {count(int(rows.sum()), 'row')} {reason} "
                f"({table.locate(rows)})."
            )
            table, numbers = table.take(~rows), numbers[~rows]

    leave_out(summary_rows(table, positions["target"]), "that sums up the others")
    target = table.column(positions["target"])
    y = _read_target(target)
    leave_out(np.isnan(y), f"with no {quote(target.name)}")
    roles: dict[str, NDArray] = {"target": y[~np.isnan(y)]}
    for role, read in _READERS.items():
        if role in positions:
            roles[role] = read(table.column(positions[role]))
    if "weight" in roles:
        weightless = roles["weight"] == 0
        leave_out(weightless, "of weight 0")
        roles = {role: values[~weightless] for role, values in roles.items()}
    return Rows(table, numbers, roles, notices)


def summary_rows(table: Table, target: int | None) -> NDArray[np.bool_]:
    """Rows at the foot that are labelled as a total, or whose target is the sum of the others."""
    found = np.zeros(len(table.cells), dtype=bool)
    if len(found) <= _SUMMARY_ROWS:
        return found
    labels = list(takewhile(bool, (_label(table, -i) for i in range(1, _SUMMARY_ROWS + 1))))
    if labels:
        # 'Average' and 'Total' are also a grade and a brand, so a number has to agree.
        columns = [parse_numbers(table.column(i)).values for i in range(len(table.header))]
        for i, label in enumerate(labels, start=1):
            found[-i] = any(
                _agrees(label, values[-i], values[: -len(labels)]) for values in columns
            )
    if target is not None and not found[-1] and _ends_in_sum(table.column(target)):
        # 1, 1, 2, 4, 8 ends in its sum too, so another cell has to agree.
        others = [table.column(i) for i in range(len(table.header)) if i != target]
        found[-1] = any(_ends_in_sum(other) or _ends_in_only_gap(other) for other in others)
    return found


def _label(table: Table, row: int) -> str:
    """The cell that calls the row a total or a mean, if no other row has the like."""
    for position, cell in enumerate(table.cells.iloc[row]):
        label = fold(cell) if isinstance(cell, str) else ""
        is_label = _TOTAL.fullmatch(label) or _MEAN.fullmatch(label)
        if is_label and (table.column(position).written == cell.strip()).sum() == 1:
            return label
    return ""


def _agrees(label: str, value: float, above: NDArray[np.float64]) -> bool:
    above = above[np.isfinite(above)]
    if len(above) == 0:
        return False
    if _MEAN.fullmatch(label):
        return bool(abs(value - above.mean()) < 0.01 * above.std())
    # Earlier batches of the file may have added to it.
    return bool(
        value != 0 and (value > np.abs(above).sum() or np.isclose(value, above.sum(), 1e-3))
    )


def _ends_in_sum(column: Column) -> bool:
    values = parse_numbers(column).values
    above = values[:-1][np.isfinite(values[:-1])]
    return bool(np.count_nonzero(above) > 2 and np.isclose(values[-1], above.sum(), 1e-4, 0))


def _ends_in_only_gap(column: Column) -> bool:
    return np.flatnonzero(column.text == "").tolist() == [len(column.text) - 1]


def _read_target(column: Column) -> NDArray[np.float64]:
    numbers = parse_numbers(column)
    if numbers.stray.any() and np.isnan(numbers.values).all():
        raise column.error(
            f"is the target, but holds text such as {column.show(numbers.stray)}. "
            "Regression predicts a number: name a numeric column in data.target."
        )
    return numbers.checked()


def _refuse_blanks(column: Column, blank: NDArray[np.bool_], role: str) -> None:
    if blank.any():
        raise column.error(
            f"gives each row's {role}, but is blank in {count(int(blank.sum()), 'row')} "
            f"({column.table.locate(blank)}). Fill those cells in, or remove the rows."
        )


def _read_weight(column: Column) -> NDArray[np.float64]:
    weight = parse_numbers(column).checked()
    _refuse_blanks(column, np.isnan(weight), "weight")
    if (weight < 0).any():
        raise column.error(
            f"holds the weight {column.show(weight < 0)}. Weights must be 0 or more."
        )
    return weight


def _read_group(column: Column) -> NDArray[np.object_]:
    _refuse_blanks(column, (column.written == "").to_numpy(), "group")
    codes, distinct = pd.factorize(column.written)
    return np.array([level_key(text) for text in distinct.tolist()], dtype=object)[codes]


def _read_time(column: Column) -> NDArray[np.float64]:
    numbers = parse_numbers(column)
    if numbers.stray.any() and (looks_like_dates(column) or np.isnan(numbers.values).all()):
        time = read_dates(column, utc_offset=0).days
    else:
        time = numbers.checked()
    _refuse_blanks(column, np.isnan(time), "time")
    return time


def _read_truth(column: Column) -> NDArray[np.float64]:
    truth = parse_numbers(column).checked()
    _refuse_blanks(column, np.isnan(truth), "true value")
    return truth


_READERS = {"weight": _read_weight, "group": _read_group, "time": _read_time, "truth": _read_truth}
