"""Where runs keep what they share: checkpoints and the MLflow store."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from svrlab.config.experiment import Experiment
    from svrlab.search.execution import Execution


def root() -> Path:
    """The working folder or, in the copy where DVC runs a queued experiment, the original."""
    return Path(os.environ.get("DVC_ROOT") or ".").resolve()


def execution(experiment: "Experiment") -> "Execution":
    from svrlab.search.execution import Execution

    return Execution(
        n_jobs=experiment.n_jobs,
        memory_bytes=experiment.memory,
        checkpoints=root() / Path(experiment.cache or ".svrlab/checkpoints").expanduser(),
        scheduler=experiment.scheduler,
    )
