"""What a run prints. Everything goes through `Text`, so that no name is taken for markup."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from svrlab.data.schema import ColumnNote
from svrlab.evaluation.summary import Notice, Summary
from svrlab.reporting import tables, wording

_LONGEST_EQUATION = 240


def print_columns(notes: Sequence[ColumnNote], notices: Iterable[Notice | str]) -> None:
    """How each column was read, and what was noticed on the way."""
    console = Console()
    _print_table(console, tables.columns(notes))
    _print_list(console, "Noticed", [it if isinstance(it, str) else it.text for it in notices])


def print_leaderboard(summary: Summary, noticed: Collection[str] = ()) -> None:
    """The results, ending with what matters most, since that is what stays on the screen.

    `noticed` is what `print_columns` has printed already.
    """
    console = Console()
    _print_table(console, tables.variants(summary))
    _print_table(console, tables.probes(summary))
    _print_list(console, "Equations", _equations(summary))
    _print_table(console, tables.leaderboard(summary))
    console.print(_text(wording.scope(summary), "dim"))
    if settings := wording.settings(summary.models[summary.best]):
        console.print(_text(f"Settings of {summary.best}: {settings}", "dim"))
    attention = [item for item in tables.attention(summary) if item not in noticed]
    if noticed:
        attention.append("See also what was noticed in the data, above.")
    _print_list(console, "Needs attention", attention, "bold yellow")
    _print_heading(console, "Verdict", "bold green")
    console.print(_text(summary.verdict.text))


def _equations(summary: Summary) -> list[str]:
    """Whole or not at all: part of an equation predicts nothing."""
    lines, too_long = [], []
    for model in (summary.models | summary.variants).values():
        if not model.equation or model.setting:
            continue
        if len(model.equation) > _LONGEST_EQUATION:
            too_long.append(wording.labelled(model))
        else:
            lines.append(f"{wording.labelled(model)}: {model.equation}")
    return lines + [f"{', '.join(too_long)}: see the report."] * bool(too_long)


def _text(text: str, style: str = "") -> Text:
    return Text(wording.one_line(text), style)


def _print_heading(console: Console, heading: str, style: str = "bold") -> None:
    console.print()
    console.print(_text(heading, style))


def _print_table(console: Console, table: tables.Table) -> None:
    if not table:
        return
    columns = table.shown(brief=True)
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    natural = sum(max(map(len, [column.heading, *column.cells])) + 2 for column in columns)
    for column in columns:
        # Text wraps first: a number that is split over two lines reads as two numbers.
        widest = max(map(len, [*column.cells, *column.heading.split()]))
        drawn.add_column(
            _text(column.heading),
            justify="right" if column.numeric else "left",
            overflow="fold",
            width=widest if column.numeric and natural > console.width else None,
        )
    for cells in zip(*(column.cells for column in columns), strict=True):
        drawn.add_row(*map(_text, cells))
    _print_heading(console, table.title)
    console.print(drawn)


def _print_list(console: Console, heading: str, items: list[str], style: str = "bold") -> None:
    if not items:
        return
    grid = RichTable.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for item in items:
        grid.add_row("-", _text(item))
    _print_heading(console, heading, style)
    console.print(grid)
