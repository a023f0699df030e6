"""Everything that defines one run."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ByteSize, ConfigDict, Field, PositiveFloat, model_validator

from svrlab.config.data import DataConfig
from svrlab.config.model import ModelSpec, Preprocess, Seed, Study, Validation, Variant
from svrlab.config.section import Section
from svrlab.errors import suggest

Solver = Literal["svrlab", "libsvm"]

# These say where and how fast a run happens, and never change its results.
OPERATIONAL_KEYS = frozenset({"out", "n_jobs", "memory", "scheduler", "cache", "tracking"})


def _not_zero(n_jobs: int) -> int:
    if n_jobs == 0:
        raise ValueError("must be a number of threads, or -1 for all cores")
    return n_jobs


class Expectations(Section):
    """Results that the unmodified experiment must reproduce, to the last digit given."""

    source: str = ""
    solver: Solver = "svrlab"  # the one that gave these figures
    values: dict[str, dict[str, str]] = {}  # model or variant -> measure -> figure


class Robustness(Section):
    """Retune every model with a growing share of the training targets made into outliers."""

    outlier_shares: list[Annotated[float, Field(ge=0, lt=0.5)]] = Field(min_length=1)
    outlier_size: PositiveFloat = 4.0  # in standard deviations of the target
    draws: Annotated[int, Field(ge=1, le=100)] = 3


class Tracking(Section):
    enabled: bool = True
    register_as: str | None = None  # the winner's name in MLflow's model registry


class Experiment(Section):
    model_config = ConfigDict(ser_json_inf_nan="constants")  # a model's parameter may be infinite

    name: str
    description: str = ""
    data: DataConfig
    models: list[str] = Field(
        default=["svr_rbf", "svr_linear", "polynomial", "ols", "mean"], min_length=1
    )
    model: dict[str, ModelSpec]
    preprocess: Preprocess = Preprocess()
    validation: Validation = Validation()
    seed: Seed = 0
    solver: Solver = "svrlab"
    interval_level: Annotated[float, Field(gt=0, lt=1)] = 0.9
    narrow: bool = True  # on large tables, narrow the grid on subsamples first
    time_budget: PositiveFloat | None = None  # seconds

    variants: dict[str, Variant] = {}
    studies: dict[str, Study] = {}
    probes: list[float | dict[str, float | str]] = []
    learning_curve: bool = False
    robustness: Robustness | None = None
    expect: Expectations = Expectations()
    overridden: list[str] = []  # dotted keys that differ from the experiment as written

    out: str | None = None
    n_jobs: Annotated[int, AfterValidator(_not_zero)] = -1
    memory: ByteSize | None = None
    scheduler: str | None = None
    cache: str | None = None  # the checkpoints' folder; None: .svrlab/checkpoints
    tracking: Tracking = Tracking()

    @model_validator(mode="after")
    def _check_across_sections(self) -> Self:
        for name in self.models:
            if name not in self.model:
                raise ValueError(f"models: unknown model '{name}'. {suggest(name, self.model)}")
            if self.models.count(name) > 1 or name in self.variants:
                raise ValueError(f"models: '{name}' is named twice.")
        parts = [self, *self.variants.values(), *self.studies.values()]
        rules = [part.validation for part in parts]  # type: ignore[attr-defined]
        by_tolerance = any(rule.metric == "within_tolerance" for rule in rules)
        if by_tolerance and self.data.tolerance is None:
            raise ValueError("validation.metric: 'within_tolerance' needs data.tolerance.")
        if any(rule.gap for rule in rules) and self.data.time is None:
            raise ValueError("validation.gap: needs data.time, the column that orders the rows.")
        if self.data.time and any(r.repeats > 1 or r.scheme == "leave_one_out" for r in rules):
            raise ValueError(
                "validation: with data.time each fold trains on the past, so there are no repeats "
                "and no leave-one-out. For steadier scores, raise validation.folds."
            )
        return self
