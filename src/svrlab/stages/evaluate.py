"""Measure the trained models, compare them, and say what needs attention."""

import pandas as pd

from svrlab.config.experiment import Experiment
from svrlab.data.dataset import Dataset
from svrlab.evaluation import diagnostics
from svrlab.evaluation.assessment import assess, by_row, search_table
from svrlab.evaluation.curves import curve, only_feature
from svrlab.evaluation.dependence import partial_dependence
from svrlab.evaluation.metrics import as_scores
from svrlab.evaluation.probes import probe_points
from svrlab.evaluation.results import Results
from svrlab.evaluation.summary import Notice, Summary
from svrlab.evaluation.verdict import state_verdict, weigh_evidence
from svrlab.stages.train import Training
from svrlab.training.contest import deciding_losses
from svrlab.training.fitting import judge_for, splitter_for


def evaluate(experiment: Experiment, dataset: Dataset, training: Training) -> Results:
    fits, best, level = training.fits, training.shipped.name, experiment.interval_level
    winner = fits[best]
    split, splitter = winner.split, splitter_for(winner.recipe, dataset)
    probes = probe_points(experiment.probes, dataset.schema)
    assessed = {
        name: assess(fit, dataset, probes, level, training.predictors[name].calibration)
        for name, fit in fits.items()
    }

    compared = [fit for fit in fits.values() if fit.recipe.competes]
    losses = deciding_losses(compared, dataset, training.nested)
    ranked = sorted(losses, key=lambda name: (name != best, losses[name]))
    nested = {name: training.nested[name] for name in ranked if name in training.nested}
    evidence, basis = weigh_evidence(winner, {n: assessed[n] for n in ranked}, nested, dataset)
    outer_folds = splitter.k_folds(split.train) if nested else []
    outer = judge_for(winner.recipe, dataset, outer_folds) if nested else None
    models = {
        name: assessed[name].summary.model_copy(
            update={
                "estimate": evidence.estimates.get(name),
                "nested": as_scores(outer.scores(nested[name]))
                if outer and name in nested
                else None,
            }
        )
        for name in ranked
    }
    variants = {name: assessed[name].summary for name in fits if name not in models}

    no_better = diagnostics.loses_to_mean(winner, models[best], dataset)
    law = diagnostics.exact_law(dataset, splitter.rows, winner.model.categorical)
    texts = [
        *diagnostics.diagnose_run(models[best], dataset, splitter, level),
        *diagnostics.diagnose_split(split, splitter, len(models)),
        *diagnostics.diagnose_test_rows(models[best], split, dataset),
        *diagnostics.diagnose_gaps(models, best, evidence.comparisons, dataset.y),
    ]
    notices = [Notice(text=text) for text in texts]
    for name, model in (models | variants).items():
        found = diagnostics.diagnose_model(fits[name], model, assessed[name].rows, dataset)
        notices += [Notice(text=text, model=name) for text in found]
    if training.refit_failure:
        text = (
            f"It is shipped as fitted on the training rows: on all rows {training.refit_failure}."
        )
        notices.append(Notice(text=text, model=best))
    if not training.shipped.model.converged_:
        notices.append(Notice(text="Its refit on all rows did not converge.", model=best))
    data = experiment.data
    summary = Summary(
        name=experiment.name,
        description=experiment.description,
        credit=data.credit,
        target=dataset.schema.target,
        unit=data.unit,
        tolerance=data.tolerance,
        weight=data.weight,
        n_rows=len(dataset.y),
        n_train=len(split.train),
        n_test=len(split.test),
        validation=split.description,
        metric=experiment.validation.metric,
        best=best,
        verdict=state_verdict(
            models[best],
            models,
            evidence.comparisons,
            basis,
            experiment,
            law,
            no_better_than_mean=no_better,
        ),
        models=models,
        variants=variants,
        skipped=training.skipped,
        notices=notices,
        columns=list(dataset.schema.notes),
        pins=training.pins,
        pin_source=experiment.expect.source,
        data_hash=dataset.fingerprint,
    )

    rows = {name: assessment.rows for name, assessment in assessed.items()}
    for name, predictions in nested.items():
        rows[name] = rows[name].assign(nested=by_row(outer_folds, predictions))
    feature = only_feature(dataset)
    curves, importance, dependence = {}, None, {}
    if feature is None:
        importance = pd.DataFrame(training.importance)
        dependence = partial_dependence(winner, dataset, importance["column"].tolist())
    else:
        curves = {n: curve(fits[n], assessed[n], dataset, probes) for n in fits}
        rows = {name: frame.assign(x=dataset.X[frame.index, 0]) for name, frame in rows.items()}
    return Results(
        summary=summary,
        rows={name: frame.reset_index(drop=True) for name, frame in rows.items()},
        searches={name: search_table(fit) for name, fit in fits.items()},
        feature=feature,
        curves=curves,
        probe_x=probes.X[:, 0].tolist() if feature else [],
        importance=importance,
        dependence=dependence,
        learning_curve=pd.DataFrame(training.learning_curve) if training.learning_curve else None,
        robustness=pd.DataFrame(training.robustness) if training.robustness else None,
    )
