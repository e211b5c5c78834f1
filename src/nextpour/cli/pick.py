"""`pick` and `recommend`: the best drinks on a menu, and in a catalogue."""

from pathlib import Path
from typing import Annotated

from typer import Option

from nextpour import errors
from nextpour.cli import options
from nextpour.cli.cards import CARDS, show
from nextpour.cli.show import print_json, print_notes, print_table
from nextpour.progress import log


def pick(
    menus: options.Menus,
    history: options.History = None,
    model: options.Community = None,
    user: options.User = None,
    at: options.At = None,
    top: options.Top = 3,
    everything: options.Everything = False,
    likes: options.Likes = None,
    dislikes: options.Dislikes = None,
    want: options.Want = None,
    diet: options.Diet = None,
    avoid: options.Avoid = None,
    max_price: options.MaxPrice = None,
    mood: options.Mood = None,
    new_only: options.NewOnly = False,
    style: options.Style = None,
    max_abv: options.MaxAbv = None,
    beer_only: options.BeerOnly = False,
    varied: options.Varied = False,
    column: options.Column = None,
    scale: options.Scale = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Pick the best drinks on a menu, and say why."""
    from nextpour.api import Filters, drinker_and_menu
    from nextpour.picks.ranking import rank
    from nextpour.reading.tables import Hints
    from nextpour.reading.times import parse_moment

    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    moment = parse_moment(at, hints.dates)
    filters = Filters(
        new_only, style, max_abv, beer_only, varied, diet, avoid, max_price, want, mood
    )
    drinker, menu = drinker_and_menu(
        options.sources(menus), history, model, user, likes, dislikes, hints
    )
    picks = rank(drinker, menu, at=moment, top=None if everything else top, filters=filters)
    show(picks, as_json, cards=CARDS if everything else top)


def recommend(
    model: options.ModelFile,
    user: Annotated[
        list[str] | None,
        Option(metavar="ID", help="A user whom the model was trained on. Repeat for several."),
    ] = None,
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
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Recommend beers that a drinker has not had, from a model's catalogue."""
    import polars as pl

    from nextpour.api import Filters, Picks, load, recommendations
    from nextpour.output import TABLE_SUFFIXES, check_destination, write_table
    from nextpour.reading.tables import Hints

    if output:
        check_destination(output, TABLE_SUFFIXES, sparing=[model, among, *(history or ())])
    elif everyone:
        raise errors.InputError("--everyone makes a large table.", "Name a file for it with -o.")
    filters = Filters(new_only, style, max_abv, beer_only, varied)
    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    trained, who = load(model), user[0] if user and len(user) == 1 else user
    answer = recommendations(
        trained, who, history, likes, dislikes, everyone, among, at, top, filters, hints
    )
    if isinstance(answer, Picks) and (as_json or not output):
        show(answer, as_json, CARDS)
    else:
        print_notes(answer.notes)
    if output:
        table = trained.typed(answer.frame()) if isinstance(answer, Picks) else answer.parts
        write_table(table, output, private=True)
        log.info("Wrote %s.", output)
    elif not isinstance(answer, Picks):
        lists = pl.concat(answer.parts)
        if as_json:
            print_json(lists.to_dicts())
        else:
            print_table(lists.select("user", "position", pl.coalesce("name", "beer"), "predicted"))
