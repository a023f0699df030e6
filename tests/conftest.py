import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import HealthCheck, settings

import svrlab.tracking  # noqa: F401  (turns MLflow's telemetry off before any test imports it)

# The same examples on every run, and no limit that a busy machine could miss.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

_QUIET_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    """This environment's programs, and none of the developer's stores or Git settings."""
    # A shell's background job ignores Ctrl-C, and the tests that send one would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    home = tmp_path_factory.mktemp("settings")
    (home / "gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("DVC_SITE_CACHE_DIR", str(home / "dvc-site"))
        patch.setenv("DVC_GLOBAL_CONFIG_DIR", str(home / "dvc"))
        patch.setenv("DVC_NO_ANALYTICS", "1")
        patch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
        for name in ("MLFLOW_TRACKING_URI", "DVC_ROOT", "DVC_EXP_NAME"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def command():
    """Run a program in a folder, require an exit status, and return all that it printed."""

    def run(*arguments, cwd, status=0, env=None):
        done = subprocess.run(
            [str(argument) for argument in arguments],
            cwd=cwd,
            env=os.environ | {"PYTHONUTF8": "1"} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=900,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    return run


@pytest.fixture(scope="session")
def serve():
    """Start a server on a free loopback port, yield its address, and end it with its children."""

    @contextmanager
    def start(*arguments, cwd):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        address = f"http://127.0.0.1:{port}"
        log = Path(cwd, f"server-{port}.log")
        with log.open("wb") as output:
            server = psutil.Popen(
                [*map(str, arguments), "--host", "127.0.0.1", "--port", str(port)],
                cwd=cwd,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            deadline = time.monotonic() + 300
            while not _is_healthy(address):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield address
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [server, *server.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            server.wait()

    return start


def _is_healthy(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"{address}/health", timeout=5):
        return True
    return False


@pytest.fixture(scope="session")
def make_sales():
    """A small table with a curve, whole numbers, a category and blanks."""

    def make(rows=60, seed=0):
        rng = np.random.default_rng(seed)
        area = rng.uniform(30, 200, rows).round(1)
        rooms = rng.integers(1, 6, rows)
        town = rng.choice(["Lynn", "Salem", "007"], rows)
        price = (
            100 * np.sin(area / 40) + 10 * rooms + 30 * (town == "Lynn") + rng.normal(0, 3, rows)
        )
        frame = pd.DataFrame({"area": area, "rooms": rooms, "town": town, "price": price.round(2)})
        frame.loc[[3, 17], "area"] = np.nan
        return frame

    return make


@pytest.fixture
def browser_page():
    """A page in headless Chromium."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET_BROWSER)
        yield browser.new_page(viewport={"width": 1440, "height": 800})
        browser.close()
