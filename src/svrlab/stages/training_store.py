"""A training's files: the models, and the record that evaluation needs beside them."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from svrlab.data.dataset import Dataset
from svrlab.evaluation.stress import Line
from svrlab.evaluation.summary import Pin
from svrlab.prediction.model_file import load_model, save_model
from svrlab.search.tuning import Search
from svrlab.search.walk import Trial
from svrlab.stages.train import Training
from svrlab.training.fitting import Fit, splitter_for
from svrlab.training.recipes import Recipe

_SHIPPED = "model.skops"
_RECORD = "models/training.json"
_ARRAYS = "models/training.npz"
_KEEP_INFINITY = ConfigDict(ser_json_inf_nan="constants")


class _FitRecord(BaseModel):
    model_config = _KEEP_INFINITY

    recipe: Recipe
    trials: list[Trial]
    chosen: int
    searched: list[str]
    notices: list[str]


class _Record(BaseModel):
    model_config = _KEEP_INFINITY

    fits: list[_FitRecord]
    skipped: dict[str, str]
    refit_failure: str | None
    pins: list[Pin]
    importance: list[Line]
    learning_curve: list[Line]
    robustness: list[Line]


def save_training(training: Training, out: Path) -> None:
    (out / "models").mkdir(parents=True, exist_ok=True)
    save_model(training.shipped, out / _SHIPPED)
    arrays, fits = {}, []
    for name, fit in training.fits.items():
        slug, search = fit.recipe.slug, fit.search
        save_model(training.predictors[name], out / "models" / f"{slug}.skops")
        arrays[f"{slug}.held_out"] = search.held_out
        if name in training.nested:
            arrays[f"{slug}.nested"] = training.nested[name]
        fits.append(_FitRecord.model_validate({"recipe": fit.recipe} | vars(search)))
    record = _Record.model_validate(vars(training) | {"fits": fits})
    (out / _RECORD).write_text(record.model_dump_json(), encoding="utf-8")
    np.savez(out / _ARRAYS, allow_pickle=False, **arrays)


def load_training(out: Path, dataset: Dataset) -> Training:
    record = _Record.model_validate_json((out / _RECORD).read_bytes())
    fits, predictors, nested = {}, {}, {}
    with np.load(out / _ARRAYS) as arrays:
        for saved in record.fits:
            recipe = saved.recipe
            held_out = arrays[f"{recipe.slug}.held_out"]
            search = Search(saved.trials, saved.chosen, held_out, saved.searched, saved.notices)
            predictor = load_model(out / "models" / f"{recipe.slug}.skops")
            split = splitter_for(recipe, dataset).split()
            predictors[recipe.name] = predictor
            fits[recipe.name] = Fit(recipe, split, search, predictor.model)
            if f"{recipe.slug}.nested" in arrays:
                nested[recipe.name] = arrays[f"{recipe.slug}.nested"]
    return Training(
        fits=fits,
        predictors=predictors,
        skipped=record.skipped,
        shipped=load_model(out / _SHIPPED),
        refit_failure=record.refit_failure,
        nested=nested,
        pins=record.pins,
        importance=record.importance,
        learning_curve=record.learning_curve,
        robustness=record.robustness,
    )
