"""nextpour recommend"""

from pathlib import Path
from typing import Annotated

from typer import Option

from nextpour.cli import options
from nextpour.errors import InputError
from nextpour.progress import log


def command(
    model: options.ModelFile,
    user: options.User = None,
    history: options.History = None,
    likes: options.Likes = None,
    dislikes: options.Dislikes = None,
    everyone: Annotated[bool, Option("--everyone", help="For every user. Needs -o.")] = False,
    output: options.TableFile = None,
    among: Annotated[
        Path | None, Option(metavar="FILE", help="Only these beers, by id or by name.")
    ] = None,
    at: options.At = None,
    top: options.Top = 10,
    new_only: Annotated[bool, Option("--new-only", help="Always so here.")] = False,
    style: options.Style = None,
    max_abv: options.MaxAbv = None,
    beer_only: options.BeerOnly = False,
    varied: options.Varied = False,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    as_json: options.Json = False,
) -> None:
    """Recommend beers that a drinker has not had, from a model's catalogue."""
    from nextpour.cli.pick_view import print_picks
    from nextpour.cli.show import print_json
    from nextpour.model import load, recommend
    from nextpour.output import TABLE_SUFFIXES, check_destination, write_table
    from nextpour.picks.filters import Filters
    from nextpour.picks.results import Picks
    from nextpour.reading.tables import Hints

    if output:
        check_destination(output, TABLE_SUFFIXES, sparing=[model, history, among])
    elif everyone:
        raise InputError("--everyone makes a large table. Name a file for it with -o.")
    filters = Filters(new_only, style, max_abv, beer_only, varied)
    hints = Hints(**options.reading_keywords(column, scale, dates))
    answer = recommend(
        load(model), user, history, likes, dislikes, everyone, among, at, top, filters, hints
    )
    if output:
        write_table(answer.frame() if isinstance(answer, Picks) else answer, output)
        log.info("Wrote %s.", output)
    if isinstance(answer, Picks) and as_json:
        print_json(answer.as_json())
    elif isinstance(answer, Picks) and not output:
        print_picks(answer, cards=3)
