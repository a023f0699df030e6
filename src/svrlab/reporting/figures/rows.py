"""Which rows of a table are shown."""

from typing import NamedTuple

import numpy as np
import pandas as pd

MOST_POINTS = 1500  # more only darken a scatter


class HeldOut(NamedTuple):
    name: str
    rows: pd.DataFrame


def thin(rows: pd.DataFrame) -> pd.DataFrame:
    """A fixed random sample, since every n-th row could fall in step with a cycle in the table."""
    if len(rows) <= MOST_POINTS:
        return rows
    return rows.iloc[np.sort(np.random.default_rng(0).choice(len(rows), MOST_POINTS, False))]


def part(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The "train" or "test" rows, thinned."""
    places = pd.DataFrame(index=np.flatnonzero(rows["part"] == name))
    return rows.iloc[thin(places).index]


def held_out(rows: pd.DataFrame) -> HeldOut | None:
    """Thinned predictions for rows that the fit had not seen, if there are any."""
    if len(test := part(rows, "test")):
        return HeldOut("Test rows", test)
    column = "nested" if "nested" in rows else "out_of_fold"
    folds = thin(rows[rows[column].notna()])
    if len(folds):
        unseen = folds[column]
        folds = folds.assign(prediction=unseen, residual=folds["actual"] - unseen)
        return HeldOut("Each row when left out", folds)
    return None
