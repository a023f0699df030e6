"""Writes the reports, and fails when a result differs from what its experiment expects."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from svrlab.config.experiment import Experiment
from svrlab.config.resolved import config_yaml
from svrlab.errors import SvrlabError
from svrlab.evaluation.summary import Summary

if TYPE_CHECKING:
    from svrlab.evaluation.results import Results


def write_run_folder(experiment: Experiment, results: "Results", out: Path, repeat: str) -> None:
    from svrlab.reporting.run_folder import write_results

    text = config_yaml(experiment)
    write_results(results, out, config_yaml=text, repeat=repeat)
    (out / "config.yaml").write_text(text, encoding="utf-8", newline="\n")


def check_pins(summaries: Iterable[Summary]) -> None:
    misses = [
        f"  {summary.name}: {pin.measure} of {pin.model} is {pin.ours}, expected {pin.expected}"
        + ("" if pin.libsvm is None else f" (LIBSVM: {pin.libsvm})")
        for summary in summaries
        for pin in summary.pins
        if pin.status == "MISS"
    ]
    if misses:
        raise SvrlabError("\n".join(["Results differ from the figures under `expect`:", *misses]))
