"""Writing the input's rows, batch by batch, with the predictions beside them."""

import csv
import gzip
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from svrlab.data.numbers import uses_decimal_comma
from svrlab.data.table import Table, as_text
from svrlab.errors import SvrlabError

_EXCEL_ROWS = 1_048_576
_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".zip", ".bz2", ".xz", ".zst", ".json", ".skops")
# What a sheet can hold as a number and still show as it was written, unlike 007.
_SHEET_NUMBER = re.compile(r"-?(?=.{1,15}$)(0|[1-9][0-9]*)(?P<fraction>\.[0-9]+)?")
_FORMULA = r"[=@]|[-+].*[(|!]"


@dataclass(frozen=True)
class Output:
    table: Table
    header: list[str]  # the input's names, then those of `added`
    added: pd.DataFrame


def check_format(path: Path) -> None:
    if path.suffix.lower() in _UNWRITTEN:
        raise SvrlabError(
            f"{path}: predictions are written as .csv, .tsv, .csv.gz, .parquet or .xlsx."
        )


def write_outputs(outputs: Iterable[Output], stream: IO[bytes], path: Path | None) -> None:
    """The format follows the file's name; without a file it is CSV."""
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]] if path else []
    batches = iter(outputs)
    if suffixes[-1:] == [".parquet"]:
        _write_parquet(batches, stream)
    elif suffixes[-1:] == [".xlsx"]:
        _write_workbook(batches, stream)
    elif suffixes[-1:] == [".gz"]:
        with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
            packed.writelines(_delimited(batches, suffixes[0]))
    else:
        stream.writelines(_delimited(batches, "".join(suffixes[-1:])))


def _delimited(outputs: Iterator[Output], suffix: str) -> Iterator[bytes]:
    """Written as the input was, so that it opens wherever the input did."""
    first = next(outputs)
    separator = first.table.separator or ","
    if suffix == ".tsv":
        separator = "\t"
    elif separator == " " or (suffix == ".csv" and separator == "\t"):
        separator = ","
    decimal_comma = uses_decimal_comma(first.table)
    # A text file's cells stay as they are. Text from a workbook must not become a formula.
    was_text = first.table.is_text

    def as_fields(cells: pd.Series) -> list[str]:
        text = as_text(cells)
        if not was_text:
            text = text.mask(text.str.match(_FORMULA), "'" + text)
        return list(text.tolist())

    def as_bytes(rows: Iterable[Iterable[str]]) -> bytes:
        buffer = StringIO()
        csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows(rows)
        return buffer.getvalue().encode()

    if first.table.needs_bom and suffix:
        yield "\ufeff".encode()
    yield as_bytes([as_fields(pd.Series(first.header))])
    for output in chain([first], outputs):
        columns = [as_fields(cells) for _, cells in output.table.cells.items()]
        for _, values in output.added.items():
            text = as_text(values)
            columns.append((text.str.replace(".", ",") if decimal_comma else text).tolist())
        yield as_bytes(zip(*columns, strict=True))


def _write_parquet(outputs: Iterator[Output], stream: IO[bytes]) -> None:
    def as_arrow(output: Output) -> pa.Table:
        columns = [
            pa.array(as_text(cells) if cells.dtype == object else cells)
            for _, cells in chain(output.table.cells.items(), output.added.items())
        ]
        return pa.table(columns, names=output.header)

    first = as_arrow(next(outputs))
    with pq.ParquetWriter(stream, first.schema) as writer:
        for table in chain([first], map(as_arrow, outputs)):
            writer.write_table(table)


def _write_workbook(outputs: Iterator[Output], stream: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("predictions")

    def as_cell(value: Any, was_text: bool = False) -> Any:
        if value is None or value is pd.NA or value != value or value == "":
            return None
        if was_text and isinstance(value, str) and (number := _SHEET_NUMBER.fullmatch(value)):
            cell = WriteOnlyCell(sheet, float(value))
            cell.number_format = "0" + re.sub(r"\d", "0", number["fraction"] or "")
            return cell
        has_zone = isinstance(value, datetime | time) and value.tzinfo is not None
        if isinstance(value, int | float | date | time | timedelta) and not has_zone:
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", str(value)))
        cell.data_type = "s"  # never a formula
        return cell

    n_rows = 1
    try:
        for output in outputs:
            if n_rows == 1:
                sheet.append([as_cell(name) for name in output.header])
            n_rows += len(output.added)
            if n_rows > _EXCEL_ROWS:
                raise SvrlabError(f"A sheet holds {_EXCEL_ROWS:,} rows. Write a .csv or .parquet.")
            columns = chain(output.table.cells.items(), output.added.items())
            for row in zip(*(cells.tolist() for _, cells in columns), strict=True):
                sheet.append([as_cell(value, output.table.is_text) for value in row])
    finally:
        workbook.save(stream)  # which alone removes openpyxl's temporary file
