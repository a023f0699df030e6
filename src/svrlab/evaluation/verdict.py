"""Which model to use, how sure that is, and how wrong it will be, in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from svrlab.config.data import DataConfig
from svrlab.config.experiment import Experiment
from svrlab.data.dataset import Dataset
from svrlab.evaluation.assessment import Assessment
from svrlab.evaluation.comparison import Evidence, compare_nested, compare_on_test
from svrlab.evaluation.summary import Comparison, ModelSummary, Verdict, roughly
from svrlab.models.catalogue import WITH_TUBE
from svrlab.search.selection import Array
from svrlab.training.fitting import Fit, judge_for, splitter_for


def weigh_evidence(
    winner: Fit, assessed: Mapping[str, Assessment], nested: Mapping[str, Array], dataset: Dataset
) -> tuple[Evidence, str]:
    """The comparisons with the winner, and what they rest on."""
    recipe, split = winner.recipe, winner.split
    splitter = splitter_for(recipe, dataset)
    if split.label:
        return Evidence({}, []), f"no honest comparison: the scores are {split.label}"
    if len(split.test):
        judge = replace(judge_for(recipe, dataset, [(split.train, split.test)]), pooled=True)
        predictions = {
            name: assessment.rows["prediction"].reindex(split.test).to_numpy()
            for name, assessment in assessed.items()
        }
        units = splitter.independent_units(split.test)
        basis = f"paired differences on {len(split.test):,} test rows"
        if dataset.group is not None or dataset.time is not None:
            count = len(np.unique(units))
            kind = "group{}" if dataset.group is not None else "block{} of time"
            basis += f", resampled as {count:,} {kind.format('s' * (count > 1))}"
        return compare_on_test(predictions, recipe.name, judge, units, recipe.seed), basis
    if recipe.name not in nested or len(nested) < min(2, len(assessed)):
        return Evidence({}, []), "no honest comparison: there are no test rows and no nested folds"
    outer = splitter.k_folds(split.train)
    judge = replace(judge_for(recipe, dataset, outer), pooled=True)
    held_to_train = float(np.mean([len(held) / len(train) for train, held in outer]))
    basis = f"nested cross-validation over {len(outer)} outer folds"
    return compare_nested(nested, recipe.name, judge, held_to_train), basis


def state_verdict(
    best: ModelSummary,
    models: Mapping[str, ModelSummary],
    comparisons: list[Comparison],
    basis: str,
    experiment: Experiment,
    law: str | None,
    *,
    no_better_than_mean: bool,
) -> Verdict:
    sentences = [law] if law else []
    label = f" ({', '.join(best.labels)})" if best.labels else ""
    behind = [c.model for c in comparisons if c.different and c.difference > 0]
    ahead = [c.model for c in comparisons if c.different and c.difference <= 0]
    level = [c.model for c in comparisons if not c.different]
    by_simplicity = experiment.validation.one_standard_error
    is_nested = all(model.nested for model in models.values())
    won = f"won the {'nested ' * is_nested}cross-validation"
    if by_simplicity:
        won = "is the simplest model within one standard error of the best"
    if len(models) == 1:
        sentences.append(f"{best.name}{label} was the only model fitted.")
    elif not comparisons:
        lead = won if by_simplicity else "scores best"
        sentences.append(f"{best.name}{label} {lead}, but there is {basis}.")
    elif len(behind) == len(models) - 1:
        sentences.append(f"Use {best.name}{label}: it is clearly better than {listed(behind)}.")
    else:
        sentences.append(f"{best.name}{label} {won}.")
        if behind:
            sentences.append(f"It is clearly better than {listed(behind)}.")
        if level:
            sentences.append(f"There is no clear difference between it and {listed(level, 'or')}.")
        if ahead:
            sentences.append(f"But on rows that tuned no model, {listed(ahead)} clearly beat it.")
    judged = {best.name, *behind, *level, *ahead}
    if comparisons and (left_out := [name for name in models if name not in judged]):
        sentences.append(
            f"It was not compared with {listed(left_out, 'or')}, for lack of time or of rows."
        )

    svrs = [name for name, model in models.items() if model.estimator in WITH_TUBE]
    if svrs and best.name not in svrs:
        if all(name in behind for name in svrs):
            sentences.append("SVR loses here.")
        elif not by_simplicity and set(svrs).isdisjoint(ahead):
            sentences.append("SVR does not win here.")
    if no_better_than_mean:
        sentences.append(f"Here {best.name} does no better than predicting the mean.")
    sentences += _expected_error(best, experiment.data)
    return Verdict(text=" ".join(sentences), basis=basis, comparisons=comparisons)


def _expected_error(best: ModelSummary, data: DataConfig) -> Iterator[str]:
    scores, intervals = best.test or best.nested, best.intervals
    if scores is None or best.cv is None:
        return
    unit = f" {data.unit}" if data.unit else ""
    weighted = f", weighted by '{data.weight}'" if data.weight else ""
    miss = f"{roughly(scores.mae)}{unit} on average{weighted}"
    yield f"On new rows, expect {best.name} to be off by {miss}."
    if intervals is None:
        return

    level, held = f"{100 * intervals.level:g}%", intervals.test_coverage
    margin = f"±{roughly(intervals.widest / 2)}{unit}"
    if intervals.varies:
        margin = f"±{roughly(intervals.narrowest / 2)} to {margin}, depending on the prediction"
    if intervals.falls_short:
        yield f"Its {level} intervals held only {held:.0%} of the test rows: expect larger misses."
    elif data.time is None:
        yield f"About {level} of rows should be within {margin}."
        # A few groups cannot refute that, however badly they fare.
        if data.group is not None and held is not None:
            yield f"In the test groups, {held:.0%} were."
        if scores.mae > intervals.widest / 2:
            yield "The others miss by far more, which raises the average."
    elif held is not None:  # time order carries no promise
        yield f"Of the test rows, {held:.0%} were within {margin}."


def listed(names: Sequence[str], joiner: str = "and") -> str:
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else names[0]
