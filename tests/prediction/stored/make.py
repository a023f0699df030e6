"""Store small models in the current format, with their predictions.

Run it once when `FORMAT_VERSION` rises. The folders of released formats never change.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from svrlab.config.data import DataConfig
from svrlab.data.loading import load_dataset
from svrlab.evaluation.intervals import Calibration
from svrlab.evaluation.ranges import feature_ranges
from svrlab.models.approximate import ApproximateSVR
from svrlab.models.polynomial import PolynomialRegressor
from svrlab.models.svr import SVR, NuSVR
from svrlab.models.table_model import TableModel
from svrlab.prediction.manifest import FORMAT_VERSION
from svrlab.prediction.model_file import save_model
from svrlab.prediction.predictor import Predictor

MODELS = {
    "svr_rbf": TableModel(SVR(), feature_scaling="compressed", target_transform="log"),
    "svr_linear": TableModel(SVR(kernel="linear"), basis_degree=2),
    "nu_svr": TableModel(NuSVR(kernel="poly"), target_transform="power"),
    "approximate": TableModel(ApproximateSVR()),
    "polynomial": TableModel(PolynomialRegressor(degree=2, alpha=1.0), drop_first=True),
}


def main():
    i = np.arange(30)
    sold = pd.date_range("2023-01-01", periods=30, freq="331h").astype(str)
    frame = pd.DataFrame({"x": i / 3, "town": ["a", "b", "c"] * 10, "sold": sold})
    frame["y"] = 3 + np.sin(frame["x"]) + i % 3
    frame.loc[29, "x"] = 60  # a long tail
    dataset = load_dataset(DataConfig(target="y"), frame=frame)
    categorical = tuple(j for j, feature in enumerate(dataset.schema.features) if feature.levels)
    rows = {"x": [2.5, None, 99], "town": ["b", None, "a"], "sold": list(sold[[3, 11, 20]])}

    folder = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    expected = {}
    for name, model in MODELS.items():
        model.set_params(categorical=categorical).fit(dataset.X, dataset.y)
        errors = np.abs(dataset.y - model.predict(dataset.X))
        calibration = Calibration(
            np.sort(errors), np.array([[2.0, 6.0], [0.5, 20.0]]), stops_at_zero=True
        )
        predictor = Predictor(name, dataset.schema, model, calibration, feature_ranges(dataset.X))
        save_model(predictor, folder / f"{name}.skops")
        expected[name] = predictor.predict_table(pd.DataFrame(rows)).to_dict("list")
    text = json.dumps({"rows": rows, "expected": expected}, indent=1)
    (folder / "predictions.json").write_text(text + "\n", newline="\n")


if __name__ == "__main__":
    main()
