"""What `mlflow models serve` and `mlflow.pyfunc.load_model` load."""

from dataclasses import dataclass

import pandas as pd

from svrlab.prediction.model_file import load_model
from svrlab.prediction.predictor import Predictor


@dataclass(frozen=True)
class ServedModel:
    predictor: Predictor

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self.predictor.predict_table(rows)


def _load_pyfunc(path: str) -> ServedModel:  # MLflow calls it by this name
    return ServedModel(load_model(path))
