"""The report's kinds of chart, drawn by Matplotlib and returned as data URLs."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from textwrap import fill
from threading import Lock
from typing import Any, Concatenate, ParamSpec

import numpy as np

from nextpour.errors import needs_extra
from nextpour.reports.pages import Picture, Size
from nextpour.text import printable, shortened

with needs_extra("report"):
    from matplotlib import style
    from matplotlib.axes import Axes
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler
    from matplotlib.ticker import MaxNLocator

Arguments = ParamSpec("Arguments")
Numbers = Sequence[float | None]

# Okabe and Ito's colours, which stay apart for colour-blind readers. Markers differ too.
_AMBER, _BLUE, _GREEN, _GREY, _INK = "#d97c00", "#0072b2", "#009e73", "#6b5a46", "#271a0e"
_DIVERGING = LinearSegmentedColormap.from_list(
    "diverging", ["#08519c", "#74add6", "#f7f4ee", "#f5ad42", "#9c4400"]
).with_extremes(bad="white")
_STYLE = {
    "axes.prop_cycle": cycler(color=[_AMBER, _BLUE, _GREEN, _GREY], marker=[*"os^D"]),
    "axes.axisbelow": True,
    "axes.edgecolor": "#b9ab93",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "font.size": 8.5,
    "grid.color": "#efe8da",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "nextpour",
    "text.parse_math": False,
    **dict.fromkeys(["axes.labelcolor", "xtick.color", "ytick.color"], _GREY),
    "text.color": _INK,
}
_STYLING = Lock()  # Matplotlib's style is one for the whole process
_INCHES = {"third": (3.0, 2.2), "half": (4.6, 2.6), "wide": (9.7, 2.2)}
_PHONE_INCHES, _PHONE_LETTERS = (3.0, 2.6), 32


def data_url(draw: Callable[[], Figure]) -> str:
    """What `draw` makes in the report's style."""
    file = io.BytesIO()
    with _STYLING, style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        draw().savefig(file, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def as_image(draw: Callable[Concatenate[bool, Arguments], Figure]) -> Callable[Arguments, Picture]:
    """Draw twice: the first argument of `draw` says whether it is for a phone.

    A wide chart that is only shrunk to a phone's width has labels too small to read.
    """

    def both(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Picture:
        return Picture(*(data_url(partial(draw, n, *arguments, **keywords)) for n in (False, True)))

    return both


def _axes(x_label: str, y_label: str, size: Size, narrow: bool) -> tuple[Figure, Axes]:
    figure = Figure(figsize=_PHONE_INCHES if narrow else _INCHES[size], layout="constrained")
    x_label, y_label = (
        fill(text, _PHONE_LETTERS) if narrow else text for text in (x_label, y_label)
    )
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def _floats(values: Iterable[Any]) -> Any:
    return np.array(list(values), dtype=float)


@as_image
def histogram(
    narrow: bool, bins: Sequence[Mapping[str, float]], x_label: str, y_label: str
) -> Figure:
    figure, axes = _axes(x_label, y_label, "wide", narrow)
    places, counts = (_floats(row[key] for row in bins) for key in ("value", "count"))
    step = np.diff(places).min() if len(places) > 1 else 0.5
    axes.bar(places, counts, 0.85 * step, color=_AMBER)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    return figure


@as_image
def curves(
    narrow: bool,
    x: Numbers,
    series: Mapping[str, Numbers],
    x_label: str,
    y_label: str,
    *,
    margins: Numbers | None = None,
    ticks: Sequence[str] | None = None,
    log_x: bool = False,
    percent: bool = False,
    level: float | None = None,
    least_span: float = 0.0,
    size: Size = "half",
) -> Figure:
    """Lines over `x`. `margins` are error bars, `ticks` names each x, `level` is a dashed line.

    The y axis covers `least_span` or more, so that a flat line looks flat.
    """
    figure, axes = _axes(x_label, y_label, size, narrow)
    places = _floats(x)
    for place, (label, values) in enumerate(series.items()):
        # Earlier markers are larger, so that lines which coincide all show.
        marker_size = 2.5 + 1.2 * (len(series) - place)
        (line,) = axes.plot(places, _floats(values), label=label, markersize=marker_size)
        if margins is not None:
            points = places, _floats(values), _floats(margins)
            axes.errorbar(*points, fmt="none", ecolor=line.get_color(), elinewidth=1, capsize=2)
    if log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
    if ticks is not None:
        every = -(-len(ticks) * max(map(len, ticks)) // _PHONE_LETTERS) if narrow else 1
        axes.set_xticks(places[::every], ticks[::every])
    elif (places == places.round()).all():
        axes.xaxis.set_major_locator(MaxNLocator(4 if narrow else 8, integer=True, min_n_ticks=1))
    if level is not None:
        axes.axhline(level, color=_GREY, linestyle="--", linewidth=0.8, marker="")
    low, high = axes.get_ylim()
    slack = max(least_span - (high - low), 0) / 2
    axes.set_ylim(low - slack, high + slack)
    if percent:
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    if len(series) > 1:
        figure.legend(
            loc="outside upper center", ncols=2 if narrow else len(series), columnspacing=1.2
        )
    return figure


@as_image
def bars(narrow: bool, values: Mapping[str, float], x_label: str, spec: str) -> Figure:
    figure, axes = _axes(x_label, "", "half", narrow)
    figure.set_figheight(0.6 + 0.19 * len(values))
    drawn = axes.barh(list(values), list(values.values()), 0.7, color=_AMBER)
    axes.bar_label(drawn, [format(value, spec) for value in values.values()], padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.35 if narrow else 0.16, y=0.02)
    axes.grid(visible=False)
    return figure


@as_image
def heatmaps(
    narrow: bool,
    rows: Sequence[str],
    columns: Sequence[str],
    x_label: str,
    popularity: Any,
    rating: Any,
) -> Figure:
    """Styles by period, twice: how much more than usual they are rated, and how much higher."""
    height = 1.5 + (0.28 if narrow else 0.22) * len(rows)
    inches = (_PHONE_INCHES[0], 2 * height) if narrow else (_INCHES["wide"][0], height)
    figure = Figure(figsize=inches, layout="constrained")
    left, right = figure.subplots(1 + narrow, 2 - narrow, sharey=True)
    letters = 24 if narrow else 80
    doublings, gaps = np.log2(np.maximum(_floats(popularity), 0.01)), _floats(rating)
    reach = float(np.nanquantile(np.r_[np.abs(gaps).ravel(), 0], 0.97)) or 1
    every = -(-len(columns) // (4 if narrow else 12 if len(columns[0]) < 4 else 8))
    for axes, values, limit in ((left, doublings, 2), (right, gaps, reach)):
        cells = axes.pcolormesh(values, cmap=_DIVERGING, vmin=-limit, vmax=limit, ec="white", lw=1)
        axes.set_xticks(np.arange(len(columns))[::every] + 0.5, columns[::every], size=8)
        axes.set_xlabel(x_label)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.grid(visible=False)
        key = figure.colorbar(
            cells, ax=axes, location="top", aspect=15 if narrow else 35, shrink=0.9, pad=0.02
        )
        key.outline.set_visible(False)
        if axes is left:
            key.set_ticks(range(-2, 3), labels=["¼×", "½×", "1×", "2×", "4×"])
            key.set_label(fill("Share of all ratings, against the style's usual share", letters))
        else:
            key.set_ticks(MaxNLocator(3 if narrow else 5, symmetric=True))
            key.set_label(fill("Mean rating, less the style's usual", letters))
    names = [shortened(printable(row), 36) for row in rows]
    names = [fill(name, 19, max_lines=2, placeholder="…") for name in names] if narrow else names
    left.set_yticks(np.arange(len(rows)) + 0.5, names, linespacing=0.95)
    left.invert_yaxis()
    return figure
