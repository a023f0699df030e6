import pytest

from svrlab.config.compose import compose
from svrlab.config.library import Library
from svrlab.config.overrides import parse, sweep
from svrlab.errors import SvrlabError


def data_of(*arguments):
    return compose(parse(arguments), Library()).data


@pytest.mark.parametrize(
    "text",
    [
        "Target(dB)",
        "température",
        "2020",
        "null",
        "no",
        "a,b",
        "[m2]",
        "x=1 #2 ~",
        "${oc.env:HOME}",
        "???",
        r"C:\new\1.csv",
    ],
)
def test_paths_and_column_names_are_taken_as_typed(text):
    data = data_of(f"data.path={text}", f"data.target={text}", f"data.drop=['{text}',b]")
    assert (data.path, data.target, data.drop) == (text, text, [text, "b"])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("[id, 007,no]", ["id", "007", "no"]),
        ("[size [m2],f(a,b),owner's,价格]", ["size [m2]", "f(a,b)", "owner's", "价格"]),
        ("id", ["id"]),
        ("city, state", ["city, state"]),
        ("[]", []),
    ],
)
def test_lists_of_columns_are_split_at_their_own_commas(text, names):
    assert data_of(f"data.drop={text}").drop == names


def test_keys_may_hold_a_column_name_and_values_may_be_a_comma():
    data = data_of("data.types.Sepal.Länge=number", "data.decimal=,", "data.separator=;")
    assert (data.types, data.decimal, data.separator) == ({"Sepal.Länge": "number"}, ",", ";")


def test_an_empty_value_unsets_a_text_key():
    assert data_of("experiment=tips", "data.unit=").unit is None


def test_a_sweep_is_every_combination_and_never_splits_lists_or_names():
    arguments = ["seed=range(2)", "model.svr_rbf.grid.C=[1,2],[3]", "models=[a,b]", "data.path=a,b"]
    jobs = sweep(arguments, Library())
    assert [[item.value for item in job.overrides] for job in jobs] == [
        [seed, grid, ["a", "b"], "a,b"] for seed in (0, 1) for grid in ([1, 2], [3])
    ]
    assert jobs[1].label == "seed=0 model.svr_rbf.grid.C=[3]"


@pytest.mark.parametrize(
    ("argument", "values"),
    [
        ("experiment=glob(s*)", ["salaries", "sine"]),
        ("data.target=choice(a,'b, c')", ["a", "b, c"]),
        ("models=ols,mean", [["ols"], ["mean"]]),
    ],
)
def test_groups_and_names_can_be_swept(argument, values):
    assert [job.overrides[0].value for job in sweep([argument], Library())] == values


@pytest.mark.parametrize(
    "argument", ["seed=interval(0,1)", "seed=range(0)", "seed=range(1000000000)"]
)
def test_an_endless_or_empty_sweep_is_refused(argument):
    with pytest.raises(SvrlabError, match="sweep"):
        sweep([argument], Library())
