"""A figure of equal panels that is laid out from measured text, and so is drawn only once.

Matplotlib's own layout engines draw a figure two or three times to find its margins.
"""

import base64
import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from PIL import Image

from svrlab.reporting import wording
from svrlab.reporting.figures import ticks
from svrlab.reporting.figures.style import FONT_SIZE

DPI = 150
_PAGE_DPI = 100  # an image is shown a little smaller than it is drawn, which keeps it sharp

_NO_LABEL = ("_child", "_nolegend_")  # what Matplotlib calls an artist without one

# Lengths are in inches.
_LINE = 0.17
_MARGIN = 0.1
_GAP = 0.3
_LEGEND_HANDLE = 0.6  # a legend's symbol, with the space on both sides of it


@dataclass(frozen=True)
class Picture:
    file: str
    title: str
    caption: str
    png: bytes
    width: int  # on a page, in CSS pixels
    height: int
    columns: int  # panels side by side
    model: str | None  # None for a figure of the whole run
    leading: bool  # shown at once, where the others are folded away

    @property
    def data_uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


class Sheet:
    """Add panels, draw on them, and `finish`. Labelled artists make up the legend."""

    def __init__(
        self,
        heading: str,
        *,
        width: float = 3.9,
        height: float = 2.7,
        columns: int = 2,
        legend_per_panel: bool = False,
    ) -> None:
        self._figure = Figure(dpi=DPI)
        self._canvas = FigureCanvasAgg(self._figure)
        self._ruler = self._canvas.get_renderer()
        self._heading = heading
        self._width, self._height, self._columns = width, height, columns
        self._legend_per_panel = legend_per_panel
        self._panels: list[Axes] = []
        self._keys: dict[Axes, Axes] = {}

    def panel(self, x: str, y: str = "", title: str = "") -> Axes:
        axes = self._figure.add_axes((0, 0, 1, 1))
        axes.set_xlabel(self._fit(x, self._width, lines=2))
        axes.set_ylabel(self._fit(y, self._height, lines=2))
        axes.set_title(self._fit(title, self._width, lines=2, bold=True))
        self._panels.append(axes)
        return axes

    def colour_key(self, panel: Axes, label: str) -> Axes:
        """A narrow strip to the right of the last panel of a row."""
        key = self._figure.add_axes((0, 0, 1, 1))
        key.yaxis.tick_right()
        key.yaxis.set_label_position("right")
        key.set_ylabel(self._fit(label, self._height, lines=2))
        ticks.fix(key.xaxis, [], [])
        self._keys[panel] = key
        return key

    def name_ticks(self, axis: Axis, names: Sequence[str], room: float = 2.4) -> None:
        """Put names at 0, 1, 2 and so on."""
        lines = 2 if 1.8 * _LINE * len(names) <= self._height else 1
        fitted = [self._fit(name, room, lines) for name in names]
        if len(set(fitted)) < len(set(names)):  # what was cut is all that told them apart
            shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
            start = len(list(shared))
            fitted = [self._fit(f"…{name[start:]}", room, lines) for name in names]
        ticks.fix(axis, range(len(names)), fitted)

    def finish(
        self, file: str, title: str, caption: str, model: str | None = None, *, leading: bool
    ) -> Picture:
        columns = min(self._columns, len(self._panels))
        self._lay_out(columns)
        self._canvas.draw()
        image = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        png = io.BytesIO()
        image.save(png, format="PNG", compress_level=2)
        width, height = (side * _PAGE_DPI // DPI for side in image.size)
        return Picture(file, title, caption, png.getvalue(), width, height, columns, model, leading)

    def _lay_out(self, columns: int) -> None:
        rows = [self._panels[i : i + columns] for i in range(0, len(self._panels), columns)]
        overhangs = [self._dress_x(axes) for axes in self._panels]
        gutters = [self._dress_y(axes) for axes in self._panels]
        lefts, right = [], _MARGIN - _GAP / 2
        for column in range(columns):
            lefts.append(right + _GAP / 2 + max(gutters[column::columns]))
            right = lefts[-1] + self._width + max(_GAP / 2, *overhangs[column::columns])
        key_room = max((0.3 + self._dress_y(key) for key in self._keys.values()), default=0)
        width = right + key_room + _MARGIN

        # Everything is placed downwards from the top, since the height is known only at the end.
        inches = self._figure.dpi_scale_trans
        heading = self._fit(self._heading, width - 2 * _MARGIN, lines=2, bold=True, size=11)
        depth = _MARGIN + 0.2 * _line_count(heading) + 0.12
        tops: dict[Axes, float] = {}
        legends = []
        for row in rows:
            depth += 0.21 * max(_line_count(axes.get_title("left")) for axes in row)
            tops |= dict.fromkeys(row, depth)
            depth += self._height + 0.36 + _LINE * max(_line_count(a.get_xlabel()) for a in row)
            if self._legend_per_panel:
                own = [
                    (self._legend([a], self._width), x) for a, x in zip(row, lefts, strict=False)
                ]
                legends += [(legend, x, depth) for (legend, _), x in own]
                depth += max(room for (_, room), _ in own) + 0.1
        if not self._legend_per_panel:
            left = min(lefts[0], 0.8)
            legend, room = self._legend(self._panels, width - left - _MARGIN)
            legends.append((legend, left, depth))
            depth += room
        height = depth + _MARGIN / 2

        self._figure.set_size_inches(width, height)
        self._figure.text(
            _MARGIN, height - _MARGIN, heading, transform=inches, va="top", size=11, weight="bold"
        )
        for place, axes in enumerate(self._panels):
            left, bottom = lefts[place % columns], height - tops[axes] - self._height
            box = np.array([left, bottom, self._width, self._height])
            axes.set_position(tuple(box / [width, height, width, height]))
            if key := self._keys.get(axes):
                box[[0, 2]] = left + self._width + 0.15, 0.14
                key.set_position(tuple(box / [width, height, width, height]))
        for legend, left, top in legends:
            if legend:
                legend.set_bbox_to_anchor((left, height - top), transform=inches)

    def _dress_x(self, axes: Axes) -> float:
        """Keep as many ticks as have room, and return how far the last may stick out."""
        places, labels = ticks.choose(axes.xaxis)
        widths = [self._measure(label) for label in labels]
        scale = axes.xaxis.get_transform().transform
        low, high = scale(np.array(axes.get_xlim()))
        along = (scale(np.array(places, dtype=float)) - low) / (high - low) * self._width
        closest = np.diff(along).min(initial=math.inf)
        stride = max(1, math.ceil((max(widths, default=0) + 0.1) / closest))
        first = places.index(0) % stride if 0 in places else 0
        ticks.fix(axes.xaxis, places[first::stride], labels[first::stride])
        axes.xaxis.set_label_coords(0.5, -0.26 / self._height)
        return float((along + np.array(widths) / 2 - self._width)[first::stride].max(initial=0))

    def _dress_y(self, axes: Axes) -> float:
        """Return the room that the ticks and the label need beside the panel."""
        places, labels = ticks.choose(axes.yaxis)
        stride = max(1, math.ceil(len(places) * _LINE / self._height))
        ticks.fix(axes.yaxis, places[::stride], labels[::stride])
        room = max(map(self._measure, labels[::stride]), default=0) + 0.13
        if axes in self._panels:
            axes.yaxis.set_label_coords(-room / self._width, 0.5)
        else:
            axes.yaxis.set_label_coords(1 + room / 0.14, 0.5)
        return room + _LINE * _line_count(axes.get_ylabel())

    def _legend(self, panels: list[Axes], width: float) -> tuple[Any, float]:
        """A legend of as many columns as fit, if there is anything to explain, and its height."""
        entries: dict[str, Any] = {}
        for axes in panels:
            for artist in (*axes.lines, *axes.collections, *axes.patches):
                label = str(artist.get_label())
                if label and not label.startswith(_NO_LABEL):
                    entries.setdefault(label, artist)
        if not entries:
            return None, 0
        labels = [self._fit(label, width - _LEGEND_HANDLE, lines=2) for label in entries]
        for rows in range(1, len(labels) + 1):
            columns = math.ceil(len(labels) / rows)
            parts = np.array_split(np.array(labels, dtype=object), columns)
            if sum(max(map(self._measure, part)) + _LEGEND_HANDLE for part in parts) <= width:
                break
        legend = self._figure.legend(
            entries.values(),
            labels,
            ncols=columns,
            loc="upper left",
            borderpad=0,
            borderaxespad=0,
            handlelength=2.4,
            columnspacing=1.5,
            handletextpad=0.6,
        )
        return legend, 0.2 * max(sum(map(_line_count, part)) for part in parts) + 0.05

    def _measure(self, text: str, *, bold: bool = False, size: float = FONT_SIZE) -> float:
        font = FontProperties(size=size, weight="bold" if bold else "normal")
        measure = self._ruler.get_text_width_height_descent
        return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / DPI

    def _fit(self, text: str, width: float, lines: int = 1, **font: Any) -> str:
        """Wrap text to a width. What is cut is its middle: units and caveats come at the end."""
        text = fitted = wording.one_line(text)
        per_line = min(len(text), 200)
        while per_line > 4 and (needed := self._measure(fitted[:500], **font)) > width:
            longest = max(map(len, fitted[:500].split("\n")))
            per_line = max(4, min(per_line - 1, int(longest * width / needed)))
            keep = min(len(text), per_line * lines)
            while len(wrapped := textwrap.wrap(_abridged(text, keep), per_line)) > lines:
                keep -= 1
            fitted = "\n".join(wrapped)
        return fitted


def _abridged(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"


def _line_count(text: str) -> int:
    return text.count("\n") + 1 if text else 0
