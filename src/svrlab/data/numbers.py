"""Numbers as people write them: either decimal mark, grouped digits, a currency or a unit."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from svrlab.data.table import TEXT, Column, Table
from svrlab.errors import SvrlabError

LARGEST = 1e150  # the square of anything larger overflows
CLOCK_UNIT = "h:mm"
_EVIDENCE_ROWS = 2_000  # how far the other columns are searched for their decimal mark

_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_BARE = rf"[-+]?[0-9.,]+{_EXPONENT}"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|Rs\.?|kr\.?"
_DRESSED = (
    rf"^(?P<open>\(?)(?P<sign>[-+]?) ?(?P<currency>(?:{_CURRENCY})?) ?(?P<inner_sign>-?)"
    rf"(?P<digits>(?:[0-9][0-9.,' ]*[0-9]|[.,]?[0-9]+){_EXPONENT}) ?"
    r"(?P<unit>(?:[%°\p{Sc}\pL][\pL°/. ]{0,11}[23]?)?)(?P<close>[-)]?)$"
)
_CLOCK = (
    r"(?P<hours>[0-9]{1,3}):(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9](?:\.[0-9]+)?))?"
    r"(?: ?(?P<half>[aApP])[mM])?"
)
_INDIAN_GROUPS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_WITH_MARK = {
    ".": rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[,' ][0-9]{{3}})+|{_INDIAN_GROUPS})"
    rf"(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}",
    ",": r"[-+]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)"
    rf"(?:,[0-9]+)?|,[0-9]+){_EXPONENT}",
}
_EITHER_MARK = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"


@dataclass(frozen=True)
class Numbers:
    """A column, as far as it reads as numbers."""

    column: Column
    values: NDArray[np.float64]  # NaN for blank and for stray cells
    stray: NDArray[np.bool_]  # neither a number nor blank
    unit: str = ""
    doubt: SvrlabError | None = None  # set if the cells can be read in two ways

    def checked(self) -> NDArray[np.float64]:
        """The values, if every cell is a finite number or blank."""
        if self.stray.any():
            raise self.column.stray_error(self.stray, "is numeric")
        if self.doubt:
            raise self.doubt
        huge = np.abs(self.values) > LARGEST
        if huge.any():
            raise self.column.error(
                f"holds a number that is infinite or beyond {LARGEST:g}: {self.column.show(huge)}. "
                "Fix those cells, or read them as missing with data.na_values."
            )
        return self.values


def parse_numbers(column: Column) -> Numbers:
    """Read what can be read. `Numbers.checked` refuses the rest."""
    if column.is_numeric:
        numbers = Numbers(column, column.typed, np.zeros(len(column.cells), dtype=bool))
    else:
        is_typed = ~np.isnan(column.typed)
        numbers = _parse_text(column, column.measurements.mask(is_typed, ""))
        numbers.values[is_typed] = column.typed[is_typed]
    # A code such as -999 is blank however it is written.
    codes = pd.to_numeric(pd.Series(column.table.options.na_values), errors="coerce")
    return replace(numbers, values=np.where(np.isin(numbers.values, codes), np.nan, numbers.values))


def uses_decimal_comma(table: Table) -> bool:
    """Whether numbers that are added to a text file need a decimal comma to match it."""
    if table.separator in (None, ","):
        return False
    marks = {table.options.decimal} if table.options.decimal else _marks_in_table(table)
    return marks == {","}


def extract(text: pd.Series, pattern: str) -> pd.DataFrame:
    """The named groups of a pattern, empty where it does not match. Ten times `str.extract`."""
    groups = pc.extract_regex(pa.array(text), pattern)
    parts = pa.Table.from_struct_array(groups).to_pandas()
    return parts.astype(TEXT).fillna("").set_axis(text.index)


def to_floats(text: pd.Series) -> NDArray[np.float64]:
    """Plain numbers, correctly rounded; NaN for empty text."""
    cells = pa.array(text.mask(text == ""))
    return np.array(pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False))


def matches(text: pd.Series, pattern: str) -> NDArray[np.bool_]:
    return np.array(text.str.fullmatch(pattern), dtype=bool)


def hours_of(clock: pd.DataFrame) -> NDArray[np.float64]:
    """From the texts `hours`, `minutes`, `seconds` and `half` ('a', 'p' or empty)."""
    hours, minutes, seconds = (to_floats(clock[part]) for part in ("hours", "minutes", "seconds"))
    hours = np.where(clock["half"] == "", hours, hours % 12 + 12 * clock["half"].isin(["p", "P"]))
    return hours + minutes / 60 + np.nan_to_num(seconds) / 3600


def _parse_plain(column: Column, text: pd.Series) -> NDArray[np.float64] | None:
    """The quick way, for numbers as programs write them. None if there is more to decide."""
    table = column.table
    mark = table.options.decimal or table.decimal_marks.get(column.position)
    if mark == ",":
        return None
    try:
        values = to_floats(text)
    except pa.ArrowInvalid:
        return None
    if mark is None:
        with_point = text[text.str.contains(".", regex=False)].iloc[:_EVIDENCE_ROWS]
        if len(with_point):
            if matches(with_point, _EITHER_MARK).all():
                return None
            table.decimal_marks[column.position] = "."
    return values


def _parse_text(column: Column, text: pd.Series) -> Numbers:
    filled = (text != "").to_numpy()
    if (values := _parse_plain(column, text)) is not None:
        return Numbers(column, values, np.zeros_like(filled))
    if matches(text, _CLOCK).sum() > filled.sum() / 2:
        values = hours_of(extract(text, f"^{_CLOCK}$"))
        return Numbers(column, values, filled & np.isnan(values), CLOCK_UNIT)

    digits, unit = _undress(text)
    mark, doubt = _decimal_mark(column, digits)
    digits = digits.where(matches(digits, _WITH_MARK[mark]), "")
    for grouping in {".", ",", "'", " "} - {mark}:
        digits = digits.str.replace(grouping, "")
    digits = digits.str.replace(",", ".")
    values = to_floats(digits)
    if unit == "%":
        values /= 100  # as a spreadsheet stores it
    values[matches(text, "(?i:[-+]?(?:inf|infinity|∞))")] = np.inf
    return Numbers(column, values, filled & np.isnan(values), unit, doubt)


def _undress(text: pd.Series) -> tuple[pd.Series, str]:
    """Each cell's sign and digits (empty if it has none), and the unit that the cells share."""
    bare = matches(text, _BARE)
    dressed = ~bare & (text != "").to_numpy()
    if not dressed.any():
        return text, ""
    cells = pc.utf8_normalize(pa.array(text[dressed]), "NFKC").to_pandas().astype(TEXT)
    parts = extract(cells.str.replace("[−–]", "-", regex=True).str.replace("\u2019", "'"), _DRESSED)
    bracketed = parts["open"] == "("
    usable = (parts["digits"] != "") & (bracketed == (parts["close"] == ")"))
    units = (parts["currency"] + parts["unit"]).str.strip()
    frequencies = units[usable].value_counts()
    n_without = int(bare.sum()) + int(frequencies.get("", 0))
    frequencies = frequencies.drop("", errors="ignore")
    unit = str(frequencies.index[0]) if len(frequencies) else ""
    # A currency sign may be left off, but 5k beside 900, or 5% beside 0.1, is another matter.
    optional = bool(matches(pd.Series([unit], dtype=TEXT), r"\p{Sc}")[0])
    if unit and not optional and frequencies.iloc[0] <= n_without:
        unit = ""
    usable &= (units == unit) | ((units == "") & optional)
    negative = (parts["sign"] == "-") | (parts["inner_sign"] == "-") | (parts["close"] != "")
    signed = parts["digits"].mask(negative, "-" + parts["digits"]).where(usable, "")
    digits = text.where(bare & (optional or not unit), "")
    digits[dressed] = signed.array
    return digits, unit


