"""An experiment's models, variants and study settings, each as one thing to fit."""

import re
from dataclasses import dataclass
from typing import Any

from svrlab.config.experiment import Experiment, Solver
from svrlab.config.model import ModelSpec, Preprocess, Study, Validation
from svrlab.errors import SvrlabError


@dataclass(frozen=True)
class Recipe:
    name: str
    slug: str
    key: str  # where the config defines it
    spec: ModelSpec
    preprocess: Preprocess
    validation: Validation
    seed: int
    solver: Solver
    tolerance: float | None
    narrow: bool
    competes: bool = False  # only these can win
    description: str = ""
    study: str | None = None
    varied: str | None = None  # the one parameter that differs from the study's base
    is_base: bool = False


def recipes(experiment: Experiment) -> dict[str, Recipe]:
    """The compared models first, in the config's order."""
    found: dict[str, Recipe] = {}

    def add(name: str, key: str, spec: ModelSpec, rules: Any, **role: Any) -> None:
        if name in found:
            raise SvrlabError(f"{key}: the name '{name}' is already used by {found[name].key}.")
        validation = rules.validation
        found[name] = Recipe(
            name=name,
            slug=_slug(name, {recipe.slug.casefold() for recipe in found.values()}),
            key=key,
            spec=spec,
            preprocess=rules.preprocess,
            validation=validation,
            seed=experiment.seed
            if role.get("competes") or validation.seed is None
            else validation.seed,
            solver=experiment.solver,
            tolerance=experiment.data.tolerance,
            narrow=experiment.narrow,
            **role,
        )

    for name in experiment.models:
        add(name, f"model.{name}", experiment.model[name], experiment, competes=True)
    for name, variant in experiment.variants.items():
        add(name, f"variants.{name}", variant, variant, description=variant.description)
    for name, study in experiment.studies.items():
        for setting, varied, changes in _settings(study):
            spec = ModelSpec(estimator=study.estimator, params=study.params | changes)
            role = {"study": name, "varied": varied, "is_base": not changes}
            add(f"{name} {setting}", f"studies.{name}", spec, study, **role)
    return found


def _settings(study: Study) -> list[tuple[str, str | None, dict[str, Any]]]:
    one_at_a_time: list[tuple[str, str | None, dict[str, Any]]] = [
        (
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}",
            name,
            {name: value},
        )
        for name, values in study.vary.items()
        for value in values
        if name not in study.params or value != study.params[name]
    ]
    extra = [(name, None, changes) for name, changes in study.extra.items()]
    return [("base", None, {}), *one_at_a_time, *extra]


def _slug(name: str, taken: set[str]) -> str:
    slug = re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")[:60] or "model"
    while slug.casefold() in taken:
        slug += "_"
    return slug
