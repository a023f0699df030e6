"""A run's folder appears whole, and replaces only what an earlier run put there."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4

from filelock import FileLock

from svrlab.errors import SvrlabError

_MANIFEST = ".svrlab-files.json"
_FILES = ("config.yaml", "metrics.json", "summary.json", "report.html", "report.md", "model.skops")
_FOLDERS = ("models", "figures", "tables")
_LAST = "metrics.json"  # a folder that has it is complete


def new_folder(name: str) -> Path:
    """A folder under runs/ that no other run has, even one begun in the same second."""
    return Path("runs", f"{file_name(name)}-{datetime.now():%Y%m%d-%H%M%S}-{uuid4().hex[:4]}")


def file_name(text: str) -> str:
    return re.sub(r"[^\w=.-]+", "_", text).strip("_.")[:60]


def check_folder(out: Path) -> None:
    """Refuse before any work a folder that cannot take the results."""
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SvrlabError(f"out: cannot write into {nearest}. Choose another folder with out=.")
    ours = _manifest(out)
    taken = [name for name in _FILES if (out / name).exists() and name not in ours]
    if taken := taken + [name for name in _FOLDERS if (out / name).is_file()]:
        raise SvrlabError(
            f"out: {out / taken[0]} was not written by `svrlab run`, which will not replace it. "
            "Choose another folder with out=."
        )


def lock(out: Path) -> FileLock:
    """Held while a folder is written and logged, so that two runs into it take turns."""
    key = hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:16]
    return FileLock(Path(gettempdir(), f"svrlab-{key}.lock"))


@contextmanager
def publishing(out: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files move to `out` once they are all written."""
    # On the same file system as `out`, so that moving is renaming.
    draft = (out if out.is_dir() else out.parent) / f".partial-{uuid4().hex[:8]}"
    draft.mkdir(parents=True)
    try:
        yield draft
        files = [path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()]
        _write_manifest(draft, files)
        if out.exists():
            _merge(draft, out, files)
        else:
            draft.rename(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _merge(draft: Path, out: Path, files: list[str]) -> None:
    earlier = _manifest(out)
    if taken := [name for name in files if (out / name).exists() and name not in earlier]:
        kept = draft.rename(out / new_folder("run").name)
        raise SvrlabError(f"out: {out / taken[0]} is not svrlab's, so the results are in {kept}.")
    _write_manifest(out, [*earlier, *files])
    for name in sorted(earlier, key=lambda name: name != _LAST):
        (out / name).unlink(missing_ok=True)
    for name in [*sorted(files, key=lambda name: name == _LAST), _MANIFEST]:
        (out / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(out / name)


def _manifest(out: Path) -> set[str]:
    """The files that an earlier run wrote here."""
    with suppress(OSError, ValueError):
        names = json.loads((out / _MANIFEST).read_bytes())
        return {name for name in names if (out / name).resolve().is_relative_to(out.resolve())}
    return set()


def _write_manifest(folder: Path, files: list[str]) -> None:
    (folder / _MANIFEST).write_text(json.dumps(sorted(set(files)), indent=0), encoding="utf-8")
