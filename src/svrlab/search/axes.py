"""Automatic axes: for each parameter, a ladder of values on the data's own scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from svrlab.models.basis import count_terms, highest_powers
from svrlab.models.preprocessing import Array, FeatureEncoder
from svrlab.models.table_model import TableModel

# An automatic degree stops where one fit would take more than a second or two.
_MOST_TERMS = 2_500
_MOST_WORK = 1e11  # rows times terms squared


@dataclass(frozen=True)
class Ladder:
    """The values that an automatic axis may take, in increasing order."""

    values: tuple[Any, ...]
    start: tuple[int, ...]  # the rungs of the first grid
    stride: int = 2  # rungs per step, until the search refines to one
    reach: int = 1  # steps tried on each side of the winner
    coupled: bool = True  # its best value moves with the other coupled axes
    cut: str | None = None  # why the ladder ends early


def _powers_of_ten(
    low: float, high: float, per_decade: int, start: list[float], unit: float = 1, **options: Any
) -> Ladder:
    rungs = np.arange(round(low * per_decade), round(high * per_decade) + 1)
    values = tuple(float(f"{unit * 10 ** (rung / per_decade):.3g}") for rung in rungs)
    return Ladder(values, tuple(round((power - low) * per_decade) for power in start), **options)


def _all_of(*values: float) -> Ladder:
    return Ladder(values, tuple(range(len(values))), stride=1, coupled=False)


def _degrees(features: Array, n_rows: int) -> Ladder:
    most = 12
    powers = highest_powers(features, most)
    limit = min(_MOST_TERMS, (_MOST_WORK / n_rows) ** 0.5)
    cut = None
    for degree in range(2, most + 1):
        n_terms = count_terms(powers, degree)
        if n_terms > limit:
            most, cut = degree - 1, f"degree {degree} would have {n_terms:,} terms"
            break
        if n_terms > n_rows and degree > 2:
            most = degree - 1
            break
    # A symmetric curve gains from every second degree only, so few terms earn a wide start.
    start = [
        d for d in range(most) if d < 2 or count_terms(powers, d + 1) <= (300 if d < 3 else 30)
    ]
    return Ladder(tuple(range(1, most + 1)), tuple(start[:8]), stride=1, cut=cut)


def _rbf_gammas(features: Array, x_unit: float) -> Ladder:
    """From kernels that span the table down to those that span a row's ten nearest rows.

    Detail that is too fine for every first kernel looks like noise, and no step leads to it.
    """
    distinct = np.unique(features, axis=0)
    some = distinct[:: len(distinct) // 100 + 1]
    distances = np.sort(cdist(some, distinct, "sqeuclidean"), axis=1)
    neighbourhood = np.median(distances[:, min(10, len(distinct) - 1)])
    narrow = [power for power in (1.5, 2.5, 3.5) if 10**power * neighbourhood <= x_unit]
    return _powers_of_ten(-3, 4.5, 4, [-1, -0.5, 0, 0.5, *narrow], 1 / x_unit)


def automatic_ladders(model: TableModel, X: Array, y: Array) -> dict[str, Ladder]:
    """The ladders that suit this model's regressor and these training rows."""
    prepared = model.prepared(X, y)
    sample = np.random.default_rng(0).permutation(len(X))[:5000]
    features = prepared.transform(X[sample])
    y_unit = float(np.std(prepared.target_.transform(y))) or 1.0
    # Half the mean squared distance between rows, which is what gamma multiplies.
    x_unit = float(features.var(axis=0).sum()) or 1.0

    estimator = type(model.regressor).__name__
    kernel = getattr(model.regressor, "kernel", "linear" if estimator == "LinearSVR" else "rbf")
    ladders = {"basis_degree": _degrees(prepared.encoder_.transform(X[sample]), len(X))}
    gamma = {
        "poly": _powers_of_ten(-2.5, 1, 4, [-1, -0.5, 0], 1 / x_unit),
        "sigmoid": _powers_of_ten(-3.5, 0.5, 4, [-2, -1.5, -1], 1 / x_unit),
    }.get(str(kernel)) or _rbf_gammas(features, x_unit)
    tails = FeatureEncoder(model.categorical, "compressed").fit(X[sample]).compressed_
    if kernel == "rbf" and len(tails):
        # Both have unit variance, so one ladder of gammas serves, and a single cell compares them.
        ladders["feature_scaling"] = Ladder(
            ("standard", "compressed"), (0,), stride=1, coupled=False
        )

    if estimator.endswith("SVR"):
        ladders["C"] = _powers_of_ten(-2, 4, 2, [0, 1, 2], y_unit)
        if kernel == "linear":
            ladders["C"] = _powers_of_ten(-4, 3, 2, [-2, -1, 0, 1], y_unit)
        elif kernel == "poly":
            ladders["C"] = _powers_of_ten(-3, 3, 2, [-1, 0, 1], y_unit)
        ladders["gamma"] = gamma
        ladders["degree"] = Ladder((2, 3, 4, 5), (0, 1), stride=1, coupled=False)
        ladders["epsilon"] = _powers_of_ten(-3, 0, 4, [-1], y_unit, coupled=False)
        ladders["nu"] = Ladder(tuple(k / 10 for k in range(1, 11)), (4,), coupled=False)
    elif estimator == "PolynomialRegressor":
        ladders["degree"] = ladders["basis_degree"]
        # Further penalties cost little once a degree's terms are built, so all are tried.
        ladders["alpha"] = Ladder(
            (1e-6, 1e-4, 0.01, 0.1, 1.0, 10.0, 100.0, 1e3), tuple(range(8)), stride=1, reach=8
        )
    elif estimator in ("Lasso", "ElasticNet"):
        ladders["alpha"] = _powers_of_ten(-5, 0.5, 2, [-4, -3, -2, -1], y_unit)
        ladders["l1_ratio"] = _all_of(0.1, 0.5, 0.9)
    elif estimator == "HuberRegressor":
        ladders["alpha"] = _powers_of_ten(-6, 4, 1, [-4, -2, 0])
        ladders["epsilon"] = Ladder((1.1, 1.35, 2.0, 3.0), (1,), stride=1, coupled=False)
    elif estimator == "KernelRidge":
        ladders["alpha"] = _powers_of_ten(-6, 2, 2, [-2, -1, 0])
        ladders["gamma"] = gamma
    elif estimator == "Ridge":
        ladders["alpha"] = _powers_of_ten(-6, 6, 2, [-2, -1, 0, 1, 2])
    elif estimator == "GaussianProcessRegressor":
        ladders["nu"] = _all_of(1.5, 2.5)
    return ladders
