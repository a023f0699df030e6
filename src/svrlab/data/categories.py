"""Categories: which spellings are one level, and which levels a model keeps."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svrlab.data.schema import Feature
from svrlab.data.table import Column, fold, quote, tidy

MAX_LEVELS = 50
POOLED_LEVEL = "(other)"
UNSEEN = -1.0

# A spreadsheet turns the code 007 into 7, and pandas turns 7 into 7.0.
_WHOLE_NUMBER = re.compile(r"(-?)0*([0-9]+)(?:\.0+)?")


@dataclass(frozen=True)
class Levels:
    """The values of a column, each under its most common spelling."""

    rows: dict[str, int]  # level -> how many rows have it, in sorted order
    merged: list[list[str]]  # the levels that were spelled in several ways


def level_key(text: str) -> str:
    key = fold(text)
    if whole := _WHOLE_NUMBER.fullmatch(key):
        return whole[1] + whole[2]
    return key.rstrip(".") or key


def natural_order(name: str) -> tuple[list[str], str]:
    """A sort key that ignores letter case and puts x2 before x10."""
    return [
        part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", fold(name))
    ], name


def find_levels(column: Column) -> Levels:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for text, n in column.text[column.text != ""].value_counts().sort_index().items():
        spellings[level_key(str(text))][tidy(str(text))] += n
    found = [spellings[key] for key in sorted(spellings, key=natural_order)]
    return Levels(
        rows={ways.most_common(1)[0][0]: ways.total() for ways in found},
        merged=[[text for text, _ in ways.most_common()] for ways in found if len(ways) > 1],
    )


def category_feature(column: Column, levels: Levels) -> Feature:
    """A feature with the most common levels, and one more for all the others."""
    if len(levels.rows) <= MAX_LEVELS:
        return Feature(name=column.name, column=column.name, levels=tuple(levels.rows))
    common = {level for level, _ in Counter(levels.rows).most_common(MAX_LEVELS - 1)}
    return Feature(
        name=column.name,
        column=column.name,
        levels=(*(level for level in levels.rows if level in common), POOLED_LEVEL),
        pooled=tuple(level for level in levels.rows if level not in common),
    )


def listed_feature(column: Column, levels: Sequence[str]) -> Feature:
    """A feature with the levels that the user lists, which must be all that there are."""
    unlisted = level_indices(column, levels) == UNSEEN
    if unlisted.any():
        raise column.error(
            f"holds {column.show(unlisted)}, which data.levels does not list. "
            f"Fix those cells, or add to the list: {', '.join(map(quote, levels))}."
        )
    return Feature(name=column.name, column=column.name, levels=tuple(levels))


def level_indices(
    column: Column, levels: Sequence[str], pooled: Sequence[str] = ()
) -> NDArray[np.float64]:
    """Each cell's level: NaN for a blank, `UNSEEN` for a value that is no level."""
    exact = dict.fromkeys(pooled, len(levels) - 1) | {level: i for i, level in enumerate(levels)}
    alike = {level_key(level): i for level, i in exact.items()}
    codes, distinct = pd.factorize(column.written)
    is_blank = np.zeros(len(distinct), dtype=bool)
    is_blank[codes[(column.text == "").to_numpy()]] = True
    # An exact match comes first, so that listed levels may differ in case, or be 'NA'.
    indices = [
        exact.get(tidy(text), np.nan if blank else alike.get(level_key(text), UNSEEN))
        for text, blank in zip(distinct.tolist(), is_blank, strict=True)
    ]
    return np.array(indices, dtype=np.float64)[codes]
