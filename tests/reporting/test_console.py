import re

import pytest

from svrlab.data.schema import ColumnNote
from svrlab.evaluation.summary import Notice
from svrlab.reporting import wording
from svrlab.reporting.console import print_columns, print_leaderboard


@pytest.fixture(autouse=True)
def narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e7])
def test_the_leaderboard_fits_80_columns_with_whole_numbers_and_names(make_results, capsys, scale):
    summary = make_results(scale=scale).summary
    print_leaderboard(summary)
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    for name, model in summary.models.items():
        rmse = wording.number(model.test.rmse)
        assert any(re.match(rf"{name} +[a-z –]+ {rmse} +{rmse} ", line) for line in lines)


def test_the_ending_has_equations_caveats_attention_and_the_verdict(make_results, capsys):
    print_leaderboard(make_results(everything=True).summary)
    printed = capsys.readouterr().out
    assert "ols: price = 10 + 3 × size" in printed
    assert "picked (selected on the test rows)" in printed
    assert "gaussian_process is not in the comparison: too many rows" in printed
    assert printed.strip().endswith("svr_rbf predicts price best.")


def test_a_name_is_neither_markup_nor_an_escape_sequence(capsys):
    note = ColumnNote(column="[/red] :smile: \x1b[2J", read_as="number", detail="")
    print_columns([note], ["[bold]six blanks"])
    printed = capsys.readouterr().out
    assert "[/red] :smile:" in printed
    assert "[bold]six blanks" in printed
    assert "\x1b" not in printed


def test_columns_that_were_read_alike_share_a_line(capsys):
    print_columns([ColumnNote(column=name, read_as="number", detail="") for name in "abc"], [])
    assert "a, b, c" in capsys.readouterr().out


def test_what_was_noticed_while_reading_is_not_printed_twice(make_results, capsys):
    summary = make_results().summary.model_copy(update={"notices": [Notice(text="Six blanks.")]})
    print_leaderboard(summary, ["Six blanks."])
    printed = capsys.readouterr().out
    assert "Six blanks." not in printed
    assert "noticed in the data, above" in printed
