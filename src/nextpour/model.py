"""A site's model as Python users meet it: `train`, `load`, and what a `Model` can do."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any, Self

import polars as pl

from nextpour.drinker.wishes import Phrases
from nextpour.errors import InputError
from nextpour.models.file import load_model, save_model
from nextpour.models.fitting import Prepared, check_seed
from nextpour.models.registry import DEFAULT_ALGORITHM, make_options
from nextpour.models.trained import Trained
from nextpour.output import StrPath
from nextpour.picks.choose import Moment, meet
from nextpour.picks.filters import Filters
from nextpour.picks.results import Picks
from nextpour.progress import log
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import DateOrder, Hints, Source
from nextpour.reading.times import parse_moment, to_days
from nextpour.recommendations.candidates import Among, stock_of
from nextpour.recommendations.everyone import recommend_to_everyone
from nextpour.recommendations.one import USUAL_TOP, recommend_to
from nextpour.similarity import find_beer, similar_beers, similar_users
from nextpour.text import counted


class Model(Trained):
    """A trained model. It never changes, so threads may share it."""

    @classmethod
    def of(cls, trained: Trained) -> Self:
        return cls(*(getattr(trained, field.name) for field in fields(trained)))

    def save(self, path: StrPath) -> None:
        """Write the model's one file. If that fails, a file already there is left as it was."""
        save_model(self, path)

    def recommend(
        self,
        user: str | int | None = None,
        *,
        history: Source | None = None,
        likes: Phrases = None,
        dislikes: Phrases = None,
        everyone: bool = False,
        among: Among | None = None,
        at: Moment = None,
        top: int | None = USUAL_TOP,
        new_only: bool = True,
        style: str | None = None,
        max_abv: float | None = None,
        beer_only: bool = False,
        varied: bool = False,
        column: Mapping[str, str] | None = None,
        scale: float | None = None,
        dates: DateOrder | None = None,
    ) -> pl.DataFrame:
        """The best beers that a drinker has not had, in the columns that `pick` gives.

        The drinker is a `user` of the model, or is known by a `history`, `likes` or `dislikes`.
        `everyone` gives the top beers of all the model's users instead, without reasons.
        `among` limits the choice to the beers that it lists. `new_only` always holds, and
        `top=None` ranks every beer.
        """
        filters = Filters(new_only, style, max_abv, beer_only, varied)
        answer = recommend(
            self, user, history, likes, dislikes, everyone, among, at, top, filters,
            Hints(column, scale, dates),
        )  # fmt: skip
        return answer.frame() if isinstance(answer, Picks) else pl.concat(answer)

    def similar(
        self, beer: str | int | None = None, *, user: str | int | None = None, top: int = USUAL_TOP
    ) -> pl.DataFrame:
        """The beers most like `beer` (an id or a name), or the users most like `user`."""
        _check_top(top)
        if beer is not None and user is None:
            table = similar_beers(self, find_beer(self, beer), top)
        elif user is not None and beer is None:
            table = similar_users(self, user, top)
        else:
            raise InputError("Give either --beer or --user.")
        if table.is_empty():
            log.warning("There are too few ratings in common to call any other alike.")
        return table


def recommend(
    model: Trained,
    user: str | int | None,
    history: Source | None,
    likes: Phrases,
    dislikes: Phrases,
    everyone: bool,
    among: Among | None,
    at: Moment,
    top: int | None,
    filters: Filters,
    hints: Hints,
) -> Picks | Iterator[pl.DataFrame]:
    """`Model.recommend` before it is a frame: one drinker's picks, or everyone's as they come."""
    if everyone == any(who is not None for who in (user, history, likes, dislikes)):
        raise InputError("Say for whom: --user, --history or --likes, or else --everyone alone.")
    moment, stock = parse_moment(at, hints.dates), stock_of(model, among)
    top = len(model.catalogue) + len(stock.others) if top is None else top
    _check_top(top)
    if everyone:
        if stock.others:
            unknown = counted(len(stock.others), "listed beer")
            log.warning("Left out %s that the model lacks. Add them with train --beers.", unknown)
        return recommend_to_everyone(model, stock, float(to_days(moment)), top, filters)
    drinker = meet(history, model, user, likes, dislikes, hints)
    picks = recommend_to(drinker, stock, at=moment, top=top, filters=filters)
    for note in picks.notes:
        log.warning("%s", note)
    return picks


def _check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"top is {top}. Ask for 1 or more.")


def train(
    ratings: Source,
    algorithm: str = DEFAULT_ALGORITHM,
    seed: int = 0,
    *,
    preset: str | None = None,
    beers: Source | None = None,
    site: str | None = None,
    text: bool = True,
    cluster: str | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    **options: Any,
) -> Model:
    """Train a model on many people's ratings. `options` are the algorithm's own.

    `beers` is a catalogue to join, and `site` says whose beer ids these are. With `text`, reviews
    give each beer a flavour profile. `cluster` is a Ray address, or "local".
    """
    chosen, hints = make_options(algorithm, preset, options), Hints(column, scale, dates)
    check_seed(seed)
    if cluster is not None:
        from nextpour.cluster.training import train_on_cluster

        return Model.of(train_on_cluster(ratings, cluster, chosen, seed, hints, beers, site))
    read = read_ratings(ratings, hints, beers=beers, site=site, text=text)
    prepared = Prepared.of(read, seed)
    if replaced := read.rows.height - len(prepared.data):
        log.info("%s gave way to a later one of the same beer.", counted(replaced, "rating"))
    del read  # as large as the dataset, or larger with text
    return Model.of(prepared.fit(algorithm, chosen, seed))


def load(path: StrPath) -> Model:
    """Open a file that `Model.save` or `nextpour train` wrote."""
    return Model.of(load_model(path))
