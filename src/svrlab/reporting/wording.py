"""How numbers, measures and models are put into words, the same way in every output."""

import math
import re
from typing import Any

from svrlab.evaluation.summary import ModelSummary, Summary, roughly

METRIC_NAMES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "within_tolerance": "Within tolerance"}
HIGHER_IS_BETTER = frozenset({"r2", "within_tolerance"})
MISSING = "–"

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def number(value: float | None, digits: int = 4) -> str:
    """`digits` significant digits, but every digit of a whole part that is short enough to read."""
    if value is None or math.isnan(value):
        return MISSING
    if value == 0 or math.isinf(value):
        return f"{abs(value) if value == 0 else value:g}"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if not -4 <= int(exponent) < 9:
        return f"{mantissa}e{int(exponent)}"
    return f"{value:,.{max(digits - 1 - int(exponent), 0)}f}"


def short_number(value: float, digits: int = 4) -> str:
    """Without trailing zeros: for a value that was set rather than measured."""
    mantissa, e, exponent = number(value, digits).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.1%}".replace(".0%", "%")


def count(value: int | None) -> str:
    return MISSING if value is None else f"{value:,}"


def score(metric: str, value: float | None) -> str:
    if metric == "within_tolerance" and value is not None:
        return f"{value:.1%}"
    if metric == "r2" and value is not None and abs(value) < 10:
        return f"{value:z.4f}"
    return number(value)


def parameter(value: Any) -> str:
    return short_number(value).replace(",", "") if isinstance(value, float) else str(value)


def settings(model: ModelSummary) -> str:
    """What the search chose, or the fixed parameters of a model that had nothing to search."""
    names = [name for name in model.searched if name in model.params] or model.params
    return ", ".join(f"{name}={parameter(model.params[name])}" for name in names)


def labelled(model: ModelSummary, name: str | None = None) -> str:
    """A model's name with the caveats that must go wherever its result goes."""
    name = name or model.name
    return f"{name} ({', '.join(model.labels)})" if model.labels else name


def with_unit(quantity: str, summary: Summary) -> str:
    return f"{quantity} ({summary.unit})" if summary.unit else quantity


def amount(value: float, summary: Summary, *, rough: bool = False) -> str:
    return f"{roughly(value) if rough else short_number(value)} {summary.unit or ''}".strip()


def metric_name(metric: str, summary: Summary) -> str:
    if metric == "within_tolerance" and summary.tolerance is not None:
        return f"Within ±{short_number(summary.tolerance)}"
    return METRIC_NAMES[metric]


def metric_axis(metric: str, summary: Summary, basis: str = "") -> str:
    """A measure with its unit, which for an error is the target's."""
    if metric == "within_tolerance" and summary.tolerance is not None:
        share = f"{basis} share" if basis else "Share"
        return f"{share} within ±{amount(summary.tolerance, summary)}"
    name = f"{basis} {METRIC_NAMES[metric]}".strip()
    if metric == "r2":
        return name
    unit = summary.unit or summary.target
    return f"{name} of {unit}" if "(" in unit and not summary.unit else f"{name} ({unit})"


def one_line(text: str) -> str:
    """A header cell may hold line breaks, and a terminal would obey an escape sequence."""
    return _CONTROL_CHARACTERS.sub(" ", text).strip()


def scope(summary: Summary) -> str:
    """The rows and the validation behind the leaderboard, and the unit of its errors."""
    rows = f"{summary.n_train:,} training rows ({summary.validation})"
    test = f"{summary.n_test:,} test rows" if summary.n_test else "no test rows"
    unit = summary.unit or f"the units of {summary.target}"
    weighted = f", and scores are weighted by {one_line(summary.weight)}" if summary.weight else ""
    others = summary.n_rows - summary.n_train - summary.n_test
    unused = f", with {others:,} in neither" if others else ""
    return f"{rows} and {test}{unused}. Errors are in {unit}{weighted}."


def basis(model: ModelSummary) -> str:
    """Where a model's headline scores come from, as the end of a sentence."""
    return {
        "Test": "on the test rows",
        "Nested CV": "by nested cross-validation",
        "CV": "by cross-validation",
        "In-sample": "on the training rows",
    }[model.headline.basis]
