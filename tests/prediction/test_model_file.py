import json
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LinearRegression

from svrlab.errors import SvrlabError
from svrlab.models.catalogue import make_regressor
from svrlab.prediction.manifest import FORMAT_VERSION, MANIFEST_MEMBER
from svrlab.prediction.model_file import load_model, save_model


class Homemade(LinearRegression):
    pass


@pytest.fixture
def path(predictor, tmp_path):
    save_model(predictor, tmp_path / "model.skops")
    return tmp_path / "model.skops"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        ("SVR", {}),
        ("SVR", {"kernel": "linear"}),
        ("SVR", {"epsilon": 100}),
        ("NuSVR", {}),
        ("ApproximateSVR", {}),
        ("PolynomialRegressor", {}),
        ("GaussianProcessRegressor", {}),
        ("LinearSVR", {}),
        ("KernelRidge", {}),
        ("HuberRegressor", {}),
        ("ElasticNet", {}),
        ("DummyRegressor", {}),
        ("KNeighborsRegressor", {}),
        ("RandomForestRegressor", {"n_estimators": 3}),
        ("GradientBoostingRegressor", {"n_estimators": 3}),
        ("HistGradientBoostingRegressor", {"max_iter": 3}),
        ("MLPRegressor", {"max_iter": 3}),
    ],
)
def test_a_saved_model_predicts_as_before(fit, sales, tmp_path, estimator, params):
    predictor = fit(sales, make_regressor(estimator).set_params(**params))
    save_model(predictor, tmp_path / "m.skops")
    loaded = load_model(tmp_path / "m.skops")
    pd.testing.assert_frame_equal(
        loaded.predict_table(sales), predictor.predict_table(sales), check_exact=True
    )


def test_a_runs_folder_gives_its_model_with_all_that_describes_it(predictor, tmp_path):
    save_model(replace(predictor, level=0.8, labels=("approximate",)), tmp_path / "model.skops")
    loaded = load_model(str(tmp_path))
    assert (loaded.name, loaded.level, loaded.labels) == ("model", 0.8, ("approximate",))
    assert loaded.schema == predictor.schema


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_models_of_every_format_still_predict_what_they_did(version):
    folder = Path(__file__).parent / "stored" / f"format-{version}"
    record = json.loads((folder / "predictions.json").read_text())
    assert record["expected"]
    for name, expected in record["expected"].items():
        found = load_model(folder / f"{name}.skops").predict_table(pd.DataFrame(record["rows"]))
        pd.testing.assert_frame_equal(found, pd.DataFrame(expected), rtol=1e-9)


def test_a_model_that_would_not_load_is_not_saved(fit, sales, path):
    before = path.read_bytes()
    with pytest.raises(SvrlabError, match=r"cannot be saved.*not trusted.*Homemade"):
        save_model(fit(sales, Homemade()), path)
    assert path.read_bytes() == before


def test_a_type_that_is_not_listed_is_not_built(predictor, path):
    with zipfile.ZipFile(path) as archive:
        manifest = archive.read(MANIFEST_MEMBER)
    skops.io.dump({"model": Homemade()}, path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(MANIFEST_MEMBER, manifest)
    with pytest.raises(SvrlabError, match=r"not trusted.*Homemade"):
        load_model(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.skops", "w") as archive:
        archive.writestr(MANIFEST_MEMBER, json.dumps({"format": 99, "svrlab": "9.0"}))
    with pytest.raises(SvrlabError, match=r"format 99, from svrlab 9\.0.*upgrade"):
        load_model(tmp_path / "m.skops")


def test_wrong_and_damaged_files_are_refused(path):
    good = path.read_bytes()
    flipped = good[:80] + bytes(byte ^ 0xFF for byte in good[80:120]) + good[120:]
    others = (b"", b"a,b\n", pickle.dumps({}), skops.io.dumps(LinearRegression()))
    for contents in (*others, good[: len(good) // 2], flipped):
        path.write_bytes(contents)
        with pytest.raises(SvrlabError, match="damaged"):
            load_model(path)
    path.unlink()
    with pytest.raises(SvrlabError, match=r"model\.skops: no such file"):
        load_model(path.parent)
