"""Copies an experiment's tables into the project, where DVC versions and shares them."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from svrlab.config.resolved import read_yaml
from svrlab.stages.project import Files

_COPIES = {"path": "table*", "test_path": "test*"}  # as `fetch_source` names them


@dataclass(frozen=True)
class LocalTable:
    named: Path
    stand_in: Path | None

    @property
    def path(self) -> Path:
        return self.stand_in or self.named


def local_tables(files: Files) -> dict[str, LocalTable]:
    """The user's own files, by key.

    A file outside the project exists on one machine only. Elsewhere its fetched copy stands in.
    """
    source = read_yaml(files.source)
    earlier = read_yaml(files.fetched_from) if files.fetched_from.is_file() else {}
    tables = {}
    for key, pattern in _COPIES.items():
        if source[key] is None:
            continue
        named = Path(source[key]).expanduser()
        is_away = not named.exists() and not named.resolve().is_relative_to(Path.cwd().resolve())
        has_copy = is_away and earlier.get(key) == source[key]
        tables[key] = LocalTable(
            named, next(files.fetched.glob(pattern), None) if has_copy else None
        )
    return tables


def fetch(files: Files) -> None:
    from svrlab.config.data import DataConfig
    from svrlab.data.sources import fetch_source

    stand_ins = {key: str(it.stand_in) for key, it in local_tables(files).items() if it.stand_in}
    config = DataConfig.model_validate(read_yaml(files.source) | stand_ins)
    files.fetched.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=files.fetched.parent) as folder:
        draft = Path(folder, files.name)
        fetch_source(config, draft)
        shutil.copyfile(files.source, draft / files.fetched_from.name)
        if files.fetched.exists():
            files.fetched.rename(Path(folder, ".replaced"))
        draft.rename(files.fetched)
