"""The MLflow store: the one that MLFLOW_TRACKING_URI names, else mlflow.db in the project."""

import os
import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit
from uuid import uuid4

from filelock import FileLock

from svrlab.tracking.records import KEY_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient

_ARTIFACTS = "mlartifacts"
# Every place where MLflow keeps an artifact's absolute address.
_ADDRESSES = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def configured_uri(self) -> str | None:
        return os.environ.get("MLFLOW_TRACKING_URI") or None

    @property
    def database(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def uri(self) -> str:
        return self.configured_uri or _sqlite_uri(self.database)

    @property
    def ui_address(self) -> str:
        """The tracking server's, without any password; else where `mlflow ui` listens."""
        parts = urlsplit(self.uri)
        if parts.scheme not in ("http", "https"):
            return "http://127.0.0.1:5000"
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    def lock(self) -> FileLock:
        """Held while writing, so that two runs at once neither race nor log a folder twice."""
        return FileLock(self.root / ".svrlab" / "mlflow.lock")

    def connect(self) -> "MlflowClient":
        from mlflow import MlflowClient

        if not self.configured_uri:
            if not self.database.exists():
                self._create()
            self.follow_move()
        return MlflowClient(self.uri)

    def new_artifact_location(self) -> str | None:
        return None if self.configured_uri else (self.root / _ARTIFACTS / uuid4().hex).as_uri()

    def experiment_with(self, keys: Collection[str]) -> str | None:
        """Its id, if the project's own database has all these runs. MLflow is slow to load."""
        if self.configured_uri or not self.database.exists():
            return None
        query = """
            SELECT tags.value, experiment_id FROM tags JOIN runs USING (run_uuid)
            JOIN experiments USING (experiment_id)
            WHERE tags.key = ? AND status = 'FINISHED' AND experiments.lifecycle_stage = 'active'
        """
        try:
            self.follow_move()
            with closing(sqlite3.connect(self.database)) as database:
                found = dict(database.execute(query, [KEY_TAG]))
        except sqlite3.Error:  # MLflow will say what is wrong
            return None
        return str(found[min(keys)]) if found.keys() >= set(keys) else None

    def follow_move(self) -> None:
        """Point artifact addresses at this folder, if the project was moved or copied here."""
        here = (self.root / _ARTIFACTS).as_uri()
        with closing(sqlite3.connect(self.database)) as database, database:
            locations = database.execute("SELECT artifact_location FROM experiments").fetchall()
            for (old,) in locations:
                parent, _, name = old.rpartition("/")
                is_ours = parent.startswith("file:") and parent.endswith(f"/{_ARTIFACTS}")
                if is_ours and parent != here and (self.root / _ARTIFACTS / name).is_dir():
                    for table, column in _ADDRESSES:
                        database.execute(
                            f"UPDATE {table} SET {column} = replace({column}, :old, :new) "
                            f"WHERE instr({column}, :old)",
                            {"old": old, "new": f"{here}/{name}"},
                        )

    def _create(self) -> None:
        """Build the database under another name: an interrupted creation leaves it unusable."""
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        partial = self.root / ".svrlab" / "mlflow.db.partial"
        for leftover in partial.parent.glob(f"{partial.name}*"):
            leftover.unlink()
        store = SqlAlchemyStore(_sqlite_uri(partial), (self.root / _ARTIFACTS).as_uri())
        store.engine.dispose()
        partial.replace(self.database)


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"
