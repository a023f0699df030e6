"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from io import TextIOWrapper
from itertools import chain, islice

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa

from svrlab.data.files import Batches, Request, open_bytes
from svrlab.data.layout import (
    HEAD_ROWS,
    Batch,
    Header,
    NumberedRow,
    data_batches,
    find_header,
    lacks_names,
)
from svrlab.data.table import TEXT, Table, check_width
from svrlab.errors import SvrlabError

_BLOCK = 2**20  # bytes; also about the longest line
_SEPARATORS = "\t;|, "  # on a tie the first wins, since commas and spaces also occur inside cells
# With more code pages to choose from, a few accents among many digits are often misjudged.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True)
class _Survey:
    encoding: str
    n_lines: int


def read_delimited(request: Request) -> Batches:
    survey = _survey(request)
    doubt = ""
    if not survey.encoding.startswith("utf") and not request.options.encoding:
        doubt = (
            f"{request.source} is not Unicode, and was read as {survey.encoding}. "
            "If its letters look wrong, set data.encoding."
        )
        request.notices.append(doubt)
    with open_bytes(request) as stream, TextIOWrapper(stream, survey.encoding, newline="") as text:
        try:
            head = list(islice(text, HEAD_ROWS + (request.options.header_line or 0)))
            is_plain = survey.encoding in ("utf_8", "utf-8") and "\ufeff" not in "".join(head[:1])
            head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
            separator, header = _find_layout(head, request)
            check_width(request.source, len(header.names))
            request.check_size(cells=survey.n_lines * len(header.names))
            rows = _rows(chain(head, text), separator, _pads_cells(head, separator), request.source)
            table = Table(
                request.source,
                tuple(header.names),
                pd.DataFrame(),
                request.options,
                row_word="line",
                separator=separator,
                needs_bom=not is_plain,
                encoding_doubt=doubt,
            )
            for batch in data_batches(
                rows, header, request.source, request.options, request.notices
            ):
                yield replace(table, cells=_text_cells(batch, len(header.names)))
        except UnicodeError:
            raise _encoding_error(request) from None


def _encoding_error(request: Request) -> SvrlabError:
    return SvrlabError(
        f"{request.source} is not text in {request.options.encoding or 'a usual encoding'}. Save "
        "it as CSV UTF-8, or name its encoding, as in data.encoding=cp1251."
    )


def _survey(request: Request) -> _Survey:
    """One quick pass over the bytes, so that a file past the limits is refused before parsing."""
    sample, n_lines, n_bytes = b"", 0, 0
    with open_bytes(request) as stream:
        while block := stream.read(_BLOCK):
            while block[-1] >= 0x80 and len(block) < 2 * _BLOCK and (more := stream.read(2)):
                block += more  # end between characters
            line_ends = block.count(b"\n") or block.count(b"\r")
            if not line_ends and len(block) >= _BLOCK:
                raise SvrlabError(f"{request.source} is not a table: a line is longer than 1 MiB.")
            n_lines, n_bytes = n_lines + line_ends, n_bytes + len(block)
            request.check_size(cells=n_lines, n_bytes=n_bytes)
            if not sample and not block.isascii():
                sample = block
    if request.options.encoding:
        return _Survey(request.options.encoding, n_lines)
    # Its measure of likely text distrusts 'm²' and '€', so valid UTF-8 ranks first regardless.
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise _encoding_error(request)
    return _Survey(match.encoding, n_lines)


def _pads_cells(head: list[str], separator: str) -> bool:
    """Whether spaces after a separator must be skipped. If need not, cells stay as written."""
    mark = re.escape(separator)
    opening_quote = re.compile(rf'{mark} +"[^"\r\n{mark}]')
    return separator == " " or any(map(opening_quote.search, head))


def _rows(lines: Iterable[str], separator: str, padded: bool, source: str) -> Iterator[NumberedRow]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    # Strict, because otherwise a quote that is never closed swallows the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise SvrlabError(
            f"{source}: line {line} has a double quote that is misplaced or never closed "
            f'({error}). Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None


def _find_layout(head: list[str], request: Request) -> tuple[str, Header]:
    """The separator that shows the expected names, and rows as wide as the header."""
    if any(line.count("\0") > len(line) / 4 for line in head[:5]):
        raise _encoding_error(request)
    declared = re.fullmatch(r'"?sep=(.)"?\s*', head[0]) if head else None
    separators = request.options.separator or (declared[1] if declared else _SEPARATORS)
    best = None
    for separator in separators:
        reader = csv.reader(
            (line.strip() if separator == " " else line for line in head),
            delimiter=separator,
            skipinitialspace=_pads_cells(head, separator),
        )
        rows, line = [], 1
        try:
            for row in reader:
                rows.append((line, row))
                line = reader.line_num + 1
        except csv.Error:
            continue
        header = find_header(rows, request.expected, request.options)
        if header is None:
            continue
        header = _with_row_names(header, rows, head)
        widths = Counter(len(row) for line, row in rows if line > header.line and row)
        widths[len(header.names)] += 1
        regular = widths[len(header.names)] / max(widths.total(), 1)
        splits = len(header.names) > 1
        # A name with a space in it can pass for an expected name and another one.
        plausible = separator != " " or len(separators) == 1 or (splits and regular > 0.9)
        score = (plausible, header.fit.expected_names, splits, regular)
        if best is None or score > best[0]:
            best = (score, separator, header)
    if best is None:
        raise request.empty_error()
    _, separator, header = best
    if lacks_names(header, request.options):
        raise request.unnamed_error(header.line)
    if len(header.names) == 1 and len(separators) > 1:
        # A single column. Its cells may hold decimal commas.
        separator = ";" if any("," in line and '"' not in line for line in head) else ","
    return separator, header


def _with_row_names(header: Header, rows: list[NumberedRow], head: list[str]) -> Header:
    """R's `write.table` starts the rows with "1", "2", ..., and gives that column no header."""
    below = [(line, row) for line, row in rows if line > header.line and row]
    numbered = all(
        head[line - 1].startswith(f'"{n}"') and len(row) == len(header.names) + 1 and row[-1]
        for n, (line, row) in enumerate(below, start=1)
    )
    return replace(header, names=["", *header.names]) if below and numbered else header


def _text_cells(batch: Batch, width: int) -> pd.DataFrame:
    flat = pa.array(batch.cells, pa.large_string())
    starts = np.arange(0, len(flat), width)
    columns = {i: pd.array(flat.take(starts + i), dtype=TEXT) for i in range(width)}
    return pd.DataFrame(columns, index=np.array(batch.lines, dtype=np.int64))
