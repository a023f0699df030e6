"""What a column is: a number, a category, a date, or nothing that a model should learn from."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrlab.config.data import ColumnType
from svrlab.data.categories import MAX_LEVELS, category_feature, find_levels, listed_feature
from svrlab.data.dates import (
    WEEKDAYS,
    could_be_dates,
    cycles_in,
    date_part,
    looks_like_dates,
    read_dates,
)
from svrlab.data.numbers import CLOCK_UNIT, Numbers, matches, parse_numbers
from svrlab.data.schema import ColumnNote, DatePart, Feature
from svrlab.data.table import Column, count, fold, quote
from svrlab.errors import SvrlabError

FEW_LEVELS = 20  # up to here, repeated values are a category whatever the column is called

_OTHERWISE = "If it is a category, say so in data.types; to leave it out, in data.drop."
_SAVED_INDEX = re.compile(r"|unnamed: \d+(\.\d+)?|rownames|__index_level_\d+__|\.\.\.1|level_0")
_ID_NAME = re.compile(r"(.*[\W_])?(id|uuid|guid|identifier)|id[\W_].*|.*\w ?#")
_DATE_NAME = re.compile(r"(^|[\W_])(date|datetime|timestamp|datum|fecha)($|[\W_])")
_CAMEL_CASE_ID = re.compile(r".*[a-z](Id|ID)")
# These also name measurements ('heat index', 'NO'), so the values have to count the rows too.
_COUNTER_NAME = re.compile(
    r"(.*[\W_])?(index|idx|row|no|nr|num|number|key|obs|observation|record|serial|sample|case)\.?|#"
)


@dataclass(frozen=True)
class Wishes:
    """What the configuration says about one column."""

    required: bool = False  # a feature whatever it looks like
    kind: ColumnType | None = None
    levels: list[str] | None = None
    trend: bool = True  # whether a date may give a feature that grows with time


@dataclass(frozen=True)
class Reading:
    """How one column is used. A column that is left out has no features."""

    note: ColumnNote
    features: tuple[Feature, ...] = ()
    notice: str | None = None


def left_out(column: Column, reason: str, notice: str | None = None) -> Reading:
    return Reading(ColumnNote(column=column.name, read_as="left out", detail=reason), (), notice)


def infer_column(column: Column, wishes: Wishes) -> Reading:
    if wishes.levels is not None:
        feature = listed_feature(column, wishes.levels)
        return _used(column, "category", [feature], [count(len(wishes.levels), "level")])
    is_categorical = isinstance(column.cells.dtype, pd.CategoricalDtype) and not wishes.kind
    if wishes.kind == "category" or is_categorical:
        return _as_category(column, wishes)
    named_date = not wishes.kind and _DATE_NAME.search(fold(column.name))
    if wishes.kind == "date" or (
        named_date and could_be_dates(column) and (column.measurements != "").any()
    ):
        return _as_date(column, wishes)
    numbers = parse_numbers(column)
    if wishes.kind == "number" or not numbers.stray.any():
        return _as_number(numbers, wishes)
    if looks_like_dates(column):
        return _as_date(column, wishes)
    if _named_like_id(column) or not _mostly_numbers(numbers):
        return _as_category(column, wishes)

    words = column.text[numbers.stray]
    if not wishes.required and words.nunique() > max(FEW_LEVELS, column.text.nunique() / 10):
        return left_out(
            column,
            "mixes numbers and text",
            f"Column {quote(column.name)} was left out because it mixes numbers with text such as "
            f"{column.show(numbers.stray)}. If it holds measurements, make them plain numbers.",
        )
    error = column.stray_error(numbers.stray, "is numeric")
    error.args = (f"{error} {_OTHERWISE}",)
    raise error


def _used(
    column: Column,
    kind: str,
    features: list[Feature],
    details: list[str],
    notice: str | None = None,
) -> Reading:
    note = ColumnNote(column=column.name, read_as=kind, detail=", ".join(details))
    return Reading(note, tuple(features), notice)


def _empty(column: Column, wishes: Wishes) -> Reading:
    if wishes.required:
        raise column.error("is empty. Fill it in, or do not use it as a feature.")
    return left_out(column, "empty")


def _blanks(n: int) -> list[str]:
    return [count(n, "blank")] if n else []


def _named_like_id(column: Column) -> bool:
    return bool(_ID_NAME.fullmatch(fold(column.name)) or _CAMEL_CASE_ID.fullmatch(column.name))


def _mostly_numbers(numbers: Numbers) -> bool:
    """By cells, or by distinct values: a measurement may be 'unknown' in most rows."""
    text = numbers.column.text
    values = numbers.values[~np.isnan(numbers.values)]
    if numbers.unit.isalpha() and text.nunique() <= min(FEW_LEVELS, len(text) / 2):
        return False  # labels such as '1st', '2nd' or '2WD', '4WD', 'AWD'
    if len(values) >= numbers.stray.sum():
        return True
    n_numbers, n_words = len(np.unique(values)), text[numbers.stray].nunique()
    return n_numbers > n_words or n_numbers > max(FEW_LEVELS, n_words) / 4


def _as_number(numbers: Numbers, wishes: Wishes) -> Reading:
    column = numbers.column
    filled = numbers.values[~np.isnan(numbers.values)]
    distinct = np.unique(filled)
    if len(distinct) == 0 and not numbers.stray.any():
        return _empty(column, wishes)
    if not wishes.required:
        if distinct.tolist() == [1] and len(filled) < len(numbers.values):
            return _as_category(column, wishes)  # a tick box: 1 or blank
        if len(distinct) == 1:
            return left_out(column, "constant")
        if identifier := _as_identifier(column, filled, distinct):
            return identifier
    numbers.checked()

    unit = {"": [], "%": ["percentages as fractions"], CLOCK_UNIT: ["h:mm as hours"]}.get(
        numbers.unit, [f"in {numbers.unit}"]
    )
    details = [f"{distinct[0]:g} to {distinct[-1]:g}", *unit]
    notice = None
    counts_rows = len(filled) >= 100 and (np.diff(filled) == 1).all()
    if counts_rows and not wishes.required and len(column.table.header) > 2:
        notice = (
            f"Column {quote(column.name)} counts the rows, and is used as a feature. "
            "If it is only a row number, name it in data.drop; if it is time, in data.time."
        )
    feature = Feature(name=column.name, column=column.name, unit=numbers.unit)
    details += _blanks(len(numbers.values) - len(filled))
    return _used(column, "number", [feature], details, notice)


def _as_identifier(
    column: Column, filled: NDArray[np.float64], distinct: NDArray[np.float64]
) -> Reading | None:
    """The reading of whole numbers that label rows rather than measure them."""
    if (distinct != np.floor(distinct)).any():
        return None
    # Half, because a table pasted under itself has each identifier twice.
    mostly_distinct = len(distinct) >= len(filled) / 2
    has_header = column.table.options.header_line != 0
    written_name = fold(column.table.header[column.position])
    could_index = has_header and (mostly_distinct or column.position == 0)
    if could_index and _SAVED_INDEX.fullmatch(written_name):
        return left_out(column, "a saved index")
    if _named_like_id(column):
        if len(distinct) <= FEW_LEVELS and not mostly_distinct:
            return _as_category(column, Wishes())
        return _identifier(column, repeats=not mostly_distinct)
    all_distinct = len(distinct) == len(filled)
    counts = all_distinct or (mostly_distinct and len(distinct) > FEW_LEVELS)
    if counts and _COUNTER_NAME.fullmatch(written_name) and (np.diff(distinct) == 1).mean() >= 0.8:
        return left_out(column, "a row number")
    if all_distinct and not column.is_numeric and matches(column.text, "00[0-9]+").any():
        return _identifier(column, repeats=False)
    return None


def _identifier(column: Column, *, repeats: bool) -> Reading:
    notice = (
        f"Column {quote(column.name)} looks like an identifier, and its values repeat. If rows "
        "that share one belong together, name it in data.group, or the scores will flatter."
    )
    return left_out(column, "looks like an identifier", notice if repeats else None)


def _as_category(column: Column, wishes: Wishes) -> Reading:
    filled = column.text[column.text != ""]
    n_blank, n_distinct = len(column.text) - len(filled), filled.nunique()
    if not wishes.required:
        many = n_distinct > FEW_LEVELS
        # Half, because a table pasted under itself has each identifier twice.
        if n_distinct >= len(filled) * (0.5 if many else 0.9) and n_distinct > 2:
            is_prose = filled.iloc[:1000].str.count(" ").mean() >= 4
            return left_out(column, "free text") if is_prose else _identifier(column, repeats=False)
        if filled.value_counts().iloc[:MAX_LEVELS].sum() < len(filled) / 5:
            return _identifier(column, repeats=True)
    levels = find_levels(column)
    if not levels.rows:
        return _empty(column, wishes)
    if len(levels.rows) == 1 and not n_blank and not wishes.required:
        return left_out(column, "constant")

    feature = category_feature(column, levels)
    details = [count(len(levels.rows), "level"), *_blanks(n_blank)]
    if feature.pooled:
        details.insert(1, f"the {len(feature.pooled):,} rarest pooled")
    notice = None
    if levels.merged:
        spellings = " and ".join(map(quote, levels.merged[0][:3]))
        others = f" (and {len(levels.merged) - 1:,} more such)" if len(levels.merged) > 1 else ""
        notice = (
            f"In column {quote(column.name)}, {spellings} were read as one level{others}. "
            "To keep them apart, list the column's levels in data.levels."
        )
    return _used(column, "category", [feature], details, notice)


def _as_date(column: Column, wishes: Wishes) -> Reading:
    try:
        dates = read_dates(column)
    except SvrlabError as error:
        if not wishes.kind:
            error.args = (f"{error} {_OTHERWISE}",)
        raise
    known = ~np.isnan(dates.days)
    if not known.any():
        return _empty(column, wishes)
    trend: list[DatePart] = ["trend"] if wishes.trend else []
    parts = [
        part
        for part in trend + cycles_in(dates)
        if len(np.unique(date_part(dates, part)[known])) > 1
    ]
    if not parts and not wishes.required:
        return left_out(column, "constant")
    features = [
        Feature(
            name=column.name if part == "trend" else f"{column.name} ({part})",
            column=column.name,
            levels=WEEKDAYS if part == "weekday" else None,
            part=part,
            utc_offset=dates.utc_offset,
        )
        for part in parts or trend
    ]
    words = {"year": "time of year", "hour": "time of day"}
    uses = dict.fromkeys(words.get(part.split()[0], part) for part in parts)
    clock = [f"at UTC{dates.utc_offset:+g}"] if dates.utc_offset else []
    return _used(column, "date", features, [*uses, *clock, *_blanks(int((~known).sum()))])
