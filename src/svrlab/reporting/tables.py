"""The content of every table, built once for the console, Markdown, HTML, CSV and pandas."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from svrlab.data.schema import ColumnNote
from svrlab.evaluation.summary import ModelSummary, Pin, Summary
from svrlab.reporting import wording
from svrlab.reporting.wording import METRIC_NAMES, MISSING


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    numeric: bool
    essential: bool  # kept where there are only 80 characters


class Table:
    """Holds each column twice: as values for programs (`data`), and as text for people."""

    def __init__(self, title: str, items: Sequence[Any]) -> None:
        self.title = title
        self.data: dict[str, list[Any]] = {}
        self.columns: list[Column] = []
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def add(
        self,
        value_of: Callable[[Any], Any],
        *,
        key: str | None = None,
        heading: str | None = None,
        show: Callable[[Any], str] | None = None,
        essential: bool = True,
    ) -> None:
        """Add data under `key` and text under `heading`, unless no row has a value.

        `show` formats a numeric column; without it the values are text already.
        """
        values = [value_of(item) for item in self._items]
        if all(value is None or value == "" for value in values):
            return
        if key:
            self.data[key] = values
        if heading:
            cells = [MISSING if value is None else (show or str)(value) for value in values]
            self.columns.append(Column(heading, cells, show is not None, essential))

    def shown(self, *, brief: bool = False) -> list[Column]:
        return [column for column in self.columns if column.essential or not brief]


def leaderboard(summary: Summary) -> Table:
    table = _model_table("Leaderboard", list(summary.models.values()))
    table.add(lambda model: _standing(summary, model), key="standing", heading="Standing")
    metric, basis = summary.metric, summary.models[summary.best].headline.basis
    if basis in ("Test", "Nested CV"):
        _add_score(table, summary, metric, "CV", lambda model: model.cv)
    if basis == "Test":
        _add_score(table, summary, metric, "Nested", lambda model: model.nested)
    _add_score(table, summary, metric, basis, lambda model: model.headline.scores)
    table.add(
        lambda model: model.estimate,
        heading="95% interval",
        show=lambda it: f"{wording.score(metric, it.low)} to {wording.score(metric, it.high)}",
        essential=False,
    )
    for other in METRIC_NAMES:
        if other != metric:
            _add_score(table, summary, other, "", lambda model: model.headline.scores)
    table.add(_of("tube", "n_support"), heading="SVs", show=wording.count)

    p_values = {row.model: row.p_value for row in summary.verdict.comparisons}
    table.add(lambda model: p_values.get(model.name), key="p_value")
    for end in ("low", "high"):
        table.add(_of("estimate", end), key=f"{metric}_{end}")
    _add_model_data(table)
    return table


def variants(summary: Summary) -> Table:
    """Named variants and the settings of studies, each scored under its own rules."""
    models = list(summary.variants.values())
    table = _model_table("Variants and parameter studies", models)
    table.add(_of("setting", "study"), key="study")
    table.add(_of("setting", "parameter"), key="parameter")
    if any(model.headline.basis != "In-sample" for model in models):
        table.add(lambda model: model.headline.basis, heading="Scored on")
    for metric in METRIC_NAMES:
        _add_score(table, summary, metric, "", lambda model: model.headline.scores)
    table.add(_of("tube", "n_support"), heading="SVs", show=wording.count)
    table.add(_of("tube", "half_width"), heading="Tube ±", show=wording.number, essential=False)
    _add_model_data(table)
    _add_probes(table, models, essential=False)
    return table


def probes(summary: Summary) -> Table:
    models = [model for model in (summary.models | summary.variants).values() if model.probes]
    table = _model_table(wording.with_unit(f"Predicted {summary.target}", summary), models)
    _add_probes(table, models, essential=True)
    return table


def tuning(summary: Summary) -> Table:
    table = _model_table("Settings", list(summary.models.values()))
    table.add(lambda model: wording.settings(model) or None, heading="Settings")
    table.add(lambda model: model.n_cells, heading="Settings tried", show=wording.count)
    table.add(lambda model: model.n_terms, heading="Terms", show=wording.count)
    table.add(_of("intervals", "width"), heading="Mean interval width", show=wording.number)
    table.add(_of("intervals", "test_coverage"), heading="Test coverage", show=wording.percent)
    return table


def tubes(summary: Summary) -> Table:
    models = [model for model in summary.models.values() if model.tube]
    table = _model_table("Support vectors and the tube, on the training rows", models)
    columns: list[tuple[str, str, Callable[[Any], str]]] = [
        ("n_support", "SVs", wording.count),
        ("support_share", "Share of rows", wording.percent),
        ("n_on_edge", "On the edge", wording.count),
        ("n_outside", "Outside", wording.count),
        ("half_width", "Tube ±", wording.number),
        ("inside_share", "Rows inside", wording.percent),
        ("loss", "Mean loss", wording.number),
    ]
    for field, heading, show in columns:
        table.add(_of("tube", field), heading=heading, show=show)
    return table


def pins(summary: Summary) -> Table:
    table = Table("Expected and computed figures", summary.pins)
    models = summary.models | summary.variants
    table.add(
        lambda pin: wording.labelled(models[pin.model]) if pin.model in models else pin.model,
        heading="Model",
    )
    table.add(lambda pin: pin.measure, heading="Measure")
    table.add(lambda pin: pin.expected, heading="Expected", show=str)
    for field, heading in (
        ("libsvm", "LIBSVM"),
        ("ours", "svrlab"),
        ("libsvm_tight", "LIBSVM, tol=1e-9"),
        ("ours_tight", "svrlab, tol=1e-9"),
    ):
        table.add(_pinned(field), heading=heading, show=str)
    table.add(lambda pin: pin.status, heading="Status")
    return table


def columns(notes: Sequence[ColumnNote]) -> Table:
    """Columns that were read in the same way share a line, so that a wide table stays short."""
    alike: dict[tuple[str, str], list[str]] = {}
    for note in notes:
        alike.setdefault((note.read_as, note.detail), []).append(note.column)
    table = Table("How the data was read", list(alike))
    table.add(lambda reading: ", ".join(alike[reading]), heading="Column")
    table.add(lambda reading: reading[0], heading="Read as")
    table.add(lambda reading: reading[1], heading="Notes")
    return table


def experiments(summaries: Mapping[str, Summary]) -> Table:
    """One line for each experiment, about its winner."""
    best = {name: summary.models[summary.best] for name, summary in summaries.items()}
    table = Table("Experiments", list(summaries))
    table.add(str, heading="Experiment")
    table.add(
        lambda name: wording.with_unit(summaries[name].target, summaries[name]), heading="Target"
    )
    table.add(lambda name: summaries[name].n_rows, heading="Rows", show=wording.count)
    table.add(lambda name: wording.labelled(best[name]), heading="Chosen model")
    table.add(lambda name: best[name].headline.basis, heading="Scored on")
    table.add(lambda name: best[name].headline.scores.rmse, heading="RMSE", show=wording.number)
    table.add(
        lambda name: best[name].headline.scores.r2,
        heading="R²",
        show=lambda value: wording.score("r2", value),
    )
    return table


def attention(summary: Summary) -> list[str]:
    """What a reader should know before trusting the verdict."""
    missed = [
        f"{pin.model}: {pin.measure} misses the expected {pin.expected}."
        for pin in summary.pins
        if pin.status == "MISS"
    ]
    concerned: dict[str, list[str]] = {}
    for notice in summary.notices:
        concerned.setdefault(notice.text, []).extend([notice.model] if notice.model else [])
    notices = [
        f"{', '.join(names)}: {text}" if names else text for text, names in concerned.items()
    ]
    skipped = [f"{name} is not in the comparison: {why}" for name, why in summary.skipped.items()]
    return missed + notices + skipped


def _of(part: str, field: str) -> Callable[[ModelSummary], Any]:
    """Reads a field of a part that a model may lack."""
    return lambda model: getattr(getattr(model, part), field, None)


def _model_table(title: str, models: list[ModelSummary]) -> Table:
    table = Table(title, models)
    table.add(lambda model: model.name, key="model")
    table.add(lambda model: ", ".join(model.labels), key="labels")
    table.add(wording.labelled, heading="Model")
    return table


def _add_score(
    table: Table, summary: Summary, metric: str, basis: str, scores_of: Callable[[Any], Any]
) -> None:
    table.add(
        lambda model: getattr(scores_of(model), metric, None),
        heading=f"{basis} {wording.metric_name(metric, summary)}".strip(),
        show=lambda value: wording.score(metric, value),
        essential=metric in (summary.metric, "r2", "within_tolerance") or not summary.tolerance,
    )


def _add_model_data(table: Table) -> None:
    for part in ("cv", "test", "nested", "train"):
        for metric in METRIC_NAMES:
            table.add(_of(part, metric), key=f"{part}_{metric}")
    table.add(_of("tube", "n_support"), key="n_support")
    table.add(_of("tube", "half_width"), key="tube_half_width")
    table.add(lambda model: model.n_terms, key="n_terms")
    table.add(wording.settings, key="settings")


def _add_probes(table: Table, models: list[ModelSummary], *, essential: bool) -> None:
    beyond = {probe.label: probe.out_of_range for model in models for probe in model.probes}
    for label, out_of_range in beyond.items():
        name = f"at {label}" + (" (out of range)" if out_of_range else "")
        table.add(_probed(label), key=name, heading=name, show=wording.number, essential=essential)


def _probed(label: str) -> Callable[[ModelSummary], float | None]:
    return lambda model: next((it.prediction for it in model.probes if it.label == label), None)


def _pinned(field: str) -> Callable[[Pin], str | None]:
    """Writes a computed figure with one digit more than the expected one, to show the rounding."""

    def cell(pin: Pin) -> str | None:
        value = getattr(pin, field)
        if value is None:
            return None
        decimals = -int(Decimal(pin.expected.replace(",", "")).as_tuple().exponent)
        is_count = decimals <= 0 and float(value).is_integer()
        return f"{value:z,.{0 if is_count else max(decimals + 1, 0)}f}"

    return cell


def _standing(summary: Summary, model: ModelSummary) -> str | None:
    if model.name == summary.best:
        return "chosen"
    for comparison in summary.verdict.comparisons:
        if comparison.model == model.name:
            if not comparison.different:
                return "no clear difference"
            return "worse" if comparison.difference > 0 else "better"
    return None
