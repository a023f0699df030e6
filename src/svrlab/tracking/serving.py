"""What `mlflow models serve` and `mlflow.pyfunc.load_model` load. Each logged model has a copy."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


class ServedModel:
    def __init__(self, folder: str) -> None:
        # Last, so that the svrlab beside the model file never hides an installed one.
        sys.path.append(folder)
        from svrlab.prediction.model_file import load_model

        self.predictor = load_model(folder)

    def predict(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        return self.predictor.predict_table(rows)


_load_pyfunc = ServedModel  # MLflow calls it by this name
