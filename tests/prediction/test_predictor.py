from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from svrlab.config.data import ReadOptions
from svrlab.errors import SvrlabError
from svrlab.models.svr import SVR
from svrlab.prediction.predictor import PredictionWarning


def test_columns_are_matched_by_name_whether_typed_or_text(predictor, sales):
    other = sales.iloc[:, ::-1].astype(str).rename(columns=str.upper).assign(extra="x")
    np.testing.assert_array_equal(predictor.predict(other), predictor.predict(sales))


def test_one_row_alone_is_predicted_as_among_others(predictor, sales):
    together = predictor.predict(sales)
    for i in (0, 3, 5):
        assert predictor.predict(sales.iloc[[i]]) == pytest.approx(together[i])
    assert predictor.predict_table(sales[:0]).shape == (0, 4)


def test_missing_columns_are_all_named(predictor, sales):
    with pytest.raises(SvrlabError, match=r"2 columns .*'area', 'town'\. Did you mean 'aera'"):
        predictor.predict(sales.rename(columns={"area": "aera"}).drop(columns="town"))
    with pytest.raises(SvrlabError, match="DataFrame with named columns"):
        predictor.predict(sales.to_numpy())


def test_a_name_in_another_case_does_not_stand_in_for_its_twin(fit):
    frame = pd.DataFrame({"t": range(6), "T": [5, 3, 1, 4, 2, 9], "price": range(6)})
    with pytest.raises(SvrlabError, match="needs: 'T'"):
        fit(frame).predict(frame[["t"]])


def test_a_code_that_a_spreadsheet_made_a_number_is_the_same_level(predictor, sales):
    rows = sales[sales["town"] == "007"]
    np.testing.assert_array_equal(predictor.predict(rows.assign(town=7.0)), predictor.predict(rows))


def test_an_unseen_level_is_named_counted_and_flagged(predictor, sales):
    rows = sales[:3].assign(town=["z", "Lynn", "z"]).set_axis(["a", "a", "c"])
    with pytest.warns(PredictionWarning, match="'town' .* in 2 rows: 'z'"):
        table = predictor.predict_table(rows)
    assert table.index.tolist() == ["a", "a", "c"]
    assert table["out_of_range"].tolist() == [True, False, True]
    assert np.isfinite(table["prediction"]).all()


def test_a_pooled_level_is_not_unseen(fit):
    frame = pd.DataFrame({"town": [f"t{i % 70}" for i in range(280)], "price": range(280)})
    assert not fit(frame).predict_table(frame)["out_of_range"].any()


def test_a_row_beyond_the_training_range_is_flagged(fit):
    x = np.arange(1, 31)
    predictor = fit(pd.DataFrame({"x": x, "price": 2 * x}), SVR())
    table = predictor.predict_table(pd.DataFrame({"x": [1, 30, 100, np.nan]}))
    assert table["out_of_range"].tolist() == [False, False, True, True]


def test_the_level_sets_the_interval(predictor, sales):
    for level, width in ((None, 90), (0.5, 50)):
        table = predictor.predict_table(sales, level)
        np.testing.assert_allclose(table["upper"] - table["prediction"], width)
        np.testing.assert_allclose(table["prediction"] - table["lower"], width)
    with pytest.warns(PredictionWarning, match="99.9% interval needs 999 .* has 99"):
        assert predictor.predict_table(sales, 0.999)["lower"].isna().all()
    with pytest.raises(SvrlabError, match="between 0 and 1"):
        predictor.predict_table(sales, 90)


def test_labels_show_when_predicting(predictor, sales):
    with pytest.warns(PredictionWarning, match="approximate"):
        replace(predictor, labels=("approximate",)).predict(sales)


def test_the_training_marks_for_blanks_hold_for_new_rows(fit, sales):
    predictor = fit(sales, na_values=[-999])
    assert predictor.predict(sales[:1].assign(area=-999)) == predictor.predict(
        sales[:1].assign(area=None)
    )


def test_another_unit_is_refused(fit):
    predictor = fit(pd.DataFrame({"m": [f"{i} kg" for i in range(6)], "price": range(6)}))
    assert predictor.predict(pd.DataFrame({"m": [3]})) == pytest.approx(3)
    with pytest.raises(SvrlabError, match="in 'lb', but the model was trained on 'kg'"):
        predictor.predict(pd.DataFrame({"m": ["3 lb"]}))


def test_dates_may_be_written_another_way_than_in_training(fit):
    when = pd.date_range("2024-03-01", periods=96, freq="h", tz="Asia/Kolkata")
    predictor = fit(pd.DataFrame({"when": when, "price": when.hour}))
    expected = predictor.predict(pd.DataFrame({"when": when}))
    for cells in (when.tz_convert("UTC"), when.strftime("%d/%m/%Y %H:%M")):
        found = predictor.predict(
            pd.DataFrame({"when": cells}), options=ReadOptions(day_first=True)
        )
        np.testing.assert_array_equal(found, expected)
