"""Results written by hand against the contract, so that these tests fit no model."""

import itertools

import numpy as np
import pandas as pd
import pytest

from svrlab.data.schema import ColumnNote
from svrlab.evaluation.results import Results
from svrlab.evaluation.summary import (
    Comparison,
    Estimate,
    Intervals,
    ModelSummary,
    Notice,
    Pin,
    Probe,
    Scores,
    Setting,
    Summary,
    Tube,
    Verdict,
)
from svrlab.reporting.run_folder import write_results

GRIDS = {
    "svr_rbf": {"C": [0.1, 1, 10, 100], "gamma": [0.01, 0.1, 1, "scale"], "epsilon": [0.05, 0.2]},
    "svr_linear": {"C": [0.1, 1, 10], "epsilon": [0.05, 0.2]},
    "polynomial": {"degree": [1, 2, 3, 4]},
    "ols": {},
    "mean": {},
}
PROBES = [6.5, 12.0]


def _predict(x, damping, scale):
    return scale * (5 + (1 - damping) * np.sin(x))


def _bands(frame, model):
    widths = {"": model.intervals.width / 2} | (
        {"tube_": model.tube.half_width} if model.tube else {}
    )
    for prefix, width in widths.items():
        frame[f"{prefix}lower"] = frame["prediction"] - width
        frame[f"{prefix}upper"] = frame["prediction"] + width
    return frame


def _model(name, damping, scale, *, grid, is_svr, n_train, **fields):
    rmse = scale * (0.2 + damping / 3)
    scores = Scores(
        rmse=rmse, mae=0.8 * rmse, r2=0.92 - damping, within_tolerance=0.9 - damping / 2
    )
    support = fields.get("params", {}).get("nu", 0.5) + 0.04
    tube = Tube(
        n_support=int(support * n_train),
        support_share=support,
        n_on_edge=3,
        n_outside=int(support * n_train) - 3,
        half_width=0.15 * scale,
        inside_share=1.08 - support,
        loss=0.05 * scale,
    )
    defaults = {
        "slug": "".join(
            letter if letter.isascii() and letter.isalnum() else "_" for letter in name
        ),
        "estimator": "svr" if is_svr else "ols",
        "params": {parameter: values[1] for parameter, values in grid.items()},
        "searched": list(grid),
        "n_cells": int(np.prod([len(values) for values in grid.values()])),
        "metric": "rmse",
        "train": scores,
        "cv": scores,
        "test": scores,
        "estimate": Estimate(value=rmse, low=0.85 * rmse, high=1.2 * rmse),
        "tube": tube if is_svr else None,
        "intervals": Intervals(
            level=0.9, width=3.3 * rmse, narrowest=2 * rmse, widest=5 * rmse, test_coverage=0.91
        ),
        "probes": [
            Probe(label=f"{x:g}", prediction=_predict(x, damping, scale), out_of_range=x > 10)
            for x in PROBES
        ],
    }
    return ModelSummary(name=name, **(defaults | fields))


def _search(model, grid, n_train):
    cells = pd.DataFrame(list(itertools.product(*grid.values())), columns=list(grid), dtype=object)
    chosen = (cells == pd.Series(model.params)[list(grid)]).all(axis=1)
    rng = np.random.default_rng(0)
    rmse = model.train.rmse * (1 + ~chosen * rng.exponential(0.5, len(cells)))
    cells = cells.assign(
        rmse=rmse, mae=0.8 * rmse, r2=0.5, within_tolerance=0.9 * rmse.min() / rmse
    )
    cells = cells.assign(size=rng.integers(5, n_train, len(cells)), n_rows=n_train)
    cells = cells.assign(status="ok", chosen=chosen)
    cells.loc[cells.index[-2:], ["status", "rmse"]] = ["failed: singular", np.nan]
    return cells.drop(index=[8, 9] if len(cells) > 10 else [])


