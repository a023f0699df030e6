"""From a recipe to an unfitted model and its grid, refusing what could not work."""

from itertools import product
from typing import Any

import numpy as np
from pydantic import ValidationError
from sklearn.base import clone
from sklearn.utils import get_tags

from svrlab.config.model import AUTO, FORM_KEYS, Preprocess
from svrlab.errors import SvrlabError, suggest
from svrlab.models.catalogue import WITH_EPSILON, make_regressor, parameter_keys, with_params
from svrlab.models.table_model import INNER, TableModel
from svrlab.search.axes import automatic_ladders
from svrlab.search.grid import Grid
from svrlab.search.selection import Array
from svrlab.training.recipes import Recipe

_MOST_CELLS = 20_000
_IGNORED_BY = {"linear": ("gamma", "degree"), "rbf": ("degree",), "sigmoid": ("degree",)}


def estimator_for(recipe: Recipe, n_rows: int) -> str:
    spec = recipe.spec
    kernels = spec.grid.get("kernel", [spec.params.get("kernel", "rbf")])
    is_large = spec.approximate_above is not None and n_rows > spec.approximate_above
    return "ApproximateSVR" if is_large and kernels == ["rbf"] else spec.estimator


def build_model(recipe: Recipe, categorical: tuple[int, ...], n_rows: int) -> TableModel:
    regressor = make_regressor(estimator_for(recipe, n_rows), recipe.solver)
    if "random_state" in regressor.get_params():
        regressor.set_params(random_state=recipe.seed)
    tolerance = recipe.tolerance if _tolerance_sets_epsilon(recipe) else None
    model = TableModel(regressor, categorical, **dict(recipe.preprocess), tolerance=tolerance)
    if get_tags(regressor).target_tags.positive_only:  # a centred target is half negative
        model.scale_target = False
    # The approximate SVR has no use for the exact one's `kernel` or `cache_size`.
    known = parameter_keys(model)
    return with_params(model, {k: v for k, v in recipe.spec.params.items() if k in known})


def build_grids(recipe: Recipe, model: TableModel, X: Array, y: Array) -> list[Grid]:
    """One grid for each kernel and preprocessing, since the automatic axes take their scale."""
    known = parameter_keys(model)
    axes = {name: axis for name, axis in recipe.spec.grid.items() if name in known}
    given = {name: axis for name, axis in axes.items() if not isinstance(axis, str)}
    settled = {*given, *recipe.spec.params, *(["epsilon"] if model.tolerance else [])}
    automatic = [name for name in axes if name not in {*settled, "feature_scaling"}]
    # A gamma that the user gives is meant for one scaling, which must not change under it.
    try_scalings = "gamma" in automatic and model.feature_scaling == AUTO
    try_scalings &= "feature_scaling" not in given
    if not automatic:
        return [Grid(given)]

    forms = [name for name, axis in given.items() if name in FORM_KEYS or len(axis) == 1]
    grids = []
    for indices in product(*(range(len(given[name])) for name in forms)):
        held = dict(zip(forms, indices, strict=True))
        form = with_params(clone(model), {name: given[name][k] for name, k in held.items()})
        try:
            ladders = automatic_ladders(form, X, y)
        except ValueError:  # such as the log of a negative target: its cells fail and say so
            grids.append(Grid(given, held))
            continue
        if unknown := [name for name in automatic if name not in ladders]:
            raise SvrlabError(
                f"{recipe.key}.grid.{unknown[0]}: has no automatic values. Give a list of them."
            )
        ignored = _IGNORED_BY.get(str(getattr(form.regressor, "kernel", None)), ())
        found = given | {name: ladders[name] for name in automatic if name not in ignored}
        ordered = {name: found[name] for name in axes if name in found}
        if try_scalings and "feature_scaling" in ladders:
            ordered["feature_scaling"] = ladders["feature_scaling"]
        grids.append(Grid(ordered, held))
    return grids


def check_recipe(recipe: Recipe) -> None:
    """Needs no data, so that a mistake is refused before any work."""
    try:
        model = TableModel(make_regressor(recipe.spec.estimator))
    except SvrlabError as error:
        raise SvrlabError(f"{recipe.key}.estimator: {error}") from None
    spec = recipe.spec
    given = [("params", name, [value]) for name, value in spec.params.items()]
    given += [
        ("grid", name, [] if isinstance(axis, str) else axis) for name, axis in spec.grid.items()
    ]
    keys = parameter_keys(model)
    for section, name, values in given:
        where = f"{recipe.key}.{name}" if recipe.study else f"{recipe.key}.{section}.{name}"
        if name not in keys:
            raise SvrlabError(f"{where}: unknown key. {suggest(name, keys)}")
        _check_values(model, name, values, where)

    if spec.approximate_above and spec.estimator != "SVR":
        raise SvrlabError(f"{recipe.key}.approximate_above: applies to the RBF SVR only.")
    transforms = [recipe.preprocess.target_transform]
    transforms += [v for _, name, values in given if name == "target_transform" for v in values]
    if _tolerance_sets_epsilon(recipe) and set(transforms) != {"none"}:
        raise SvrlabError(
            f"{recipe.key}: data.tolerance fixes the tube in the target's units, which rules out "
            "a target_transform. Drop one of them, or give this model a list of epsilons."
        )
    sample = np.eye(3)
    grids = build_grids(recipe, build_model(recipe, (), 0), sample, sample[0] + 1)
    n_cells = sum(grid.first_size() for grid in grids)
    if n_cells > _MOST_CELLS:
        raise SvrlabError(
            f"{recipe.key}.grid: {n_cells:,} cells, and the limit is {_MOST_CELLS:,}. "
            "Set an axis to 'auto' to have it searched in a few steps."
        )


def _check_values(model: TableModel, name: str, values: list[Any], where: str) -> None:
    key = parameter_keys(model)[name].removeprefix(INNER)
    regressor = clone(model.regressor)
    try:
        for value in values:
            if name in Preprocess.model_fields:
                Preprocess.model_validate({name: value}, strict=True)
            else:
                regressor.set_params(**{key: value})._validate_params()
    except ValidationError as error:
        raise SvrlabError(f"{where}: {error.errors()[0]['msg']}, not {value!r}.") from None
    except ValueError as error:
        raise SvrlabError(f"{where}: {error}") from None


def _tolerance_sets_epsilon(recipe: Recipe) -> bool:
    """An epsilon that the config spells out comes first."""
    spec = recipe.spec
    is_open = "epsilon" not in spec.params and spec.grid.get("epsilon", AUTO) == AUTO
    return recipe.tolerance is not None and spec.estimator in WITH_EPSILON and is_open
