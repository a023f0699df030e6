"""Raw cells, with enough about their origin to say where a problem lies."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrlab.config.data import ReadOptions
from svrlab.errors import SvrlabError, suggest

MAX_COLUMNS = 10_000
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)

# Blank in any column. Columns of numbers and dates know more, which could be a category's levels.
BLANKS = (
    *("", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "?", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#ZAHL!", "#BEZUG!", "#VALEUR!", "#N/D", "#¡DIV/0!", "#¡VALOR!"),
)
_BLANK_MEASUREMENTS = [
    spell(word)
    for word in ("na", "n/a", "n.a.", "nan", "null", "none", "missing", "-", "--", "–", "—", ".")
    for spell in (str.lower, str.upper, str.capitalize)
]


def tidy(text: str) -> str:
    """Text without the differences that nobody sees."""
    visible = text.replace("\0", "").replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def fold(text: str) -> str:
    """What two spellings of one name have in common."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def quote(text: object) -> str:
    """A user's text for a message: short, on one line, and without control characters."""
    shown = str(text)
    return repr(shown if len(shown) <= 60 else shown[:57] + "...")


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def check_width(source: str, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise SvrlabError(
            f"{source} has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer columns; if the rows run across the page, transpose the table."
        )


@dataclass(frozen=True)
class Table:
    """A file's rows, or one batch of them."""

    source: str  # the user's name for it
    header: tuple[str, ...]  # as written: names may be blank or repeated
    cells: pd.DataFrame  # columns by position; the index is each row's line in the source
    options: ReadOptions
    row_word: str = "row"  # "line" in a text file
    separator: str | None = None  # of a text file
    needs_bom: bool = False  # it was saved for Excel, which needs that mark to recognise UTF-8
    encoding_doubt: str = ""  # a sentence to add when a name is not found
    # What each column has shown of its decimal mark and day order. The batches of one file share
    # it, so that they are all read the same way.
    decimal_marks: dict[int, str] = field(default_factory=dict)
    surveyed: set[int] = field(default_factory=set)  # the columns searched for a decimal mark
    day_first: dict[int, bool] = field(default_factory=dict)

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, options: ReadOptions, expected: Collection[str]
    ) -> "Table":
        """An index level counts as a column if it has one of the expected names."""
        if not isinstance(frame, pd.DataFrame):
            raise SvrlabError(
                f"Expected a pandas DataFrame with named columns, not {type(frame).__name__}."
            )
        absent = set(map(fold, expected)) - {fold(str(name)) for name in frame.columns}
        if levels := [name for name in frame.index.names if name and fold(str(name)) in absent]:
            frame = frame.reset_index(levels)
        check_width("DataFrame", frame.shape[1])
        cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(range(1, len(frame) + 1))
        return cls("DataFrame", tuple(str(name) for name in frame.columns), cells, options)

    @property
    def is_text(self) -> bool:
        return self.separator is not None

    @cached_property
    def names(self) -> list[str]:
        return [tidy(name) or f"column_{i}" for i, name in enumerate(self.header, start=1)]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            positions[fold(name)].append(position)
        return dict(positions)

    def find(self, name: str) -> int | None:
        """The position of a column. Letter case counts only where it tells two columns apart."""
        alike = self._positions.get(fold(name), [])
        found = [position for position in alike if self.names[position] == tidy(name)] or alike
        if len(found) > 1:
            first, second = found[:2]
            if not all(self.cells[first].equals(self.cells[other]) for other in found[1:]):
                raise SvrlabError(
                    f"{self.source}: columns {first + 1} and {second + 1} of the header are both "
                    f"named {quote(name)}. Rename or remove one."
                )
        return found[0] if found else None

    def require(self, name: str, key: str) -> int:
        """The position of the column that the setting `key` names."""
        position = self.find(name)
        if position is None:
            hint = suggest(name, self.names)
            if key in ("drop", "features") and set(name.split(",")) <= set(self.names):
                hint = f"Write a list in brackets: data.{key}=[{name}]."
            raise SvrlabError(
                f"{self.source} has no column {quote(name)} (data.{key}). "
                f"{hint} {self.encoding_doubt}".rstrip()
            )
        return position

    def column(self, position: int) -> "Column":
        return Column(self, position)

    def take(self, rows: NDArray[np.bool_]) -> "Table":
        return self if rows.all() else replace(self, cells=self.cells[rows])

    def locate(self, rows: NDArray[np.bool_]) -> str:
        """'line 4', or 'lines 4, 9, 12, ...'."""
        lines = [str(line) for line in self.cells.index[rows][:4]]
        if len(lines) == 1:
            return f"{self.row_word} {lines[0]}"
        return f"{self.row_word}s {', '.join(lines[:3])}{', ...' if len(lines) > 3 else ''}"


