"""Looks at Matplotlib's own account of what was drawn, and where."""

import dataclasses
import itertools

import numpy as np
import pytest
from matplotlib.text import Text

from svrlab.reporting.figures import comparison, search, studies, style, understanding
from svrlab.reporting.figures.fit import fit
from svrlab.reporting.figures.gallery import draw_all
from svrlab.reporting.figures.sheet import Sheet

LONG_NAME = "Средняя цена дома in the $ of 1990, before tax and after the agent's fee " * 2


@pytest.fixture
def drawn(monkeypatch):
    """File name -> the Matplotlib figure behind it."""
    figures, finish = {}, Sheet.finish

    def keep(sheet, file, *args, **kwargs):
        figures[file] = sheet._figure
        return finish(sheet, file, *args, **kwargs)

    monkeypatch.setattr(Sheet, "finish", keep)
    with style.house_style():
        yield figures


def texts(figure):
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


def points(axes, label):
    return [line.get_xydata().tolist() for line in axes.lines if line.get_label() == label]


def with_cells(results, change):
    cells = change(results.searches["svr_rbf"])
    return dataclasses.replace(results, searches={"svr_rbf": cells})


@pytest.mark.parametrize(
    ("scale", "text", "everything"),
    [(1e-9, "y", False), (1e9, LONG_NAME, False), (1e6, LONG_NAME, True)],
    ids=["tiny", "huge", "everything"],
)
def test_no_text_is_clipped_or_overlaps_another(make_results, drawn, scale, text, everything):
    draw_all(
        make_results(scale=scale, text=text, everything=everything, models=("svr_rbf", "mean"))
    )
    assert len(drawn) >= 7
    for file, figure in drawn.items():
        boxes = [(text.get_text(), text.get_window_extent()) for text in texts(figure)]
        for words, box in boxes:
            assert all(figure.bbox.contains(*corner) for corner in box.corners()), (file, words)
        for (words, box), (others, other) in itertools.combinations(boxes, 2):
            assert not box.overlaps(other), (file, words, others)


def test_the_fit_rings_exactly_the_support_vectors_and_names_its_caveat(full_results, drawn):
    fit(full_results, full_results.summary.variants["picked"])
    figure, rows = drawn["picked-fit.png"], full_results.rows["picked"]
    support = rows.loc[rows["support"], ["x", "actual"]].to_numpy().tolist()
    assert points(figure.axes[0], "Support vectors") == [support]
    words = " ".join(text.get_text() for text in texts(figure))
    for expected in ("selected on the test rows", "Tube, ±0.15 $", "90% prediction interval"):
        assert expected in words


def test_a_flat_fit_with_no_support_vectors_is_drawn(make_results, drawn):
    results = make_results(everything=True)
    flat = {"prediction": 5.0, "tube_lower": 1.0, "tube_upper": 9.0, "support": False}
    results.rows["svr_rbf"] = results.rows["svr_rbf"].assign(**flat)
    fit(results, results.summary.models["svr_rbf"])
    residuals = drawn["svr_rbf-fit.png"].axes[2]
    assert points(residuals, "Support vectors") == []
    tube = residuals.collections[0].get_datalim(residuals.transData)
    assert (tube.y0, tube.y1) == pytest.approx((-4, 4))
    assert tube.width > 0.1


def test_the_heat_map_shows_the_best_over_other_axes_and_marks_cells(make_results, drawn):
    results = make_results()
    cells = results.searches["svr_rbf"]
    search.search(results, results.summary.models["svr_rbf"])
    axes = drawn["svr_rbf-search.png"].axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["0.01", "0.1", "1", "scale"]
    assert points(axes, "Chosen") == [[[1, 1]]]
    assert points(axes, "Failed, skipped or not converged") == [[[3, 3]]]
    behind = axes.collections[0].get_array()
    corner = cells[(cells["C"] == 0.1) & (cells["gamma"] == 1)]
    assert behind[2, 0] == pytest.approx(corner["rmse"].min() - cells["rmse"].min())
    assert behind[0, 1] is np.ma.masked  # not tried


def test_a_score_on_all_rows_stands_before_a_better_one_on_a_sample(make_results, drawn):
    def narrowed(cells):
        sampled = (cells["C"] == 0.1) & ((cells["epsilon"] == 0.05) | (cells["gamma"] == "scale"))
        return cells.assign(n_rows=np.where(sampled, 20, 80), rmse=cells["rmse"] - 0.1 * sampled)

    results = with_cells(make_results(), narrowed)
    search.search(results, results.summary.models["svr_rbf"])
    axes = drawn["svr_rbf-search.png"].axes[0]
    assert points(axes, "Scored on a sample of the rows") == [[[0, 3]]]


def test_a_search_whose_cells_all_tie_is_drawn(make_results, drawn):
    results = with_cells(make_results(), lambda cells: cells.assign(rmse=0.0, status="ok"))
    search.search(results, results.summary.models["svr_rbf"])
    assert drawn["svr_rbf-search.png"].axes[0].collections[0].get_array().max() == 0


def test_the_comparison_draws_each_interval(make_results, drawn):
    results = make_results()
    comparison.comparison(results)
    spans = [list(line.get_xdata()) for line in drawn["comparison.png"].axes[0].lines]
    for model in results.summary.models.values():
        assert [model.estimate.low, model.estimate.high] in spans


def test_a_study_of_several_features_shows_each_settings_error(full_results, drawn):
    results = dataclasses.replace(full_results, feature=None, curves={})
    settings = [results.summary.variants[name] for name in ("base", "nu=0.8", "nu=0.2")]
    studies.study(results, settings[0].setting.study, settings)
    (axes,) = drawn["study-1.png"].axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert names == ["nu=0.2", "nu=0.5 (base)", "nu=0.8"]
    assert axes.patches[0].get_width() == settings[2].train.rmse


def test_long_names_that_differ_only_in_the_middle_stay_distinct(make_results, drawn):
    results = make_results()
    results.importance["column"] = [f"{LONG_NAME}{letter}{LONG_NAME}" for letter in "abc"]
    understanding.importance(results)
    labels = drawn["importance.png"].axes[0].get_yticklabels()
    assert [label.get_text()[:2] for label in labels] == ["…a", "…b", "…c"]


def test_coefficients_are_not_plotted_as_support_vectors(make_results, drawn):
    results = make_results()
    models = results.summary.models
    models["svr_linear"] = models["svr_linear"].model_copy(update={"estimator": "LinearSVR"})
    comparison.sparsity(results)
    assert [line.get_label() for line in drawn["sparsity.png"].axes[0].lines] == [
        "svr_rbf",
        "Chosen",
    ]


def test_colours_differ_between_models_and_ignore_the_ranking(make_results):
    summary = make_results().summary
    models = summary.models | dict.fromkeys(["ridge", "huber", "nu_svr"], summary.models["ols"])
    colours = [
        {name: style.colour(summary.model_copy(update={"models": order}), name) for name in models}
        for order in (models, dict(reversed(models.items())))
    ]
    assert colours[0] == colours[1]
    assert len(set(colours[0].values())) == len(models)
