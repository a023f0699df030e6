"""Logs a run's folder to MLflow. Logging it again adds only what is missing."""

import time
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, ViewType

from svrlab.evaluation.summary import Summary
from svrlab.tracking.models import log_model, register
from svrlab.tracking.records import KEY_TAG, Record, Reply, Request, read_records, read_summary
from svrlab.tracking.store import Store
from svrlab.tracking.view import experiment_tags, leaderboard_page


def log_folder(client: MlflowClient, store: Store, request: Request) -> Reply:
    summary = read_summary(Path(request.folder))
    experiment_id = _open_experiment(client, store, summary)
    records = read_records(request, summary)
    finished = _finished_runs(client, experiment_id, records)
    missing = [record for record in records if record.key not in finished]
    for record in missing:
        finished[record.key] = _log_run(client, experiment_id, record)
    if request.register_as:
        winner = next(record for record in records if record.is_winner)
        register(client, finished[winner.key], request.register_as)
    return Reply(added=len(missing), page=leaderboard_page(experiment_id))


def _open_experiment(client: MlflowClient, store: Store, summary: Summary) -> str:
    name = summary.name
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.create_experiment(
            name, store.new_artifact_location(), experiment_tags(summary)
        )
    if experiment.lifecycle_stage != "active":  # deleted in the UI, but its name stays taken
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def _finished_runs(
    client: MlflowClient, experiment_id: str, records: list[Record]
) -> dict[str, str]:
    """Run ids by key. A run that the user deleted counts; one that was cut short is removed."""
    results = records[0].tags["svrlab.results"]
    runs = client.search_runs(
        [experiment_id], f"tags.`svrlab.results` = '{results}'", ViewType.ALL, max_results=50_000
    )
    finished = {}
    for run in runs:
        if run.info.status == "FINISHED":
            finished[run.data.tags[KEY_TAG]] = run.info.run_id
        elif run.info.lifecycle_stage == "active":
            client.delete_run(run.info.run_id)
    return finished


def _log_run(client: MlflowClient, experiment_id: str, record: Record) -> str:
    run_id = client.create_run(experiment_id, tags=record.tags, run_name=record.name).info.run_id
    now = int(time.time() * 1000)
    client.log_batch(
        run_id,
        metrics=[Metric(name, value, now, 0) for name, value in record.metrics.items()],
        params=[Param(name, value) for name, value in record.params.items()],
    )
    for path in record.files:
        client.log_artifact(run_id, str(path))
    for path in record.figures:
        client.log_artifact(run_id, str(path), "figures")
    if record.model_file:
        log_model(client, experiment_id, run_id, record.model_file)
    client.set_terminated(run_id)
    return run_id
