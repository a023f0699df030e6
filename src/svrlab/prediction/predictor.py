"""A fitted model that takes raw rows."""

import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrlab.config.data import ReadOptions
from svrlab.data.encoding import EncodedRows, encode_rows
from svrlab.data.schema import Schema
from svrlab.errors import SvrlabError
from svrlab.evaluation.intervals import Calibration, rows_needed
from svrlab.evaluation.ranges import out_of_range
from svrlab.models.table_model import TableModel

OUTPUT_COLUMNS = ("prediction", "lower", "upper", "out_of_range")
_BLOCK_ROWS = 4096  # bounds the kernel matrix or the polynomial terms of any regressor


class PredictionWarning(UserWarning):
    """Predictions were made, but something about them should be known."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """Matches a DataFrame's columns by name, and reads their cells as in training."""

    name: str
    schema: Schema = field(repr=False)
    model: TableModel = field(repr=False)
    calibration: Calibration = field(repr=False)
    ranges: NDArray[np.float64] = field(repr=False)  # from `feature_ranges`
    level: float = 0.9
    labels: tuple[str, ...] = ()  # such as "approximate"

    def predict(
        self, frame: pd.DataFrame, *, options: ReadOptions | None = None
    ) -> NDArray[np.float64]:
        """One prediction per row, in the target's units."""
        rows = encode_rows(self.schema, frame, options)
        _warn(*self.label_notices, *rows.surprises.unseen_notices)
        return self._predict(rows.X)

    def predict_table(
        self, frame: pd.DataFrame, level: float | None = None, *, options: ReadOptions | None = None
    ) -> pd.DataFrame:
        """The columns prediction, lower, upper and out_of_range, on the frame's index."""
        rows = encode_rows(self.schema, frame, options)
        _warn(*self.label_notices, *self.interval_notices(level), *rows.surprises.unseen_notices)
        return self.predict_encoded(rows, level).set_axis(frame.index)

    def predict_encoded(self, rows: EncodedRows, level: float | None = None) -> pd.DataFrame:
        prediction = self._predict(rows.X)
        lower, upper = self.calibration.bounds(prediction, self.checked_level(level))
        outside = out_of_range(rows.X, self.ranges).any(axis=1) | rows.has_unseen
        columns = (prediction, lower, upper, outside)
        return pd.DataFrame(dict(zip(OUTPUT_COLUMNS, columns, strict=True)))

    def checked_level(self, level: float | None) -> float:
        if level is not None and not 0 < level < 1:
            raise SvrlabError(f"The level must lie between 0 and 1, as in 0.9; got {level:g}.")
        return self.level if level is None else level

    @property
    def label_notices(self) -> tuple[str, ...]:
        return (f"The model {self.name} is marked: {', '.join(self.labels)}.",) * bool(self.labels)

    def interval_notices(self, level: float | None) -> tuple[str, ...]:
        level = self.checked_level(level)
        if self.calibration.supports(level):
            return ()
        return (
            f"lower and upper are blank: a {100 * level:g}% interval needs {rows_needed(level)} "
            f"independent validated rows, and the model has {len(self.calibration.scores)}.",
        )

    def _predict(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        prediction = np.empty(len(X))
        for start in range(0, len(X), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            prediction[block] = self.model.predict(X[block])
        return prediction


def _warn(*notices: str) -> None:
    for notice in notices:
        warnings.warn(notice, PredictionWarning, stacklevel=3)
