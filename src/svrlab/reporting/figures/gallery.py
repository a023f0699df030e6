"""Every figure of a run, in the order of the report."""

from svrlab.evaluation.results import Results
from svrlab.reporting import figure_files
from svrlab.reporting.figures import comparison, curves, search, studies, understanding
from svrlab.reporting.figures.fit import fit
from svrlab.reporting.figures.sheet import Picture
from svrlab.reporting.figures.style import house_style


def draw_all(results: Results) -> list[Picture]:
    summary = results.summary
    with house_style():
        pictures: list[Picture | None] = [comparison.comparison(results)]
        for model in (summary.models | summary.variants).values():
            if model.setting:
                continue
            pictures.append(fit(results, model))
            if model.name in results.searches:
                pictures += [search.search(results, model), search.tolerance(results, model)]
        pictures += [
            understanding.importance(results),
            understanding.dependence(results),
            curves.extrapolation(results),
            curves.variants(results),
            *(studies.study(results, *study) for study in figure_files.studies(summary).items()),
            studies.nu_bounds(results),
            comparison.robustness(results),
            comparison.learning_curve(results),
            comparison.sparsity(results),
        ]
    return [picture for picture in pictures if picture]
