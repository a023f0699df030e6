import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svrlab.data.numbers import parse_numbers
from svrlab.errors import SvrlabError

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e3", "+2", ".5", "3.", " 4 "], [1000, 2, 0.5, 3, 4]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["45,000", "1,000,000"], [45e3, 1e6]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1\u00a0234,5", "7"], [1234.5, 7]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["\u22121.5", "(2.5)", "3.5-", "\uff14"], [-1.5, -2.5, -3.5, 4]),
        (["$1,200.50", "-$3", "($4)", "5"], [1200.5, -3, -4, 5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["85 m²", "90m²"], [85, 90]),
        (["12.5%", "50 %"], [0.125, 0.5]),
        (["7:30", "1:15:00 PM", "12:00 am", "36:00"], [7.5, 13.25, 0, 36]),
        (["1", "-", "None", "N/A", "#REF!", "?", ""], [1, *[NAN] * 6]),
    ],
)
def test_numbers_are_read_as_they_were_meant(column, cells, values):
    np.testing.assert_array_equal(parse_numbers(column(cells)).checked(), values)


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["900", "800", "5k"], "5k"),
        (["0.1", "0.2", "5%"], "5%"),
        (["5 kg", "6 kg", "300 g"], "300 g"),
        (["$5", "$6", "€7"], "€7"),
        (["1.5", "2.5", "3,5"], "3,5"),
        (["1", "2", "<5"], "<5"),
        (["1", "2", "1.2.3"], "1.2.3"),
        (["1", "2", "inf"], "inf"),
        (["1", "2", "1e200"], "1e200"),
    ],
)
def test_a_cell_that_does_not_fit_is_named_with_its_line(column, cells, culprit):
    with pytest.raises(SvrlabError) as error:
        parse_numbers(column(cells)).checked()
    assert f"'{culprit}' (line 4)" in str(error.value)


@pytest.mark.parametrize(
    ("cells", "other", "separator"),
    [
        (["7", "1,234"], ["1", "2"], ","),
        (["7", "1.234"], ["1", "2"], ";"),
        (["7", "1.234"], ["1,5", "2,5"], ","),
        (["2,5", "1.234"], ["1.5", "2.5"], ","),
    ],
)
def test_a_mark_that_nothing_settles_is_not_guessed(column, cells, other, separator):
    with pytest.raises(SvrlabError, match=r"\(line 3\).*data\.decimal"):
        parse_numbers(column(cells, other, separator=separator)).checked()


def test_other_columns_or_the_option_settle_the_mark(column):
    def first(*columns, **options):
        return parse_numbers(column(*columns, separator=";", **options)).checked()[0]

    assert first(["1,234"], ["0.5"]) == first(["1.234"], ["0,5"]) == 1234
    assert first(["1,234"], ["0,5"]) == first(["1.234"], ["0.5"]) == 1.234
    assert first(["1,234"], decimal="point") == first(["1.234"], decimal="comma") == 1234


def test_typed_cells_beside_text_keep_their_value(column):
    values = parse_numbers(column([1.234, "2,5", None], dtype=object)).checked()
    np.testing.assert_array_equal(values, [1.234, 2.5, NAN])


def test_a_numeric_code_for_missing_matches_in_any_form(column):
    for cells, dtype in ((["-999.0", "1"], "str"), ([-999, 1], int)):
        values = parse_numbers(column(cells, dtype=dtype, na_values=[-999])).checked()
        np.testing.assert_array_equal(values, [NAN, 1])


def test_numbers_survive_every_convention(column):
    @settings(max_examples=40)
    @given(
        st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5),
        st.sampled_from([",.", ".,", " ,", "'."]),
    )
    def check(cents, marks):
        cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
        assert parse_numbers(column(cells)).checked().tolist() == [n / 100 for n in cents]

    check()


def test_any_text_gives_numbers_or_a_message(column):
    @settings(max_examples=120)
    @given(st.lists(st.text("019.,-+e ()%$:k\0", max_size=6), min_size=1, max_size=3))
    def check(cells):
        numbers = parse_numbers(column(cells))
        assert np.isnan(numbers.values[numbers.stray]).all()
        has_digit = np.array([any(map(str.isdigit, cell)) for cell in cells])
        assert (numbers.stray | ~np.isnan(numbers.values))[has_digit].all()

    check()
