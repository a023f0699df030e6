"""Model files: a skops archive with a manifest added."""

import os
import zipfile
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

import numpy as np

from svrlab.errors import SvrlabError
from svrlab.evaluation.intervals import Calibration
from svrlab.prediction.manifest import FORMAT_VERSION, MANIFEST_MEMBER, Manifest, read_manifest
from svrlab.prediction.predictor import Predictor
from svrlab.prediction.replacement import replacing
from svrlab.prediction.trusted import TRUSTED_TYPES

MODEL_FILE = "model.skops"


def save_model(predictor: Predictor, path: str | os.PathLike[str]) -> None:
    import skops.io

    manifest = Manifest(
        format=FORMAT_VERSION,
        svrlab=version("svrlab"),
        name=predictor.name,
        level=predictor.level,
        labels=predictor.labels,
        table=predictor.schema,
    )
    fitted = {
        "model": predictor.model,
        "scores": predictor.calibration.scores,
        "knots": predictor.calibration.knots,
        "stops_at_zero": predictor.calibration.stops_at_zero,
        "ranges": np.asarray(predictor.ranges, dtype=np.float64),
    }
    contents = BytesIO()
    try:
        skops.io.dump(fitted, contents, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
        with zipfile.ZipFile(contents, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(MANIFEST_MEMBER, manifest.model_dump_json(indent=1))
        _restore(contents.getvalue(), manifest)
    except Exception as error:  # skops passes on whatever an object's own methods raise
        raise SvrlabError(
            f"The model {predictor.name} cannot be saved, because it could not be loaded again: "
            f"{_reason(error)}. Use another estimator, or other parameters."
        ) from error
    with replacing(Path(path)) as stream:
        stream.write(contents.getbuffer())


def load_model(path: str | os.PathLike[str]) -> Predictor:
    """Open a model file, or the winner in a run's folder. No code from the file is run."""
    file = Path(path).expanduser()
    if file.is_dir():
        if not (file / MODEL_FILE).exists() and (inner := _runs_inside(file)):
            raise SvrlabError(f"{file} is not a run's folder. Name one in it, such as {inner[0]}.")
        file /= MODEL_FILE
    if not file.is_file():
        raise SvrlabError(f"{file}: no such file. Name a run's folder, or a .skops file from one.")
    manifest = read_manifest(file)
    try:
        return _restore(file.read_bytes(), manifest)
    except Exception as error:
        raise SvrlabError(
            f"{file} could not be loaded: {_reason(error)}. "
            "If it is damaged, copy it again; otherwise retrain."
        ) from error


def _runs_inside(folder: Path) -> list[Path]:
    """Those of a sweep or of a DVC project."""
    found = [*folder.glob(f"*/{MODEL_FILE}"), *folder.glob(f"reports/*/{MODEL_FILE}")]
    return sorted(path.parent for path in found)


def _restore(contents: bytes, manifest: Manifest) -> Predictor:
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        fitted = skops.io.loads(contents, trusted=list(TRUSTED_TYPES))
    except UntrustedTypesFoundException:
        found = set(skops.io.get_untrusted_types(data=contents)) - TRUSTED_TYPES
        raise ValueError(
            f"it holds types that are not trusted ({', '.join(sorted(found))})"
        ) from None
    predictor = Predictor(
        name=manifest.name,
        schema=manifest.table,
        model=fitted["model"],
        calibration=Calibration(fitted["scores"], fitted["knots"], fitted["stops_at_zero"]),
        ranges=fitted["ranges"],
        level=manifest.level,
        labels=manifest.labels,
    )
    # A model can be rebuilt and still lack something that it needs to predict.
    predictor.model.predict(predictor.ranges[:1])
    return predictor


def _reason(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
