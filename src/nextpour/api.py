"""The functions that users call: they read files or frames, and hand over to the engine."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from nextpour.drinker.learning import Drinker, HistorySource, load_drinker
from nextpour.drinker.wishes import Phrases
from nextpour.errors import InputError, Message, Option
from nextpour.output import StrPath
from nextpour.picks import plan as planning
from nextpour.picks import ranking
from nextpour.picks import share as sharing
from nextpour.picks.choose import By, check_by
from nextpour.picks.filters import USUAL_TOP, check_top
from nextpour.picks.filters import Filters as Filters
from nextpour.picks.results import Picks as Picks
from nextpour.picks.results import skipped_note
from nextpour.picks.stock import Among, Stock
from nextpour.progress import log, log_notes
from nextpour.reading import history as histories
from nextpour.reading.columns import require_headings
from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import DateOrder, Hints, History, Ratings, Source, Upload
from nextpour.reading.times import parse_moment, to_days
from nextpour.text import counted

if TYPE_CHECKING:
    from nextpour.models.model import Model
    from nextpour.picks.similar import SimilarBy

Moment = str | datetime | date | float | None
MenuSource = Source | Menu | Sequence[str | os.PathLike[str] | Upload]
Users = str | int | Collection[str | int] | None


def read_menu(
    source: MenuSource, *, column: Mapping[str, str] | None = None, encoding: str | None = None
) -> Menu:
    """The drinks on a menu, with the lines that were skipped and why.

    `source` is a file, an `http(s)` address, a list of those for one menu, a table, or a string of
    several lines.
    """
    from nextpour.reading.menus import read as menus

    return menus.read_menu(source, Hints(column, encoding=encoding), fetch=True)


def read_history(
    source: HistorySource,
    *,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
) -> History:
    """One drinker's check-ins, from a file, several files or a table.

    Its `report` says what was left out, and why.
    """
    return histories.read_history(source, Hints(column, scale, dates, encoding))


def learn(
    history: HistorySource | None = None,
    model: "Model | StrPath | None" = None,
    user: str | int | None = None,
    *,
    likes: Phrases = None,
    dislikes: Phrases = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
) -> Drinker:
    """Learn a drinker once, to pick for them many times. The arguments are those of `pick`.

    Here `likes` and `dislikes` are only lasting tastes, which ratings outweigh in the order too.
    """
    return load_drinker(
        history, model, user, likes, dislikes, Hints(column, scale, dates, encoding)
    )


def pick(
    menu: MenuSource,
    history: HistorySource | Drinker | None = None,
    model: "Model | StrPath | None" = None,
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
    want: Phrases = None,
    diet: Phrases = None,
    avoid: Phrases = None,
    max_price: float | None = None,
    mood: str | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """The best drinks on `menu` for one drinker, best first; all of them if `top` is None.

    The drinker is known by their `history`, as a `user` of `model`, by their `likes` and
    `dislikes`, or by any mix of these. A learned `Drinker` may stand in for the history.
    What they like, dislike and `want` leads the order; `diet` and `avoid` leave drinks out.
    `predicted` is on the drinker's own scale, and `low` and `high` bound an 80% interval for the
    rating that they will give at the time `at` (now). `column`, `scale`, `dates` and `encoding`
    say how to read the files. Notes and skipped lines go to the `nextpour` logger.
    """
    filters = Filters(
        new_only, style, max_abv, beer_only, varied, diet, avoid, max_price, want, mood
    )
    hints = Hints(column, scale, dates, encoding)
    with for_one_menu(model) as trained:
        drinker, read = drinker_and_menu(menu, history, trained, user, likes, dislikes, hints)
        picks = ranking.rank(drinker, read, at=parse_moment(at, dates), top=top, filters=filters)
        return _logged(picks, drinker)


def share(
    menu: MenuSource,
    histories: sharing.Histories = None,
    model: "Model | StrPath | None" = None,
    user: sharing.Users = None,
    at: Moment = None,
    top: int | None = USUAL_TOP,
    *,
    people: Mapping[str, Phrases] | None = None,
    likes: Phrases = None,
    dislikes: Phrases = None,
    new_only: bool = False,
    style: str | None = None,
    max_abv: float | None = None,
    beer_only: bool = False,
    varied: bool = False,
    want: Phrases = None,
    diet: Phrases = None,
    avoid: Phrases = None,
    max_price: float | None = None,
    mood: str | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """The best drinks on `menu` for two to eight people to share, best first.

    Each is known by one of the `histories`, as a `user` of `model`, or by what `people` says that
    they like, dislike and cannot have. A name in several of these is one person. The other options
    are those of `pick`, for the whole table. The column `people` has each one's figures.
    """
    filters = Filters(
        new_only, style, max_abv, beer_only, varied, diet, avoid, max_price, want, mood
    )
    hints = Hints(column, scale, dates, encoding)
    with for_one_menu(model) as trained:
        party, read = party_and_menu(menu, histories, trained, user, people, hints)
        moment = parse_moment(at, dates)
        shared = sharing.share(
            party, read, at=moment, top=top, filters=filters, likes=likes, dislikes=dislikes
        )
        return _logged(shared, next(iter(party.values())))


def plan(
    menu: MenuSource,
    history: HistorySource | Drinker | None = None,
    model: "Model | StrPath | None" = None,
    user: str | int | None = None,
    at: Moment = None,
    *,
    drinks: int = planning.USUAL_DRINKS,
    budget: float | None = None,
    max_units: float | None = None,
    unit: str = "uk",
    pour: float | str | None = None,
    likes: Phrases = None,
    dislikes: Phrases = None,
    new_only: bool = False,
    style: str | None = None,
    max_abv: float | None = None,
    beer_only: bool = False,
    varied: bool = False,
    want: Phrases = None,
    diet: Phrases = None,
    avoid: Phrases = None,
    max_price: float | None = None,
    mood: str | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """The best varied set of `drinks` on `menu`, in the order to drink them.

    Together they cost at most `budget`, and hold at most `max_units` of alcohol, in the `unit` of
    "uk", "us" or "au". `pour` is in millilitres, and replaces the menu's. The other options are
    those of `pick`. If no such set exists there are no rows, and a note says why.
    """
    limits = planning.Limits(drinks, budget, max_units, unit, pour)
    filters = Filters(
        new_only, style, max_abv, beer_only, varied, diet, avoid, max_price, want, mood
    )
    hints = Hints(column, scale, dates, encoding)
    with for_one_menu(model) as trained:
        drinker, read = drinker_and_menu(menu, history, trained, user, likes, dislikes, hints)
        planned = planning.plan(drinker, read, limits, at=parse_moment(at, dates), filters=filters)
        return _logged(planned, drinker)


def _logged(picks: Picks, drinker: Drinker) -> pl.DataFrame:
    log_notes(picks.notes)
    if picks.skipped:
        log_notes([skipped_note(picks.skipped, Option("read_menu(menu).skipped"))])
    return drinker.model.typed(picks.frame()) if drinker.model else picks.frame()


def for_one_menu(model: "Model | StrPath | None") -> AbstractContextManager["Model | None"]:
    """The model itself, or as little of its file as one menu needs."""
    if not isinstance(model, str | os.PathLike):
        return nullcontext(model)
    from nextpour.models.file import opened_model

    return opened_model(model)


def drinker_and_menu(
    menu: MenuSource,
    history: HistorySource | Drinker | None,
    model: "Model | StrPath | None",
    user: str | int | None,
    likes: Phrases,
    dislikes: Phrases,
    hints: Hints,
) -> tuple[Drinker, Menu]:
    """What `pick` and `plan` read. A column that is named may be either file's."""
    hints = replace(hints, shared=history is not None and not isinstance(history, Drinker))
    if not isinstance(history, Drinker):
        history = load_drinker(history, model, user, None, None, hints)
    elif model is not None or user is not None:
        raise InputError("A Drinker is already learned.", "Give the model and user to learn().")
    drinker = history.preferring(likes, dislikes, tonight=True)
    return drinker, _menu_for([drinker], menu, hints)


