"""Brings MLflow up to date. A failure here is a warning: the results are already on disk."""

import sys
from collections.abc import Mapping
from pathlib import Path

from svrlab.config.experiment import Tracking
from svrlab.tracking.tracker import Tracker


def track(folders: Mapping[Path, Tracking], tracker: Tracker) -> None:
    """Log these run folders, and any that an earlier run could not log."""
    wanted = {folder: tracking for folder, tracking in folders.items() if tracking.enabled}
    if not wanted:
        return
    try:
        for folder, tracking in wanted.items():
            tracker.add(folder, tracking.register_as)
        outcome = tracker.flush()
    except OSError as error:
        print(f"Warning: nothing was logged to MLflow: {error}", file=sys.stderr)
        return
    for name, reason in outcome.failures.items():
        print(
            f"Warning: {name} is not in MLflow yet: {reason[:300]}\n"
            "The results are safe, and the next run from this folder will log them.",
            file=sys.stderr,
        )
    if outcome.added:
        where = "MLFLOW_TRACKING_URI" if tracker.store.configured_uri else "`mlflow ui`"
        print(f"MLflow   {outcome.added} new runs: see {where}")
    elif not outcome.failures:
        print("MLflow   up to date")
