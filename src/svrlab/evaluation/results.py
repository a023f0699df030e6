"""Everything that figures and tables are drawn from. Dictionaries are keyed by model name."""

from dataclasses import dataclass

import pandas as pd

from svrlab.evaluation.summary import Summary


@dataclass(frozen=True)
class Results:
    summary: Summary

    # One line per row of the table: row, part ("train" or "test"), actual, prediction, residual,
    # and out_of_fold (NaN where there is none). With nested cross-validation: nested. With
    # intervals: lower, upper. With a tube: tube_lower, tube_upper, loss, slack_above, slack_below,
    # position ("inside", "on", "outside"), support (bool). With a single numeric feature: x.
    rows: dict[str, pd.DataFrame]

    # One line per cell: a column per searched parameter, then rmse, mae, r2, within_tolerance
    # (with a tolerance), size (mean support vectors or terms, else NaN), n_rows (fewer than the
    # training rows while narrowing), status ("ok", "not converged", "failed: ...", ...) and
    # chosen (bool). Automatic grids are ragged: not every combination is there.
    searches: dict[str, pd.DataFrame]

    # With a single numeric feature, its name, and each model on a fine grid that reaches past
    # the training range and the probes: x, prediction, in_range (bool), and where they exist
    # lower, upper, tube_lower, tube_upper.
    feature: str | None
    curves: dict[str, pd.DataFrame]
    probe_x: list[float]  # where the probes lie on that feature

    # Of the winner, in decreasing order: column, importance (the rise in RMSE), spread (its SD).
    importance: pd.DataFrame | None
    # Of the winner's top features. Name -> value (number, date or level), prediction.
    dependence: dict[str, pd.DataFrame]
    learning_curve: pd.DataFrame | None  # model, n_rows, train_rmse, cv_rmse
    robustness: pd.DataFrame | None  # model, outlier_share, rmse (against the truth), spread
