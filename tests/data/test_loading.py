from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from svrlab.errors import SvrlabError


def names(dataset):
    return [feature.name for feature in dataset.schema.features]


def test_every_column_gets_a_note(load, houses):
    notes = load(houses.assign(id=range(6)), drop=["heat m² €"]).schema.notes
    assert [(note.column, note.read_as, note.detail) for note in notes] == [
        ("area", "number", "70 to 1234.5, 1 blank"),
        ("town", "category", "3 levels"),
        ("heat m² €", "left out", "named in data.drop"),
        ("price", "target", "99000 to 1.25e+06"),
        ("id", "left out", "looks like an identifier"),
    ]


def test_listed_features_are_used_in_order_and_no_other_is_read(load, houses):
    frame = houses.assign(id=range(6), broken=["1", "2", "3", "4", "5", "oops"])
    assert names(load(frame, features=["TOWN", "id", "area"])) == ["town", "id", "area"]


def test_rows_without_a_target_or_a_weight_are_left_out_and_counted(load):
    frame = pd.DataFrame({"x": range(8), "w": [0, *[2] * 7], "price": [1, None, *range(6)]})
    dataset = load(frame, weight="w")
    assert dataset.row_numbers.tolist() == [3, 4, 5, 6, 7, 8]
    assert dataset.X[:, 0].tolist() == [2, 3, 4, 5, 6, 7]
    assert dataset.weight.tolist() == [2] * 6
    assert dataset.notices == (
        "DataFrame: left out 1 row with no 'price' (row 2).",
        "DataFrame: left out 1 row of weight 0 (row 1).",
    )


def test_a_doubling_target_is_not_taken_for_a_total(load):
    assert len(load(pd.DataFrame({"x": range(6), "price": [1, 1, 2, 4, 8, 16]})).y) == 6


@pytest.mark.parametrize("level", ["Average", "Total"])
def test_a_level_that_sounds_like_a_summary_stays(load, houses, level):
    houses.loc[5, "town"] = level
    assert len(load(houses).y) == 6


def test_a_categorical_of_numbers_is_a_category(load, houses):
    frame = houses.assign(zone=pd.Categorical([3, 1, 10] * 2))
    assert load(frame).schema.features[-1].levels == ("1", "3", "10")


def test_columns_with_a_role_are_not_features(load, houses):
    frame = houses.assign(w=1.5, year=range(2000, 2006), exact=houses["price"] + 1)
    dataset = load(frame, group="town", weight="w", time="year", truth="exact")
    assert names(dataset) == ["area", "heat m² €"]
    assert dataset.group.tolist() == [0, 1, 1, 2, 0, 2]
    assert dataset.time.tolist() == list(range(2000, 2006))
    assert (dataset.truth == dataset.y + 1).all()


def test_the_time_column_gives_cycles_but_a_trend_only_if_listed_or_alone(load):
    days = pd.date_range("2024-01-01", periods=40, name="day")
    frame = pd.DataFrame({"x": np.sin(range(40)), "price": range(40)}, index=days)
    dataset = load(frame, time="day")
    assert names(dataset) == ["day (weekday)", "x"]
    assert (np.diff(dataset.time) == 1).all()
    assert names(load(frame, time="day", features=["day"])) == ["day", "day (weekday)"]
    assert names(load(frame, time="day", drop=["x"])) == ["day", "day (weekday)"]


def test_corrections_replace_cells_and_leave_the_frame_alone(load, houses):
    before = houses.copy()
    for table in (houses, houses.to_csv(index=False, sep=";", decimal=",")):
        dataset = load(table, corrections={"price": {2: 1.125}, "area": {4: 50}})
        assert (dataset.y[1], dataset.X[3, 0], dataset.X[0, 0]) == (1.125, 50, 1234.5)
    pd.testing.assert_frame_equal(houses, before)


def test_typed_columns_of_any_kind_read_like_their_text(load):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3, 4, 5, 7], dtype="Int64"),
            "flag": pd.array([True, False, None, True, False, True], dtype="boolean"),
            "kind": pd.Categorical(["b", "a", None, "a", "b", "a"]),
            "money": [Decimal(n) / 4 for n in range(6)],
            "when": pd.date_range("2024-03-28", periods=6, tz="Europe/Oslo"),
            "price": range(6),
        }
    )
    expected = load(frame.to_csv(index=False))
    assert names(expected) == ["count", "flag", "kind", "money", "when"]
    extra = frame.assign(tags=[[i] for i in range(6)], raw=[bytes([200 + i]) for i in range(6)])
    for table in (extra, extra.convert_dtypes(dtype_backend="pyarrow"), extra.to_parquet()):
        assert load(table).fingerprint == expected.fingerprint


def test_a_test_file_comes_last_and_does_not_shape_the_schema(load, houses, tmp_path):
    test = houses.iloc[:2, ::-1].assign(town=["oslo", "Bodø"])
    test.to_csv(tmp_path / "test.csv", sep=";", decimal=",", index=False)
    dataset = load(houses, test_path=str(tmp_path / "test.csv"))
    assert dataset.schema == load(houses).schema
    assert dataset.is_test.tolist() == [False] * 6 + [True] * 2
    assert dataset.X[6:].tolist() == [[1234.5, -1.5, 1], [88.25, 2.5, -1]]
    assert "'Bodø'" in dataset.notices[0]


def test_columns_that_differ_only_in_case_stay_apart(load):
    frame = pd.DataFrame({"t": range(6), "T": [5, 3, 1, 4, 2, 9], "price": range(6)})
    assert load(frame).X.T.tolist() == [frame["T"].tolist(), frame["t"].tolist()]


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({}, {"target": "town"}, "is the target, but holds text such as 'Tromsø'"),
        ({}, {"target": None}, r"data\.target.* 'area', 'town'"),
        ({"price": 7}, {}, "is 7 in every row"),
        ({"price": [1, 2, 3, 4, None, None]}, {}, "4 rows .* At least 5"),
        ({"price": [1, 2, 3, 4, 5, np.inf]}, {}, r"infinite.*\(row 6\)"),
        ({}, {"drop": ["area", "town", "heat m² €"]}, "no column to predict from"),
        ({}, {"drop": ["aera"]}, r"\(data\.drop\)\. Did you mean 'area'"),
        ({}, {"features": ["area", "price"]}, "which is the target"),
        ({}, {"weight": "price"}, "name the same column"),
        ({}, {"weight": "heat m² €"}, "must be 0 or more"),
        ({}, {"group": "area"}, r"blank in 1 row \(row 4\)"),
        ({}, {"time": "town"}, "should hold dates"),
        ({"e": np.nan}, {"features": ["e"]}, "'e' is empty"),
        ({}, {"corrections": {"price": {7: 1}}}, "row 7"),
    ],
)
def test_a_table_that_cannot_be_modelled_is_refused(load, houses, changes, settings, message):
    with pytest.raises(SvrlabError, match=message):
        load(houses.assign(**changes), **settings)
