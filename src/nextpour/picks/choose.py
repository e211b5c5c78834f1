"""`nextpour.pick`: from files or frames to ranked drinks."""

import os
from collections.abc import Mapping
from datetime import date, datetime
from typing import TYPE_CHECKING

import polars as pl

from nextpour.drinker.learning import Drinker, learn
from nextpour.drinker.wishes import Phrases
from nextpour.models.data import UNKNOWN
from nextpour.picks.filters import USUAL_TOP, Filters
from nextpour.picks.ranking import rank
from nextpour.picks.results import Picks
from nextpour.progress import log
from nextpour.reading.history import read_history
from nextpour.reading.menus.menu import Menu
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import DateOrder, Hints, History, Source
from nextpour.reading.times import parse_moment

if TYPE_CHECKING:
    from nextpour.models.trained import Trained

Moment = str | datetime | date | float | None


def pick(
    menu: Source | Menu,
    history: Source | History | None = None,
    model: "Trained | str | os.PathLike[str] | None" = None,
    user: str | int | None = None,
    at: Moment = None,
    top: int | None = USUAL_TOP,
    *,
    likes: Phrases = None,
    dislikes: Phrases = None,
    new_only: bool = False,
    style: str | None = None,
    max_abv: float | None = None,
    beer_only: bool = False,
    varied: bool = False,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
) -> pl.DataFrame:
    """The best drinks on `menu` for one drinker, best first; all of them if `top` is None.

    The drinker is known by their `history`, as a `user` of `model`, by their `likes` and
    `dislikes`, or by any mix of these. `predicted` is on the drinker's own scale, and `low` and
    `high` bound an 80% interval for the rating that they will give at the time `at` (now).
    `column`, `scale` and `dates` say how to read the history.
    """
    filters = Filters(new_only, style, max_abv, beer_only, varied)
    drinker = meet(history, model, user, likes, dislikes, Hints(column, scale, dates))
    return choose(drinker, menu, parse_moment(at, dates), top, filters).frame()


def meet(
    history: Source | History | None,
    model: "Trained | str | os.PathLike[str] | None",
    user: str | int | None,
    likes: Phrases,
    dislikes: Phrases,
    hints: Hints,
) -> Drinker:
    """Read what is known of a drinker, and learn them."""
    if isinstance(model, str | os.PathLike):
        from nextpour.models.file import load_model

        model = load_model(model)
    read = None if history is None else read_history(history, hints)
    drinker = learn(read, model=model, user=user, likes=likes, dislikes=dislikes)
    if model and user is not None and model.user_position(user) == UNKNOWN:
        log.warning("The model has no user '%s', so only the history counts.", user)
    return drinker


def choose(
    drinker: Drinker, menu: Source | Menu, at: datetime, top: int | None, filters: Filters
) -> Picks:
    """Read a menu, rank it, and give notice of the notes."""
    picks = rank(drinker, read_menu(menu, known=drinker.matchers), at=at, top=top, filters=filters)
    for note in picks.notes:
        log.warning("%s", note)
    return picks
