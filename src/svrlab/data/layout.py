"""Where the table lies among the rows of a text file or a sheet."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from svrlab.config.data import ReadOptions
from svrlab.data.table import count, fold
from svrlab.errors import SvrlabError

HEAD_ROWS = 200  # how far down the header is looked for
BATCH_CELLS = 500_000

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")

NumberedRow = tuple[int, list[Any]]


class HeaderFit(NamedTuple):
    """How much a row looks like the header. Fits compare in the order of these fields."""

    expected_names: int
    words: int


@dataclass(frozen=True)
class Header:
    line: int  # 0 if there is none
    names: list[str]
    fit: HeaderFit


@dataclass
class Batch:
    lines: list[int] = field(default_factory=list)
    # Row after row in one list: a list per row would keep the garbage collector busy.
    cells: list[Any] = field(default_factory=list)


def batch_rows(n_columns: int) -> int:
    return max(BATCH_CELLS // max(n_columns, 10), 100)


def find_header(
    head: Sequence[NumberedRow], expected: Collection[str], options: ReadOptions
) -> Header | None:
    """The row with the most expected names; failing that, the first that is about full."""
    wanted = set(map(fold, expected))
    rows = [(line, [str(cell) for cell in row]) for line, row in head if _filled(row)]
    rows = [(line, row) for line, row in rows if line not in options.skip_lines]
    if not rows:
        return None
    if options.header_line == 0:
        return Header(0, [""] * len(rows[0][1]), HeaderFit(0, len(rows[0][1])))
    if options.header_line is not None:
        rows = [(line, row) for line, row in rows if line == options.header_line]
    headers = [Header(line, row, _fit(row, wanted)) for line, row in rows]
    if not headers:
        return None
    best = max(headers, key=lambda header: header.fit)
    if best.fit.expected_names:
        return best
    widths = sorted(_filled(header.names) for header in headers)
    usual = widths[len(widths) // 2]
    return next(header for header in headers if _filled(header.names) > usual / 2)


def lacks_names(header: Header, options: ReadOptions) -> bool:
    return options.header_line is None and header.fit == HeaderFit(0, 0)


def data_batches(
    rows: Iterable[NumberedRow],
    header: Header,
    source: str,
    options: ReadOptions,
    notices: list[str],
) -> Iterator[Batch]:
    """The rows below the header, all of its width. There is at least one batch, if empty."""
    width, size = len(header.names), batch_rows(len(header.names))
    named_width = max((i for i, name in enumerate(header.names, 1) if name.strip()), default=width)
    skip = set(options.skip_lines)
    passed_over: dict[str, list[int]] = {}  # the reason -> the first such line, and how many
    batch = Batch()

    def pass_over(reason: str, line: int) -> None:
        passed_over.setdefault(reason, [line, 0])[1] += 1

    for line, row in rows:
        first = row[0] if row else ""
        if line == header.line:
            continue
        # In a table of one column, "" is a blank cell rather than a blank line.
        if not str(first).strip() and not _filled(row) and (width > 1 or row != [""]):
            continue
        if line in skip:
            pass_over("named in data.skip_lines", line)
        elif line < header.line:
            pass_over("above the header", line)
        elif row == header.names:
            pass_over("repeating the header", line)
        elif len(row) == 1 < named_width and not _NUMBER.fullmatch(first.strip()):
            pass_over("with a lone note", line)
        else:
            if len(row) != width:
                if len(row) < named_width or _filled(row[width:]):
                    raise SvrlabError(
                        f"{source}: line {line} has {count(len(row), 'cell')}, but the header "
                        f"has {width}. Put cells that hold the separator in double quotes, give "
                        f"blank cells their separator, or set data.skip_lines=[{line}]."
                    )
                row = (row + [""] * width)[:width]
            if len(batch.lines) == size:
                yield batch
                batch = Batch()
            batch.lines.append(line)
            batch.cells += row
    notices.extend(
        f"{source}: left out {count(n, 'line')} {reason} ({'from ' * (n > 1)}line {line})."
        for reason, (line, n) in passed_over.items()
    )
    yield batch


def _filled(row: Sequence[Any]) -> int:
    return sum(1 for cell in row if str(cell).strip())


def _fit(row: list[str], wanted: set[str]) -> HeaderFit:
    names = [fold(cell) for cell in row]
    words = sum(1 for name in names if name and not _NUMBER.fullmatch(name))
    return HeaderFit(len(wanted.intersection(names)), words)
