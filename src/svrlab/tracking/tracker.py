"""Sends run folders to MLflow, and remembers those that did not arrive.

MLflow runs in a process of its own. Its seconds of start-up then pass during the search, and
neither its failures nor its global state reach the caller.
"""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self

from svrlab.tracking.records import Reply, Request, read_records, read_summary
from svrlab.tracking.store import Store
from svrlab.tracking.view import leaderboard_page

_PACKAGE = Path(__file__).resolve().parents[1]


class Tracker:
    def __init__(self, root: Path) -> None:
        self.store = Store(root)
        # Not under `root`: the copies in which DVC runs experiments have folders of the same names.
        self._waiting = Path(".svrlab", "untracked")
        self._worker: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._worker:
            self._worker.kill()  # it is idle, or its work is in `_waiting`
            self._worker.communicate()
            self._worker = None

    def start(self) -> subprocess.Popen[bytes]:
        """Begin to import MLflow. Nothing is written yet."""
        if self._worker is None:
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", "svrlab.tracking.worker", str(self.store.root)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(sys.path), "MLFLOW_UV_AUTO_DETECT": "false"},
            )
        return self._worker

    def open_store(self) -> None:
        """Begin to open the store, or to create it."""
        self._send(b"")

    def add(self, folder: Path, register_as: str | None) -> None:
        """Note a folder for `flush`, in this process or, failing that, in the next run's."""
        with suppress(ValueError):
            folder = folder.resolve().relative_to(Path.cwd().resolve())
        request = Request(folder=folder.as_posix(), register_as=register_as, tags=_origin())
        self._waiting.mkdir(parents=True, exist_ok=True)
        note = self._waiting / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.json"
        partial = note.with_suffix(f".{os.getpid()}")
        partial.write_text(request.model_dump_json(), encoding="utf-8")
        partial.replace(note)

    def flush(self) -> dict[str, Reply]:
        """Log every folder that is waiting, and return the replies by folder."""
        replies = {}
        for note in sorted(self._waiting.glob("*.json")):
            try:
                request = Request.model_validate_json(note.read_bytes())
                logged = self._already_logged(request)
            except (FileNotFoundError, ValueError):  # taken by another run, deleted or damaged
                note.unlink(missing_ok=True)
                continue
            reply = replies[request.folder] = logged or self._log(request)
            if reply.error is None:
                note.unlink(missing_ok=True)
            elif reply.error.startswith("API request"):
                break  # the server is away, and each further try would wait as long
        return replies

    def _already_logged(self, request: Request) -> Reply | None:
        records = read_records(request, read_summary(Path(request.folder)))
        found = self.store.experiment_with([record.key for record in records])
        return Reply(page=leaderboard_page(found)) if found and not request.register_as else None

    def _log(self, request: Request) -> Reply:
        self._send(request.model_dump_json().encode())
        replies = self.start().stdout
        assert replies
        line = replies.readline()
        return Reply.model_validate_json(line) if line else Reply(error="its process ended early")

    def _send(self, line: bytes) -> None:
        requests = self.start().stdin
        assert requests
        with suppress(OSError):  # it has ended, which shows in its reply
            requests.write(line + b"\n")


def _origin() -> dict[str, str]:
    """Tags that say which code made the results."""
    tags = {"mlflow.source.name": "svrlab", "svrlab.code_hash": _code_hash()}
    if name := os.environ.get("DVC_EXP_NAME"):
        tags["dvc.experiment"] = name
    with suppress(OSError, subprocess.CalledProcessError):
        head = subprocess.check_output(["git", "rev-parse", "HEAD"], stderr=subprocess.DEVNULL)
        tags["mlflow.source.git.commit"] = head.decode().strip()
    return tags


@cache
def _code_hash() -> str:
    found = [*_PACKAGE.rglob("*.py"), *_PACKAGE.glob("reporting/templates/*")]
    files = sorted(found, key=Path.as_posix)
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()
