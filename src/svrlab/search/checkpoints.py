"""Finished paths on disk, so that an interrupted search resumes where it stopped.

A search has a folder named after its code, estimator, data and folds. Each file in it holds a batch
of paths, as a line of JSON and then the predictions, and is named after its own digest. Files are
never changed, so any number of processes can share the cache, and anyone may delete it.
"""

import hashlib
import json
import logging
import platform
import re
import uuid
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np

import svrlab
from svrlab.models.path import PathEstimator
from svrlab.search.fold_fit import CellFit, FoldedData, FoldPath, PathFit
from svrlab.search.paths import CellGroup

CACHE_BYTES = 2**30
_LEAST_FILE_BYTES = 2**16  # what a file counts for, which bounds their number too
_BATCH_SECONDS = 0.2  # of work in one file: the most that a kill can lose beside running paths
_WORTH_SAVING_SECONDS = 0.02
_OUR_FILES = re.compile(r"[0-9a-f]{32}/[0-9a-f]{32}\.(paths|partial)")

logger = logging.getLogger(__name__)

_bytes_until_pruning: dict[Path, int] = {}


@cache
def code_digest() -> str:
    """Changes with anything in this installation that could change a fit."""
    package = Path(svrlab.__file__).parent
    sources = {
        file.relative_to(package).as_posix(): file.read_text(encoding="utf-8")
        for part in ("solver", "models", "search")
        for file in (package / part).rglob("*.py")
    }
    versions = [version(name) for name in ("numpy", "scipy", "numba", "scikit-learn")]
    return _digest(json.dumps([sources, versions], sort_keys=True).encode())


class Checkpoints:
    """The saved paths of one estimator on one set of folds."""

    def __init__(self, cache_folder: Path, estimator: PathEstimator, data: FoldedData) -> None:
        self._cache_folder = cache_folder
        self._folder = cache_folder / _digest(
            f"{code_digest()} {platform.machine()} {joblib.hash(estimator)} "
            f"{_data_digest(data)}".encode()
        )
        self._saved: dict[str, list[CellFit]] = {}
        self._unsaved: dict[str, list[CellFit]] = {}
        self._unsaved_seconds = 0.0
        self._group_digests: dict[CellGroup, str] = {}
        self._writable = True
        for file in self._folder.glob("*.paths"):
            with suppress(OSError):  # pruned or deleted meanwhile
                self._load(file)

    def get(self, path: FoldPath) -> PathFit | None:
        cells = self._saved.get(self._key(path)) if self._saved else None
        return None if cells is None else PathFit(list(cells), seconds=0.0)

    def add(self, path: FoldPath, fit: PathFit) -> None:
        cells = [cell for cell in fit.cells if isinstance(cell, CellFit)]
        if len(cells) < len(fit.cells):
            return  # the cause may pass, as a lack of memory does
        self._unsaved[self._key(path)] = cells
        self._unsaved_seconds += fit.seconds
        if self._unsaved_seconds >= _BATCH_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self._writable and self._unsaved_seconds >= _WORTH_SAVING_SECONDS:
            try:
                self._write(_encode(self._unsaved))
            except OSError as error:
                self._writable = False
                logger.warning(
                    "Cannot save checkpoints in %s (%s). The search goes on without them.",
                    self._cache_folder,
                    error.strerror,
                )
            self._unsaved, self._unsaved_seconds = {}, 0.0

    def _key(self, path: FoldPath) -> str:
        # All of the path's cells are in the key: a warm start depends on the cells before it.
        group = path.group
        if group not in self._group_digests:
            self._group_digests[group] = joblib.hash((group.shared, group.cells))
        return f"{self._group_digests[group]}-{path.fold}"

    def _load(self, file: Path) -> None:
        content = file.read_bytes()
        if _digest(content) == file.stem:
            self._saved.update(_decode(content))
            file.touch()  # pruning goes by last use
        else:
            file.unlink()

    def _write(self, content: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        try:
            partial.write_bytes(content)
            partial.replace(self._folder / f"{_digest(content)}.paths")
        finally:
            partial.unlink(missing_ok=True)
        # Listing the cache is slow, so a process does it at its first write and seldom after.
        left = _bytes_until_pruning.get(self._cache_folder, 0)
        left -= max(len(content), _LEAST_FILE_BYTES)
        if left < 0:
            left = CACHE_BYTES // 10
            _prune(self._cache_folder, CACHE_BYTES - left)
        _bytes_until_pruning[self._cache_folder] = left


def _prune(cache_folder: Path, keep_bytes: int) -> None:
    """Delete the least recently used checkpoints, and nothing else that the folder may hold."""
    files = []
    for file in cache_folder.glob("*/*"):
        if _OUR_FILES.fullmatch(f"{file.parent.name}/{file.name}"):
            with suppress(OSError):
                status = file.stat()
                files.append((status.st_mtime, max(status.st_size, _LEAST_FILE_BYTES), file))
    for _, size, file in sorted(files, reverse=True):
        keep_bytes -= size
        if keep_bytes < 0:
            with suppress(OSError):
                file.unlink()
                file.parent.rmdir()  # fails unless that was its last file


def _encode(paths: dict[str, list[CellFit]]) -> bytes:
    header = {
        key: [(len(cell.predictions), cell.converged, cell.size) for cell in cells]
        for key, cells in paths.items()
    }
    predictions = [cell.predictions for cells in paths.values() for cell in cells]
    return json.dumps(header).encode() + b"\n" + np.concatenate(predictions, dtype="<f8").tobytes()


def _decode(content: bytes) -> dict[str, list[CellFit]]:
    header, _, body = content.partition(b"\n")
    predictions = np.frombuffer(body, dtype="<f8").copy()
    paths: dict[str, list[CellFit]] = {}
    for key, cells in json.loads(header).items():
        paths[key] = []
        for rows, converged, size in cells:
            paths[key].append(CellFit(predictions[:rows], converged, size))
            predictions = predictions[rows:]
    return paths


def _data_digest(data: FoldedData) -> str:
    # One array for all the folds: leave-one-out has many, and joblib is slow on each.
    parts = [rows for fold in data.folds for rows in fold]
    lengths = np.array([len(rows) for rows in parts])
    return joblib.hash((data.X, data.y, data.sample_weight, np.concatenate(parts), lengths))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
