"""Dates as people write them, and the features that they give."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrlab.data.numbers import extract, hours_of, matches, to_floats
from svrlab.data.schema import DatePart
from svrlab.data.table import Column

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MIN_ROWS_FOR_CYCLES = 30
_YEAR = 365.2425
_EPOCH = date(1970, 1, 1)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_D, _Y4, _Y = "[0-9]{1,2}", "[12][0-9]{3}", "(?:[12][0-9]{3}|[0-9]{2})"
# The groups a and b are the day and the month, in an order that the column has to show.
_FORMS = (
    rf"(?P<y>{_Y4})[-/.年](?P<m>{_D})[-/.月](?P<d>{_D})日?",
    rf"(?P<a>{_D})[-/.](?P<b>{_D})[-/.](?P<y>{_Y})",
    rf"(?P<d>{_D})(?:st|nd|rd|th|\.)?[-/ ]?(?P<m>{_MONTH})[-/, ]*(?P<y>{_Y})",
    rf"(?P<m>{_MONTH})[-/ ](?P<d>{_D})(?:st|nd|rd|th)?[-/, ]+(?P<y>{_Y})",
    rf"(?P<m>{_MONTH})[-/ ](?P<y>{_Y})",
    r"(?P<y>(?:19|20)[0-9]{2})[-/](?P<m>0[1-9]|1[0-2])",
    r"(?P<m>0?[1-9]|1[0-2])/(?P<y>(?:19|20)[0-9]{2})",
    r"(?P<y>(?:19|20)[0-9]{2})[- ]?q(?P<q>[1-4])",
    r"q(?P<q>[1-4])[- ](?P<y>(?:19|20)[0-9]{2})",
    r"(?P<y>(?:19|20)[0-9]{2})(?P<m>[01][0-9])(?P<d>[0-3][0-9])",
)
_PATTERNS = [re.compile(form) for form in _FORMS]
_ANY_DAY = "|".join(re.sub(r"\?P<\w>", "?:", form) for form in _FORMS)
_MOMENT = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{_ANY_DAY})"
    r"(?:[t, ]+(?P<hours>[01]?[0-9]|2[0-4]):?(?P<minutes>[0-5][0-9])"
    r"(?::?(?P<seconds>[0-5][0-9](?:\.[0-9]+)?))? ?(?:(?P<half>[ap])m)? ?(?P<utc>z|utc|gmt)?"
    r"(?:(?P<zone_hour>[-+][0-9]{2}):?(?P<zone_minute>[0-9]{2})?)?)?"
)


# Dates that were saved as numbers: the pattern, the units in a day, and the days before 1970.
_COUNTS = (
    (r"[2-6][0-9]{4}(?:\.[0-9]+)?", 1, 25_569),  # a spreadsheet's, from 1954 to 2091
    (r"[12][0-9]{9}(?:\.[0-9]+)?", 86_400, 0),  # Unix time
    (r"[12][0-9]{12}(?:\.0)?", 86_400_000, 0),
)
_ANY_COUNT = "|".join(pattern for pattern, _, _ in _COUNTS)


@dataclass(frozen=True)
class Dates:
    days: NDArray[np.float64]  # since 1970, on one clock; NaN for a blank
    utc_offset: float  # of that clock, in hours


def looks_like_dates(column: Column) -> bool:
    filled = column.measurements[column.measurements != ""]
    return bool(matches(filled.str.lower(), _MOMENT).sum() > len(filled) / 2)


def could_be_dates(column: Column) -> bool:
    """Whether numbers are all like 20240131, or like the numbers that dates are stored as."""
    day = r"(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])"
    return any(matches(column.measurements, f"(?:{form})?").all() for form in (day, _ANY_COUNT))


def read_dates(column: Column, utc_offset: float | None = None) -> Dates:
    """Times that name their zone are moved to `utc_offset`, by default their most common one."""
    codes, uniques = pd.factorize(column.measurements.str.lower())
    distinct = pd.Series(uniques)
    parts = extract(distinct, f"^{_MOMENT}$")
    day_codes, day_texts = pd.factorize(parts["day"])
    fields = [_fields(day) for day in day_texts]
    day_first = _day_order(column, fields, day_codes[codes])
    midnight = np.array([_day_number(day, day_first) for day in fields])[day_codes]

    zone = to_floats(parts["zone_hour"])
    zone += np.copysign(np.nan_to_num(to_floats(parts["zone_minute"])), zone) / 60
    zone[np.isnan(zone) & (parts["utc"] != "")] = 0
    if utc_offset is None:
        utc_offset = float(next(iter(pd.Series(zone[codes]).mode()), 0))
    days = midnight + (np.nan_to_num(hours_of(parts)) + np.nan_to_num(utc_offset - zone)) / 24
    for pattern, per_day, before_1970 in _COUNTS:
        counted = matches(distinct, pattern)
        days[counted] = to_floats(distinct[counted]) / per_day - before_1970
    days = np.round(days * 86_400_000) / 86_400_000  # the same however it was written

    stray = (np.isnan(days) & (distinct != "").to_numpy())[codes]
    if stray.any():
        if stray.sum() > len(stray) / 2:
            raise column.error(
                f"should hold dates, but holds {column.show(stray)}. Write them like 2024-01-31."
            )
        raise column.stray_error(stray, "holds dates")
    return Dates(days[codes], utc_offset)


_PARTS: dict[DatePart, Callable[[NDArray[np.float64]], NDArray[np.float64]]] = {
    "trend": lambda days: 1970 + days / _YEAR,  # in years, to read well on an axis
    "year sin": lambda days: np.sin(2 * np.pi * days / _YEAR),
    "year cos": lambda days: np.cos(2 * np.pi * days / _YEAR),
    "weekday": lambda days: (np.floor(days) + _EPOCH.weekday()) % 7,
    "hour sin": lambda days: np.sin(2 * np.pi * _time_of_day(days)),
    "hour cos": lambda days: np.cos(2 * np.pi * _time_of_day(days)),
}


def date_part(dates: Dates, part: DatePart) -> NDArray[np.float64]:
    # Rounded so that a sine that is 0 but for rounding is not scaled up into a feature.
    return np.round(_PARTS[part](dates.days), 12)


def dates_of_trend(trend: NDArray[np.float64]) -> Dates:
    return Dates((trend - 1970) * _YEAR, utc_offset=0)


def cycles_in(dates: Dates) -> list[DatePart]:
    """The cycles that the dates cover fully, and sample finely enough to show."""
    days = np.unique(dates.days[~np.isnan(dates.days)])
    if len(dates.days) < MIN_ROWS_FOR_CYCLES or len(days) < 2:
        return []
    span, step = days[-1] - days[0], np.diff(days).min()
    parts: list[DatePart] = []
    if span >= 360 and step < 180:
        parts += ["year sin", "year cos"]
    if span >= 14 and step < 7:
        parts += ["weekday"]
    if span >= 1 and np.ptp(_time_of_day(days)) > 1.5 / 24:  # more than summer time explains
        parts += ["hour sin", "hour cos"]
    return parts


def _time_of_day(days: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.round(days % 1 * 86_400) / 86_400


def _fields(day: str) -> dict[str, str]:
    found = (pattern.fullmatch(day) for pattern in _PATTERNS)
    return next((match.groupdict() for match in found if match), {})


def _day_order(column: Column, fields: list[dict[str, str]], codes: NDArray[np.intp]) -> bool:
    """Whether the day comes first in dates such as 01/02/2024."""
    table = column.table
    if table.options.day_first is not None:
        return table.options.day_first
    a, b = (np.array([int(day.get(key, 0)) for day in fields])[codes] for key in "ab")
    if (a > 12).any() and (b > 12).any():
        raise column.error(
            f"has the day first in {column.show(a > 12)}, but the month first in "
            f"{column.show(b > 12)}. Write all its dates one way, such as 2024-01-31."
        )
    if (a > 12).any() or (b > 12).any():
        table.day_first.setdefault(column.position, bool((a > 12).any()))
    if column.position in table.day_first:
        return table.day_first[column.position]
    # Dates with points are written day first wherever they are used.
    unsettled = (a != b) & ~matches(column.measurements, r"[0-9]+\.[0-9]+\..*")
    if unsettled.any():
        raise column.error(
            f"holds {column.show(unsettled)}, where either the day or the month may come first. "
            "Say which: data.day_first=true or data.day_first=false."
        )
    return True


def _day_number(fields: dict[str, str], day_first: bool) -> float:
    if not fields:
        return np.nan
    year = int(fields["y"])
    if year < 100:
        year += 1900 if year >= 69 else 2000  # as POSIX has it
    if "a" in fields:
        day, month = (fields[key] for key in ("ab" if day_first else "ba"))
    elif "q" in fields:
        day, month = "1", str(3 * int(fields["q"]) - 2)
    else:
        day, month = fields.get("d", "1"), fields["m"]
    month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    try:
        return float((date(year, month_number, int(day)) - _EPOCH).days)
    except ValueError:
        return np.nan
