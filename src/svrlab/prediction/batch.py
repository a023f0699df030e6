"""Predictions for a whole file, in bounded memory."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count as count_up
from pathlib import Path

import numpy as np
import pandas as pd

from svrlab.config.data import ReadOptions
from svrlab.data.encoding import Surprises, encode_table, with_training_blanks
from svrlab.data.files import Request, existing_file
from svrlab.data.numbers import parse_numbers
from svrlab.data.reading import read_batches
from svrlab.data.rows import summary_rows
from svrlab.data.table import Table, count, fold, quote
from svrlab.errors import SvrlabError
from svrlab.evaluation.metrics import score
from svrlab.evaluation.ranges import columns_out_of_range
from svrlab.evaluation.summary import Scores
from svrlab.prediction.predictor import OUTPUT_COLUMNS, Predictor
from svrlab.prediction.replacement import replacing
from svrlab.prediction.writers import Output, check_format, write_outputs

_NAMED_COLUMNS = 5


@dataclass(frozen=True)
class PredictionReport:
    rows: int
    out_of_range: int  # how many rows
    level: float
    notices: tuple[str, ...]
    # Where the file has the target: on the rows that have a value of it.
    scored_rows: int = 0
    scores: Scores | None = None
    coverage: float | None = None  # None too if there are no intervals


def predict_file(
    predictor: Predictor,
    table: Path,
    out: Path | None,
    *,
    level: float | None = None,
    options: ReadOptions | None = None,
) -> PredictionReport:
    """Write the rows of `table` with their predictions to `out`, or as CSV to standard output."""
    level = predictor.checked_level(level)
    path = existing_file(str(table))
    if out is not None:
        out = out.expanduser()
        check_format(out)
        if out.resolve().exists() and out.resolve().samefile(path):
            raise SvrlabError(f"{out} is the input, which is never replaced. Name another file.")
    request = Request(path, str(table), options or ReadOptions(), predictor.schema.columns, False)
    job = _Job(predictor, level)
    outputs = job.outputs(read_batches(request))
    if out is None:
        sys.stdout.flush()
        write_outputs(outputs, sys.stdout.buffer, None)
        sys.stdout.buffer.flush()
    else:
        with replacing(out) as stream:
            write_outputs(outputs, stream, out)
    return job.report(request.notices)


@dataclass(frozen=True)
class _Errors:
    """Of one batch: enough to score the whole file without keeping its rows."""

    rows: int
    covered: int
    mse: float
    mae: float
    mean: float  # of the target
    variance: float


def _pooled_scores(batches: list[_Errors]) -> Scores:
    parts = pd.DataFrame(batches)
    share = parts["rows"] / parts["rows"].sum()
    mse, mae, mean = (float(share @ parts[name]) for name in ("mse", "mae", "mean"))
    variance = float(share @ (parts["variance"] + (parts["mean"] - mean) ** 2))
    varies = variance > (1e-12 * mean) ** 2  # the mean of equal numbers is rounded
    return Scores(rmse=mse**0.5, mae=mae, r2=1 - mse / variance if varies else None)


@dataclass
class _Job:
    """What adds up over the batches."""

    predictor: Predictor
    level: float
    rows: int = 0
    outside: int = 0
    outside_by_column: Counter[str] = field(default_factory=Counter)
    errors: list[_Errors] = field(default_factory=list)
    scoring: bool = True
    surprises: Surprises = field(default_factory=Surprises)
    notices: list[str] = field(default_factory=list)

    def outputs(self, batches: Iterator[Table]) -> Iterator[Output]:
        schema = self.predictor.schema
        table: Table | None = next(batches)
        header: list[str] = []
        while table is not None:
            table, following = with_training_blanks(table, schema), next(batches, None)
            header = header or [*table.header, *self._new_names(table)]
            is_data = np.ones(len(table.cells), dtype=bool)
            if following is None and (summary := summary_rows(table, None)).any():
                is_data = ~summary
                self.notices.append(
                    f"{table.source}: no prediction for {table.locate(summary)}, "
                    "which sums up the other rows."
                )
            data = table.take(is_data)
            encoded = encode_table(schema, data)
            added = self.predictor.predict_encoded(encoded, self.level).set_axis(data.cells.index)
            self.rows += len(added)
            self.outside += int(added["out_of_range"].sum())
            self.outside_by_column += columns_out_of_range(encoded.X, self.predictor.ranges, schema)
            self.surprises.add(encoded.surprises)
            self._compare(data, added)
            added = added.reindex(table.cells.index)
            yield Output(table, header, added.astype({"out_of_range": "boolean"}))
            table = following

    def _new_names(self, table: Table) -> list[str]:
        """The added columns' names, numbered if the input has any of them already."""
        taken = set(map(fold, table.names))
        endings = ("" if n == 1 else f"_{n}" for n in count_up(1))
        ending = next(e for e in endings if taken.isdisjoint(name + e for name in OUTPUT_COLUMNS))
        names = [name + ending for name in OUTPUT_COLUMNS]
        if ending:
            self.notices.append(
                f"{table.source} already has a column of predictions or bounds, which is kept. "
                f"The new columns are {', '.join(names)}."
            )
        return names

    def _compare(self, table: Table, added: pd.DataFrame) -> None:
        schema = self.predictor.schema
        try:
            position = table.find(schema.target) if self.scoring else None
            if position is None or table.names[position] in schema.columns:
                return
            actual = parse_numbers(table.column(position)).checked()
        except SvrlabError as error:  # the predictions do not depend on the target
            self.notices.append(f"The error on {quote(schema.target)} is not reported. {error}")
            self.scoring, self.errors = False, []
            return
        known = ~np.isnan(actual)
        if known.any():
            actual, added = actual[known], added[known]
            scores = score(actual, added["prediction"].to_numpy())
            covered = int(((added["lower"] <= actual) & (actual <= added["upper"])).sum())
            self.errors.append(
                _Errors(
                    len(actual), covered, scores.rmse**2, scores.mae, actual.mean(), actual.var()
                )
            )

    def _range_notices(self) -> Iterator[str]:
        worst = self.outside_by_column.most_common(_NAMED_COLUMNS)
        causes = ", ".join(f"{quote(name)} in {n:,}" for name, n in worst)
        causes += ", ..." * (len(self.outside_by_column) > len(worst))
        yield (
            f"Outside the range of the training data: {count(self.outside, 'row')}"
            + f" ({causes})" * bool(causes)
            + ", marked in out_of_range. Neither the prediction nor its interval is reliable there."
        )
        for feature in self.predictor.schema.features:
            if feature.part == "trend" and self.outside_by_column[feature.column] > self.rows / 2:
                yield (
                    f"To predict later dates, train with data.time={quote(feature.column)}, "
                    "which tests each model on rows later than those that trained it."
                )

    def report(self, reading_notices: list[str]) -> PredictionReport:
        no_intervals = self.predictor.interval_notices(self.level)
        notices = [*self.predictor.label_notices, *no_intervals, *reading_notices, *self.notices]
        notices += self.surprises.notices
        if self.outside:
            notices += self._range_notices()
        if not self.rows:
            notices.append("The table has a header, but no rows.")
        scored = sum(batch.rows for batch in self.errors)
        covered = sum(batch.covered for batch in self.errors)
        return PredictionReport(
            rows=self.rows,
            out_of_range=self.outside,
            level=self.level,
            notices=tuple(notices),
            scored_rows=scored,
            scores=_pooled_scores(self.errors) if scored else None,
            coverage=covered / scored if scored and not no_intervals else None,
        )
