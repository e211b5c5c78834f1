import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextpour.cli import options as shared


def command(
    menu: Annotated[
        str, Argument(help="What is on offer: text, a table, a feed or a photo; - reads a paste.")
    ],
    history: shared.History = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A trained model, for what its community knows.")
    ] = None,
    user: shared.User = None,
    at: shared.At = None,
    top: shared.Top = 3,
    everything: Annotated[bool, Option("--all", help="Rank the whole menu.")] = False,
    likes: shared.Likes = None,
    dislikes: shared.Dislikes = None,
    new_only: shared.NewOnly = False,
    style: shared.Style = None,
    max_abv: shared.MaxAbv = None,
    beer_only: shared.BeerOnly = False,
    varied: shared.Varied = False,
    column: shared.Column = None,
    scale: shared.Scale = None,
    dates: shared.Dates = None,
    as_json: shared.Json = False,
) -> None:
    """Pick the best drinks on a menu, and say why."""
    from nextpour.cli.pick_view import print_picks
    from nextpour.cli.show import print_json
    from nextpour.picks.choose import choose, meet
    from nextpour.picks.filters import Filters
    from nextpour.reading.tables import Hints, Upload
    from nextpour.reading.times import parse_moment

    hints = Hints(**shared.reading_keywords(column, scale, dates))
    filters = Filters(new_only, style, max_abv, beer_only, varied)
    picks = choose(
        meet(history, model, user, likes, dislikes, hints),
        Upload("standard input", sys.stdin.buffer.read()) if menu == "-" else menu,
        parse_moment(at, hints.dates),
        None if everything else top,
        filters,
    )
    if as_json:
        print_json(picks.as_json())
    else:
        print_picks(picks, cards=3 if everything else top)
