"""A linear or polynomial model, written out in the table's own units."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import ceil, log10, prod
from typing import Any

import numpy as np

from svrlab.models.basis import PolynomialBasis
from svrlab.models.polynomial import PolynomialRegressor
from svrlab.models.preprocessing import Array
from svrlab.models.table_model import TableModel

# A term is the sorted encoder outputs that it multiplies; () is the constant.
Polynomial = dict[tuple[int, ...], float]


def coefficients(model: TableModel) -> Polynomial | None:
    """Of unscaled features, for the unscaled target. None if the model is no polynomial."""
    regressor, encoder = model.regressor_, model.encoder_
    if len(encoder.compressed_):
        return None
    inputs: list[Polynomial] = [{(j,): 1.0} for j in range(len(encoder.sources()))]
    n_numeric = len(encoder.numeric_)
    inputs[:n_numeric] = _standardised(inputs[:n_numeric], encoder.centre_, encoder.spread_)
    if model.basis_ is not None:
        terms = _expand(model.basis_, inputs)[1:]
        inputs = _standardised(terms, model.term_centre_, model.term_spread_)

    if isinstance(regressor, PolynomialRegressor):
        fitted = _weighted_sum(_expand(regressor.basis_, inputs), regressor.coef_)
    elif hasattr(regressor, "coef_") and _is_affine(regressor):
        weights = [*np.ravel(regressor.intercept_), *np.ravel(regressor.coef_)]
        fitted = _weighted_sum([{(): 1.0}, *inputs], weights)
    else:
        return None
    return _weighted_sum([{(): 1.0}, fitted], [model.target_.centre_, model.target_.spread_])


def equation(model: TableModel, X: Array, target: str, names: Sequence[str]) -> str | None:
    """With as many digits as it takes to repeat the predictions for `X`.

    `names` has one name for each of the encoder's outputs.
    """
    polynomial = coefficients(model)
    if polynomial is None or model.target_transform == "power":
        return None
    if model.target_transform == "log":
        shift = -model.target_.shift_
        target = f"log({target} + {shift:.12g})" if shift else f"log({target})"

    encoder = model.encoder_
    largest = np.ones(len(names))
    numbers = np.abs(np.nan_to_num(X[:, encoder.numeric_]))
    largest[: len(encoder.numeric_)] = numbers.max(axis=0)
    with np.errstate(all="ignore"):
        reach = {term: abs(c) * prod(largest[j] for j in term) for term, c in polynomial.items()}
    if not np.isfinite(list(reach.values())).all():  # a power that no float can hold
        return None
    variation = np.std(model.predict_scaled(X[:1000])) * model.target_.spread_
    # Large terms that cancel, as powers of a year do, need more digits.
    cancellation = max(reach.values()) / variation if variation > 0 else 1
    digits = min(17, max(6, 4 + ceil(log10(max(cancellation, 1)))))

    text = f"{target} = {polynomial[()]:.{digits}g}"
    for term in sorted(polynomial, key=lambda term: (len(term), term)):
        if term and reach[term] > 1e-12 * variation:
            factors = [names[j] + (f"^{k}" if k > 1 else "") for j, k in Counter(term).items()]
            sign = "-" if polynomial[term] < 0 else "+"
            text += f" {sign} {abs(polynomial[term]):.{digits}g} × {' × '.join(factors)}"
    return text


def _is_affine(regressor: Any) -> bool:
    """Not so for a generalised linear model, whose `coef_` acts through a link."""
    origin = np.zeros((1, np.size(regressor.coef_)))
    intercept = getattr(regressor, "intercept_", np.nan)
    return bool(np.allclose(regressor.predict(origin), intercept))


def _weighted_sum(parts: Sequence[Polynomial], weights: Sequence[float] | Array) -> Polynomial:
    total: Polynomial = defaultdict(float)
    for part, weight in zip(parts, weights, strict=True):
        for term, coefficient in part.items():
            total[term] += float(weight) * coefficient
    return dict(total)


def _standardised(parts: Sequence[Polynomial], centre: Array, spread: Array) -> list[Polynomial]:
    return [
        _weighted_sum([part, {(): 1.0}], [1 / s, -c / s])
        for part, c, s in zip(parts, centre, spread, strict=True)
    ]


def _expand(basis: PolynomialBasis, inputs: Sequence[Polynomial]) -> list[Polynomial]:
    features = _standardised(inputs, basis.centre_, basis.spread_)
    terms: list[Polynomial] = [{(): 1.0}]
    for parent, factor in zip(basis.parents_[1:], basis.factors_[1:], strict=True):
        product: Polynomial = defaultdict(float)
        for left, a in terms[parent].items():
            for right, b in features[factor].items():
                product[tuple(sorted(left + right))] += a * b
        terms.append(product)
    return terms
