"""Expected figures, checked against this run and against LIBSVM."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from math import isclose

from svrlab.config.experiment import Experiment, Solver
from svrlab.errors import SvrlabError, suggest
from svrlab.evaluation.assessment import Assessment
from svrlab.evaluation.summary import Pin
from svrlab.models.catalogue import EXACT_SVRS
from svrlab.training.recipes import Recipe

_TIGHT = 1e-9
_AGREEMENT = 1e-5  # relative; LIBSVM keeps its kernel in single precision


def check_expectations(experiment: Experiment, recipes: Mapping[str, Recipe]) -> None:
    for name, figures in experiment.expect.values.items():
        if name not in recipes and not experiment.overridden:
            raise SvrlabError(f"expect.values: unknown model '{name}'. {suggest(name, recipes)}")
        for measure, figure in figures.items():
            try:
                float(_number(figure))
            except (InvalidOperation, ValueError):
                where = f"expect.values.{name}.{measure}"
                raise SvrlabError(f"{where}: '{figure}' is not a number.") from None


def measures(assessment: Assessment) -> dict[str, float]:
    """Everything that can be pinned, by the name that a config uses."""
    summary = assessment.summary
    found = {f"params.{name}": value for name, value in summary.params.items()}
    for part in ("train", "cv", "test"):
        found |= {f"{part}.{name}": value for name, value in getattr(summary, part) or ()}
    found |= dict(summary.tube or ()) | {"n_terms": summary.n_terms}
    found |= {f"at {probe.label}": probe.prediction for probe in summary.probes}
    return {name: value for name, value in found.items() if isinstance(value, int | float)}


def check_pins(
    experiment: Experiment,
    recipes: Mapping[str, Recipe],
    assess: Callable[[Recipe], Assessment | None],
) -> Iterator[Pin]:
    """`assess` gives None for a recipe that cannot be fitted."""
    for name, figures in experiment.expect.values.items():
        recipe = recipes.get(name)
        if recipe is None or not _is_unmodified(experiment, recipe):
            ours = _Figures(assess(recipe) if recipe else None)
            for measure, expected in figures.items():
                yield Pin(
                    model=name,
                    measure=measure,
                    expected=expected,
                    status="not checked",
                    ours=ours.known.get(measure),
                )
            continue

        runs = {"ours": recipe}
        if recipe.spec.estimator in EXACT_SVRS:
            runs = {
                "ours": replace(recipe, solver="svrlab"),
                "libsvm": replace(recipe, solver="libsvm"),
                "ours_tight": _tight(recipe, "svrlab"),
                "libsvm_tight": _tight(recipe, "libsvm"),
            }
        computed = {run: _Figures(assess(variation)) for run, variation in runs.items()}
        for measure, expected in figures.items():
            values = {run: found.get(name, measure) for run, found in computed.items()}
            reference = "libsvm" if experiment.expect.solver == "libsvm" else "ours"
            ok = _prints_as(values.get(reference, values["ours"]), expected)
            if "ours_tight" in values:
                ok = ok and _agree(values["ours_tight"], values["libsvm_tight"])
            status = "ok" if ok else "MISS"
            yield Pin.model_validate(
                {"model": name, "measure": measure, "expected": expected, "status": status} | values
            )


def _is_unmodified(experiment: Experiment, recipe: Recipe) -> bool:
    has_own_seed = not recipe.competes and recipe.validation.seed is not None
    return set(experiment.overridden) <= ({"seed"} if has_own_seed else set())


def _tight(recipe: Recipe, solver: Solver) -> Recipe:
    spec = recipe.spec.model_copy(update={"params": recipe.spec.params | {"tol": _TIGHT}})
    return replace(recipe, spec=spec, solver=solver)


def _number(figure: str) -> Decimal:
    return Decimal(figure.replace(",", ""))


def _prints_as(value: float | None, figure: str) -> bool:
    expected = _number(figure)
    last_digit = 10.0 ** int(expected.as_tuple().exponent)
    return value is not None and abs(value - float(expected)) <= last_digit / 2


def _agree(ours: float | None, libsvm: float | None) -> bool:
    return (
        ours is not None
        and libsvm is not None
        and isclose(ours, libsvm, rel_tol=_AGREEMENT, abs_tol=_TIGHT)
    )


class _Figures:
    def __init__(self, assessment: Assessment | None) -> None:
        self.known = measures(assessment) if assessment else {}

    def get(self, model: str, measure: str) -> float | None:
        if self.known and measure not in self.known:
            where = f"expect.values.{model}.{measure}"
            raise SvrlabError(f"{where}: unknown measure. {suggest(measure, self.known)}")
        return self.known.get(measure)
