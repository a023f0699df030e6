import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from svrlab.reporting.figures import ticks


@pytest.mark.parametrize(
    ("places", "labels"),
    [
        ([0, 5e-9, 1e-8], ["0", "5e-9", "1e-8"]),
        ([1990, 2000], ["1990", "2000"]),
        ([5000, 10000], ["5,000", "10,000"]),
        ([0, 5e8, 1e9], ["0", "0.5e9", "1e9"]),
        ([1e9, 1e9 + 2], ["1,000,000,000", "1,000,000,002"]),
    ],
)
def test_an_axis_has_one_notation(places, labels):
    assert ticks.labels(places) == labels


@settings(max_examples=200)
@given(st.integers(-10, 9), st.sampled_from([1, 2, 5]), st.integers(-10_000, 10_000))
def test_a_label_is_the_value_of_its_tick(power, step, first):
    places = [(first + index) * step * 10.0**power for index in range(5)]
    read = [float(label.replace(",", "")) for label in ticks.labels(places)]
    assert read == pytest.approx(places, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("days", "last"), [(365, "1971-01"), (30, "1970-01-31"), (1, "01-02 00:00")]
)
def test_dates_are_labelled_as_finely_as_their_span_needs(days, last):
    axes = Figure().subplots()
    axes.plot([0, days], [0, 1])
    ticks.as_dates(axes.xaxis)
    assert ticks.choose(axes.xaxis)[1][-1] == last
