"""Scores in the target's units."""

from collections.abc import Mapping
from math import isnan

from svrlab.evaluation.summary import Scores
from svrlab.search.selection import Array, measure


def as_scores(values: Mapping[str, float]) -> Scores:
    return Scores.model_validate({**values, "r2": None if isnan(values["r2"]) else values["r2"]})


def score(
    actual: Array, predicted: Array, weight: Array | None = None, tolerance: float | None = None
) -> Scores:
    return as_scores(measure(actual, predicted, weight, tolerance))