def party_and_menu(
    menu: MenuSource,
    histories: sharing.Histories,
    model: "Model | None",
    users: sharing.Users,
    people: Mapping[str, Phrases] | None,
    hints: Hints,
) -> tuple[dict[str, Drinker], Menu]:
    """What `share` reads."""
    hints = replace(hints, shared=True)

    def learned(history: HistorySource | None, user: str | None) -> Drinker:
        return load_drinker(history, model, user, None, None, hints)

    party = sharing.gather(histories, users, people, learned)
    return party, _menu_for(list(party.values()), menu, hints)


def _menu_for(drinkers: list[Drinker], menu: MenuSource, hints: Hints) -> Menu:
    from nextpour.reading.menus import read as menus

    known = dict.fromkeys(matcher for drinker in drinkers for matcher in drinker.matchers)
    read = menus.read_menu(menu, hints, known=list(known), fetch=True)
    if hints.shared:
        require_headings(hints, [read.report, *(d.history.report for d in drinkers if d.history)])
    return read


class Lists(NamedTuple):
    """Many users' recommendations, which are worked out as `parts` is read."""

    parts: Iterator[pl.DataFrame]
    notes: list[Message]


def recommendations(
    model: "Model",
    user: Users,
    history: HistorySource | Drinker | None,
    likes: Phrases,
    dislikes: Phrases,
    everyone: bool,
    among: Among | None,
    at: Moment,
    top: int | None,
    filters: Filters,
    hints: Hints,
    *,
    by: By = "choice",
    repeats: bool = False,
    skip: Among | None = None,
    reasons: bool = True,
) -> Picks | Lists:
    """`Model.recommend` before it is a frame."""
    described = any(who is not None for who in (history, likes, dislikes))
    if everyone == (described or user is not None):
        cause = "Say for whom: a user, a history or likes."
        raise InputError(cause, "Or give {option} alone.", Option("everyone", True))
    check_top(top)
    moment = parse_moment(at, hints.dates)
    stock = Stock.of(model, among, replace(hints, shared=history is not None))
    stock = stock.skipping(model, skip, hints)
    if everyone or isinstance(user, Collection) > isinstance(user, str):
        if described:
            raise InputError("A history or likes are one drinker's.", "Give one user with them.")
        users = None if everyone else user
        return lists(model, users, stock, moment, top, filters, by, repeats, reasons)
    if not isinstance(history, Drinker):
        hints = replace(hints, shared=False, unrated=True)
        history = load_drinker(history, model, user, None, None, hints)  # type: ignore[arg-type]
    elif history.model is not model or user is not None:
        raise InputError(
            "A Drinker is already learned.", "Give this model and any user to learn()."
        )
    drinker = history.preferring(likes, dislikes, tonight=True)
    stock = stock.for_user(model, user)  # type: ignore[arg-type]
    return ranking.recommend(
        drinker, stock, at=moment, top=top, filters=filters, by=by, repeats=repeats
    )


