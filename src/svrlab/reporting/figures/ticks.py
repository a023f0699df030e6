"""Where the ticks of an axis go, and how they read at any magnitude."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axis import Axis
from matplotlib.dates import num2date
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator

from svrlab.reporting import wording

_DATE_FORMS = ((180, "%Y-%m"), (3, "%Y-%m-%d"), (0, "%m-%d %H:%M"))  # by the days spanned


def fix(axis: Axis, places: Sequence[float], texts: Sequence[str]) -> None:
    """Unlike `Axis.set_ticks`, this builds no tick until the figure is drawn."""
    axis.set_major_locator(FixedLocator(places))
    axis.set_major_formatter(FixedFormatter(texts))
    axis.set_minor_locator(NullLocator())


def choose(axis: Axis) -> tuple[list[float], list[str]]:
    """The places and labels for an axis, unless they were fixed already."""
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    if isinstance(locator, FixedLocator) and isinstance(formatter, FixedFormatter):
        return list(locator()), list(formatter.seq)
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log":
        places = _logarithmic(low, high)
        return places, [wording.short_number(place) for place in places]
    places = _linear(low, high)
    return places, labels(places)


def as_shares(axis: Axis) -> None:
    """Call when everything is drawn on the axis."""
    places = [place for place in _linear(*axis.get_view_interval()) if 0 <= place <= 1 + 1e-9]
    fix(axis, places, [f"{100 * place:.6g}%" for place in places])


def as_counts(axis: Axis) -> None:
    """Call when everything is drawn on the axis."""
    places = [place for place in choose(axis)[0] if place >= 0 and place == round(place)]
    fix(axis, places, [wording.count(round(place)) for place in places])


def as_dates(axis: Axis) -> None:
    """For Matplotlib's day numbers. Call when everything is drawn on the axis."""
    low, high = axis.get_data_interval()
    form = next(form for days, form in _DATE_FORMS if high - low >= days)
    places = np.linspace(low, high, 3).tolist()
    fix(axis, places, [f"{num2date(place):{form}}" for place in places])


def _linear(low: float, high: float) -> list[float]:
    locator = MaxNLocator(nbins=7, steps=[1, 2, 5, 10], min_n_ticks=3)
    return _between(list(locator.tick_values(low, high)), low, high)


def _logarithmic(low: float, high: float) -> list[float]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (1, 3) if high / low < 1000 else (1,)
    ticks = _between([step * 10.0**decade for decade in decades for step in steps], low, high)
    return ticks[:: math.ceil(len(ticks) / 8)]


def labels(ticks: Sequence[float]) -> list[str]:
    """The shortest labels that tell the ticks apart, all in one notation."""
    values = np.asarray(ticks, dtype=float)
    largest = np.abs(values).max()
    step = np.diff(values).min() if len(values) > 1 else largest
    if largest == 0:
        return ["0"]
    digits = max(3, math.ceil(math.log10(largest / step)) + 1)
    if largest >= 1e7 and step >= 1e5:
        power = 3 * math.floor(math.log10(largest) / 3)
        return [f"{value / 10.0**power:.{digits}g}e{power}" if value else "0" for value in values]
    if largest >= 1e9 and step >= 1:  # far from zero, where an exponent would hide the steps
        return [f"{value:,.0f}" for value in values]
    texts = [wording.short_number(value, digits) for value in values]
    return texts if largest >= 1e4 else [text.replace(",", "") for text in texts]  # maybe years


def needs_log_scale(values: Sequence[float] | np.ndarray) -> bool:
    """For positive values that span decades and crowd at the low end."""
    ordered = np.unique(values)
    if len(ordered) < 3 or ordered[0] <= 0 or ordered[-1] < 30 * ordered[0]:
        return False
    return bool(np.median(ordered) < ordered[-1] / 3)


def _between(ticks: list[float], low: float, high: float) -> list[float]:
    slack = 1e-9 * (high - low)
    return [
        0.0 if low <= 0 and abs(tick) < slack else tick
        for tick in ticks
        if low - (slack if low <= 0 else 0) <= tick <= high + slack
    ]
