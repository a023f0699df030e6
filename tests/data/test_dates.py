import numpy as np
import pandas as pd
import pytest

from svrlab.data.dates import WEEKDAYS, cycles_in, date_part, read_dates
from svrlab.errors import SvrlabError

MOMENTS = pd.to_datetime(["2024-01-31 00:30", "2023-03-02 12:00", "1999-12-05 18:45"])


def days(moments):
    return ((moments - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y%m%dT%H%M%S",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y, %H:%M",
        "%d-%b-%y %H:%M",
        "%A, %B %d, %Y %I:%M%p",
    ],
)
def test_dates_are_read_in_the_usual_forms(column, form):
    dates = read_dates(column([*MOMENTS.strftime(form), "n/a"]))
    np.testing.assert_allclose(dates.days, [*days(MOMENTS), np.nan], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "cell", ["2024-04", "Apr 2024", "2024Q2", "4/2024", "1.4.2024", "45383", "1711929600"]
)
def test_months_quarters_and_stored_numbers_are_dates(column, cell):
    assert read_dates(column([cell])).days[0] == days(pd.to_datetime(["2024-04-01"]))[0]


def test_the_order_of_day_and_month_is_not_guessed(column):
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(SvrlabError, match=r"'01/02/2024' \(line 3\).*data\.day_first"):
        read_dates(column(cells))
    assert np.diff(read_dates(column(cells, day_first=True)).days) == 31
    assert np.diff(read_dates(column(cells, day_first=False)).days) == 1


def test_mixed_orders_and_impossible_dates_are_refused(column):
    with pytest.raises(SvrlabError, match=r"day first in '13/01/2024'.*'01/13/2024' \(line 3\)"):
        read_dates(column(["13/01/2024", "01/13/2024"]))
    with pytest.raises(SvrlabError, match=r"'2023-02-29' \(line 3\)"):
        read_dates(column(["2023-02-28", "2023-02-29", "2023-03-01"]))


def test_one_instant_is_one_value_in_any_zone(column):
    cells = ["2024-01-01T12:00+05:30", "2024-01-01T06:30Z", "2024-01-01T03:00-0330"]
    dates = read_dates(column([cells[0], *cells, "2024-01-01 12:00"]))
    assert dates.utc_offset == 5.5
    assert (dates.days % 1).tolist() == [0.5] * 5


def test_weekdays_are_right(column):
    indices = date_part(read_dates(column(list(MOMENTS.astype(str)))), "weekday")
    assert [WEEKDAYS[int(i)] for i in indices] == [day[:3] for day in MOMENTS.day_name()]


@pytest.mark.parametrize(
    ("step", "n", "cycles"),
    [
        ("h", 100, {"hour"}),
        ("D", 100, {"weekday"}),
        ("D", 400, {"weekday", "year"}),
        ("MS", 40, {"year"}),
        ("YS", 40, set()),
        ("D", 20, set()),
    ],
)
def test_only_cycles_that_the_dates_show_become_features(column, step, n, cycles):
    cells = list(pd.date_range("2020-01-01", periods=n, freq=step).astype(str))
    assert {part.split()[0] for part in cycles_in(read_dates(column(cells)))} == cycles
