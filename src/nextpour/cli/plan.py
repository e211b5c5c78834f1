"""`plan`: a flight, or an afternoon at a festival."""

from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Option

from nextpour.cli import options
from nextpour.cli.cards import show
from nextpour.cli.show import console, plain
from nextpour.text import counted

if TYPE_CHECKING:
    from rich.text import Text

    from nextpour.picks.plan import Plan


class Unit(StrEnum):
    UK = "uk"
    US = "us"
    AU = "au"


def command(
    menus: options.Menus,
    history: options.History = None,
    model: options.Community = None,
    user: options.User = None,
    drinks: Annotated[int, Option(min=1, metavar="N", help="How many to drink.")] = 4,
    budget: Annotated[
        float | None, Option(parser=options.money, metavar="X", help="The most to spend in all.")
    ] = None,
    max_units: Annotated[
        float | None, Option(min=0, metavar="X", help="The most alcohol in all.")
    ] = None,
    unit: Annotated[
        Unit, Option(case_sensitive=False, help="Whose unit of alcohol, or standard drink.")
    ] = Unit.UK,
    pour: Annotated[
        str | None, Option(metavar="SIZE", help="Of each drink: millilitres, or as in half or 5oz.")
    ] = None,
    at: options.At = None,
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
    """Plan several drinks within a budget of money and of alcohol, from light to heavy."""
    from nextpour.api import Filters, drinker_and_menu, for_one_menu
    from nextpour.picks.plan import Limits, plan
    from nextpour.reading.tables import Hints
    from nextpour.reading.times import parse_moment

    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    moment = parse_moment(at, hints.dates)
    filters = Filters(
        new_only, style, max_abv, beer_only, varied, diet, avoid, max_price, want, mood
    )
    limits = Limits(drinks, budget, max_units, unit.value, pour)
    with for_one_menu(model) as trained:
        drinker, menu = drinker_and_menu(
            options.sources(menus), history, trained, user, likes, dislikes, hints
        )
        planned = plan(drinker, menu, limits, at=moment, filters=filters)
    title = f"{drinks} of {counted(planned.offered, 'drink')}, in the order to drink them"
    divided = len({drink.section for drink in menu.records}) > 1
    show(planned, as_json, drinks, title, partial(_stop, planned, divided))


def _stop(planned: "Plan", divided: bool, row: int, width: int) -> Iterator["Text"]:
    from nextpour.picks.results import money

    stop, currency = planned.stops[row], planned.rows[row].currency
    spent = "" if stop.total_cost is None else f"{money(stop.total_cost, currency)} and "
    lines = [
        divided and stop.section and f"Find it under {stop.section}",
        f"{stop.pour_ml:.0f} ml. So far {spent}{stop.total_units:.1f} {planned.unit}",
        f"If it has run out: {stop.stand_in or 'nothing else fits the plan'}",
    ]
    for line in filter(None, lines):
        yield from plain(line, "cyan").wrap(console(), width)
