"""The pages that cover every experiment of a project."""

from collections.abc import Mapping
from pathlib import Path

from svrlab.evaluation.summary import Summary
from svrlab.reporting.pages import write_page


def write_index(summaries: Mapping[str, Summary], reports: Path) -> None:
    """Write index.html, README.md and reproduction.md. Each experiment is in `reports/<name>`."""
    reports.mkdir(parents=True, exist_ok=True)
    write_page("index.html", reports / "index.html", summaries=summaries)
    write_page("index.md", reports / "README.md", summaries=summaries)
    pinned = {name: summary for name, summary in summaries.items() if summary.pins}
    statuses = [pin.status for summary in pinned.values() for pin in summary.pins]
    write_page("reproduction.md", reports / "reproduction.md", summaries=pinned, statuses=statuses)
