"""Excel and OpenDocument workbooks."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, MergedCellsNotSupported

from svrlab.data.files import ZIP_SIGNATURE, Batches, Request
from svrlab.data.layout import (
    HEAD_ROWS,
    NumberedRow,
    data_batches,
    find_header,
    lacks_names,
)
from svrlab.data.table import Table, check_width, fold, quote
from svrlab.errors import SvrlabError, suggest


def is_workbook(request: Request, start: bytes) -> bool:
    if not start.startswith(ZIP_SIGNATURE):
        return start.startswith(b"\xd0\xcf\x11\xe0")
    with zipfile.ZipFile(request.path) as archive:
        request.check_size(n_bytes=sum(member.file_size for member in archive.infolist()))
        return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def _sheet_rows(workbook: CalamineWorkbook, name: str) -> Iterator[NumberedRow]:
    """A cell that is merged over several rows of one column holds its value in each of them."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.start is None:
        return
    merges_from = defaultdict(list)
    for (top, left), (bottom, right) in merged:
        if left == right:
            merges_from[top].append((left - sheet.start[1], bottom))
    open_merges: dict[int, tuple[int, Any]] = {}  # column -> the last row, and the value
    for index, row in enumerate(sheet.iter_rows()):
        cells = [_as_shown(cell) for cell in row]
        for column, (bottom, value) in open_merges.items():
            if index <= bottom:
                cells[column] = value
        for column, bottom in merges_from.get(index, ()):
            if 0 <= column < len(cells):
                open_merges[column] = bottom, cells[column]
        yield index + 1, cells


def _as_shown(cell: Any) -> Any:
    """A workbook stores 7 as 7.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell


def read_workbook(request: Request) -> Batches:
    options = request.options
    with request.path.open("rb") as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
    names = workbook.sheet_names
    if options.sheet is not None:
        names = [name for name in names if fold(name) == fold(options.sheet)]
        if not names:
            raise SvrlabError(
                f"{request.source} has no sheet {quote(options.sheet)} (data.sheet). "
                f"{suggest(options.sheet, workbook.sheet_names)}"
            )
    headers, rows = {}, {}
    for name in names:
        rest = _sheet_rows(workbook, name)
        head = list(islice(rest, HEAD_ROWS + (options.header_line or 0)))
        if header := find_header(head, request.expected, options):
            headers[name], rows[name] = header, chain(head, rest)
    if not headers:
        raise request.empty_error()
    chosen = max(headers, key=lambda name: headers[name].fit.expected_names)
    header = headers[chosen]
    rivals = [name for name in headers if headers[name].fit[0] == header.fit[0]]
    if len(rivals) > 1 and header.fit.expected_names:
        raise SvrlabError(
            f"{request.source} has several sheets with the columns needed: "
            f"{', '.join(map(quote, rivals))}. Choose one, as in data.sheet={quote(chosen)}."
        )
    if len(headers) > 1:
        request.notices.append(f"{request.source}: read the sheet {quote(chosen)}.")
    if lacks_names(header, options):
        raise request.unnamed_error(header.line)
    check_width(request.source, len(header.names))
    table = Table(request.source, tuple(header.names), pd.DataFrame(), options)
    for batch in data_batches(rows[chosen], header, request.source, options, request.notices):
        cells = np.array(batch.cells, dtype=object).reshape(-1, len(header.names))
        yield replace(table, cells=pd.DataFrame(cells, index=batch.lines, dtype=object))
