import numpy as np
import pytest

from svrlab.data.categories import MAX_LEVELS
from svrlab.data.inference import Wishes, infer_column
from svrlab.errors import SvrlabError

COUNT = [str(i) for i in range(1, 201)]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("id", [f"r{i}" for i in COUNT], "looks like an identifier"),
        ("ref", [f"r{i}" for i in COUNT] * 2, "looks like an identifier"),
        ("Position", list("abcdefghij"), "looks like an identifier"),
        ("customerID", COUNT, "looks like an identifier"),
        ("code", [i.zfill(3) for i in COUNT], "looks like an identifier"),
        ("subject#", COUNT[:40] * 5, "looks like an identifier"),
        ("", COUNT, "a saved index"),
        ("Unnamed: 0", COUNT[:9] * 3, "a saved index"),
        ("No.", COUNT, "a row number"),
        ("remarks", [f"seen by the agent on day {i}" for i in COUNT], "free text"),
        ("ticket", COUNT + [f"A/{i}" for i in COUNT[:50]], "mixes numbers and text"),
        ("x", ["5", "5.0", ""], "constant"),
        ("x", ["Oslo", "oslo"], "constant"),
        ("x", ["2024-01-31"] * 3, "constant"),
        ("x", ["", "NA"], "empty"),
    ],
)
def test_columns_that_teach_nothing_are_left_out_with_a_reason(column, name, cells, expected):
    reading = infer_column(column(cells, name=name), Wishes())
    assert (reading.note.read_as, reading.note.detail, reading.features) == (
        "left out",
        expected,
        (),
    )


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Level", COUNT[:10], "number"),
        ("year", [str(year) for year in range(1990, 2021)], "number"),
        ("heat index", ["71", "84", "90", "77"], "number"),
        ("lipid", COUNT, "number"),
        ("month", ["01", "02", "03"], "number"),
        ("store_id", ["1", "2", "3"] * 5, "category"),
        ("class", ["1st", "2nd", "3rd"] * 5, "category"),
        ("drive", ["2WD", "4WD", "AWD"] * 5, "category"),
        ("lot", ["LOT 1", "LOT 2"] * 5, "category"),
        ("grade", ["A", "B", "C", "1"] * 5, "category"),
        ("flag", ["x", "", ""], "category"),
        ("flag", ["1", "", ""], "category"),
        ("sold", ["2024-01-31", "2024-03-01"], "date"),
        ("sale_date", ["20240131", "20240301"], "date"),
        ("Date", ["45383", "45400"], "date"),
        ("salary", ["45383", "45400"], "number"),
        ("date", ["1", "31"], "number"),
    ],
)
def test_columns_are_typed_by_their_cells(column, name, cells, expected):
    assert infer_column(column(cells, name=name), Wishes()).note.read_as == expected


@pytest.mark.parametrize("cells", [["1", "2", "3+"] * 5, COUNT[:3] + ["unknown"] * 40])
def test_a_numeric_column_becomes_a_category_only_when_asked(column, cells):
    with pytest.raises(SvrlabError, match=r"numeric except for .*data\.na_values.*data\.types"):
        infer_column(column(cells), Wishes())
    assert infer_column(column(cells), Wishes(True, "category")).note.read_as == "category"


def test_spellings_of_one_level_are_merged_and_the_user_is_told(column):
    reading = infer_column(column(["Yes", "Yes", "yes ", "No", "No"]), Wishes())
    assert reading.features[0].levels == ("No", "Yes")
    assert "'Yes' and 'yes'" in reading.notice


def test_listed_levels_keep_their_order_and_their_case(load):
    text = "g,price\n" + "".join(f"{g},{i}\n" for i, g in enumerate(["aa", "Aa", "NA", "", "AA"]))
    dataset = load(text, levels={"g": ["AA", "Aa", "aa", "NA"]})
    np.testing.assert_array_equal(dataset.X[:, 0], [2, 1, 3, np.nan, 0])
    with pytest.raises(SvrlabError, match=r"'aa' \(line 2\) and 2 more, which data\.levels"):
        load(text, levels={"g": ["b"]})


def test_many_levels_are_bounded_by_pooling_the_rarest(column):
    cells = [f"town {i}" for i in COUNT] + [f"town {i}" for i in COUNT[-49:]] * 10
    (feature,) = infer_column(column(cells), Wishes()).features
    assert len(feature.levels) == MAX_LEVELS
    assert feature.pooled == tuple(cells[:151])


def test_labels_that_pass_for_dates_are_refused_with_the_ways_out(column):
    cells = ["2014Q1", "2014Q2", "2014Q3", "2014Q4"] * 5 + ["2014", "2015"]
    with pytest.raises(SvrlabError, match=r"holds dates except.*data\.types.*data\.drop"):
        infer_column(column(cells), Wishes())
    assert infer_column(column(cells), Wishes(kind="category")).note.read_as == "category"
