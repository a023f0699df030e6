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
    for name, reply in sorted(replies.items()):
        if reply.error:
            print(
                f"Warning: {name} is not in MLflow yet: {reply.error[:300]}\n"
                "The results are safe, and the next run from this folder will log them.",
                file=sys.stderr,
            )
    logged = {name: reply for name, reply in sorted(replies.items()) if not reply.error}
    if not logged:
        return
    added = sum(reply.added for reply in logged.values())
    news = {0: "up to date", 1: "1 new run"}.get(added, f"{added} new runs")
    opening = "Open" if tracker.store.configured_uri else "With `mlflow ui` running here, open"
    print(f"MLflow   {news}. {opening}")
    width = max(map(len, logged))
    for name, reply in logged.items():
        label = f"{name:{width}}  " if len(logged) > 1 else ""
        print(f"         {label}{tracker.store.ui_address}/{reply.page}")
