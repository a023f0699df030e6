"""The leaderboard for notebooks."""

import pandas as pd

from svrlab.evaluation.summary import Summary
from svrlab.reporting import tables


def leaderboard(summary: Summary) -> pd.DataFrame:
    """One row for each compared model, indexed by name, the winner first."""
    return pd.DataFrame(tables.leaderboard(summary).data).set_index("model")
