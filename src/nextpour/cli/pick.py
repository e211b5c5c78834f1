"""`pick`: the best drinks on a menu."""

from nextpour.cli import options
from nextpour.cli.cards import CARDS, show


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
    from nextpour.api import Filters, drinker_and_menu, for_one_menu
    from nextpour.picks.ranking import rank
    from nextpour.reading.tables import Hints
    from nextpour.reading.times import parse_moment

    hints = Hints(**options.reading_keywords(column, scale, dates, encoding))
    moment = parse_moment(at, hints.dates)
    filters = Filters(
        new_only, style, max_abv, beer_only, varied, diet, avoid, max_price, want, mood
    )
    with for_one_menu(model) as trained:
        drinker, menu = drinker_and_menu(
            options.sources(menus), history, trained, user, likes, dislikes, hints
        )
        picks = rank(drinker, menu, at=moment, top=None if everything else top, filters=filters)
    show(picks, as_json, cards=CARDS if everything else top)
