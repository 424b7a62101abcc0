"""What all figures share: colours, panels, and dots with intervals."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy.special import stdtrit

# Okabe and Ito's colours, which stay apart in every common kind of colour blindness. Series also
# differ in their markers, for print in grey.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
GREY = "#8a8a8a"
ONE_COLUMN, WIDTH = 3.3, 6.8
"""The widths of a journal's column and page, in inches."""
_LETTERS_PER_INCH = 14
_LINE_HEIGHT = 0.14
_LONGEST_LABEL = 130
_MOST_PANELS = 12
HOLLOW = "A hollow dot rests on unhealthy ratings."

Ends = tuple[float, float]
_ENDLESS = (-math.inf, math.inf)

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "figure.labelsize": 8,
    "figure.constrained_layout.wspace": 0.07,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "genlake",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "ps.fonttype": 42,  # or a PDF gets its font again for every 256 code points, which is slow
    "savefig.dpi": 200,
}


@dataclass(frozen=True)
class Drawing:
    """A finished figure with its caption. Making one wraps the figure's axis labels to fit."""

    figure: Figure
    caption: str
    left_out: list[str] = field(default_factory=list)
    """The reasons why some estimates are not in it."""

    def __post_init__(self) -> None:
        width, height = self.figure.get_size_inches()
        labels = [(self.figure.get_supxlabel(), width), (self.figure.get_supylabel(), height)]
        for text, room in labels:
            for shown in (each for each in self.figure.texts if each.get_text() == text):
                lines = (
                    label(line, int(_LETTERS_PER_INCH * room) + 4) for line in text.split("\n")
                )
                shown.set_text("\n".join(lines))

    def files(self) -> dict[str, bytes]:
        """Return the figure as SVG and PDF, by suffix. The bytes do not depend on the date."""
        # With a layout engine, even a disabled one, each file would be laid out and drawn twice.
        if engine := self.figure.get_layout_engine():
            engine.execute(self.figure)
            self.figure.set_layout_engine(None)
        found = {}
        undated: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
        for kind, metadata in undated.items():
            self.figure.savefig(buffer := io.BytesIO(), format=kind, metadata=metadata)
            found[kind] = buffer.getvalue()
        return found


