"""One experiment from start to end, in one process: what `svrlab run` and `svrlab.run` do."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from svrlab.config.experiment import Experiment
from svrlab.evaluation.summary import Summary
from svrlab.stages import output, workspace
from svrlab.stages.track import track
from svrlab.tracking.tracker import Tracker

if TYPE_CHECKING:
    import pandas as pd

    from svrlab.prediction.predictor import Predictor


@dataclass(frozen=True)
class FinishedRun:
    folder: Path
    summary: Summary
    model: "Predictor"


def run(
    experiment: Experiment, tracker: Tracker, frame: "pd.DataFrame | None" = None
) -> FinishedRun:
    out = Path(experiment.out or output.new_folder(experiment.name)).expanduser()
    output.check_folder(out)
    if experiment.tracking.enabled:
        tracker.start()

    # Imported only now, so that MLflow's process loads beside them.
    from svrlab.data.loading import load_dataset
    from svrlab.reporting.console import print_columns, print_leaderboard
    from svrlab.stages.evaluate import evaluate
    from svrlab.stages.report import write_run_folder
    from svrlab.stages.train import check_experiment, train
    from svrlab.stages.training_store import save_training

    check_experiment(experiment)
    dataset = load_dataset(experiment.data, frame=frame)
    print_columns(dataset.schema.notes, dataset.notices)
    if experiment.tracking.enabled:
        tracker.open_store()
    training = train(experiment, dataset, workspace.execution(experiment))
    results = evaluate(experiment, dataset, training)

    saved = (out / "config.yaml").as_posix()
    repeat = f"svrlab run {shlex.quote(saved)}"
    if frame is not None:
        repeat = f"svrlab.run(frame, config={saved!r})"
    with output.lock(out):
        with output.publishing(out) as draft:
            save_training(training, draft)
            write_run_folder(experiment, results, draft, repeat)
        print_leaderboard(results.summary, dataset.notices)
        print(f"\nReport   {out / 'report.html'}\nModel    {out / 'model.skops'}", flush=True)
        track({out: experiment.tracking}, tracker)
    return FinishedRun(out, results.summary, training.shipped)
