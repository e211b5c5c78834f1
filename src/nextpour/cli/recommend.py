"""`recommend` and `stock`: what to offer each drinker, and what to have on the shelf."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from nextpour import errors
from nextpour.cli import options
from nextpour.cli.cards import CARDS, show
from nextpour.cli.show import print_json, print_notes, print_table
from nextpour.progress import log


class By(StrEnum):
    CHOICE = "choice"
    RATING = "rating"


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
    by: Annotated[
        By, Option(help="The chance of trying and liking a beer, or its predicted rating.")
    ] = By.CHOICE,
    repeats: Annotated[bool, Option("--repeats", help="Offer what they have had, too.")] = False,
    skip: Annotated[
        Path | None, Option(metavar="FILE", help="Leave out the beers of an earlier list.")
    ] = None,
    reasons: Annotated[bool, Option(help="Give reasons in the lists of several users.")] = True,
    among: Annotated[
        Path | None, Option(metavar="FILE", help="Only these beers, by id or by name.")
    ] = None,
    at: options.At = None,
    top: options.Top = 10,
    new_only: Annotated[bool, Option("--new-only", help="So by default here.")] = False,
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
    """Recommend beers that a drinker will try and like, from a model's catalogue."""
    import polars as pl

    from nextpour.api import Filters, Picks, load, recommendations
    from nextpour.output import TABLE_SUFFIXES, check_destination, write_table
    from nextpour.reading.tables import Hints

    if output:
        check_destination(output, TABLE_SUFFIXES, sparing=[model, among, skip, *(history or ())])
    elif everyone:
        raise errors.InputError("--everyone makes a large table.", "Name a file for it with -o.")
    filters = Filters(new_only, style, max_abv, beer_only, varied)
    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    trained, who = load(model), user[0] if user and len(user) == 1 else user
    answer = recommendations(
        trained, who, history, likes, dislikes, everyone, among, at, top, filters, hints,
        by=by.value, repeats=repeats, skip=skip, reasons=reasons,
    )  # fmt: skip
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
            shown = lists.select(
                "user", "position", pl.coalesce("name", "beer"), "^predicted|reasons$"
            )
            print_table(shown if trained.has_ratings else shown.drop("predicted"))


def stock(
    model: options.ModelFile,
    among: Annotated[
        Path | None, Option(metavar="FILE", help="What is in stock, by id or by name.")
    ] = None,
    offered: Annotated[
        Path | None, Option(metavar="FILE", help="What you could get. Default: the catalogue.")
    ] = None,
    output: options.TableFile = None,
    at: options.At = None,
    top: options.Top = 10,
    style: options.Style = None,
    max_abv: options.MaxAbv = None,
    beer_only: options.BeerOnly = False,
    column: options.Column = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Rank the beers not in stock by how many customers they would newly please."""
    import polars as pl

    from nextpour.api import load
    from nextpour.output import TABLE_SUFFIXES, check_destination, write_table

    if output:
        check_destination(output, TABLE_SUFFIXES, sparing=[model, among, offered])
    table = load(model).stock(
        among,
        offered=offered,
        at=at,
        top=top,
        style=style,
        max_abv=max_abv,
        beer_only=beer_only,
        column=options.assignments(column, "--column"),
        encoding=encoding,
    )
    if output:
        write_table(table, output)
        log.info("Wrote %s.", output)
    if as_json:
        print_json(table.to_dicts())
    elif table.height and not output:
        shown = {
            "Beer": pl.coalesce("name", "beer"),
            "Brewery": pl.col("brewery"),
            "Style": pl.col("style"),
        }
        shown = {heading: one for heading, one in shown.items() if table.select(one).count().item()}
        counts = {"Newly pleased": "customers", "Appeals to": "appeals_to"}
        print_table(table.select(**shown, **counts))
