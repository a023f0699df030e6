"""Estimators by name. A config can name these and nothing else, so it cannot run code."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator, RegressorMixin

from svrlab.config.experiment import Solver
from svrlab.config.model import Preprocess
from svrlab.errors import SvrlabError, suggest
from svrlab.models.approximate import ApproximateSVR
from svrlab.models.polynomial import PolynomialRegressor
from svrlab.models.svr import SVR, NuSVR
from svrlab.models.table_model import INNER, TableModel

EXACT_SVRS = frozenset({"SVR", "NuSVR"})
WITH_EPSILON = frozenset({"SVR", "LinearSVR", "ApproximateSVR"})
WITH_TUBE = EXACT_SVRS | WITH_EPSILON

_LIBSVM_MOST_STEPS = 10_000_000  # its default is no limit, and some cells never end
_SKLEARN_MODULES = (
    "dummy",
    "linear_model",
    "svm",
    "kernel_ridge",
    "neighbors",
    "tree",
    "ensemble",
    "neural_network",
    "cross_decomposition",
)


def _gaussian_process() -> Any:
    """A kernel is an object, which YAML cannot give; its scales are fitted by likelihood."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    return GaussianProcessRegressor(
        kernels.ConstantKernel() * kernels.Matern() + kernels.WhiteKernel(0.1)
    )


# scikit-learn's regressors are found by their class names, after these.
ESTIMATORS: dict[str, Callable[[], Any]] = {
    "SVR": SVR,
    "NuSVR": NuSVR,
    "ApproximateSVR": ApproximateSVR,
    "PolynomialRegressor": PolynomialRegressor,
    "GaussianProcessRegressor": _gaussian_process,
}


def _entries() -> Iterator[tuple[str, Callable[[], Any]]]:
    yield from ESTIMATORS.items()
    for module in _SKLEARN_MODULES:
        for name, member in vars(import_module(f"sklearn.{module}")).items():
            if isinstance(member, type) and {BaseEstimator, RegressorMixin} <= set(member.mro()):
                yield name, member


def make_regressor(estimator: str, solver: Solver = "svrlab") -> Any:
    if solver == "libsvm" and estimator in EXACT_SVRS:
        return getattr(import_module("sklearn.svm"), estimator)(max_iter=_LIBSVM_MOST_STEPS)
    for name, make in _entries():
        if name == estimator:
            try:
                return make()
            except TypeError:
                raise SvrlabError(
                    f"'{name}' wraps other estimators, which YAML cannot give."
                ) from None
    raise SvrlabError(f"unknown estimator '{estimator}'. {suggest(estimator, dict(_entries()))}")


def parameter_keys(model: TableModel) -> dict[str, str]:
    """The names that a config may use, each with its key for `model.set_params`."""
    keys = {}
    # A nested parameter may go by its last part, unless a shallower one has that name.
    for name in sorted(model.regressor.get_params(), key=lambda name: -name.count("__")):
        keys[name] = keys[name.rpartition("__")[2]] = INNER + name
    return keys | {name: name for name in Preprocess.model_fields}


def with_params(model: TableModel, params: Mapping[str, Any]) -> TableModel:
    """Set parameters by the names that a config uses."""
    keys = parameter_keys(model)
    return model.set_params(**{keys[name]: value for name, value in params.items()})
