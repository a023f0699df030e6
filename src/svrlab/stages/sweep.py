"""The runs that a `svrlab run` command asks for: one, or one for each job of a sweep."""

import sys
from collections.abc import Sequence
from pathlib import Path

from svrlab.config.compose import compose
from svrlab.config.experiment import Experiment
from svrlab.config.library import Library
from svrlab.config.overrides import Override, parse, sweep
from svrlab.errors import SvrlabError
from svrlab.evaluation.summary import Summary
from svrlab.reporting import wording
from svrlab.stages import output, workspace
from svrlab.stages.report import check_pins
from svrlab.stages.run import run
from svrlab.tracking.tracker import Tracker


def run_one(arguments: Sequence[str], library: Library, saved: Path | None) -> None:
    overrides = parse(arguments)
    experiment = compose(overrides, library, saved=saved)
    _note_idle_overrides(overrides, [experiment])
    with Tracker(workspace.root()) as tracker:
        check_pins([run(experiment, tracker).summary])


def run_sweep(arguments: Sequence[str], library: Library, saved: Path | None) -> None:
    """Check every job's config first. After that, a job that fails does not stop the others."""
    from svrlab.stages.train import check_experiment

    jobs = sweep(arguments, library)
    experiments = [compose(job.overrides, library, saved=saved) for job in jobs]
    for experiment in experiments:
        check_experiment(experiment)
    _note_idle_overrides(jobs[0].overrides, experiments)
    default = output.new_folder("sweep")
    lines, summaries = [], []
    with Tracker(workspace.root()) as tracker:
        for number, (job, experiment) in enumerate(zip(jobs, experiments, strict=True)):
            print(f"\nJob {number + 1} of {len(jobs)}: {job.label}", flush=True)
            out = Path(
                experiment.out or default, output.file_name(f"{number}-{job.label}").rstrip("-")
            )
            try:
                finished = run(experiment.model_copy(update={"out": str(out)}), tracker)
            except SvrlabError as error:
                print(f"Error: {error}", file=sys.stderr)
                lines.append("failed")
            else:
                summaries.append(finished.summary)
                lines.append(f"{_winner(finished.summary)}  {out}")
    width = max(len(job.label) for job in jobs)
    print("\nSweep")
    for job, line in zip(jobs, lines, strict=True):
        print(f"{job.label:{width}}  {line}")
    if failed := len(jobs) - len(summaries):
        raise SvrlabError(f"{failed} of {len(jobs)} jobs failed; see above.")
    check_pins(summaries)


def _winner(summary: Summary) -> str:
    best = summary.models[summary.best]
    parts = {"validation": best.cv, "test": best.test} if best.cv or best.test else {"": best.train}
    scores = [
        f"{part} RMSE {wording.number(found.rmse)}".strip()
        for part, found in parts.items()
        if found
    ]
    return ", ".join([wording.labelled(best), *scores])


def _note_idle_overrides(overrides: Sequence[Override], experiments: list[Experiment]) -> None:
    compared = {name for experiment in experiments for name in experiment.models}
    named = {item.path[1] for item in overrides if item.key.startswith("model.")}
    for name in sorted(named - compared):
        print(f"Note: model.{name} has no effect until '{name}' is in `models`.", file=sys.stderr)
