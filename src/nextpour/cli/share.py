"""`share`: one drink for several people."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from nextpour.cli import options
from nextpour.cli.cards import CARDS, best_of, show
from nextpour.cli.show import plain, spread
from nextpour.text import shortened

if TYPE_CHECKING:
    from rich.text import Text

    from nextpour.picks.share import Portion


def command(
    menus: options.Menus,
    history: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="One person's ratings. Repeat for each; the file names them."),
    ] = None,
    person: Annotated[
        list[str] | None,
        Option(metavar="NAME=WORDS", help="One person's tastes and diet: 'Sam=sour, vegan'."),
    ] = None,
    model: options.Community = None,
    user: Annotated[
        list[str] | None, Option(metavar="ID", help="A user of the model. Repeat for each.")
    ] = None,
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
    """Pick one drink for two to eight people to share."""
    from nextpour.api import Filters, for_one_menu, party_and_menu
    from nextpour.picks.share import share
    from nextpour.reading.tables import Hints
    from nextpour.reading.times import parse_moment

    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    moment = parse_moment(at, hints.dates)
    filters = Filters(
        new_only, style, max_abv, beer_only, varied, diet, avoid, max_price, want, mood
    )
    with for_one_menu(model) as trained:
        party, menu = party_and_menu(
            options.sources(menus), history, trained, user, _people(person), hints
        )
        most = None if everything else top
        shared = share(
            party, menu, at=moment, top=most, filters=filters, likes=likes, dislikes=dislikes
        )
    title = f"{best_of(shared)}, for {len(party)}"
    show(
        shared,
        as_json,
        CARDS if everything else top,
        title,
        lambda row, width: _portions(shared.people[row], width),
    )


def _people(given: list[str] | None) -> dict[str, list[str]]:
    """A name may come twice, and neither time is lost."""
    people: dict[str, list[str]] = {}
    for item in given or ():
        ((name, words),) = options.assignments([item], "--person").items()
        people.setdefault(name, []).append(words)
    return people


def _portions(people: list["Portion"], width: int) -> Iterator["Text"]:
    room = min(max(len(one.name) for one in people), 16)
    for one in people:
        places = 2 if one.out_of <= 5 else 1 if one.out_of <= 20 else 0
        gap = round(one.gap, places) + 0
        figures = f"{one.predicted:.{places}f} of {one.out_of:g} ({gap:+.{places}f})"
        line = plain(f"  {shortened(one.name, room):{room}}  {figures:20}", "cyan")
        yield spread(line + plain(one.reasons[0], "dim"), plain(), width + 2)
