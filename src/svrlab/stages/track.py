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
        replies = tracker.flush()
    except OSError as error:
        print(f"Warning: nothing was logged to MLflow: {error}", file=sys.stderr)
        return
    address = tracker.store.ui_address
    for name, reply in sorted(replies.items()):
        if reply.error:
            print(
                f"Warning: {name} is not in MLflow yet: {reply.error[:300]}\n"
                "The results are safe, and the next run from this folder will log them.",
                file=sys.stderr,
            )
        elif reply.added:
            start = "" if tracker.store.configured_uri else " Start `mlflow ui` and open"
            runs = "1 new run" if reply.added == 1 else f"{reply.added} new runs"
            print(f"MLflow   {runs} from {name}.{start}\n         {address}/{reply.page}")
    if not any(reply.added or reply.error for reply in replies.values()):
        print("MLflow   up to date")
