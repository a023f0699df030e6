"""The `svrlab` command. Each subcommand imports its own code, so that help answers at once."""

import argparse
import gc
import io
import os
import re
import shlex
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from svrlab.config.library import Library
from svrlab.errors import SvrlabError

_INTERRUPTED = 130
_PROJECT_STAGES = ("configure", "checksum", "report", "track")
_EXPERIMENT_STAGES = ("fetch", "train", "evaluate")
_OVERRIDES = """\
examples:
  svrlab run data.path=houses.csv data.target=price
  svrlab run experiment=tips 'model.svr_rbf.grid.C=[1,10]'
  svrlab run -m experiment=tips seed=1,2,3
  svrlab run my-run/config.yaml
  svrlab predict my-run new-houses.csv -o priced.csv
  svrlab init my-project data.path=houses.csv data.target=price

common overrides:
  data.path=FILE data.target=COLUMN   your own table: CSV, TSV, Excel, Parquet or LIBSVM
  data.features=[a,b] data.drop=[id]  the columns to use, or to leave out
  data.group=COLUMN data.time=COLUMN  keep a group's rows together; validate in time order
  data.weight=COLUMN                  each row's weight
  data.tolerance=5000                 an error that is fine, in the target's units
  models=[svr_rbf,polynomial]         the models to compare
  model.svr_rbf.grid.C=[1,10]         the values to search
  validation.folds=10                 five by default
  validation.test_size=0              the share of rows held out, 0.2 by default
  seed=1 n_jobs=2 out=FOLDER
"""


def main() -> None:
    # Collecting while the libraries load takes a third of their import time and frees nothing.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.unraisablehook = _notice_interruption
    try:
        status = execute(sys.argv[1:])
    except KeyboardInterrupt:
        _exit_interrupted()
    gc.freeze()  # nothing needs collecting on the way out
    sys.exit(status)


def _exit_interrupted() -> NoReturn:
    resumes = " The same command resumes the search." if sys.argv[1:2] == ["run"] else ""
    print(f"\nInterrupted.{resumes}", file=sys.stderr)
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(_INTERRUPTED)  # without waiting for threads that are inside a library's fit


def _notice_interruption(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser or a callback, as while Numba compiles."""
    if unraisable.exc_type is KeyboardInterrupt:
        _exit_interrupted()
    sys.__unraisablehook__(unraisable)


def execute(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    # argparse stops collecting overrides at the first flag among them.
    if rest and ("overrides" not in options or any(word.startswith("-") for word in rest)):
        parser.error(
            f"unrecognized arguments: {' '.join(rest)}. "
            "Settings have no dashes, as in data.path=my.csv"
        )
    if rest:
        options.overrides += rest
    if "command" not in options:
        parser.print_help()
        return 0
    try:
        options.command(options)
    except SvrlabError as error:
        print(f"Error: {error}", file=sys.stderr)
    except BrokenPipeError:  # as in `svrlab predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"Error: {where}{error.strerror or error}", file=sys.stderr)
    else:
        return 0
    return 1


def _run(options: argparse.Namespace) -> None:
    if not options.overrides:
        raise SvrlabError(
            "Name a table, as in `svrlab run data.path=my.csv data.target=price`, "
            "or an experiment, as in `svrlab run experiment=tips`."
        )
    saved = _take_saved_config(options.overrides)

    from svrlab.stages.sweep import run_one, run_sweep

    run = run_sweep if options.multirun else run_one
    run(options.overrides, Library(options.config_dir), saved)


def _take_saved_config(overrides: list[str]) -> Path | None:
    """Remove the first argument if it is not an override but an earlier run."""
    if not overrides or re.match(r"[+~]|[^/\\]+=", overrides[0]):
        return None
    saved = Path(overrides.pop(0))
    if saved.suffix == ".yaml":
        return saved
    if (saved / "config.yaml").is_file():
        return saved / "config.yaml"
    if saved.is_file():
        hint = f"For a table, write {shlex.quote(f'data.path={saved}')} data.target=COLUMN."
    elif saved.is_dir():
        hint = "It has no config.yaml."
    elif str(saved) in Library().files("experiment"):
        hint = f"For the experiment, write experiment={saved}."
    else:
        hint = "Write settings without spaces, as in data.path=my.csv."
    raise SvrlabError(f"'{saved}' is neither key=value nor a run's folder. {hint}")


def _predict(options: argparse.Namespace) -> None:
    from svrlab.stages.predict import predict

    predict(options.model, options.table, options.output, options.level, options.overrides)


def _init(options: argparse.Namespace) -> None:
    from svrlab.stages.init import init

    saved = _take_saved_config(options.overrides)
    init(options.folder, options.overrides, saved)


def _stage(options: argparse.Namespace) -> None:
    from svrlab.stages import pipeline

    getattr(pipeline, options.stage)(*([options.experiment] if "experiment" in options else []))


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"svrlab {version('svrlab')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    library = Library()
    listings = [
        f"{title}:\n"
        + textwrap.fill(
            ", ".join(library.files(group)), 90, initial_indent="  ", subsequent_indent="  "
        )
        for title, group in (
            ("experiments", "experiment"),
            ("models", "model"),
            ("validation presets (validation=NAME)", "validation"),
        )
    ]
    epilog = "\n\n".join([_OVERRIDES.rstrip(), *listings])
    plain = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="svrlab",
        description="Tune support vector regression on a table, and compare it with other models.",
        epilog=epilog,
        formatter_class=plain,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    run = commands.add_parser(
        "run", help="tune, compare, report and log to MLflow", epilog=epilog, formatter_class=plain
    )
    run.add_argument(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="settings; an earlier run's folder or config.yaml may come first",
    )
    run.add_argument("-m", "--multirun", action="store_true", help="sweep, as in seed=1,2,3")
    run.add_argument(
        "--config-dir",
        type=Path,
        default=library.own,
        metavar="FOLDER",
        help="your own configs, which add to the built-in ones (default: conf)",
    )
    run.set_defaults(command=_run)

    predict = commands.add_parser("predict", help="add a model's predictions to a table")
    predict.add_argument("model", help="a run's folder, a model file or an MLflow model URI")
    predict.add_argument("table", type=Path, help="the rows to predict")
    predict.add_argument(
        "overrides",
        nargs="*",
        default=[],
        metavar="KEY=VALUE",
        help="how to read it, as in data.sheet=May",
    )
    predict.add_argument(
        "-o",
        "--output",
        type=Path,
        help="a .csv, .tsv, .csv.gz, .parquet or .xlsx file (default: CSV on standard output)",
    )
    predict.add_argument(
        "--level", type=float, help="the intervals' coverage (default: the run's, usually 0.9)"
    )
    predict.set_defaults(command=_predict)

    init = commands.add_parser("init", help="make a DVC project for your own data")
    init.add_argument("folder", type=Path, help="where to make it; no file is overwritten")
    init.add_argument(
        "overrides",
        nargs="*",
        default=[],
        metavar="KEY=VALUE",
        help="its settings, or an earlier run's folder (default: an example table)",
    )
    init.set_defaults(command=_init)

    stage = commands.add_parser("stage", help="run one stage of dvc.yaml; `dvc repro` calls this")
    stages = stage.add_subparsers(dest="stage", required=True)
    for name in _PROJECT_STAGES:
        stages.add_parser(name)
    for name in _EXPERIMENT_STAGES:
        stages.add_parser(name).add_argument("experiment")
    stage.set_defaults(command=_stage)
    return parser
