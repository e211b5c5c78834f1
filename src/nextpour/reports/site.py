"""`nextpour.report`: both papers, redrawn on a set of ratings."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import PurePath
from typing import Any

from nextpour.models.fitting import check_seed
from nextpour.output import StrPath, check_destination
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import DateOrder, Hints, Ratings, Source
from nextpour.reports.blocks import Block, Section
from nextpour.reports.figures.gathering import gather
from nextpour.reports.pages import PAGE_SUFFIXES, write_page
from nextpour.reports.sections import data, models, network, time_terms

_SECTIONS: dict[str, tuple[str, Callable[[Any], tuple[str, list[Block]]]]] = {
    "data": ("The data", data.counts),
    "time": ("Ratings over time", data.by_time),
    "styles": ("Styles over time", data.by_style),
    "models": ("The models", models.compared),
    "grids": ("Tuning", models.grids),
    "learned": ("What the models learn", models.learned),
    "time_terms": ("Which time terms matter?", time_terms.dropped),
    "network": ("The word network", network.threshold),
    "families": ("Flavour families", network.families),
}


def report(
    ratings: Source | Ratings,
    output: StrPath | None = None,
    *,
    thorough: bool = False,
    seed: int = 0,
    beers: Source | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
) -> dict[str, Any]:
    """Every figure of the report as plain data, and the page itself at `output`, if given.

    `thorough` runs the papers' whole grids, and drops time terms from full fits on both splits.
    """
    check_seed(seed)
    if output is not None:
        inputs = [source for source in (ratings, beers) if isinstance(source, str | PathLike)]
        check_destination(output, PAGE_SUFFIXES, sparing=inputs)
    hints = Hints(column, scale, dates)
    read = read_ratings(ratings, hints, beers=beers, text=True, need=("beer",))
    figures = gather(read, thorough, seed)
    if output is not None:
        write_report(figures, output)
    return figures


def write_report(figures: Mapping[str, Any], output: StrPath) -> None:
    """Draw the page from what `report` returned, or from its JSON."""
    sections = [
        Section(title, *present(figures[name]))
        if name in figures
        else Section(title, f"Left out. {figures['left_out'][name]}")
        for name, (title, present) in _SECTIONS.items()
    ]
    depth = "thorough" if figures["thorough"] else "default"
    subtitle = (
        "Two papers on beer ratings, redrawn on this data: one on time, one on review words. "
        f"A {depth} run, with seed {figures['seed']}."
    )
    write_page(output, "report", PurePath(figures["source"]).name, subtitle, sections)
