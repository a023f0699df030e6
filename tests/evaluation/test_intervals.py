import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.analysis import analyse
from benchmarks.coverage import coverage
from svrlab.evaluation.intervals import half_width, rows_needed


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 300), st.sampled_from([0.5, 0.8, 0.9, 0.99]))
def test_the_width_is_the_least_that_covers_a_new_row_at_the_level(n, level):
    rank = half_width(np.arange(1.0, n + 1), level)
    assert (rank is None) == (n < rows_needed(level))
    if rank is not None:
        assert (rank - 1) / (n + 1) < level <= rank / (n + 1) + 1e-12


def test_the_shipped_model_covers_new_rows_at_its_level():
    shares = [coverage("Friedman 1", 300, seed, "models=[svr_rbf]") for seed in range(12)]
    assert 0.88 <= np.mean(shares) <= 0.93


def test_too_few_rows_and_time_order_are_said():
    frame = pd.DataFrame(
        {"t": np.arange(90), "x": np.sin(np.arange(90)), "y": np.cos(np.arange(90))}
    )
    few = analyse(frame.head(8), "models=[ols]")
    assert few["ols"].intervals is None
    assert "Too few rows for 90%" in few.notices()
    assert "no promise" in analyse(frame, "models=[ols]", "data.time=t").notices()