def lists(
    model: "Model",
    users: Any,
    stock: Stock,
    at: datetime,
    top: int | None,
    filters: Filters,
    by: By,
    repeats: bool,
    reasons: bool,
) -> Lists:
    """For these ids, or for every user if `users` is None."""
    from nextpour.picks.everyone import recommend_to_users

    check_by(by, model)
    notes = list(stock.notes)
    if stock.others and by == "rating":
        cause = f"Left out {counted(len(stock.others), 'listed beer')} that the model lacks."
        notes.append(Message(cause, "Add them with {option} when you train.", Option("beers")))
    if users is None:
        positions = np.arange(len(model.users), dtype=np.int32)
    else:
        positions = np.array([model.known_user(one) for one in dict.fromkeys(users)], np.int32)
        if len(users) and all(isinstance(one, int | np.integer) for one in users):
            kind = model.id_types.get("user", "Int64")
            model = replace(model, id_types={**model.id_types, "user": kind})
    day, top = float(to_days(at)), top or len(model.catalogue) + len(stock.others)
    parts = recommend_to_users(model, positions, stock, day, top, filters, by, repeats, reasons)
    return Lists(map(model.typed, parts), notes)


def similar(
    model: "Model",
    beer: str | int | None,
    user: str | int | None,
    every: bool,
    by: "SimilarBy",
    top: int,
) -> Iterator[pl.DataFrame]:
    """`Model.similar`, in parts."""
    from nextpour.picks import similar as alike

    check_top(top)
    alike.check_subject(beer, user, every, by)
    if every:
        return map(model.typed, alike.all_similar_beers(model, top, by=by))
    if user is not None:
        table = alike.similar_users(model, user, top)
    else:
        position, notes = alike.find_beer(model, str(beer))
        for note in notes:
            log.info("%s", note)
        table = alike.similar_beers(model, position, top, by=by)
    if table.is_empty() and user is not None and not model.rating_counts[model.known_user(user)]:
        log_notes([Message(f"Users are compared by their ratings, and '{user}' has none.")])
    elif table.is_empty():
        log_notes([Message("There is too little in common to call any other alike.")])
    return iter([model.typed(table)])


def stock(
    model: "Model",
    among: Among | None,
    offered: Among | None,
    at: Moment,
    top: int,
    filters: Filters,
    hints: Hints,
) -> pl.DataFrame:
    """`Model.stock`."""
    from nextpour.picks.restock import what_to_stock

    check_top(top)
    hints, users = replace(hints, shared=True), np.arange(len(model.users), dtype=np.int32)
    held, offer = (
        Stock.of(model, [] if among is None else among, hints),
        Stock.of(model, offered, hints),
    )
    log_notes([*held.notes, *offer.notes])
    if among is None:
        cause = "Nothing is taken to be in stock, so this is a range to start with."
        log_notes([Message(cause, "List your stock with {option}.", Option("among"))])
    table = what_to_stock(model, users, held, offer, ranking.day_of(parse_moment(at)), top, filters)
    if table.is_empty():
        log_notes([Message("No other beer would reach any customer's top three.")])
    return model.typed(table)


