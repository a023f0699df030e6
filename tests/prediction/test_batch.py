import csv
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from svrlab.config.data import ReadOptions
from svrlab.data import layout
from svrlab.errors import SvrlabError
from svrlab.evaluation.intervals import Calibration
from svrlab.evaluation.metrics import score
from svrlab.prediction.batch import predict_file

ADDED = ["prediction", "lower", "upper", "out_of_range"]


@pytest.fixture
def table(tmp_path):
    return tmp_path / "new.csv"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(layout, "BATCH_CELLS", 1)


def cells(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


def test_the_input_passes_through_unchanged(predictor, table, out):
    table.write_text(
        'id,TOWN ,note,rooms,area,note\n007, Lynn,"a, ""b""\nc",2.0,1e2,=1+1\n008,007,NA,3,n/a,\n'
    )
    report = predict_file(predictor, table, out)
    rows = cells(out)
    assert [row[:6] for row in rows] == cells(table)
    assert rows[0][6:] == ADDED
    typed = pd.DataFrame({"area": [100, None], "rooms": [2, 3], "town": ["Lynn", "007"]})
    assert [float(row[6]) for row in rows[1:]] == predictor.predict(typed).tolist()
    assert (report.rows, report.scores) == (2, None)
    assert report.notices[0] == "Blank cells were filled in from the training rows: 'area' (1 row)."


def test_batches_add_up_to_the_whole(predictor, make_sales, table, out, small_batches):
    sales = make_sales(250, seed=1).sort_values("price", ignore_index=True)
    sales.loc[[5, 205], "town"] = ["y", "z"]
    sales.loc[7, "price"] = None
    sales.to_csv(table, index=False)
    report = predict_file(predictor, table, out, level=0.5)
    written = pd.read_csv(out)
    with pytest.warns(UserWarning, match="not seen"):
        pd.testing.assert_frame_equal(written[ADDED], predictor.predict_table(sales, 0.5))
    known = written.dropna(subset="price")
    expected = score(known["price"].to_numpy(), known["prediction"].to_numpy())
    assert report.scores.model_dump() == pytest.approx(expected.model_dump())
    assert report.coverage == known["price"].between(known["lower"], known["upper"]).mean()
    assert (report.rows, report.scored_rows) == (250, 249)
    assert report.out_of_range == written["out_of_range"].sum()
    assert "in 2 rows: 'y', 'z'" in report.notices[0]


def test_later_batches_keep_the_conventions_of_earlier_ones(fit, table, out, small_batches):
    days = pd.date_range("2024-01-01", periods=6)
    predictor = fit(pd.DataFrame({"d": days, "x": [1, 5, 2, 4, 3, 9], "price": [1, 5, 2, 4, 3, 9]}))
    table.write_text("d;x\n" + "13/01/2024;0,5\n" * 100 + "02/01/2024;1,250\n")
    predict_file(predictor, table, out)
    last = pd.read_csv(out, sep=";", decimal=",").iloc[-1]
    assert last["prediction"] == pytest.approx(1.25)
    assert not last["out_of_range"]


def test_a_file_for_a_european_excel_comes_back_for_it(predictor, sales, table, out):
    sales.assign(größe=1).to_csv(table, sep=";", decimal=",", encoding="cp1252", index=False)
    predict_file(predictor, table, out)
    assert out.read_text("utf-8").startswith("\ufeffarea;rooms;town;price;größe;prediction;")
    written = pd.read_csv(out, sep=";", decimal=",")
    np.testing.assert_allclose(written["prediction"], predictor.predict(sales))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("x\n1.5\n\n2\n", [1.5, 2]), ("x\n1,5\n2\n", [1.5, 2]), ('x\n"1,5"\n""\n', [1.5, 2.5])],
)
def test_a_table_may_have_a_single_column(fit, table, out, text, expected):
    table.write_text(text)
    predict_file(fit(pd.DataFrame({"x": range(6), "price": range(6)})), table, out)
    rows = cells(out, delimiter=out.read_text()[1])[1:]
    assert [float(row[1].replace(",", ".")) for row in rows] == pytest.approx(expected)


def test_a_libsvm_file_may_omit_features_that_are_zero(fit, table, out):
    predictor = fit(pd.DataFrame({"x1": range(6), "x2": [0, 1] * 3, "price": range(6)}))
    table.write_text("0 1:4\n")
    predict_file(predictor, table, out)
    assert pd.read_csv(out)["prediction"].tolist() == pytest.approx([4])


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx", ".tsv", ".csv.gz"])
def test_other_formats_are_written_and_read(predictor, sales, table, out, suffix):
    sales.to_csv(table, index=False)
    between = out.with_name("between" + suffix)
    predict_file(predictor, table, between)
    report = predict_file(predictor, between, out)
    written = pd.read_csv(out, dtype={"town": str})
    pd.testing.assert_frame_equal(written[sales.columns], sales)
    np.testing.assert_allclose(written["prediction"], predictor.predict(sales))
    np.testing.assert_allclose(written["prediction_2"], written["prediction"])
    assert "prediction_2" in report.notices[0]


