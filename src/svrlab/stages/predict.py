"""Applies a saved or logged model to a file."""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from svrlab.config.data import ReadOptions
from svrlab.data.table import count
from svrlab.errors import SvrlabError, suggest
from svrlab.prediction.batch import predict_file
from svrlab.prediction.model_file import load_model
from svrlab.prediction.predictor import Predictor
from svrlab.reporting import wording
from svrlab.stages import workspace


def predict(
    model: str, table: Path, out: Path | None, level: float | None, arguments: Sequence[str]
) -> None:
    options = _read_options(arguments) if arguments else None
    predictor = _open_model(model)
    report = predict_file(predictor, table, out, level=level, options=options)
    destination = f" to {out}" if out else ""
    lines = [f"Wrote {count(report.rows, 'prediction')} of {predictor.name}{destination}."]
    if scores := report.scores:
        lines.append(
            f"On {count(report.scored_rows, 'row')} with the target: "
            f"RMSE {wording.number(scores.rmse)}, MAE {wording.number(scores.mae)}, "
            f"R² {wording.score('r2', scores.r2)}."
        )
    if report.coverage is not None:
        covered = wording.percent(report.coverage)
        lines.append(f"{covered} of them lie within their {100 * report.level:g}% interval.")
    if report.scores:
        lines.append("If any of these rows were in the run's own table, this flatters the model.")
    lines += [f"Note: {notice}" for notice in report.notices]
    # Without a file to write, the rows have standard output to themselves.
    print(*map(wording.one_line, lines), sep="\n", file=sys.stdout if out else sys.stderr)


def _read_options(arguments: Sequence[str]) -> ReadOptions:
    from svrlab.config.compose import compose
    from svrlab.config.library import SHIPPED, Library
    from svrlab.config.overrides import parse

    allowed = [f"data.{name}" for name in ReadOptions.model_fields]
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not equals or key in ("out", "output"):
            raise SvrlabError(f"predict reads one table. To write a file, use -o {value or key}.")
    overrides = parse(arguments)
    for override in overrides:
        if override.key not in allowed:
            raise SvrlabError(
                f"predict has no key '{override.key}'. {suggest(override.key, allowed)}"
            )
    return compose(overrides, Library(SHIPPED / "conf")).data


def _open_model(location: str) -> Predictor:
    """From a run's folder, a model file or an MLflow URI such as models:/name/1."""
    scheme, separator, _ = location.partition(":/")
    if not separator or len(scheme) == 1:  # a path, perhaps with a drive's letter
        return load_model(Path(location).expanduser())

    from svrlab.tracking.models import download_model_file
    from svrlab.tracking.store import Store

    with TemporaryDirectory() as folder:
        return load_model(download_model_file(location, Store(workspace.root()), Path(folder)))