def train(
    ratings: Source | Ratings,
    algorithm: str | None = None,
    seed: int = 0,
    *,
    preset: str | None = None,
    beers: Source | None = None,
    site: str | None = None,
    text: bool = True,
    choice: bool = True,
    previous: "Model | StrPath | None" = None,
    cluster: str | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    **options: Any,
) -> "Model":
    """Train on many people's ratings, check-ins or orders. `options` are the algorithm's (`bayes`).

    A row with no rating counts as had. Without `choice`, the model of choice is left until it is
    first needed.
    `beers` is a catalogue to join, and `site` says whose beer ids these are. With `text`, reviews
    give each beer a flavour profile. `cluster` is a Ray address, or "local". To retrain, give the
    `previous` model: its algorithm, options, scale, site, beers and flavour profiles carry over,
    unless they are given anew. A site's Parquet export carries these itself.
    """
    from nextpour.models.export import carried_by
    from nextpour.models.fitting import Prepared, check_seed, without_constant_ratings
    from nextpour.models.registry import DEFAULT_ALGORITHM, make_options
    from nextpour.reading.ratings import read_ratings

    hints = Hints(column, scale, dates, encoding)
    earlier = load(previous) if isinstance(previous, str | os.PathLike) else previous
    old = earlier or carried_by(ratings)
    if old:
        algorithm, site = algorithm or old.algorithm, site or old.catalogue.site
        hints = replace(hints, default_scale=old.scale.high)
        if algorithm == old.algorithm and preset is None:
            options = dict(old.options) | options
    algorithm = algorithm or DEFAULT_ALGORITHM
    chosen = make_options(algorithm, preset, options)
    check_seed(seed)
    if cluster is not None and not isinstance(ratings, Ratings):
        from nextpour.cluster.training import train_on_cluster

        if old and old.flavours and text:
            cause = "A cluster cannot keep the previous model's flavour profiles."
            raise InputError(cause, "Leave it out, or give {option}.", Option("text", False))
        listing = old.catalogue.beers if old and beers is None else beers
        model = train_on_cluster(ratings, cluster, chosen, seed, hints, listing, site)
        return model.with_choice() if choice else model
    read = read_ratings(ratings, hints, beers=beers, site=site, text=text, unrated=True)
    log_notes(read.report.notes)
    if not isinstance(ratings, Ratings):  # a site keeps each rating, until others differ from it
        read = without_constant_ratings(read)
    if old and beers is None:
        read = _with_beers(read, old.catalogue.beers)
    prepared, id_types = Prepared.of(read, seed), read.id_types or (old.id_types if old else {})
    if replaced := (read.rows["rating"].count() if len(prepared.data) else 0) - len(prepared.data):
        log.info("%s gave way to a later one of the same beer.", counted(replaced, "rating"))
    del read  # as large as the dataset, or larger with text
    if old and old.flavours and text and prepared.flavours is None:
        flavours = old.flavours.take(old.catalogue.positions(prepared.catalogue.beers["beer"]))
        traits = replace(prepared.catalogue.traits, flavour=flavours.vectors)
        data = replace(prepared.data, traits=traits)
        catalogue = replace(prepared.catalogue, traits=traits)
        prepared = replace(prepared, data=data, catalogue=catalogue, flavours=flavours)
    return replace(prepared.fit(algorithm, chosen, seed, choice), id_types=id_types)


def _with_beers(ratings: Ratings, earlier: pl.DataFrame) -> Ratings:
    """With the earlier catalogue's other beers, and its details where the ratings give none."""
    # Where the ratings give no name, an id of words has stood in for it.
    stand_in = (pl.col("name") == pl.col("beer")) & pl.col("beer").is_in(earlier["beer"].implode())
    given = ratings.beers.with_columns(pl.when(~stand_in).then("name"))
    beers = earlier.update(given, on="beer", how="full").sort("beer")
    moved = beers["beer"].search_sorted(ratings.beers["beer"]).cast(pl.Int32)
    rows = ratings.rows.with_columns(moved.gather(ratings.rows["beer"]).alias("beer"))
    return replace(ratings, rows=rows, beers=beers)


def load(path: StrPath) -> "Model":
    """Open a file that `Model.save` or `nextpour train` wrote."""
    from nextpour.models.file import load_model

    return load_model(path)
