"""`nextpour.pick`: from files or frames to ranked drinks."""

import os
from collections.abc import Mapping
from datetime import date, datetime
from typing import TYPE_CHECKING

import polars as pl

from nextpour.drinker.learning import learn
from nextpour.picks.filters import USUAL_TOP, Filters
from nextpour.picks.ranking import NO_FILTERS, rank
from nextpour.picks.results import Picks
from nextpour.progress import log
from nextpour.reading.history import read_history
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import NO_HINTS, DateOrder, Hints, History, Menu, Source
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
    likes: str | None = None,
    dislikes: str | None = None,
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
    hints = Hints(column, scale, dates)
    picks = choose(
        menu,
        history,
        model,
        user,
        at,
        top,
        likes=likes,
        dislikes=dislikes,
        filters=filters,
        hints=hints,
    )
    return picks.frame()


def choose(
    menu: Source | Menu,
    history: Source | History | None = None,
    model: "Trained | str | os.PathLike[str] | None" = None,
    user: str | int | None = None,
    at: Moment = None,
    top: int | None = USUAL_TOP,
    *,
    likes: str | None = None,
    dislikes: str | None = None,
    filters: Filters = NO_FILTERS,
    hints: Hints = NO_HINTS,
) -> Picks:
    """`pick`, with the skipped lines and the notes beside the rows."""
    moment = parse_moment(at, hints.dates)
    if isinstance(model, str | os.PathLike):
        from nextpour.models.file import load_model

        model = load_model(model)
    read = None if history is None else read_history(history, hints)
    drinker = learn(read, model=model, user=user, likes=likes, dislikes=dislikes)
    offered = read_menu(menu, known=drinker.matchers)
    picks = rank(drinker, offered, at=moment, top=top, filters=filters)
    for note in picks.notes:
        log.warning("%s", note)
    return picks
