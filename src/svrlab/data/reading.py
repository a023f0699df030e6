"""The one reader of files, for training and for prediction. Contents decide the format."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from svrlab.data.delimited import read_delimited
from svrlab.data.files import ZIP_SIGNATURE, Batches, Request, open_bytes, signature
from svrlab.data.layout import (
    HEAD_ROWS,
    NumberedRow,
    batch_rows,
    data_batches,
    find_header,
    lacks_names,
)
from svrlab.data.table import Table, check_width, fold, quote
from svrlab.errors import SvrlabError, suggest

_LIBSVM_LINE = re.compile(rb"^[-+.\deE]+([ \t]+(\d+|qid):[-+.\deE]+)+\s*(#.*)?$", re.MULTILINE)
_LIBSVM_BATCH = 10_000
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, CalamineError)


def read_batches(request: Request) -> Batches:
    """The file's rows, in batches of bounded size with the same header. There is at least one."""
    try:
        start = signature(request.path)
        if start.startswith(b"PAR1"):
            yield from _read_parquet(request)
        elif _is_workbook(request, start):
            yield from _read_workbook(request)
        elif _is_libsvm(request):
            yield from _read_libsvm(request)
        else:
            yield from read_delimited(request)
    except PermissionError:
        raise SvrlabError(
            f"{request.source} may not be read. Check its permissions, and close it elsewhere."
        ) from None
    except (*_DAMAGE, pa.ArrowException) as error:
        raise SvrlabError(
            f"{request.source} is damaged, cut short or locked ({error}). Save or copy it again."
        ) from None


def read_table(request: Request) -> Table:
    batches = list(read_batches(request))
    return replace(batches[0], cells=pd.concat([batch.cells for batch in batches]))


def _read_parquet(request: Request) -> Batches:
    with pq.ParquetFile(request.path, pre_buffer=False) as file:
        header = tuple(file.schema_arrow.names)
        check_width(request.source, len(header))
        request.check_size(cells=file.metadata.num_rows * len(header))
        table = Table(request.source, header, pd.DataFrame(), request.options)
        batches = file.iter_batches(batch_rows(len(header)))
        done = 0
        for batch in batches if file.metadata.num_rows else [file.schema_arrow.empty_table()]:
            columns = (pd.arrays.ArrowExtensionArray(column) for column in batch.columns)
            rows = np.arange(done + 1, done + len(batch) + 1)
            cells = pd.DataFrame(dict(enumerate(columns)), index=rows)
            done += len(batch)
            yield replace(table, cells=cells)


def _is_workbook(request: Request, start: bytes) -> bool:
    if not start.startswith(ZIP_SIGNATURE):
        return start.startswith(b"\xd0\xcf\x11\xe0")
    with zipfile.ZipFile(request.path) as archive:
        request.check_size(n_bytes=sum(member.file_size for member in archive.infolist()))
        return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def _sheet_rows(workbook: CalamineWorkbook, name: str) -> Iterator[NumberedRow]:
    sheet = workbook.get_sheet_by_name(name)
    if sheet.start is not None:
        for line, row in enumerate(sheet.iter_rows(), start=1):
            yield line, [_as_shown(cell) for cell in row]


def _as_shown(cell: Any) -> Any:
    """A workbook stores 7 as 7.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell


def _read_workbook(request: Request) -> Batches:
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
        cells = pd.DataFrame(batch.rows, batch.lines, range(len(header.names)), dtype=object)
        yield replace(table, cells=cells)


def _is_libsvm(request: Request) -> bool:
    with open_bytes(request) as stream:
        lines = [line.strip() for line in stream.read(2**16).splitlines()[:HEAD_ROWS]]
    # A row of zeros is written as its target alone.
    telling = (line for line in lines if not re.fullmatch(rb"#.*|[-+.\deE]*", line))
    return bool(_LIBSVM_LINE.match(b" ".join(next(telling, b"").split()[:2])))


def _read_libsvm(request: Request) -> Batches:
    """The columns are 'target' and, for each index i that occurs or is expected, 'xi'."""
    from sklearn.datasets import load_svmlight_file

    def parsed() -> Iterator[tuple[Any, Any, list[int]]]:
        with open_bytes(request) as stream:
            rows = ((i, row) for i, row in enumerate(stream, 1) if row.split(b"#")[0].strip())
            while batch := dict(islice(rows, _LIBSVM_BATCH)):
                try:
                    X, y = load_svmlight_file(BytesIO(b"".join(batch.values())), zero_based=True)
                except (ValueError, OverflowError) as error:
                    raise SvrlabError(
                        f"{request.source}: lines {min(batch)} to {max(batch)} are not all in "
                        f"LIBSVM's format ({error}). Write each as 'target index:value ...'."
                    ) from None
                yield X, y, list(batch)

    used = {int(name[1:]) for name in request.expected if re.fullmatch(r"x\d{1,9}", name)}
    n_rows = 0
    for X, y, _ in parsed():
        used.update(np.unique(X.indices).tolist())
        n_rows += len(y)
        check_width(request.source, len(used))
        request.check_size(cells=n_rows * len(used))
    indices = np.array(sorted(used))
    header = ("target", *(f"x{i}" for i in indices))
    table = Table(request.source, header, pd.DataFrame(), request.options, row_word="line")
    for X, y, lines in parsed():
        entries = X.tocoo()
        cells = np.zeros((len(y), len(header)))
        cells[:, 0] = y
        cells[entries.row, 1 + np.searchsorted(indices, entries.col)] = entries.data
        yield replace(table, cells=pd.DataFrame(cells, index=lines))
