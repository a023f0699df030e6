"""What a run found, as plain values. Errors and widths are in the target's units.

Light to import, so that the index and MLflow can be brought up to date without the models.
"""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from svrlab.config.model import Metric
from svrlab.data.schema import ColumnNote


class Scores(BaseModel, frozen=True):
    rmse: float
    mae: float
    r2: float | None  # None where the targets do not vary
    within_tolerance: float | None = None


class Headline(NamedTuple):
    basis: str
    scores: Scores


class Estimate(BaseModel, frozen=True):
    """The selection metric on the rows that the verdict rests on, with a 95% interval."""

    value: float
    low: float
    high: float


class Tube(BaseModel, frozen=True):
    """The epsilon tube of the fit on the training rows."""

    n_support: int
    support_share: float
    n_on_edge: int
    n_outside: int
    half_width: float | None  # None under a non-linear target transform, where it varies
    inside_share: float  # the edge included
    loss: float  # mean epsilon-insensitive loss


class Intervals(BaseModel, frozen=True):
    level: float
    # Twice the margin, before any cut at zero, over the training rows: the mean, and the extremes.
    width: float
    narrowest: float
    widest: float
    test_coverage: float | None
    falls_short: bool = False  # of the level on the test rows, by more than luck explains

    @property
    def varies(self) -> bool:
        return self.narrowest < self.widest


class Probe(BaseModel, frozen=True):
    label: str  # "6.5", or "size=3, town=Lynn"
    prediction: float
    out_of_range: bool


class Setting(BaseModel, frozen=True):
    """A model's place in a parameter study."""

    study: str
    parameter: str | None  # None for the base setting and the extra ones
    is_base: bool


class ModelSummary(BaseModel, frozen=True):
    name: str
    slug: str  # safe as a file name, and unique in the run
    estimator: str
    description: str = ""
    params: dict[str, Any]  # fixed and chosen, as the estimator got them
    searched: list[str]  # the parameters that had more than one value
    n_cells: int
    metric: Metric
    # To be shown wherever the scores are: "in-sample", "selected on the test rows",
    # "approximate", "partial".
    labels: list[str] = []
    train: Scores
    cv: Scores | None  # out of fold; None when scored in-sample or selected on the test rows
    test: Scores | None
    nested: Scores | None = None
    estimate: Estimate | None = None
    tube: Tube | None = None
    n_terms: int | None = None
    equation: str | None = None
    intervals: Intervals | None = None
    probes: list[Probe] = []
    setting: Setting | None = None

    @property
    def headline(self) -> Headline:
        """The scores that flatter the model least, among those that it has."""
        held_out = {"Test": self.test, "Nested CV": self.nested, "CV": self.cv}
        for basis, scores in held_out.items():
            if scores is not None:
                return Headline(basis, scores)
        return Headline("In-sample", self.train)


class Comparison(BaseModel, frozen=True):
    """One model against the winner. A positive difference means that it is worse."""

    model: str
    difference: float
    p_value: float  # after Holm's correction
    different: bool


class Verdict(BaseModel, frozen=True):
    text: str  # a few plain sentences
    basis: str  # "paired differences on 206 test rows"
    comparisons: list[Comparison] = []


def roughly(value: float) -> str:
    """A figure as the verdict gives it."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if 1000 <= abs(rounded) < 1e15 else f"{rounded:g}"


class Notice(BaseModel, frozen=True):
    text: str
    model: str | None = None


class Pin(BaseModel, frozen=True):
    """An expected figure beside the computed ones; "tight" is at tol=1e-9."""

    model: str
    measure: str
    expected: str
    status: Literal["ok", "MISS", "not checked"]
    ours: float | None
    libsvm: float | None = None  # None where the model is no kernel SVR
    ours_tight: float | None = None
    libsvm_tight: float | None = None


class Summary(BaseModel, frozen=True):
    name: str
    description: str
    credit: str | None
    target: str
    unit: str | None
    tolerance: float | None
    weight: str | None = None  # the column that weights the scores
    n_rows: int
    n_train: int
    n_test: int
    validation: str  # "5 shuffled folds"
    metric: Metric
    best: str
    verdict: Verdict
    models: dict[str, ModelSummary]  # the comparison, the winner first
    variants: dict[str, ModelSummary]  # named variants and the settings of studies
    skipped: dict[str, str]  # model -> why it was skipped, or how it failed
    notices: list[Notice]
    columns: list[ColumnNote]
    pins: list[Pin]
    pin_source: str
    data_hash: str
