"""A fitted algorithm with all that surrounds it: ids, the catalogue and the scale."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import drinks_of
from nextpour.compute import in_parallel, spans
from nextpour.errors import InputError, NotFoundError
from nextpour.models.catalogue import Catalogue, SortedIds, positions_in
from nextpour.models.data import (
    PUBLIC_RATERS,
    UNKNOWN,
    VISITOR,
    Dataset,
    Interactions,
    Query,
    Traits,
    owners,
    rows_of_users,
)
from nextpour.output import StrPath
from nextpour.progress import log_notes
from nextpour.reading.pairs import read_pairs
from nextpour.reading.tables import (
    DRINK_SCHEMA,
    DateOrder,
    Hints,
    History,
    ReadReport,
    Scale,
    Source,
    as_written,
)
from nextpour.reading.times import to_days
from nextpour.reading.values import as_id, restore_ids
from nextpour.text import counted

if TYPE_CHECKING:
    from nextpour.api import Moment, Users
    from nextpour.drinker.learning import Drinker, HistorySource
    from nextpour.drinker.wishes import Phrases
    from nextpour.flavour.profiles import Profiles
    from nextpour.models.choice import Choice
    from nextpour.models.choice.popularity import Counts
    from nextpour.models.contract import Options, Prediction, Scorer
    from nextpour.picks.choose import By
    from nextpour.picks.similar import SimilarBy
    from nextpour.picks.stock import Among

_FALLBACKS = [None, "unknown user", "unknown beer", "unknown user and beer"]
_DAY_IN_MILLISECONDS = 86_400_000
_SEARCHED_AT_ONCE = 32_768
OWN_RATING_WEIGHT = 0.62  # how far one rating of a beer decides the next rating of it

Index = TypeVar("Index")


class FactorTables(NamedTuple):
    """`offset`, plus the dot product of a user's `factors` and a beer's, is in rating units."""

    users: pl.DataFrame
    beers: pl.DataFrame
    offset: float


@dataclass
class LazyChoice:
    """The model of choice, which is fitted on first use if training or the file left it out."""

    choice: "Choice | None" = None
    seed: int = 0
    counts: "Counts | None" = None
    lock: Lock = field(default_factory=Lock)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A site's trained model. It never changes, so threads may share it."""

    algorithm: str
    options: "Options"
    scorer: "Scorer"
    data: Dataset
    users: pl.Series  # ids, sorted
    catalogue: Catalogue
    flavours: "Profiles | None" = None
    id_types: Mapping[str, str] = field(default_factory=dict)  # of ids that were not given as text
    recalls_ratings: bool = True  # whether `bayes` leans to a user's own rating of the very beer
    least_raters: int = 0  # a beer with fewer is scored as one never seen
    interactions: Interactions | None = None  # see `had`; None where the ratings say it all
    learned: LazyChoice = field(default_factory=LazyChoice)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as in its file, so that no index or cache goes along."""
        from nextpour.models.file import model_parts

        details = None if self.catalogue.uncorrected is None else self.catalogue.beers
        return _unpickled, (model_parts(self), details, self.least_raters)

    def __repr__(self) -> str:
        return f"<{self}>"

    def __str__(self) -> str:
        who = f"{counted(len(self.users), 'user')} and {counted(len(self.catalogue), 'beer')}"
        if not self.has_ratings:
            return f"model of choice for {who}, with no ratings"
        unrated = counted(len(self.had) - len(self.data), "unrated pair")
        ratings = f"{counted(len(self.data), 'rating')} out of {self.scale.high:g}"
        more = f", {unrated}" * (len(self.had) > len(self.data))
        return f"{self.algorithm} model of {ratings}{more}, {who}"

    def summary(self) -> dict[str, Any]:
        """What the model is and what it was trained on, ready for JSON."""
        return {
            "algorithm": self.algorithm,
            "options": self.options.model_dump(mode="json"),
            "ratings": len(self.data),
            "unrated": len(self.had) - len(self.data),
            "users": len(self.users),
            "beers": len(self.catalogue),
            "scale": [self.scale.low, self.scale.high],
            "site": self.catalogue.site,
            "flavours": self.flavours is not None,
        }

    @property
    def scale(self) -> Scale:
        return self.data.scale

    @cached_property
    def has_ratings(self) -> bool:
        """Whether it has ratings that differ, and so can predict any."""
        ratings = self.data.rating  # of which the first few nearly always tell
        return bool(len(ratings) and (np.ptp(ratings[:1000]) or np.ptp(ratings)))

    @cached_property
    def had(self) -> Interactions:
        """All that each user has had, rated or not."""
        data = self.data
        had = self.interactions or Interactions(data.start, data.beer, data.time, None)
        return replace(had.rated_as(data), vouched=self._vouched)

    @cached_property
    def _vouched(self) -> Flags | None:
        visitors = self.users.str.contains(VISITOR)
        return (~visitors).to_numpy() if visitors.any() else None

    @property
    def choice(self) -> "Choice":
        with (learned := self.learned).lock:
            if learned.choice is None:
                from nextpour.models.choice.fitting import fit_choice

                learned.choice = fit_choice(self.had, self.data, learned.seed)
            return learned.choice

    @property
    def counts(self) -> "Counts":
        """How popular each beer is, for the model of choice."""
        from nextpour.models.choice.popularity import Counts

        learned, head = self.learned, self.choice.links.head
        learned.counts = learned.counts or Counts.of(self.had, len(self.catalogue), head)
        return learned.counts

    def with_choice(self) -> Self:
        """The model, once its model of choice is fitted."""
        _ = self.choice
        return self

    def save(self, path: StrPath) -> None:
        """Write the model's one file, which only its owner can read.

        If that fails, a file already there is left as it was.
        """
        from nextpour.models.file import save_model

        save_model(self, path)

    def recommend(
        self,
        user: "Users" = None,
        *,
        history: "HistorySource | Drinker | None" = None,
        likes: "Phrases" = None,
        dislikes: "Phrases" = None,
        everyone: bool = False,
        by: "By" = "choice",
        repeats: bool = False,
        skip: "Among | None" = None,
        reasons: bool = False,
        among: "Among | None" = None,
        at: "Moment" = None,
        top: int | None = 10,
        new_only: bool = True,
        style: str | None = None,
        max_abv: float | None = None,
        beer_only: bool = False,
        varied: bool = False,
        column: Mapping[str, str] | None = None,
        scale: float | None = None,
        dates: DateOrder | None = None,
        encoding: str | None = None,
    ) -> pl.DataFrame:
        """The beers that a drinker is likeliest to try and like, in the columns that `pick` gives.

        The drinker is a `user` of the model, or is known by a `history`, `likes` or `dislikes`.
        A list of users, or `everyone`, gives a shorter row for each one's top beers, with
        `reasons` on request. `by="rating"` orders by predicted rating alone. Beers that
        they have had are left out, whatever `new_only` says, unless `repeats` are allowed. `among`
        limits the choice to the beers that it lists, and `skip` leaves out those of an earlier
        list. `top=None` ranks every beer.
        """
        from nextpour.api import Filters, Picks, recommendations

        filters = Filters(new_only, style, max_abv, beer_only, varied)
        answer = recommendations(
            self, user, history, likes, dislikes, everyone, among, at, top, filters,
            Hints(column, scale, dates, encoding),
            by=by, repeats=repeats, skip=skip, reasons=reasons,
        )  # fmt: skip
        log_notes(answer.notes)
        return self.typed(answer.frame()) if isinstance(answer, Picks) else pl.concat(answer.parts)

    def similar(
        self,
        beer: str | int | None = None,
        *,
        user: str | int | None = None,
        all: bool = False,
        by: "SimilarBy" = "likeness",
        top: int = 10,
    ) -> pl.DataFrame:
        """The beers most like `beer` (an id or a name), or the users most like `user`.

        `by="together"` gives the beers that the same people had. `all` gives a list for each beer,
        whose id is in `to`.
        """
        from nextpour.api import similar

        return pl.concat(similar(self, beer, user, all, by, top))

    def stock(
        self,
        among: "Among | None" = None,
        *,
        offered: "Among | None" = None,
        at: "Moment" = None,
        top: int = 10,
        style: str | None = None,
        max_abv: float | None = None,
        beer_only: bool = False,
        column: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> pl.DataFrame:
        """What to stock next, beside the beers in `among`: of those `offered`, or else of all.

        A beer `appeals_to` the users in whose top three it would be. `customers` counts those of
        them to whom no beer higher in the table appeals.
        """
        from nextpour.api import Filters, stock

        filters = Filters(style=style, max_abv=max_abv, beer_only=beer_only)
        return stock(self, among, offered, at, top, filters, Hints(column, encoding=encoding))

    def factors(self) -> FactorTables:
        """The learned vectors: `users` and `beers`, each a table of ids and `factors`."""
        if not self.has_ratings:
            raise InputError("The model was trained on no ratings, so it has no factors.")
        if (learned := self.scorer.factors()) is None:
            raise InputError(f"{self.algorithm} learns no factors.", "Train bayes or temporal.")
        users = self.users.to_frame("user").with_columns(factors=learned.users)
        beers = self.catalogue.beers.with_columns(factors=learned.beers)
        return FactorTables(self.typed(users), self.typed(beers), learned.offset)

    def without_users(self, users: str | int | Iterable[str | int]) -> Self:
        """The model without these users' ids, ratings, orders and tastes.

        Only the links between beers are learned again.
        """
        from nextpour.models.choice.fitting import relinked
        from nextpour.models.raters import keep_users

        ids = [users] if isinstance(users, str) or not isinstance(users, Iterable) else users
        keep = ~np.isin(np.arange(len(self.users)), [self.user_position(user) for user in ids])
        if keep.all():
            return self
        if not keep.any():
            raise InputError("That would leave the model with no users.", "Delete it instead.")
        kept, data, choice = np.flatnonzero(keep), self.data, self.learned.choice
        start, rows = rows_of_users(data.start, kept)
        time = None if data.time is None else data.time[rows]
        data = replace(data, start=start, beer=data.beer[rows], rating=data.rating[rows], time=time)
        had = self.interactions and self.interactions.of_users(kept)
        if had and self.had.beer is self.data.beer:
            had = replace(had, start=start, beer=data.beer, time=time)
        seed = self.learned.seed
        choice = choice and relinked(choice, self.had.of_users(kept), data.beer_count, seed)
        return replace(
            self,
            scorer=keep_users(self.scorer, kept, data),
            data=data,
            users=self.users.gather(kept),
            interactions=had,
            learned=LazyChoice(choice, seed),
        )

    def predict(
        self,
        pairs: Source,
        *,
        column: Mapping[str, str] | None = None,
        dates: DateOrder | None = None,
        encoding: str | None = None,
    ) -> pl.DataFrame:
        """The pairs in their order, with `predicted`, `low` and `high`, and `fallback`.

        `low` and `high` bound an 80% interval, and are absent if the algorithm has none.
        `fallback` names what the model had no ratings for, and is otherwise null.
        `predicted` is null if the model was trained on no ratings.
        """
        read = read_pairs(pairs, Hints(column=column, dates=dates, encoding=encoding))
        log_notes(read.report.notes)
        user = self.user_positions(read.rows["user"])
        beer = self.catalogue.positions_of(read.rows)
        found = self.scorer.predict(self.query(user, beer, to_days(read.rows["time"]), read.rows))
        if self.own_rating_weight:
            found = self._recalling(found, self._own_ratings(user, beer))
        figures = {"predicted": found.mean, "low": found.low, "high": found.high}
        if not self.has_ratings:
            nothing = pl.lit(None, pl.Float64).alias("predicted")
            return read.given.with_columns(nothing, self.fallbacks(user, beer))
        return read.given.with_columns(
            *(pl.Series(name, self.clip(v)) for name, v in figures.items() if v is not None),
            self.fallbacks(user, beer),
        )

    @property
    def own_rating_weight(self) -> float:
        """How far a prediction leans to the rating that the user gave that very beer.

        The papers' algorithms are left as they were published.
        """
        return OWN_RATING_WEIGHT * (self.recalls_ratings and self.scorer.reads_traits)

    def recalled(self, user: Ints, beer: Ints, predicted: Floats) -> Floats:
        """These predictions, each leaning to any rating that the user gave that very beer."""
        own = self._own_ratings(user, beer)
        return predicted + self.own_rating_weight * np.nan_to_num(own - predicted)

    def _own_ratings(self, user: Ints, beer: Ints) -> Floats:
        """Each pair's rating or NaN."""
        blocks = [slice(*span) for span in spans(max(len(user), 1), _SEARCHED_AT_ONCE)]
        return np.concatenate(in_parallel(lambda at: self._searched(user[at], beer[at]), blocks))

    def _searched(self, user: Ints, beer: Ints) -> Floats:
        """A binary search of every user's row at once."""
        data = self.data
        user = np.where(self.rating_counts[user] > 0, user, UNKNOWN)
        at, end = data.start[user], np.where(user == UNKNOWN, 0, data.start[user + 1])
        last = np.maximum(end - 1, 0)
        for bit in reversed(range(int((end - at).max(initial=0)).bit_length())):
            ahead = np.minimum(at + (1 << bit), last)
            np.copyto(at, ahead, where=data.beer.take(ahead) <= beer)
        at = np.minimum(at, last)
        return np.where((user != UNKNOWN) & (data.beer[at] == beer), data.rating[at], np.nan)

    def _recalling(self, found: "Prediction", own: Floats) -> "Prediction":
        weight = self.own_rating_weight * np.isfinite(own)
        mean = found.mean + weight * (np.nan_to_num(own) - found.mean)
        if found.low is None or found.high is None:
            return replace(found, mean=mean)
        margins = np.array([found.low, found.high]) - found.mean
        low, high = mean + margins * interval_share(weight)
        return replace(found, mean=mean, low=low, high=high)

    def corrected(self, details: pl.DataFrame) -> Self:
        """With new names, breweries, styles and strengths for those of these beers that it has.

        They count in matching, filters and results. What was learned of each beer stays.
        """
        return replace(self, catalogue=self.catalogue.corrected(details))

    def public(self) -> Self:
        """The model as strangers may ask it, so that no answer gives away one person's rating."""
        view = replace(self, least_raters=PUBLIC_RATERS)
        vars(view)["index"] = self.index  # they hold no figure of any rating, so both share them
        return view

    def index(self, build: Callable[["Model"], Index]) -> Index:
        """`build(self)`, worked out once and kept for as long as the model is."""
        indexes: dict[object, Index] = vars(self).setdefault("_indexes", {})
        if build not in indexes:
            indexes[build] = build(self)
        return indexes[build]

    def typed(self, table: pl.DataFrame) -> pl.DataFrame:
        """`table`, with ids of the types that the model was given."""
        return restore_ids(table, {**self.id_types, "to": self.id_types.get("beer", "")})

    @cached_property
    def mean_rating(self) -> float:
        return float(self.data.rating.mean()) if self.has_ratings else np.nan

    @cached_property
    def rating_counts(self) -> Ints:
        """How many beers each user rated, and last 0 for an unknown one."""
        return np.append(np.diff(self.data.start), 0)

    @cached_property
    def drinker_counts(self) -> Ints:
        """How many had each beer, rated or not, where that may be told."""
        counts = np.bincount(self.had.beer, minlength=len(self.catalogue))
        if self.least_raters:
            vouched = np.bincount(self.had.of_vouched().beer, minlength=len(counts))
            counts *= vouched >= self.least_raters
        return counts

    @cached_property
    def rater_counts(self) -> Ints:
        """How many rated each beer, where that may be told, and last 0 for an unknown one."""
        shown = self.vouched_raters >= self.least_raters if self.least_raters else True
        return np.append(self.data.ratings_per_beer * shown, 0)

    @cached_property
    def vouched_raters(self) -> Ints:
        """How many rated each beer, without the app's visitors."""
        data = self.data
        if self._vouched is None:
            return data.ratings_per_beer
        rows = self._vouched.repeat(np.diff(data.start))
        return np.bincount(data.beer[rows], minlength=data.beer_count)

    def fallbacks(self, user: Ints, beer: Ints) -> pl.Series:
        unrated, stranger = self.rater_counts[beer] == 0, self.rating_counts[user] == 0
        return pl.Series("fallback", _FALLBACKS).gather(stranger + 2 * unrated)

    def user_positions(self, ids: pl.Series) -> Ints:
        return positions_in(self.users, ids)

    def user_position(self, user: str | int) -> int:
        """The position of a user's id, or UNKNOWN."""
        return self._user_ids.position(as_id(str(user)) or "")

    @cached_property
    def _user_ids(self) -> SortedIds:
        return SortedIds(self.users)

    def known_user(self, user: str | int) -> int:
        position = self.user_position(user)
        if position == UNKNOWN:
            raise NotFoundError(f"The model has no user '{user}'.")
        return position

    def query(
        self,
        user: Ints | int,
        beer: Ints,
        time: Floats | float,
        described: pl.DataFrame | Traits | None = None,
    ) -> Query:
        """Rows to score. Where a beer is UNKNOWN, its row of `described` gives its traits."""
        count = len(beer)
        if not isinstance(described, Traits):
            new = np.flatnonzero(beer == UNKNOWN)
            outside = [Drink()] * len(new) if described is None else drinks_of(described[new])
            described = self._traits(beer, new, outside)
        if self.least_raters:
            beer, described = self._screened(beer, described)
        users, times = np.full(count, user, np.int32), np.full(count, time, float)
        return Query(users, beer.astype(np.int32, copy=False), times, described)

    def _screened(self, beer: Ints, traits: Traits) -> tuple[Ints, Traits]:
        """Without the beers that too few have rated, or styles and breweries that they sway."""
        hidden, (styles, breweries) = self.rater_counts[beer] == 0, self._shown_groups
        reviewed = ~hidden | (beer == UNKNOWN)
        return np.where(hidden, UNKNOWN, beer), Traits(
            np.where(styles[traits.style] | ~hidden, traits.style, UNKNOWN),
            np.where(breweries[traits.brewery] | ~hidden, traits.brewery, UNKNOWN),
            traits.abv,
            None if traits.flavour is None else traits.flavour * reviewed[:, None],
        )

    @cached_property
    def _shown_groups(self) -> list[Flags]:
        traits, shown = self.catalogue.traits, self.rater_counts[:-1] > 0
        thin = ~shown & (self.data.ratings_per_beer > 0)

        def beers_in_each(codes: Ints, among: Flags) -> Ints:
            return np.bincount(codes[among & (codes != UNKNOWN)], minlength=codes.max() + 2)

        # Beers have a like say in their group's level, so a lone rating needs others around it.
        return [
            beers_in_each(codes, shown)
            >= np.where(beers_in_each(codes, thin), self.least_raters, 1)
            for codes in (traits.style, traits.brewery)
        ]

    def traits_of(self, beer: Ints, drinks: Sequence[Drink]) -> Traits:
        """The catalogue's traits of each beer or, where it is UNKNOWN, those of its drink."""
        new = np.flatnonzero(beer == UNKNOWN)
        return self._traits(beer, new, [drinks[row] for row in new.tolist()])

    def _traits(self, beer: Ints, new: Ints, drinks: Sequence[Drink]) -> Traits:
        traits = self.catalogue.traits.take(beer)
        if not drinks:
            return traits
        traits.style[new] = [self.catalogue.style_position(drink.style) for drink in drinks]
        traits.brewery[new] = [self.catalogue.brewery_position(drink.brewery) for drink in drinks]
        traits.abv[new] = [np.nan if drink.abv is None else drink.abv for drink in drinks]
        if traits.flavour is not None and self.flavours is not None:
            traits.flavour[new] = self.flavours.embed([drink.description for drink in drinks])
        return traits

    def score(self, query: Query) -> "Prediction":
        """The scorer's predictions, held to the scale."""
        raw = self.scorer.predict(query)
        if raw.low is None or raw.high is None:
            return replace(raw, mean=self.clip(raw.mean))
        mean, low, high = map(self.clip, (raw.mean, raw.low, raw.high))
        return replace(raw, mean=mean, low=low, high=high)

    def clip(self, ratings: Floats) -> Floats:
        return np.clip(ratings.astype(np.float64), self.scale.low, self.scale.high)

    def ratings(self, first: int = 0, last: int | None = None) -> pl.DataFrame:
        """What the model was trained on: `user`, the beer's columns, `rating` and `time`.

        `first` and `last` limit it to a range of users, by position.
        """
        rows, span = self._rows(self.data, first, last)
        rating = as_written(pl.Series("rating", self.data.rating[span]))
        return rows.insert_column(rows.width - 1, rating)

    def unrated(self, first: int = 0, last: int | None = None) -> pl.DataFrame:
        """What was had besides those ratings, with `quantity` in place of `rating`."""
        had = self.had
        rows, span = self._rows(had, first, first if self.interactions is None else last)
        quantity = np.ones(rows.height) if had.amount is None else had.amount[span].astype(float)
        if had.rating is not None:
            quantity -= np.isfinite(had.rating[span])
        return rows.with_columns(quantity=quantity).filter(quantity > 0)

    def _rows(
        self, table: Dataset | Interactions, first: int, last: int | None
    ) -> tuple[pl.DataFrame, slice]:
        start = table.start[first : None if last is None else last + 1]
        span = slice(start[0], start[-1])
        beers = table.beer[span]
        days = np.full(len(beers), np.nan) if table.time is None else table.time[span]
        milliseconds = pl.Series("time", (days * _DAY_IN_MILLISECONDS).round(), nan_to_null=True)
        columns = [
            self.users.gather(first + owners(start)).alias("user"),
            *self.catalogue.beers[beers],
            (milliseconds.cast(pl.Int64) * 1000).cast(pl.Datetime("us")),
        ]
        return pl.DataFrame(columns), span

    def history_of(self, user: str | int) -> History:
        """What this user had had when the model was trained."""
        position, unknown = self.known_user(user), pl.lit(None, pl.Float64)
        parts = [part(position, position + 1) for part in (self.unrated, self.ratings)]
        rows = pl.concat(parts, how="diagonal").with_columns(ibu=unknown, crowd_rating=unknown)
        rows = rows.select(*DRINK_SCHEMA, "rating", "time").sort("time", maintain_order=True)
        return History(rows, self.scale, self.catalogue.site, ReadReport(f"user '{user}'"))


def _unpickled(parts: Any, details: pl.DataFrame | None, least_raters: int) -> Model:
    from nextpour.models.file import assemble_model

    model = assemble_model(parts[0], parts[1], "The pickled model")
    model = model if details is None else model.corrected(details)
    return replace(model, least_raters=least_raters)


def interval_share(own_weight: Floats) -> Floats:
    """The share of an interval that is left, where the drinker's own rating has this weight."""
    return np.sqrt(1 - own_weight * OWN_RATING_WEIGHT)