@contextmanager
def styled() -> Iterator[None]:
    """Draw in genlake's style, whatever the user's matplotlibrc says: it may call LaTeX."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def panels(
    titles: Sequence[str], height: float, most_columns: int = 4, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a titled panel, `height` inches tall, for each of `titles`.

    `has_names=True` leaves room for names beside the panels. Other keywords go to `subplots`.
    """
    rows = math.ceil(len(titles) / most_columns)
    columns = math.ceil(len(titles) / rows)
    width = ONE_COLUMN if columns == 1 else WIDTH
    beside = 1.4 if shared.pop("has_names", False) else 0.6
    shown = [label(title, int(12 * (width - beside) / columns)) for title in titles]
    height += _LINE_HEIGHT * max(title.count("\n") for title in shown)
    figure = Figure((width, rows * height + 0.5), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for place, axes in enumerate(grid):
        if place < len(titles):
            axes.set_title(shown[place])
        else:
            axes.remove()
            grid[place - columns].tick_params(labelbottom=True)
    return figure, grid[: len(titles)]


def cap_panels(wanted: list[Any]) -> tuple[list[Any], str]:
    """Return as many of the wanted panels as fit a figure, and a caption's note if any are cut."""
    note = f" The first {_MOST_PANELS} of {len(wanted)} panels are shown."
    return wanted[:_MOST_PANELS], note if len(wanted) > _MOST_PANELS else ""


def label(text: object, width: int = 24) -> str:
    """Wrap a text at `width` letters.

    A name is never cut. A longer text loses its middle, as a mark may end it.
    """
    whole = "".join(char if char.isprintable() else " " for char in str(text))
    if len(whole) > _LONGEST_LABEL:
        whole = f"{whole[: _LONGEST_LABEL // 2]}…{whole[-_LONGEST_LABEL // 2 :]}"
    return textwrap.fill(whole, width)


def series(number: int) -> dict[str, Any]:
    """Return the colour and marker of the series with this number, counted from 0."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def legend(figure: Figure, names: Sequence[str], handles: Sequence[Artist] = ()) -> None:
    """Add a legend above the figure, and make room for it. The default keys are `series`."""
    keys = handles or [Line2D([], [], **series(number)) for number in range(len(names))]
    room = int(figure.get_figwidth() * _LETTERS_PER_INCH)
    shown = [label(name, min(room - 8, 40)) for name in names]
    columns = max(1, room // (min(max(map(len, names)), 40) + 6))
    lines = math.ceil(len(shown) / columns) * max(name.count("\n") + 1 for name in shown)
    figure.set_figheight(figure.get_figheight() + 0.17 * lines)
    figure.legend(keys, shown, loc="outside upper center", ncols=columns)


def with_interval(
    rows: pd.DataFrame, estimate: str, degrees: Any, scale: Ends = _ENDLESS
) -> pd.DataFrame:
    """Add `ci_low` and `ci_high`: the 95% t interval from `std_error`, cut to `scale`."""
    half = stdtrit(pd.Series(degrees, rows.index, float), 0.975) * rows["std_error"].astype(float)
    return within(rows.assign(ci_low=rows[estimate] - half, ci_high=rows[estimate] + half), scale)


def within(rows: pd.DataFrame, scale: Ends) -> pd.DataFrame:
    """Cut the rows' intervals at the ends of their scale."""
    return rows.assign(**{e: rows[e].astype(float).clip(*scale) for e in ("ci_low", "ci_high")})


def dots(
    rows: pd.DataFrame,
    estimate: str,
    axis: str,
    *,
    zero: bool = True,
    kinds: Sequence[str] = (),
    titles: Sequence[str] = (),
    one_scale: bool = True,
) -> Figure:
    """Draw the column `estimate` as dots with intervals, along an axis with the label `axis`.

    There is a line per `name`, a panel per `panel` and a colour per `series`, in the rows' order.
    `kinds` and `titles` put the series and the panels in another order. A row whose `is_starred`
    is true gets a star, and one with a `health` a hollow dot.
    """
    defaults = {"series": "", "health": None, "is_starred": None}
    rows = rows.assign(**{name: value for name, value in defaults.items() if name not in rows})
    names, titles = list(rows["name"].unique()), titles or list(rows["panel"].unique())
    kinds = kinds or list(rows["series"].unique())
    lines = max(label(name).count("\n") for name in names) + 1
    height = 0.55 + len(names) * max(0.12 + 0.08 * len(kinds), _LINE_HEIGHT * lines + 0.06)
    shared = {"sharex": one_scale, "sharey": True, "has_names": True}
    figure, grid = panels(titles, height, 3 if one_scale else 4, **shared)
    for axes, title in zip(grid, titles, strict=True):
        if zero:
            axes.axvline(0, color=GREY, linewidth=0.7)
        for number, kind in enumerate(kinds):
            some = rows[(rows["panel"] == title) & (rows["series"] == kind)]
            if some.empty:
                continue
            places = some["name"].map(names.index) + 0.7 * ((number + 0.5) / len(kinds) - 0.5)
            style, ends = series(number), some[["ci_low", "ci_high"]].astype(float)
            axes.hlines(places, ends["ci_low"], ends["ci_high"], style["color"], linewidth=1.2)
            fills = ["white" if flagged else style["color"] for flagged in some["health"].notna()]
            axes.scatter(some[estimate], places, 22, facecolors=fills, zorder=3, **style)
            starred = some["is_starred"].eq(True)
            tips = ends["ci_high"].fillna(some[estimate])
            for tip, line in zip(tips[starred], places[starred], strict=True):
                axes.text(tip, line + 0.1, " *", va="center", in_layout=False)
        for place in range(1, len(names), 2):
            axes.axhspan(place - 0.5, place + 0.5, color="#f3f3f3", zorder=0, linewidth=0)
        axes.set_yticks(range(len(names)), [label(name) for name in names])
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)  # it would pass for zero
        axes.xaxis.set_major_locator(MaxNLocator(4 if one_scale else 3, steps=[1, 2, 2.5, 5, 10]))
    figure.supxlabel(axis)
    if len(kinds) > 1:
        legend(figure, kinds)
    return figure


def band(axes: Axes, rows: pd.DataFrame, x: str, y: str, style: dict[str, Any]) -> None:
    """Draw the column `y` against `x` as a line, in a band from `ci_low` to `ci_high`."""
    rows = rows.sort_values(x)[[x, y, "ci_low", "ci_high"]].astype(float)
    if len(rows) == 1:
        axes.vlines(rows[x], rows["ci_low"], rows["ci_high"], style["color"])
    axes.fill_between(
        rows[x], rows["ci_low"], rows["ci_high"], color=style["color"], alpha=0.15, lw=0
    )
    axes.plot(rows[x], rows[y], markersize=3.5, linewidth=1.2, **style)
