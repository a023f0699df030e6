"""Which model to use, how sure that is, and how wrong it will be, in plain sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from svrlab.data.dataset import Dataset
from svrlab.evaluation.assessment import Assessment
from svrlab.evaluation.comparison import Evidence, compare_nested, compare_on_test
from svrlab.evaluation.summary import Comparison, ModelSummary, Verdict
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
    unit: str | None,
    law: str | None,
) -> Verdict:
    sentences = [law] if law else []
    label = f" ({', '.join(best.labels)})" if best.labels else ""
    behind = [c.model for c in comparisons if c.different and c.difference > 0]
    ahead = [c.model for c in comparisons if c.different and c.difference <= 0]
    level = [c.model for c in comparisons if not c.different]
    if len(models) == 1:
        sentences.append(f"{best.name}{label} was the only model fitted.")
    elif not comparisons:
        sentences.append(f"{best.name}{label} scores best, but there is {basis}.")
    elif len(behind) == len(models) - 1:
        sentences.append(f"Use {best.name}{label}: it is clearly better than {listed(behind)}.")
    else:
        sentences.append(f"{best.name}{label} won the cross-validation.")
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
        lost = all(name in behind for name in svrs)
        sentences.append("SVR loses here." if lost else "SVR does not win here.")
    sentences.append(_expected_error(best, f" {unit}" if unit else ""))
    return Verdict(text=" ".join(filter(None, sentences)), basis=basis, comparisons=comparisons)


def _expected_error(best: ModelSummary, unit: str) -> str:
    scores = best.test or best.nested
    if scores is None or best.cv is None:
        return ""
    text = f"On new rows, expect {best.name} to be off by {_amount(scores.mae)}{unit} on average"
    intervals = best.intervals
    if intervals is None:
        return f"{text}."
    least, most = _amount(intervals.narrowest / 2), _amount(intervals.widest / 2)
    often = f"{100 * intervals.level:g}% of the time"
    if intervals.varies:
        return (
            f"{text}. About {often} it is within its margin, which runs from {least} to "
            f"{most}{unit}, depending on the prediction."
        )
    return f"{text}, and within {most}{unit} about {often}."


def _amount(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if 1000 <= rounded < 1e15 else f"{rounded:g}"


def listed(names: Sequence[str], joiner: str = "and") -> str:
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else names[0]
