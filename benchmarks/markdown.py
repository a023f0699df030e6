"""Markdown tables, printed a row at a time so that a stopped benchmark still leaves its figures."""

import platform
from importlib.metadata import version

import psutil
from joblib import cpu_count


def print_machine() -> None:
    libraries = ("svrlab", "scikit-learn", "scikit-learn-intelex", "numpy", "numba")
    print(
        f"{cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}; "
        f"{', '.join(f'{name} {version(name)}' for name in libraries)}."
    )


def print_head(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def duration(seconds: float, at_least: bool = False) -> str:
    text = f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
    return _bounded(text, at_least)


def ratio(value: float, at_least: bool = False) -> str:
    return _bounded(f"{value:.{0 if value >= 100 else 1 if value >= 3 else 2}f}x", at_least)


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def _bounded(text: str, at_least: bool) -> str:
    return f"≥ {text}" if at_least else text
