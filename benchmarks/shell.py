"""Runs svrlab's and DVC's commands as a user would, in a folder of their own."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.measure import kill_tree


def start(folder: Path, module: str, *arguments: str) -> subprocess.Popen[bytes]:
    """Its output goes to a file in the folder. DVC's stages find this Python first."""
    environment = {
        name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"
    }
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with (folder / "output.log").open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
        )


def timed(folder: Path, module: str, *arguments: str, cap: float | None = None) -> float:
    """The seconds that the command took. At the cap it is killed, and TimeoutExpired raised."""
    started = time.perf_counter()
    process = start(folder, module, *arguments)
    try:
        status = process.wait(cap)
    except subprocess.TimeoutExpired:
        kill_tree(psutil.Process(process.pid))
        process.wait()
        raise
    if status != 0:
        output = (folder / "output.log").read_text(encoding="utf-8", errors="replace")
        raise RuntimeError(f"{module} {' '.join(arguments)} ended with {status}:\n{output}")
    return time.perf_counter() - started
