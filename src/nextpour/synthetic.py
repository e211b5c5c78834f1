"""Invented ratings with planted effects, for examples, tests and benchmarks of any size."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.errors import InputError
from nextpour.text import listed

# Each style's typical strength, and the words that its reviews use.
STYLES = {
    "American IPA": (6.7, "pine grapefruit resin citrus bitter hoppy dank orange"),
    "Imperial Stout": (10.5, "roasted coffee chocolate espresso molasses cocoa licorice vanilla"),
    "German Pilsner": (4.9, "crisp grassy cracker clean grainy herbal floral straw"),
    "Hefeweizen": (5.3, "banana clove wheat bubblegum yeasty cloudy dough phenolic"),
    "Gueuze": (5.8, "sour tart funk barnyard lemon vinegar acidic oak"),
    "Belgian Quadrupel": (10.2, "raisin fig plum date candy rum prune warming"),
    "Rauchbier": (5.4, "smoky bacon ham campfire peat ash beechwood leather"),
    "English Brown Ale": (4.7, "nutty toffee caramel biscuit toast hazelnut bread earthy"),
}
_FILLER = "the a with and of poured glass head beer good nice some very bottle tonight into it is"

# The standard deviation, in stars, of each part that every rating has.
SPREADS = {"user": 0.3, "beer": 0.25, "style": 0.2, "brewery": 0.12, "taste": 0.25, "noise": 0.4}
# Likewise for the time effects, each of which can be left out.
EFFECTS = {
    "user_drift": 0.2,
    "beer_drift": 0.2,
    "user_month": 0.15,
    "beer_month": 0.2,
    "hour": 0.15,
}

_FIRST_SECOND, _SPAN_SECONDS = 1_262_304_000, 10 * 365 * 86_400  # ten years from 2010
_PART_ROWS, _PART_ROWS_WITH_TEXT = 1_000_000, 50_000
_REVIEW_WORDS, _RARE_WORDS = 110, 30_000  # about 700 characters a review


@dataclass(frozen=True)
class _Catalogue:
    """The invented beers, and the effects planted in each."""

    beers: pl.DataFrame
    style: Ints
    popularity: Floats  # cumulative
    beer_level: Floats
    beer_factors: Floats
    beer_time_effects: Floats  # per beer: the drift's slope, and the season's two components


def synthesize(
    ratings: int = 20_000,
    *,
    users: int | None = None,
    beers: int | None = None,
    seed: int = 0,
    text: bool = False,
    effects: Collection[str] = tuple(EFFECTS),
) -> pl.DataFrame:
    """Exactly `ratings` synthetic ratings out of 5, one at most for each user and beer.

    Activity and popularity are heavily skewed, as on real sites. `effects` names the time effects
    to plant. Every id and name says that it is synthetic.
    """
    parts = synthesize_parts(
        ratings, users=users, beers=beers, seed=seed, text=text, effects=effects
    )
    return pl.concat(parts, rechunk=True)


def synthesize_parts(
    ratings: int,
    *,
    users: int | None = None,
    beers: int | None = None,
    seed: int = 0,
    text: bool = False,
    effects: Collection[str] = tuple(EFFECTS),
) -> Iterator[pl.DataFrame]:
    """`synthesize`, some whole users at a time, so that any size fits in memory."""
    users = users or max(ratings // 48, min(ratings, 20))
    beers = beers or max(ratings // 24, min(ratings, 50))
    if not 0 < users <= ratings <= users * beers:
        raise InputError(
            f"{users:,} users and {beers:,} beers cannot make {ratings:,} ratings: "
            "each user rates at least one beer, and no beer twice."
        )
    if unknown := set(effects) - set(EFFECTS):
        raise InputError(f"There is no effect '{min(unknown)}'. Choose from {listed([*EFFECTS])}.")
    random = np.random.default_rng(seed)
    catalogue = _invent_beers(random, beers)
    counts = _ratings_per_user(random, ratings, users, beers)
    part = np.cumsum(counts) // (_PART_ROWS_WITH_TEXT if text else _PART_ROWS)
    for members in np.split(np.arange(users), np.flatnonzero(np.diff(part)) + 1):
        yield _rate(random, catalogue, members, counts[members], effects, text)


def _labels(prefix: str, numbers: Ints) -> pl.Series:
    return prefix + pl.Series(numbers + 1).cast(pl.String)


def _invent_beers(random: np.random.Generator, count: int) -> _Catalogue:
    style = random.integers(len(STYLES), size=count)
    brewery = random.integers(count // 11 + 1, size=count)
    strength = np.array([abv for abv, _ in STYLES.values()])[style]
    beers = pl.DataFrame(
        {
            "beer": _labels("synthetic-beer-", np.arange(count)),
            "name": _labels("Synthetic Beer ", np.arange(count)),
            "brewery": _labels("Synthetic Brewery ", brewery),
            "style": pl.Series(list(STYLES)).gather(style),
            "abv": (strength * random.lognormal(0, 0.1, count)).round(1),
        }
    )
    level = (
        random.normal(0, SPREADS["beer"], count)
        + random.normal(0, SPREADS["style"], len(STYLES))[style]
        + random.normal(0, SPREADS["brewery"], brewery.max() + 1)[brewery]
    )
    # Beers of one style appeal to the same people, though not exactly alike.
    factors = 0.9 * random.normal(size=(len(STYLES), 3))[style] + random.normal(0, 0.44, (count, 3))
    weight = np.cumsum(random.lognormal(0, 1.8, count))
    return _Catalogue(
        beers, style, weight / weight[-1], level, factors, random.normal(size=(count, 3))
    )


def _ratings_per_user(random: np.random.Generator, ratings: int, users: int, beers: int) -> Ints:
    """How many beers each user rates: most a few, and a few very many."""
    most = max(beers // 4, -(-ratings // users))
    weight, counts = random.lognormal(0, 1.7, users), np.ones(users, dtype=np.int64)
    while left := ratings - counts.sum():
        open_to_more = weight * (counts < most)
        counts += random.multinomial(left, open_to_more / open_to_more.sum())
        np.minimum(counts, most, out=counts)
    return counts


def _choose_beers(
    random: np.random.Generator, popularity: Floats, counts: Ints
) -> tuple[Ints, Ints]:
    """Distinct beers for each user: popular ones first, and any to fill the gaps."""
    beers = len(popularity)
    pairs, missing, by_popularity = np.empty(0, np.int64), counts, True
    while missing.any():
        user = np.repeat(np.arange(len(counts)), missing)
        draw = random.random(len(user))
        beer = np.searchsorted(popularity, draw) if by_popularity else (draw * beers).astype(int)
        pairs = np.sort(np.concatenate([pairs, user * beers + beer]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        missing = counts - np.bincount(pairs // beers, minlength=len(counts))
        by_popularity = False
    return pairs // beers, pairs % beers


def _rate(
    random: np.random.Generator,
    catalogue: _Catalogue,
    members: Ints,
    counts: Ints,
    effects: Collection[str],
    text: bool,
) -> pl.DataFrame:
    user, beer = _choose_beers(random, catalogue.popularity, counts)
    joined = random.uniform(0, 0.8, len(members))[user]
    tenure = random.random(len(user))
    era = joined + tenure * (1 - joined)
    second = _FIRST_SECOND + (era * _SPAN_SECONDS).astype(np.int64)
    year_angle = 2 * np.pi * second / (365.25 * 86_400)
    personal, waves = random.normal(size=(9, len(members))), catalogue.beer_time_effects[beer].T

    def wave(parts: Floats, angle: Floats) -> Floats:
        return np.asarray(parts[0] * np.cos(angle) + parts[1] * np.sin(angle))

    planted = {
        "user_drift": personal[4, user] * (tenure - 0.5) * np.sqrt(12),
        "beer_drift": waves[0] * (era - 0.7) * np.sqrt(20),
        "user_month": wave(personal[5:7, user], year_angle),
        "beer_month": wave(waves[1:], year_angle),
        "hour": wave(personal[7:9, user], 2 * np.pi * second / 86_400),
    }
    taste = np.einsum("kn,nk->n", personal[1:4, user], catalogue.beer_factors[beer]) / np.sqrt(3)
    rating = 3.4 + SPREADS["user"] * personal[0, user] + catalogue.beer_level[beer]
    rating += SPREADS["taste"] * taste + random.normal(0, SPREADS["noise"], len(user))
    rating += sum(EFFECTS[name] * planted[name] for name in EFFECTS if name in effects)
    rows = pl.DataFrame({"user": _labels("synthetic-user-", members).gather(user)})
    rows = rows.hstack(catalogue.beers[beer]).with_columns(
        rating=pl.Series(np.clip(np.round(rating * 4) / 4, 0.25, 5)),
        time=pl.Series(second * 1_000_000).cast(pl.Datetime("us")),
    )
    return rows.with_columns(text=_reviews(random, catalogue.style[beer])) if text else rows


def _reviews(random: np.random.Generator, style: Ints) -> pl.Series:
    """Word salad: the style's own words, stray flavours, filler, and a long tail of rare words."""
    flavours = " ".join(words for _, words in STYLES.values()).split()
    filler, per_style = _FILLER.split(), len(flavours) // len(STYLES)
    letters = np.array(list("bdfgklmnprstvzaeiou"))
    spelled = letters[np.random.default_rng(0).integers(len(letters), size=(_RARE_WORDS, 8))]
    vocabulary = pl.Series([*flavours, *filler, *spelled.view("U8").ravel()])
    kind, draw = random.random((2, len(style), _REVIEW_WORDS), dtype=np.float32)
    word = np.select(
        [kind < 0.12, kind < 0.16, kind < 0.67],
        [
            style[:, None] * per_style + (draw * per_style).astype(int),
            (draw * len(flavours)).astype(int),
            len(flavours) + (draw * len(filler)).astype(int),
        ],
        len(flavours) + len(filler) + (_RARE_WORDS**draw).astype(int) - 1,
    )
    words = vocabulary.gather(word.ravel()).reshape((-1, _REVIEW_WORDS)).arr.join(" ")
    return "Synthetic review: " + words
