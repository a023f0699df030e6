"""Small tables on which a plain grid search gives a wrong or flattering answer."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.analysis import analyse

X = np.arange(1.0, 31)
S = np.sin(X / 3)
RBF = "models=[svr_rbf]"


def table(y, **features):
    return pd.DataFrame((features or {"x": X}) | {"y": y})


def noisy(n=100, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    return table(np.sin(a) + b + rng.normal(0, 0.5, n), a=a, b=b)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1e-3), (1, 1e5), (1e6, 1)])
def test_units_change_neither_the_choice_nor_the_score(x_unit, y_unit):
    plain = analyse(table(S), RBF)["svr_rbf"]
    scaled = analyse(table(S * y_unit, x=X * x_unit), RBF)["svr_rbf"]
    assert scaled.params == plain.params
    assert scaled.test.r2 == pytest.approx(plain.test.r2, abs=1e-5)
    assert scaled.test.r2 > 0.97


def test_folds_of_one_row_still_give_an_r2():
    x = np.arange(1.0, 9)
    run = analyse(table(x, x=x), "models=[svr_linear,mean]", "validation.folds=5")
    assert run["svr_linear"].cv.r2 > 0.99


def test_a_sorted_table_is_shuffled():
    assert analyse(table(X**2), RBF)["svr_rbf"].cv.r2 > 0.99


def test_the_test_rows_change_neither_the_models_nor_the_choice():
    frame = noisy()
    before = analyse(frame)
    test = before.training.fits["ols"].split.test
    frame.iloc[test] = frame.iloc[test] * 50 + 7
    after = analyse(frame)
    assert after.summary.best == before.summary.best
    for name, model in before.summary.models.items():
        assert (after[name].params, after[name].cv, after[name].train) == (
            model.params,
            model.cv,
            model.train,
        )
        assert after[name].test != model.test


def test_groups_stop_a_model_from_recognising_its_subjects():
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(20), 5)
    a, b = rng.normal(size=(2, 20))[:, subject] + rng.normal(0, 0.01, (2, 100))
    frame = table(rng.normal(size=20)[subject], a=a, b=b, subject=subject)
    assert analyse(frame, RBF, "data.drop=[subject]")["svr_rbf"].test.r2 > 0.9
    grouped = analyse(frame, RBF, "data.group=subject")
    assert grouped["svr_rbf"].test.r2 < 0.2
    assert "4 groups" in grouped.summary.verdict.basis


def test_a_table_pasted_under_itself_does_not_flatter():
    once, twice = analyse(noisy(), RBF), analyse(pd.concat([noisy()] * 2, ignore_index=True), RBF)
    assert twice["svr_rbf"].cv.r2 == pytest.approx(once["svr_rbf"].cv.r2, abs=0.1)
    assert "100 rows are copies" in twice.notices()


def test_a_level_with_one_row_does_not_break_the_search():
    kind = ["a", "b"] * 10 + ["z"]
    run = analyse(
        table(X[:21] + 5 * (np.arange(21) % 2), x=X[:21], kind=kind), "models=[svr_linear,ols]"
    )
    assert all(model.cv.r2 > 0.95 for model in run.summary.models.values())


def test_a_degree_with_too_many_terms_is_skipped_with_the_reason():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 22))).add_prefix("c")
    run = analyse(frame, "models=[polynomial]", "model.polynomial.grid.degree=[1,5]")
    assert "65,780 terms" in run.notices("polynomial")


def test_a_cubic_in_years_is_exact():
    year = np.arange(1990.0, 2021)
    run = analyse(table((year - 2005) ** 3, year=year), "models=[polynomial]")
    assert run["polynomial"].test.r2 == pytest.approx(1, abs=1e-9)


def test_least_squares_sees_a_small_feature_beside_a_huge_one_and_reports_its_rank():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    run = analyse(table(b + 1, a=1e7 * a, b=b, c=2e7 * a), "models=[ols]")
    assert run["ols"].test.r2 == pytest.approx(1)
    assert "rank-deficient (rank 3)" in run.notices("ols")


def test_the_polynomial_kernel_can_fit_a_line():
    run = analyse(table(X), "models=[svr_poly]", "model.svr_poly.grid.degree=[2]")
    assert run["svr_poly"].test.r2 > 0.999


def test_the_verdict_names_columns_that_determine_the_target():
    casual, registered, other = np.random.default_rng(0).integers(0, 300, (3, 80))
    frame = table(casual + registered, casual=casual, other=other, registered=registered)
    text = analyse(frame, "models=[ols,mean]").summary.verdict.text
    assert text.startswith("The columns 'casual' and 'registered' determine 'y' exactly.")
    assert "exactly" not in analyse(noisy(), "models=[ols,mean]").summary.verdict.text


def test_weights_reach_fits_and_scores_whatever_their_unit():
    frame = noisy()
    frame.insert(0, "w", np.where(np.arange(100) % 2, 1, 1e-9))
    frame.loc[frame["w"] < 1, "y"] += 3
    run = analyse(frame, "models=[svr_linear,ols]", "data.weight=w")
    again = analyse(frame.assign(w=frame["w"] * 1000), "models=[svr_linear,ols]", "data.weight=w")
    for name, model in run.summary.models.items():
        assert max(model.cv.rmse, model.test.rmse) < 0.8
        assert again[name].test.rmse == pytest.approx(model.test.rmse, rel=1e-3)
