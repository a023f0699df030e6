import matplotlib
import pandas as pd

from svrlab.reporting.figure_files import model_figures, run_figures
from svrlab.reporting.figures.rows import MOST_POINTS
from svrlab.reporting.run_folder import write_results


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_a_rerun_gives_the_same_bytes_whatever_the_users_matplotlib_settings(
    make_results, tmp_path
):
    for name, settings in (("a", {}), ("b", {"font.size": 20, "text.usetex": True})):
        with matplotlib.rc_context(settings):
            results = make_results(n_rows=3000, models=("svr_rbf", "mean"))
            write_results(results, tmp_path / name, config_yaml="", repeat="make")
    assert len(files(tmp_path / "a")) > 15
    assert files(tmp_path / "a") == files(tmp_path / "b")


def test_the_plot_table_is_capped_while_the_row_table_is_whole(make_results, tmp_path):
    results = make_results(n_rows=20_000, models=("ols",))
    write_results(results, tmp_path, config_yaml="", repeat="make")
    predicted = pd.read_csv(tmp_path / "tables/predicted.csv")
    rows = pd.read_csv(tmp_path / "tables/ols-rows.csv")
    assert list(predicted.columns) == ["actual", "prediction"]
    assert (len(predicted), len(rows)) == (MOST_POINTS, 20_000)
    assert predicted["actual"].isin(rows.loc[rows["part"] == "test", "actual"]).all()


def test_caveats_and_out_of_range_probes_reach_the_tables(full_folder):
    studies = pd.read_csv(full_folder / "tables/studies.csv", index_col="model")
    assert studies.loc["C=10", ["labels", "parameter", "n_support"]].tolist() == [
        "in-sample",
        "C",
        43,
    ]
    probes = pd.read_csv(full_folder / "tables/probes.csv")
    assert list(probes.columns) == ["model", "labels", "at 6.5", "at 12 (out of range)"]


def test_every_model_has_a_figure_and_every_figure_an_owner(full_folder, full_results):
    summary = full_results.summary
    owned = {
        name: [path.name for path in model_figures(full_folder, summary, name)]
        for name in summary.models | summary.variants
    }
    assert all(owned.values())
    assert owned["svr_rbf"] == ["svr_rbf-fit.png", "svr_rbf-search.png"]
    assert owned["picked"] == ["picked-fit.png", "picked-tolerance.png"]
    assert owned["C=10"] == ["study-1.png"]
    assert [path.stem for path in run_figures(full_folder)] == [
        "comparison",
        "dependence",
        "extrapolation",
        "importance",
        "learning_curve",
        "nu_bounds",
        "robustness",
        "sparsity",
        "study-1",
        "variants",
    ]
