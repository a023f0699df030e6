"""CSV files that repeat byte for byte, and in which no text is taken for a formula."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from svrlab.reporting.metrics import rounded

_FORMULA_STARTS = ("=", "+", "-", "@")
_ROW_DIGITS = 8


def write_table(columns: Mapping[Any, list[Any]], path: Path) -> None:
    """Write a small table, whose cells may be of any type."""
    safe = {
        _cell(name): pd.Series([_cell(value) for value in values], dtype=object)
        for name, values in columns.items()
    }
    pd.DataFrame(safe).to_csv(path, index=False, lineterminator="\n", encoding="utf-8")


def write_rows(rows: pd.DataFrame, path: Path) -> None:
    """Write a table with a line for each row of the data, which holds none of the user's text.

    Arrow does it ten times faster than pandas. Computed values are rounded to one number of
    decimals, so that a residual that is only rounding noise becomes zero on every machine.
    """
    decimals = _decimals(rows["actual"].to_numpy(dtype=float))
    columns = {
        name: column.round(decimals) + 0.0
        if column.dtype.kind == "f" and name not in ("actual", "x")
        else column
        for name, column in rows.items()
    }
    table = pa.table({name: pa.array(column, from_pandas=True) for name, column in columns.items()})
    with path.open("wb") as file:
        file.write(f"{','.join(table.column_names)}\n".encode())
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        pyarrow.csv.write_csv(table, file, options)


def _decimals(actual: np.ndarray) -> int:
    """Enough for the spread of a target far from zero, and for the small values of a skewed one."""
    scales = [scale for scale in (np.std(actual), np.median(np.abs(actual))) if scale > 0]
    return _ROW_DIGITS - math.floor(math.log10(min(scales, default=1.0)))


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return rounded(value)
