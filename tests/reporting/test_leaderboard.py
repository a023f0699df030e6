from svrlab.evaluation.summary import Comparison
from svrlab.reporting.leaderboard import leaderboard


def test_the_leaderboard_holds_numbers_with_the_winner_first(make_results):
    summary = make_results().summary
    frame = leaderboard(summary)
    assert list(frame.index) == list(summary.models)
    assert frame.loc["ols", "test_rmse"] == summary.models["ols"].test.rmse
    assert list(frame["standing"][:3]) == ["chosen", "no clear difference", "worse"]


def test_a_model_that_beats_the_winner_on_the_test_rows_is_called_better(make_results):
    summary = make_results().summary
    upset = Comparison(model="ols", difference=-1.0, p_value=0.001, different=True)
    verdict = summary.verdict.model_copy(update={"comparisons": [upset]})
    frame = leaderboard(summary.model_copy(update={"verdict": verdict}))
    assert frame.loc["ols", "standing"] == "better"
