import csv

import numpy as np
import pandas as pd
import pytest

from svrlab.reporting.spreadsheet import write_rows, write_table


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1,2"])
def test_text_is_never_a_formula_but_a_negative_number_stays_one(tmp_path, text):
    write_table({text: [text, -1.5]}, tmp_path / "t.csv")
    assert read(tmp_path / "t.csv") == [[f"'{text}"], [f"'{text}"], ["-1.5"]]


def test_a_count_beside_a_blank_stays_whole(tmp_path):
    write_table({"model": ["svr", "ols"], "n_support": [5, None]}, tmp_path / "t.csv")
    assert read(tmp_path / "t.csv")[1:] == [["svr", "5"], ["ols", ""]]


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-9), (0, 1), (0, 1e9), (1e9, 1)])
def test_rows_keep_their_precision_in_any_units(tmp_path, offset, scale):
    actual = offset + scale * np.random.default_rng(0).normal(size=50)
    rows = pd.DataFrame({"actual": actual, "prediction": actual + scale / 3, "out_of_fold": np.nan})
    write_rows(rows, tmp_path / "t.csv")
    back = pd.read_csv(tmp_path / "t.csv")
    assert back["actual"].tolist() == actual.tolist()
    np.testing.assert_allclose(back["prediction"], rows["prediction"], rtol=0, atol=1e-6 * scale)
    assert back["out_of_fold"].isna().all()


def test_a_residual_that_is_rounding_noise_is_zero(tmp_path):
    write_rows(
        pd.DataFrame({"actual": [1.0, 2.0], "residual": [2e-16, -4e-16]}), tmp_path / "t.csv"
    )
    assert read(tmp_path / "t.csv")[1:] == [["1", "0"], ["2", "0"]]
