"""One model: its estimator, its grid, and how it is preprocessed and validated."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from svrlab.config.section import Section

AUTO = "auto"
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Metric = Literal["rmse", "mae", "r2", "within_tolerance"]
_MOST_VALUES = 10_000


def _expand_axis(axis: Any) -> Any:
    """Accept one value for a list of one, and `{linspace: [first, last, count]}` for a range."""
    if axis == AUTO:
        return axis
    if isinstance(axis, list):
        if not axis:
            raise ValueError("needs at least one value")
        return axis
    if not isinstance(axis, dict):
        return [axis]
    match list(axis.items()):
        case [("linspace" | "geomspace" as spacing, [first, last, int(count)])] if (
            isinstance(first, int | float)
            and isinstance(last, int | float)
            and 0 < count <= _MOST_VALUES
        ):
            import numpy as np

            return getattr(np, spacing)(first, last, count).tolist()
    raise ValueError("must be a list, 'auto', or {linspace or geomspace: [first, last, count]}")


Axis = Annotated[list[Any] | Literal["auto"], BeforeValidator(_expand_axis)]


class Preprocess(Section):
    """Fitted inside each fold. A model's `params` and `grid` may set these keys too."""

    # "auto" is standard, but a search for an RBF kernel's gamma also tries compressed.
    feature_scaling: Literal["auto", "standard", "robust", "compressed", "none"] = "auto"
    scale_target: bool = True
    target_transform: Literal["none", "log", "power"] = "none"
    drop_first: bool = False
    basis_degree: PositiveInt = 1


# These change what the other parameters mean, so each of their values is tuned on its own.
FORM_KEYS = frozenset({"kernel", *Preprocess.model_fields})


class Validation(Section):
    scheme: Literal["auto", "kfold", "leave_one_out", "in_sample", "test_rows"] = "auto"
    folds: Annotated[int, Field(ge=2)] | None = None  # None: five, or every row of a tiny table
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    test_size: Annotated[float, Field(ge=0, lt=1)] | None = None  # None: 0.2, or 0 if tiny
    shuffle: bool = True
    gap: NonNegativeInt = 0
    nested: bool | None = None  # None: when there are no test rows to compare on
    keep_copies_together: bool = True
    metric: Metric = "rmse"
    pooled: bool = True  # False: the mean of the folds' scores, as scikit-learn takes it
    one_standard_error: bool = False
    seed: Seed | None = None  # None: the experiment's seed


class ModelSpec(Section):
    estimator: str
    params: dict[str, Any] = {}
    grid: dict[str, Axis] = {}
    max_rows: PositiveInt | None = None  # skipped with more training rows
    approximate_above: PositiveInt | None = None  # training rows; for an RBF SVR


class Variant(ModelSpec):
    """A model shown beside the comparison, under its own rules. It never wins."""

    description: str = ""
    preprocess: Preprocess = Preprocess()
    validation: Validation = Validation()


class Study(Section):
    """Settings that differ from `params` in one parameter at a time, plus named extra ones."""

    estimator: str
    params: dict[str, Any] = {}
    vary: dict[str, Annotated[list[Any], BeforeValidator(_expand_axis)]] = {}
    extra: dict[str, dict[str, Any]] = {}
    preprocess: Preprocess = Preprocess()
    validation: Validation = Validation()
