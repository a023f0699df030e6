"""The part of a model file that is plain JSON, and so is read without building any object."""

import zipfile
from pathlib import Path

from pydantic import BaseModel

from svrlab.data.schema import Schema
from svrlab.errors import SvrlabError

FORMAT_VERSION = 1
MANIFEST_MEMBER = "svrlab.json"


class _Stamp(BaseModel):
    """What no format version will change."""

    format: int
    svrlab: str


class Manifest(_Stamp):
    name: str
    level: float
    labels: tuple[str, ...]
    table: Schema


def read_manifest(file: Path) -> Manifest:
    try:
        with zipfile.ZipFile(file) as archive:
            text = archive.read(MANIFEST_MEMBER)
        stamp = _Stamp.model_validate_json(text)
        if stamp.format <= FORMAT_VERSION:
            return Manifest.model_validate_json(text)
    except Exception as error:  # a damaged archive fails in many ways
        raise SvrlabError(
            f"{file} is not a svrlab model file, or is damaged. "
            "Name a run's folder, or a .skops file from one."
        ) from error
    raise SvrlabError(
        f"{file} has format {stamp.format}, from svrlab {stamp.svrlab}. This svrlab reads "
        f"formats up to {FORMAT_VERSION}: upgrade it."
    )