def test_parquet_keeps_its_types(predictor, sales, tmp_path):
    sales = sales.assign(n=pd.array([2**60, None] * 30, "Int64"), tags=[[1, 2]] * 60)
    sales.to_parquet(tmp_path / "in.parquet")
    predict_file(predictor, tmp_path / "in.parquet", tmp_path / "out.parquet")
    before, after = (
        pd.read_parquet(tmp_path / name, dtype_backend="pyarrow")
        for name in ("in.parquet", "out.parquet")
    )
    pd.testing.assert_frame_equal(after[sales.columns], before)


def test_text_does_not_become_a_formula(predictor, sales, tmp_path, out):
    sales[:2].assign(note=["=1+1", "-5"]).to_parquet(tmp_path / "in.parquet")
    predict_file(predictor, tmp_path / "in.parquet", tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["E2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    predict_file(predictor, tmp_path / "out.xlsx", out)
    assert [row[4] for row in cells(out)] == ["note", "'=1+1", "-5"]


def test_a_sheet_gets_numbers_that_show_as_they_were_written(predictor, table, tmp_path):
    table.write_text("area,rooms,town\n100.50,2,007\n")
    predict_file(predictor, table, tmp_path / "out.xlsx")
    area, rooms, town, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert (area.value, area.number_format, rooms.value, town.value) == (100.5, "0.00", 2, "007")


def test_a_row_of_totals_is_kept_but_neither_predicted_nor_scored(predictor, sales, table, out):
    table.write_text(sales.to_csv(index=False) + "9000,180,Total,2000\n")
    report = predict_file(predictor, table, out)
    assert cells(out)[-1] == ["9000", "180", "Total", "2000", "", "", "", ""]
    assert report.scored_rows == 60


def test_an_unreadable_target_costs_only_the_scores(predictor, table, out):
    table.write_text("area,rooms,town,price\n100,2,Lynn,tbc\n")
    report = predict_file(predictor, table, out)
    assert (report.rows, report.scores) == (1, None)
    assert "'tbc' (line 2)" in report.notices[0]


def test_a_late_error_leaves_the_old_output(predictor, table, out, small_batches, tmp_path):
    table.write_text("area,rooms,town\n" + "100,2,Lynn\n" * 250 + "big,2,Lynn\n")
    out.write_text("old")
    with pytest.raises(SvrlabError, match=r"new\.csv: column 'area' .*'big' \(line 252\)"):
        predict_file(predictor, table, out)
    assert out.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [table, out]
    assert predict_file(predictor, table, out, options=ReadOptions(na_values=["big"])).rows == 251


def test_the_input_is_never_replaced(predictor, sales, table, out, tmp_path):
    sales.to_csv(table, index=False)
    before = table.read_bytes()
    out.hardlink_to(table)
    for path in (table, out, tmp_path / "absent" / ".." / table.name):
        with pytest.raises(SvrlabError, match="is the input"):
            predict_file(predictor, table, path)
    assert table.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "message"),
    [(".", "is a folder"), ("model.skops", "written as"), ("new.csv/a.csv", "not be written")],
)
def test_an_output_that_cannot_be_written_is_refused(predictor, sales, table, name, message):
    sales.to_csv(table, index=False)
    with pytest.raises(SvrlabError, match=message):
        predict_file(predictor, table, table.parent / name)


def test_without_a_file_only_the_table_goes_to_standard_output(predictor, table, capsys):
    table.write_text("area,rooms,town\n")
    bare = replace(
        predictor, labels=("approximate",), calibration=Calibration.of_one_width(np.empty(0))
    )
    notices = " ".join(predict_file(bare, table, None).notices)
    assert capsys.readouterr().out == "area,rooms,town,prediction,lower,upper,out_of_range\n"
    assert all(words in notices for words in ("approximate", "are blank", "no rows"))


def test_the_columns_that_are_out_of_range_are_named(fit, sales, table, out):
    predictor = fit(sales.assign(day=pd.date_range("2024-01-01", periods=len(sales))))
    table.write_text("town,rooms,area,day\nLynn,2,900,2024-06-01\nLynn,2,100,2024-06-02\n")
    notices = " ".join(predict_file(predictor, table, out).notices)
    assert "2 rows ('day' in 2, 'area' in 1)" in notices
    assert "data.time='day'" in notices