def build_results(*, n_rows=100, scale=1.0, text="price", models=tuple(GRIDS), everything=False):
    """A comparison on several features; with `everything`, one feature and every option."""
    rng = np.random.default_rng(0)
    n_train = n_rows * 4 // 5
    x = rng.uniform(0, 10, n_rows)
    actual = _predict(x, 0, scale) + rng.normal(0, 0.2 * scale, n_rows)
    specs = {name: {"grid": GRIDS[name], "is_svr": "svr" in name} for name in models}
    if "ols" in specs:
        specs["ols"]["equation"] = f"{text} = 10 + 3 × size"
    if everything:
        plain = {"grid": {}, "is_svr": True, "labels": ["in-sample"], "cv": None, "test": None}
        specs[f"plain {text}"] = plain
        specs["picked"] = plain | {
            "grid": {"C": np.linspace(0.01, 10, 20).tolist()},
            "metric": "within_tolerance",
            "labels": ["selected on the test rows"],
        }
        for name, parameter, params in (
            ("base", None, {}),
            ("C=10", "C", {"C": 10}),
            ("nu=0.2", "nu", {"nu": 0.2}),
            ("nu=0.8", "nu", {"nu": 0.8}),
            ("extra", None, {"C": 3, "nu": 0.3}),
        ):
            setting = Setting(study=text, parameter=parameter, is_base=name == "base")
            specs[name] = plain | {"params": {"C": 1, "nu": 0.5} | params, "setting": setting}

    everyone, rows, searches, curves = {}, {}, {}, {}
    for place, (name, spec) in enumerate(specs.items()):
        damping = 1.0 if name == "mean" else 0.08 * place
        model = everyone[name] = _model(name, damping, scale, n_train=n_train, **spec)
        prediction, is_train = _predict(x, damping, scale), np.arange(n_rows) < n_train
        frame = pd.DataFrame(
            {"row": np.arange(n_rows), "part": np.where(is_train, "train", "test")}
        )
        frame = frame.assign(actual=actual, prediction=prediction, residual=actual - prediction)
        frame["out_of_fold"] = np.where(is_train, prediction + 0.01 * scale, np.nan)
        if model.tube:
            outside = frame["residual"].abs() > model.tube.half_width
            frame["position"] = np.where(outside, "outside", "inside")
            frame["support"] = outside & is_train
        rows[name] = _bands(frame.assign(x=x) if everything else frame, model)
        if spec["grid"]:
            searches[name] = _search(model, spec["grid"], n_train)
        if everything:
            grid = np.linspace(-1, 13, 141)
            curve = {"x": grid, "prediction": _predict(grid, damping, scale)}
            curves[name] = _bands(pd.DataFrame(curve | {"in_range": abs(grid - 5) <= 5}), model)

    others = [
        Comparison(model=name, difference=scale, p_value=0.2 / 10**place, different=place > 0)
        for place, name in enumerate(models[1:])
    ]
    pin = {"model": "base", "measure": "r2", "expected": "0.7516", "ours": 0.751523}
    summary = Summary(
        name="homes",
        description=f"What sets the {text}.",
        credit=f"A survey of {text}.",
        target=text,
        unit="$",
        tolerance=0.5 * scale,
        n_rows=n_rows,
        n_train=n_train,
        n_test=n_rows - n_train,
        validation="5 shuffled folds",
        metric="rmse",
        best=models[0],
        verdict=Verdict(
            text=f"{models[0]} predicts {text} best.", basis="the test rows", comparisons=others
        ),
        models={name: everyone[name] for name in models},
        variants={name: model for name, model in everyone.items() if name not in models},
        skipped={"gaussian_process": "too many rows"},
        notices=[Notice(text=f"Six rows have no {text}.")],
        columns=[ColumnNote(column=text, read_as="target", detail="6 blanks")],
        pins=[Pin(status="ok", libsvm=0.751612, ours_tight=0.7515, libsvm_tight=0.7515, **pin)]
        * everything,
        pin_source=f"A tutorial on {text}",
        data_hash="0123abcd" * 8,
    )
    lines = pd.DataFrame(itertools.product(models, [1, 2, 3]), columns=["model", "step"])
    errors = scale * (0.2 + 0.03 * lines.index)
    columns = [f"old {text}", "town", "size"]
    return Results(
        summary=summary,
        rows=rows,
        searches=searches,
        feature=f"old {text}" if everything else None,
        curves=curves,
        probe_x=PROBES if everything else [],
        importance=pd.DataFrame(
            {"column": [text, *columns[1:]], "importance": [scale, scale / 2, -scale / 99]}
        ).assign(spread=scale / 20),
        dependence={
            name: pd.DataFrame({"value": values, "prediction": scale * np.array([4, 5, 5.5])})
            for name, values in zip(
                columns, ([1.0, 2, 3], [text, "Lynn", "Salem"], [1990, 2000, 2010]), strict=True
            )
        },
        learning_curve=lines.assign(
            n_rows=20 * lines["step"], train_rmse=errors / 2, cv_rmse=errors
        )
        if everything
        else None,
        robustness=lines.assign(outlier_share=lines["step"] / 10, rmse=errors, spread=errors / 9)
        if everything
        else None,
    )


@pytest.fixture(scope="session")
def make_results():
    return build_results


@pytest.fixture(scope="session")
def awkward_text():
    """A column name that is markup in HTML, Markdown, rich, Matplotlib and a spreadsheet."""
    return "=<script>alert(1)</script> [/red] | $\\frac{$ *цена* 价格"


@pytest.fixture(scope="session")
def full_results(awkward_text):
    return build_results(text=awkward_text, models=("svr_rbf", "ols", "mean"), everything=True)


@pytest.fixture(scope="session")
def full_folder(full_results, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    write_results(full_results, out, config_yaml="seed: 0 # <b>", repeat="svrlab run '```'")
    return out
