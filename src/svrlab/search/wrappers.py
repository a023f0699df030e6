"""Sees through Pipeline and TransformedTargetRegressor to the regressor inside.

The wrappers are fitted by their own code, around a recorder in the regressor's place. So fit
parameters, metadata routing and caching work as they always do, in any nesting.
"""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import preprocessing
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

# These map each value on its own, so one call can undo them for all the cells of a path.
_VALUE_BY_VALUE = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
)


@dataclass(frozen=True)
class Core:
    regressor: Any
    prefix: str  # of the regressor's parameters, as the outermost wrapper names them


def find_core(estimator: Any) -> Core:
    """What is left when the wrappers are taken off. A subclass of a wrapper is not taken off."""
    if type(estimator) is Pipeline and estimator.steps:
        name, inner = estimator.steps[-1]
    elif type(estimator) is TransformedTargetRegressor:
        name, inner = "regressor", estimator.regressor
    else:
        return Core(estimator, "")
    core = find_core(inner)
    return Core(core.regressor, f"{name}__{core.prefix}")


class _Recorder(BaseEstimator):
    """Passes for the regressor, and keeps what it would have been fitted on."""

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.X_, self.y_, self.sample_weight_ = X, y, sample_weight
        return self

    def predict(self, X: Any) -> Any:
        raise AssertionError("The wrappers look for this method, but only a regressor can serve.")

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self.regressor)

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.regressor)


class FittedWrappers:
    """Everything around the regressor, fitted, and the training data as the regressor sees it."""

    def __init__(self, estimator: Any, X: Any, y: Any, fit_params: Mapping[str, Any]) -> None:
        """Fits the estimator's transformers in place."""
        recorder = _Recorder(find_core(estimator).regressor)
        self._outermost = _with_core(estimator, recorder).fit(X, y, **fit_params)
        self.X, self.y, self.sample_weight = recorder.X_, recorder.y_, recorder.sample_weight_

    def features(self, X: Any) -> Any:
        """What the regressor would be asked to predict on."""
        for wrapper in self._layers():
            if type(wrapper) is Pipeline:
                for _, step in wrapper.steps[:-1]:
                    if step is not None and step != "passthrough":
                        X = step.transform(X)
        return X

    def in_target_units(self, predictions: NDArray[np.float64]) -> NDArray[np.float64]:
        """The regressor's predictions, one row for each cell, as the wrappers would return them."""
        for wrapper in reversed(list(self._layers())):
            if type(wrapper) is TransformedTargetRegressor:
                undo = wrapper.transformer_.inverse_transform
                batches = (
                    [predictions] if type(wrapper.transformer_) in _VALUE_BY_VALUE else predictions
                )
                undone = np.array([undo(batch.reshape(-1, 1)) for batch in batches])
                predictions = undone.reshape(predictions.shape)
        return predictions

    def around(self, regressor: Any) -> Any:
        """The whole fitted estimator, given its fitted regressor."""
        return _with_core(self._outermost, regressor)

    def _layers(self) -> Iterator[Any]:
        layer = self._outermost
        while not isinstance(layer, _Recorder):
            yield layer
            layer = layer.steps[-1][1] if type(layer) is Pipeline else layer.regressor_


def _with_core(estimator: Any, regressor: Any) -> Any:
    """A shallow copy of the wrappers, fitted or not, around another regressor."""
    if type(estimator) is Pipeline:
        wrapper = copy(estimator)
        name, inner = estimator.steps[-1]
        wrapper.steps = [*estimator.steps[:-1], (name, _with_core(inner, regressor))]
    elif type(estimator) is TransformedTargetRegressor:
        wrapper = copy(estimator)
        if hasattr(estimator, "regressor_"):
            wrapper.regressor_ = _with_core(estimator.regressor_, regressor)
            wrapper.regressor = _with_core(estimator.regressor, clone(regressor))
            if hasattr(wrapper.regressor_, "feature_names_in_"):
                wrapper.feature_names_in_ = wrapper.regressor_.feature_names_in_
        else:
            wrapper.regressor = _with_core(estimator.regressor, regressor)
    else:
        return regressor
    return wrapper
