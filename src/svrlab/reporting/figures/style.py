"""Fonts and colours."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.font_manager import fontManager

from svrlab.evaluation.summary import Summary

INK = "#1c2733"
GREY = "#9ba4ad"
SHADE = "#eef0f2"
FONT_SIZE = 9

# Okabe and Ito's colours, less their yellow, which is faint on white; then two of Paul Tol's.
BLUE, VERMILION, GREEN, PINK = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
_PALETTE = (BLUE, VERMILION, GREEN, PINK, "#56b4e9", "#882255", "#e69f00", "#332288")
_USUAL_COLOURS = {
    "svr_rbf": BLUE,
    "svr_linear": GREEN,
    "polynomial": VERMILION,
    "ols": PINK,
    "mean": "#4d4d4d",
}
DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^vP"

# Matplotlib's own font lacks the scripts of Asia. These come with Linux, macOS or Windows.
_OTHER_SCRIPTS = (
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
    "Noto Sans Devanagari",
    "Noto Sans Thai",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "Leelawadee UI",
)

_SETTINGS: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.titlelocation": "left",
    "axes.titlesize": FONT_SIZE,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # a fixed place spares a pass that measures every tick
    "grid.color": "#e8ebee",
    "xtick.color": "#55626f",
    "ytick.color": "#55626f",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 4,
    "ytick.major.pad": 4,
    "lines.linewidth": 1.7,
    "lines.markersize": 5,
    "legend.frameon": False,
}


@contextmanager
def house_style() -> Iterator[None]:
    """The same look whatever the user's own Matplotlib settings are."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]
    font_log = logging.getLogger("matplotlib.font_manager")
    with (
        matplotlib.style.context(["default", _SETTINGS | {"font.family": fonts}]),
        warnings.catch_warnings(),
    ):
        # With no font for a script, Matplotlib draws boxes and warns once for each character.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        # It also logs each font that has no bold face, whether or not that font is used.
        font_log.addFilter(_is_error)
        try:
            yield
        finally:
            font_log.removeFilter(_is_error)


def colour(summary: Summary, name: str) -> str:
    """A model's colour in every figure of a run; the default models keep theirs between runs."""
    if name in _USUAL_COLOURS:
        return _USUAL_COLOURS[name]
    if name in summary.models:
        taken = {_USUAL_COLOURS.get(other) for other in summary.models}
        free = [candidate for candidate in _PALETTE if candidate not in taken]
        return free[sorted(summary.models.keys() - _USUAL_COLOURS).index(name) % len(free)]
    # From the other end of the palette, so that a variant is not taken for a compared model.
    return _PALETTE[-1 - _place(summary, name) % len(_PALETTE)]


def prominent_variants(summary: Summary) -> list[str]:
    """The variants that are drawn outside a study's own figure."""
    return [
        name
        for name, model in summary.variants.items()
        if not model.setting or model.setting.is_base
    ]


def dashes(summary: Summary, name: str) -> str:
    """Tells lines apart without colour."""
    return DASHES[_place(summary, name) % len(DASHES)]


def marker(summary: Summary, name: str) -> str:
    return _MARKERS[_place(summary, name) % len(_MARKERS)]


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR


def _place(summary: Summary, name: str) -> int:
    return (list(summary.models) if name in summary.models else prominent_variants(summary)).index(
        name
    )
