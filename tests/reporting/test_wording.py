import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svrlab.reporting import wording


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1.2341e-9, "1.234e-9"),
        (0.00012346, "0.0001235"),
        (-0.0, "0"),
        (4.5, "4.500"),
        (9.99996, "10.00"),
        (2020.0, "2,020"),
        (170370.4, "170,370"),
        (-2.5e9, "-2.500e9"),
        (float("nan"), "–"),
        (None, "–"),
    ],
)
def test_numbers_read_well_at_any_magnitude(value, text):
    assert wording.number(value) == text


@settings(max_examples=200)
@given(st.floats(1e-12, 1e12), st.sampled_from([1, -1]))
def test_a_written_number_is_short_and_keeps_four_digits(size, sign):
    for text in (wording.number(sign * size), wording.short_number(sign * size)):
        assert float(text.replace(",", "")) == pytest.approx(sign * size, rel=5.01e-4, abs=0)
        assert len(text) <= 12


def test_a_set_value_has_no_trailing_zeros():
    values = [100.0, 0.1, 1e-5, 1e10]
    assert [wording.parameter(value) for value in values] == ["100", "0.1", "1e-5", "1e10"]


def test_the_headline_is_the_least_flattering_score(make_results):
    model = make_results().summary.models["ols"]
    bases = [model.headline.basis]
    for update in ({"test": None, "nested": model.cv}, {"nested": None}, {"cv": None}):
        model = model.model_copy(update=update)
        bases.append(model.headline.basis)
    assert bases == ["Test", "Nested CV", "CV", "In-sample"]
