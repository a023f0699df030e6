"""Kill `svrlab run` at seeded random moments, run it again, and compare with an unbroken run."""

import argparse
import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.markdown import duration, print_head, print_row
from benchmarks.measure import kill_tree
from benchmarks.shell import start, timed


@dataclass(frozen=True)
class Blow:
    landed: bool  # false if the run had ended already
    seconds_to_stop: float
    checkpoints: int


def command(rows: int, *overrides: str) -> list[str]:
    data = ["data.generator.kind=friedman", f"data.generator.rows={rows}", "data.target=y"]
    return ["svrlab", "run", *data, "out=run", *overrides]


def results(folder: Path) -> dict[str, bytes]:
    """The metrics and every table, which include each cell of each search."""
    files = [folder / "run" / "metrics.json", *(folder / "run" / "tables").iterdir()]
    return {file.name: file.read_bytes() for file in files}


def count_checkpoints(folder: Path) -> int:
    return len(list(folder.glob(".svrlab/checkpoints/*/*.paths")))


def strike(process: subprocess.Popen[bytes], folder: Path, after: float, ctrl_c: bool) -> Blow:
    with suppress(subprocess.TimeoutExpired):
        process.wait(after)
    landed, struck = process.poll() is None, time.perf_counter()
    if landed and ctrl_c:
        process.send_signal(signal.SIGINT)
    elif landed:
        kill_tree(psutil.Process(process.pid))
    process.wait()
    return Blow(landed, time.perf_counter() - struck, count_checkpoints(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for `svrlab run`")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--rows", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ctrl-c", action="store_true", help="instead of SIGKILL; not on Windows")
    options = parser.parse_args()
    run = command(options.rows, *options.overrides)
    with tempfile.TemporaryDirectory() as scratch:
        differing = _try(Path(scratch), run, options.kills, options.seed, options.ctrl_c)
    print(
        f"\n{options.kills - differing} of {options.kills} ended with the unbroken run's results."
    )
    raise SystemExit(differing > 0)


def _try(scratch: Path, run: Sequence[str], kills: int, seed: int, ctrl_c: bool) -> int:
    timed(scratch, *command(200))  # so that compiling does not lengthen the unbroken run
    unbroken = Path(tempfile.mkdtemp(dir=scratch))
    seconds = timed(unbroken, *run)
    print_head(
        f"An unbroken run takes {duration(seconds)}",
        *("Struck at", "Stopped in", "Checkpoint files", "Second run", "Same bytes"),
    )
    moments, differing = random.Random(seed), 0
    while kills:
        folder, moment = Path(tempfile.mkdtemp(dir=scratch)), moments.uniform(0, seconds)
        blow = strike(start(folder, *run), folder, moment, ctrl_c)
        if blow.landed:
            resumed = timed(folder, *run)
            same = results(folder) == results(unbroken)
            kills, differing = kills - 1, differing + (not same)
            times = duration(moment), duration(blow.seconds_to_stop)
            print_row(*times, blow.checkpoints, duration(resumed), "yes" if same else "NO")
    return differing


if __name__ == "__main__":
    main()