def _learn_mark(column: Column, digits: pd.Series) -> None:
    """Note the decimal mark of most of the cells that can be read with one mark only."""
    point, comma = (matches(digits, _WITH_MARK[mark]) for mark in ".,")
    if (point != comma).any():
        mark = "." if point.sum() >= comma.sum() else ","
        column.table.decimal_marks.setdefault(column.position, mark)


def _marks_in_table(table: Table) -> set[str]:
    if not table.surveyed:
        table.surveyed.update(range(len(table.header)))
        head = replace(table, cells=table.cells.iloc[:_EVIDENCE_ROWS])
        for column in map(head.column, table.surveyed - table.decimal_marks.keys()):
            if not column.is_numeric:
                text = column.measurements[(column.measurements != "") & np.isnan(column.typed)]
                digits, _ = _undress(text)
                if (digits != "").sum() > len(text) / 2:
                    _learn_mark(column, digits)
    return set(table.decimal_marks.values())


def _decimal_mark(column: Column, digits: pd.Series) -> tuple[str, SvrlabError | None]:
    """The column's decimal mark, and an error if a cell such as 1,234 leaves it in doubt."""
    table = column.table
    if table.options.decimal:
        return table.options.decimal, None
    _learn_mark(column, digits)
    own = table.decimal_marks.get(column.position)
    unsettled = matches(digits, _EITHER_MARK)
    used = {mark for mark in ".," if digits[unsettled].str.contains(mark, regex=False).any()}
    if used <= {own}:
        return own or ".", None

    marks = _marks_in_table(table)
    if own is None and used == {"."}:
        # 1.234 is a fraction, unless something about the file suggests decimal commas.
        if marks == {"."} or (table.separator != ";" and marks != {","}):
            return ".", None
        if table.separator == ",":
            marks = set()  # one column with commas is too little to overturn that
    if len(marks) == 1:
        return marks.pop(), None
    return own or ".", column.error(
        f"holds {column.show(unsettled)}, where the mark may separate decimals or thousands. "
        "Say which mark is the decimal one: data.decimal=point or data.decimal=comma."
    )
