"""Raw rows to the feature matrix, by a schema: the same code in training and in prediction."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrlab.config.data import ReadOptions
from svrlab.data.categories import UNSEEN, level_indices
from svrlab.data.dates import date_part, read_dates
from svrlab.data.numbers import parse_numbers
from svrlab.data.schema import Feature, Schema
from svrlab.data.table import Column, Table, count, fold, quote
from svrlab.errors import SvrlabError, suggest

_EXAMPLES = 3


@dataclass
class Surprises:
    """What new rows hold that the model has to work around, by column. It adds up over batches."""

    blank: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)  # of unseen levels

    def add(self, other: "Surprises") -> None:
        self.blank += other.blank
        self.unseen += other.unseen
        for name, levels in other.examples.items():
            known = self.examples.get(name, [])
            self.examples[name] = list(dict.fromkeys(known + levels))[: _EXAMPLES + 1]

    @property
    def unseen_notices(self) -> tuple[str, ...]:
        notices = []
        for name, n in self.unseen.items():
            levels = self.examples[name]
            shown = ", ".join([*map(quote, levels[:_EXAMPLES]), *["..."] * len(levels[_EXAMPLES:])])
            notices.append(
                f"Column {quote(name)} has a level that the model has not seen "
                f"in {count(n, 'row')}: {shown}."
            )
        return tuple(notices)

    @property
    def notices(self) -> tuple[str, ...]:
        if not self.blank:
            return self.unseen_notices
        blanks = ", ".join(f"{quote(name)} ({count(n, 'row')})" for name, n in self.blank.items())
        return (
            *self.unseen_notices,
            f"Blank cells were filled in from the training rows: {blanks}.",
        )


@dataclass(frozen=True)
class EncodedRows:
    X: NDArray[np.float64]  # as `Dataset.X`, with -1 for a level that the schema lacks
    has_unseen: NDArray[np.bool_]  # one per row
    surprises: Surprises

    @property
    def notices(self) -> tuple[str, ...]:
        return self.surprises.notices


def encode_rows(
    schema: Schema, frame: pd.DataFrame, options: ReadOptions | None = None
) -> EncodedRows:
    """Encode text or typed cells. Columns are matched by name, and extra ones are ignored."""
    return encode_table(schema, Table.from_frame(frame, options or ReadOptions(), schema.columns))


def with_training_blanks(table: Table, schema: Schema) -> Table:
    na_values = list(dict.fromkeys([*table.options.na_values, *schema.na_values]))
    return replace(table, options=table.options.model_copy(update={"na_values": na_values}))


def encode_table(schema: Schema, table: Table) -> EncodedRows:
    table = with_training_blanks(table, schema)
    positions = _match_columns(schema, table)
    X = np.empty((len(table.cells), len(schema.features)))
    has_unseen = np.zeros(len(X), dtype=bool)
    surprises = Surprises()
    start = 0
    for name, group in groupby(schema.features, key=lambda feature: feature.column):
        features, column = list(group), table.column(positions[name])
        X[:, start : start + len(features)] = _encode_column(column, features)
        values = X[:, start]
        start += len(features)
        if n_blank := int(np.isnan(values).sum()):
            surprises.blank[name] = n_blank
        if features[0].levels is not None and (unseen := values == UNSEEN).any():
            has_unseen |= unseen
            surprises.unseen[name] = int(unseen.sum())
            surprises.examples[name] = column.written[unseen].unique()[: _EXAMPLES + 1].tolist()
    return EncodedRows(X, has_unseen, surprises)


def _match_columns(schema: Schema, table: Table) -> dict[str, int]:
    # Where the model has both 't' and 'T', neither may stand in for the other.
    spellings = Counter(map(fold, [*schema.columns, schema.target]))
    positions = {
        name: position
        for name in schema.columns
        if (position := table.find(name)) is not None
        and (spellings[fold(name)] == 1 or table.names[position] == name)
    }
    missing = [name for name in schema.columns if name not in positions]
    if missing:
        others = [name for i, name in enumerate(table.names) if i not in positions.values()]
        hint = suggest(missing[0], others) if others else ""
        remedy = hint if hint.startswith("Did") else "Add or rename columns; cells may be blank."
        shown = ", ".join(map(quote, missing[:20])) + (", ..." if len(missing) > 20 else "")
        raise SvrlabError(
            f"{table.source} lacks {count(len(missing), 'column')} that the model needs: {shown}. "
            + f"{remedy} {table.encoding_doubt}".rstrip()
        )
    return positions


def _encode_column(column: Column, features: list[Feature]) -> NDArray[np.float64]:
    """One column of the result for each of the features."""
    first = features[0]
    if first.part is not None:
        dates = read_dates(column, first.utc_offset)
        return np.column_stack([date_part(dates, f.part) for f in features if f.part])
    if first.levels is not None:
        return level_indices(column, first.levels, first.pooled)[:, None]
    numbers = parse_numbers(column)
    values = numbers.checked()
    if numbers.unit and first.unit and fold(numbers.unit) != fold(first.unit):
        raise column.error(
            f"is in {quote(numbers.unit)}, but the model was trained on {quote(first.unit)}. "
            "Convert the column."
        )
    return values[:, None]
