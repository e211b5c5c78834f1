"""nextpour report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextpour.cli import options
from nextpour.errors import InputError
from nextpour.progress import log


def command(
    ratings: Annotated[
        Path, Argument(metavar="RATINGS", help="A table or dump, or a folder of Parquet files.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ] = None,
    thorough: Annotated[
        bool,
        Option("--thorough", help="Run the papers' whole grids, and longer tests of time."),
    ] = False,
    seed: options.Seed = 0,
    beers: options.Beers = None,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Redraw both papers on your ratings, as one page."""
    if output is None and not as_json:
        raise InputError("Say where to write the page, as in -o report.html, or ask for --json.")
    from nextpour.cli.show import print_json
    from nextpour.reading.tables import Hints
    from nextpour.reports.site import make_report

    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    figures = make_report(ratings, output, hints, beers, thorough, seed, options.as_flag)
    for note in figures["notes"]:
        log.warning("%s", note)
    if output is not None:
        log.info("Wrote %s.", output)
    if as_json:
        print_json(figures)