@dataclass(frozen=True)
class Column:
    """One column's cells, which may be text, typed, or (from a spreadsheet) some of each."""

    table: Table
    position: int

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    @property
    def cells(self) -> pd.Series:
        return self.table.cells[self.position]

    @property
    def is_numeric(self) -> bool:
        return self.cells.dtype.kind in "iuf"

    @cached_property
    def typed(self) -> NDArray[np.float64]:
        """The cells that are numbers already, and NaN for the rest."""
        if self.is_numeric:
            return self.cells.to_numpy(np.float64, na_value=np.nan, copy=True)
        if isinstance(self.cells.dtype, pd.StringDtype) or self.cells.dtype.kind in "UMb":
            return np.full(len(self.cells), np.nan)
        if self.cells.dtype.kind == "m":
            return (self.cells.dt.total_seconds() / 3600).to_numpy(np.float64, na_value=np.nan)
        return np.array([_as_number(cell) for cell in self.cells.tolist()], dtype=np.float64)

    @cached_property
    def written(self) -> pd.Series:
        """Every cell as text, without the spaces around it."""
        return as_text(self.cells).str.strip()

    @cached_property
    def text(self) -> pd.Series:
        """Every cell as text; empty where it is blank."""
        own = [mark.strip() for mark in self.table.options.na_values]
        return self.written.mask(self.written.isin([*BLANKS, *own]), "")

    @cached_property
    def measurements(self) -> pd.Series:
        """The same for a column of numbers or dates, where '-' and 'None' are blanks too."""
        return self.text.mask(self.text.isin(_BLANK_MEASUREMENTS), "")

    def show(self, rows: NDArray[np.bool_]) -> str:
        """The first of some cells, with its place: "'ask agent' (line 14) and 2 more"."""
        first, others = int(rows.argmax()), int(rows.sum()) - 1
        place = f"{self.table.row_word} {self.cells.index[first]}"
        shown = f"{quote(str(self.cells.iloc[first]).strip())} ({place})"
        return f"{shown} and {others:,} more" if others else shown

    def error(self, problem: str) -> SvrlabError:
        return SvrlabError(f"{self.table.source}: column {quote(self.name)} {problem}")

    def stray_error(self, rows: NDArray[np.bool_], kind: str) -> SvrlabError:
        """For cells that are not of the column's `kind`, such as "is numeric"."""
        word = quote(self.written.iloc[int(rows.argmax())])
        remedy = f"Fix those cells, or read them as missing with data.na_values=[{word}]."
        if rows.sum() == 1 and (rows[0] or rows[-1]) and self.table.source != "DataFrame":
            line = self.cells.index[rows][0]
            remedy += (
                f" If that {self.table.row_word} holds units or a note, "
                f"leave it out with data.skip_lines=[{line}]."
            )
        return self.error(f"{kind} except for {self.show(rows)}. {remedy}")


def as_text(cells: pd.Series) -> pd.Series:
    """Cells of any type as they would be printed; empty where they are missing."""
    if cells.dtype.kind in "OSV" and not isinstance(cells.dtype, pd.StringDtype):
        # Cell by cell, since lists and bytes have no cast to text.
        text = pd.Series(list(map(str, cells.tolist())), cells.index, TEXT)
        return text.mask(cells.isna(), "")
    return cells.astype(TEXT).fillna("")


def _as_number(cell: object) -> float:
    if isinstance(cell, float | int | Real | Decimal) and not isinstance(cell, bool):
        return float(cell)
    return np.nan
