"""The commands of dvc.yaml. Each is a process of its own, so each imports only what it uses."""

import shutil
from typing import TYPE_CHECKING

from svrlab.config.resolved import read_yaml
from svrlab.stages import workspace
from svrlab.stages.project import REPORTS, Files, read_params

if TYPE_CHECKING:
    from svrlab.config.experiment import Experiment


def configure() -> None:
    from svrlab.stages.configure import configure

    configure(read_params())


def checksum() -> None:
    from svrlab.stages.checksum import checksum

    checksum(read_params())


def fetch(name: str) -> None:
    from svrlab.stages.fetch import fetch

    fetch(Files(name))


def train(name: str) -> None:
    from svrlab.data.loading import load_dataset
    from svrlab.stages.train import train
    from svrlab.stages.training_store import save_training

    files = Files(name)
    experiment = _experiment(files)
    dataset = load_dataset(experiment.data, fetched=files.fetched)
    training = train(experiment, dataset, workspace.execution(experiment))
    files.run.mkdir(parents=True, exist_ok=True)
    save_training(training, files.run)


def evaluate(name: str) -> None:
    from svrlab.data.loading import load_dataset
    from svrlab.reporting.console import print_columns, print_leaderboard
    from svrlab.stages.evaluate import evaluate
    from svrlab.stages.report import write_run_folder
    from svrlab.stages.training_store import load_training

    files = Files(name)
    experiment = _experiment(files)
    dataset = load_dataset(experiment.data, fetched=files.fetched)
    results = evaluate(experiment, dataset, load_training(files.run, dataset))
    write_run_folder(experiment, results, files.run, f"dvc repro evaluate@{name}")
    for original, copy in (("summary.json", files.summary), ("tables/predicted.csv", files.plot)):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(files.run / original, copy)
    print_columns(dataset.schema.notes, dataset.notices)
    print_leaderboard(results.summary, dataset.notices)


def report() -> None:
    from svrlab.evaluation.summary import Summary
    from svrlab.reporting.index import write_index
    from svrlab.stages.report import check_pins

    summaries = {
        name: Summary.model_validate_json(Files(name).summary.read_bytes())
        for name in read_params().experiments
    }
    write_index(summaries, REPORTS)
    check_pins(summaries.values())


def track() -> None:
    from svrlab.config.experiment import Tracking
    from svrlab.stages.track import track
    from svrlab.tracking.tracker import Tracker

    folders = {
        files.run: Tracking.model_validate(read_yaml(files.operation)["tracking"])
        for files in map(Files, read_params().experiments)
    }
    with Tracker(workspace.root()) as tracker:
        track(folders, tracker)


def _experiment(files: Files) -> "Experiment":
    from svrlab.config.experiment import Experiment

    return Experiment.model_validate(read_yaml(files.config) | read_yaml(files.operation))
