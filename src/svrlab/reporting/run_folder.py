"""Writes a run's metrics, tables, figures and reports."""

from pathlib import Path

from svrlab.evaluation.results import Results
from svrlab.reporting import figure_files, tables
from svrlab.reporting.figures.gallery import draw_all
from svrlab.reporting.figures.rows import held_out, thin
from svrlab.reporting.metrics import metrics_json, summary_json
from svrlab.reporting.pages import write_page
from svrlab.reporting.spreadsheet import write_rows, write_table


def write_results(results: Results, out: Path, *, config_yaml: str, repeat: str) -> None:
    """Fill the folder `out`. `repeat` is the command that repeats the run."""
    summary = results.summary
    _write_tables(results, out / "tables")
    for name, text in (("metrics", metrics_json(summary)), ("summary", summary_json(summary))):
        (out / f"{name}.json").write_text(text, encoding="utf-8", newline="\n")

    pictures = draw_all(results)
    folder = out / figure_files.FOLDER
    folder.mkdir(exist_ok=True)
    for picture in pictures:
        (folder / picture.file).write_bytes(picture.png)

    write_page("report.md", out / "report.md", summary=summary, repeat=repeat)
    write_page(
        "report.html",
        out / "report.html",
        summary=summary,
        pictures=pictures,
        config_yaml=config_yaml,
        repeat=repeat,
    )


def _write_tables(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    summary = results.summary
    for name, table in (
        ("leaderboard", tables.leaderboard(summary)),
        ("studies", tables.variants(summary)),
        ("probes", tables.probes(summary)),
    ):
        if table:
            write_table(table.data, folder / f"{name}.csv")
    for name, frame in (
        ("importance", results.importance),
        ("learning_curve", results.learning_curve),
        ("robustness", results.robustness),
    ):
        if frame is not None:
            write_table(frame.to_dict("list"), folder / f"{name}.csv")

    models = summary.models | summary.variants
    for name, search in results.searches.items():
        write_table(search.to_dict("list"), folder / f"{models[name].slug}-search.csv")
    for name, rows in results.rows.items():
        write_rows(rows, folder / f"{models[name].slug}-rows.csv")

    rows = results.rows[summary.best]
    unseen = held_out(rows)
    shown = thin(unseen.rows if unseen else rows)
    write_rows(shown[["actual", "prediction"]], folder / "predicted.csv")
