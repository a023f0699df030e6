"""Model files as MLflow models: logged so that they can be served, registered and fetched."""

import os
import shutil
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.artifacts
import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema
from packaging.requirements import Requirement

from svrlab.errors import SvrlabError
from svrlab.prediction.manifest import read_manifest
from svrlab.tracking import serving
from svrlab.tracking.store import Store

# MLflow would retry an unreachable server for four minutes, and wait longer for a silent one.
# Only the tracking process and `svrlab predict` import this module, so no notebook is affected.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")

_PACKAGE = Path(__file__).resolve().parents[1]
_NOT_FOR_SERVING = ("__pycache__", "reporting", "shipped", "stages", "tracking")
_NOT_REQUIRED_FOR_SERVING = {"dvc", "hydra-core", "omegaconf", "matplotlib", "jinja2"}
_BUNDLE = "bundle"
_MODEL_FILE = "model.skops"


def log_model(client: MlflowClient, experiment_id: str, run_id: str, model_file: Path) -> None:
    """Log it as `runs:/<run_id>/model`, with svrlab's code, which pip could not find by name."""
    model_id = client.create_logged_model(experiment_id, "model", run_id).model_id
    with TemporaryDirectory() as scratch:
        saved = Path(scratch, "model")
        bundle = Path(scratch, _BUNDLE)
        shutil.copytree(
            _PACKAGE, bundle / "svrlab", ignore=shutil.ignore_patterns(*_NOT_FOR_SERVING)
        )
        shutil.copyfile(model_file, bundle / _MODEL_FILE)
        loader = shutil.copyfile(serving.__file__, Path(scratch, "svrlab_serving.py"))
        mlflow.pyfunc.save_model(
            str(saved),
            loader_module=loader.stem,
            data_path=str(bundle),
            code_paths=[str(loader)],
            mlflow_model=Model(run_id=run_id, model_id=model_id, signature=_signature(model_file)),
            pip_requirements=_requirements(),
        )
        client.log_model_artifacts(model_id, str(saved))
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])


def register(client: MlflowClient, run_id: str, name: str) -> None:
    """Make the run's model the next version of `name`, unless it is one already."""
    if any(known.name == name for known in client.search_model_versions(f"run_id = '{run_id}'")):
        return
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    outputs = client.get_run(run_id).outputs
    assert outputs
    model_id = outputs.model_outputs[0].model_id
    client.create_model_version(name, f"models:/{model_id}", run_id, model_id=model_id)


def download_model_file(uri: str, store: Store, folder: Path) -> Path:
    """Fetch a logged model's file. The code that was logged with it is never run."""
    if not store.configured_uri:
        if not store.database.exists():
            raise SvrlabError(
                f"{uri}: there is no mlflow.db here. "
                "Go to the project's folder, or set MLFLOW_TRACKING_URI."
            )
        store.follow_move()
    mlflow.set_tracking_uri(store.uri)
    try:
        downloaded = Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(folder)))
    except MlflowException as error:
        raise SvrlabError(f"{uri}: {str(error).splitlines()[0]}") from None
    model_file = downloaded / "data" / _BUNDLE / _MODEL_FILE
    if not model_file.is_file():
        raise SvrlabError(f"{uri} is not a model that svrlab logged.")
    return model_file


def _signature(model_file: Path) -> ModelSignature:
    table = read_manifest(model_file).table
    # MLflow refuses whole numbers for a "double" column, and text for a date, so these are
    # left to svrlab's reader. Categories are text, which keeps the zeros of a level like 007.
    categories = {feature.column for feature in table.features if feature.levels}
    inputs = [
        ColSpec("string" if name in categories else AnyType(), name) for name in table.columns
    ]
    outputs = [ColSpec("double", name) for name in ("prediction", "lower", "upper")]
    return ModelSignature(Schema([*inputs]), Schema([*outputs, ColSpec("boolean", "out_of_range")]))


@cache
def _requirements() -> list[str]:
    declared = map(Requirement, requires("svrlab") or [])
    names = {requirement.name for requirement in declared if requirement.marker is None}
    return [f"{name}=={version(name)}" for name in sorted(names - _NOT_REQUIRED_FOR_SERVING)]
