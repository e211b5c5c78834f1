"""`nextpour.report`: both papers, redrawn on a set of ratings."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import PurePath
from typing import Any

from nextpour.errors import as_keyword
from nextpour.models.fitting import check_seed
from nextpour.output import StrPath, check_destination
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import DateOrder, Hints, Ratings, Source
from nextpour.reports import sections
from nextpour.reports.figures import Wording, gather
from nextpour.reports.pages import PAGE_SUFFIXES, Block, Section, write_page

_SECTIONS: dict[str, tuple[str, Callable[[Any], tuple[str, list[Block]]]]] = {
    "data": ("The data", sections.counts),
    "lists": ("Top-ten lists", sections.lists_alone),
    "time": ("Ratings over time", sections.by_time),
    "styles": ("Styles over time", sections.by_style),
    "models": ("The models", sections.compared),
    "grids": ("Tuning", sections.grids),
    "learned": ("What the models learn", sections.learned),
    "time_terms": ("Which time terms matter?", sections.dropped),
    "network": ("The word network", sections.threshold),
    "families": ("Flavour families", sections.families),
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
    encoding: str | None = None,
) -> dict[str, Any]:
    """Every figure of the report as plain data, and the page itself at `output`, if given.

    `thorough` runs the papers' whole grids, and drops time terms from full fits on both splits.
    """
    return make_report(
        ratings, output, Hints(column, scale, dates, encoding), beers, thorough, seed
    )


def make_report(
    ratings: Source | Ratings,
    output: StrPath | None,
    hints: Hints,
    beers: Source | None,
    thorough: bool,
    seed: int,
    word: Wording = as_keyword,
) -> dict[str, Any]:
    """`report`, with any option in its notes as `word` writes it."""
    check_seed(seed)
    if output is not None:
        inputs = [source for source in (ratings, beers) if isinstance(source, str | PathLike)]
        check_destination(output, PAGE_SUFFIXES, sparing=inputs)
    read = read_ratings(ratings, hints, beers=beers, text=True, need=("beer",))
    figures = gather(read, thorough, seed, word)
    if output is not None:
        write_report(figures, output)
    return figures


def write_report(figures: Mapping[str, Any], output: StrPath) -> None:
    """Draw the page from what `report` returned, or from its JSON."""
    parts = [
        Section(title, *present(figures[name]))
        if name in figures
        else Section(title, f"Left out. {figures['left_out'][name]}")
        for name, (title, present) in _SECTIONS.items()
        if name in figures or name in figures["left_out"]
    ]
    depth = "thorough" if figures["thorough"] else "default"
    subtitle = (
        "Two papers on beer ratings, redrawn on this data: one on time, one on review words. "
        f"A {depth} run, with seed {figures['seed']}."
    )
    subtitle = " ".join([subtitle, *figures.get("notes", ())])
    write_page(output, "report", PurePath(figures["source"]).name, subtitle, parts)
