import numpy as np
import pytest

import svrlab


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_frame_gives_a_leaderboard_figures_and_a_model(make_sales, tmp_path):
    frame = make_sales().rename(columns={"price": "${price}"})
    before = frame.copy()
    result = svrlab.run(
        frame,
        target="${price}",
        drop=["rooms"],
        models=("svr_rbf", "mean"),
        validation={"folds": 3},
        out=tmp_path / "run",
        tracking={"enabled": False},
        **{"model.svr_rbf.grid": {"C": np.array([1.0, 10.0]), "gamma": [0.5], "epsilon": [0.1]}},
    )
    assert frame.equals(before)
    assert list(result.leaderboard.index) == ["svr_rbf", "mean"]
    assert result.summary.models["svr_rbf"].n_cells == 2
    assert result.figures["svr_rbf-search"]._repr_png_().startswith(b"\x89PNG")
    rows = frame.drop(columns="rooms")
    predicted = result.model.predict(rows)
    assert np.corrcoef(predicted, frame["${price}"])[0, 1] > 0.9
    assert np.array_equal(predicted, svrlab.load_model(result.folder).predict(rows))

    again = svrlab.run(frame, config=result.folder / "config.yaml", tracking={"enabled": False})
    assert again.leaderboard.equals(result.leaderboard)


def test_mistakes_are_refused_by_name(make_sales):
    with pytest.raises(svrlab.SvrlabError, match="Did you mean 'models'"):
        svrlab.run(make_sales(), "price", modles=["ols"])
    with pytest.raises(svrlab.SvrlabError, match="takes a pandas DataFrame"):
        svrlab.run("sales.csv", "price")
