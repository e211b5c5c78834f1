"""What the review sets know of each style: its level, season, admirers and flavour."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from nextpour.arrays import Floats
from nextpour.beer.styles import place
from nextpour.drinker.features import FLAVOUR_AXES
from nextpour.drinker.prior import LIKING_AXES
from nextpour.drinker.terms import (
    NO_STYLE,
    lineages,
    style_number,
    style_numbers,
    styles,
    time_of_year,
    usual_strengths,
)
from nextpour.flavour.space import learn_space
from nextpour.reading.ratings import read_ratings
from nextpour.reading.times import to_days

LEVEL_SETS = ("snap-no-users", "beeradvocate-text")
TASTE_SETS = ("snap-1m", "beeradvocate-text", "ratebeer-timed")
SEASON_SETS = ("snap-no-users", "ratebeer-timed")
FLAVOUR_SET = "beeradvocate-text"
_LEAST_PEOPLE = 30
_FLAVOUR_WEIGHT = 2  # beside the axes of liking, with which they share a spread


@dataclass(frozen=True)
class Reviews:
    """Arrays with a row for each style."""

    levels: Floats  # a column for each of LEVEL_SETS, beside that set's mean
    affinities: Floats
    seasons: Floats


def study_reviews(folder: Path) -> Reviews:
    tables = {name: _read(folder, name) for name in {*LEVEL_SETS, *TASTE_SETS, *SEASON_SETS}}
    levels = np.column_stack([_levels(tables[name]) for name in LEVEL_SETS])
    likings = _likings([tables[name] for name in TASTE_SETS], levels[:, 0])
    affinities = np.hstack([likings, _FLAVOUR_WEIGHT * _flavours(folder)])
    return Reviews(levels, affinities, _seasons([tables[name] for name in SEASON_SETS]))


def _untested(folder: Path, name: str) -> pl.LazyFrame:
    table = pl.scan_parquet(folder / f"{name}.parquet")
    flags = [column for column in table.collect_schema() if column.startswith("test_")]
    return table.filter(True, *(~pl.col(flag) for flag in flags))


def _read(folder: Path, name: str) -> pl.DataFrame:
    """The rows in no test part, with styles as numbers, and `surprise` beside the beer's mean."""
    table = _untested(folder, name)
    columns = table.collect_schema().names()
    rows = table.select(c for c in ("user", "beer", "style", "rating", "time") if c in columns)
    found = rows.drop_nulls(["style", "rating"]).collect()
    numbers = {text: style_number(place(text)) for text in found["style"].unique()}
    rating = pl.col("rating").cast(pl.Float64)
    return found.with_columns(
        pl.col("style").replace_strict(numbers),
        rating,
        surprise=rating - rating.mean().over("beer"),
    ).filter(pl.col("style") != NO_STYLE)


def _pooled(style: pl.Series, values: Floats, weights: Floats, variance: float) -> Floats:
    """Each style's mean over itself and its substyles, shrunk towards its parent's."""
    kin = lineages()[style.to_numpy()]
    sums, sizes = (
        sum(np.bincount(column + 1, amounts, len(styles()) + 1)[1:] for column in kin.T)
        for amounts in (values * weights, weights)
    )
    means = np.zeros(len(styles()))
    for number, node in enumerate(styles()):
        above = means[style_numbers()[node.parent.key]] if node.parent else 0
        means[number] = (sums[number] + variance * above) / (sizes[number] + variance)
    return means


def _levels(table: pl.DataFrame) -> Floats:
    beers = table.group_by("beer", "style").agg(pl.col("rating").mean(), pl.len()).sort("beer")
    rating, count = beers["rating"].to_numpy(), beers["len"].to_numpy()
    return _pooled(beers["style"], rating - rating.mean(), count / (count + 3), variance=5)


def _seasons(tables: list[pl.DataFrame]) -> Floats:
    """How a beer's ratings swing through the year, by style."""
    rows = pl.concat(
        [t.select("style", "surprise", "time") for t in tables], how="vertical_relaxed"
    )
    waves, surprise = time_of_year(to_days(rows["time"])), rows["surprise"].to_numpy()
    columns = []
    for wave in waves.T:
        wave = np.where(wave == 0, 1e-9, wave)
        columns.append(_pooled(rows["style"], surprise / wave, wave**2, variance=1000))
    return np.column_stack(columns)


def _flavours(folder: Path) -> Floats:
    """Where each style lies on the main axes of the flavours that reviews describe."""
    ratings = read_ratings(_untested(folder, FLAVOUR_SET), text=True)
    vectors = learn_space(ratings).vectors
    style = np.array([style_number(place(text)) for text in ratings.beers["style"]])
    usable = vectors.any(axis=1) & (style != NO_STYLE)
    axes = (vectors[usable] - vectors[usable].mean(axis=0)).T[:FLAVOUR_AXES]
    ones = np.ones(usable.sum())
    return np.column_stack(
        [_pooled(pl.Series(style[usable]), axis, ones, variance=3) for axis in axes]
    )


def _likings(tables: list[pl.DataFrame], levels: Floats) -> Floats:
    """The main ways in which people's likings for styles go together.

    Level, strength and the prior score are taken out, since the model has a term for each.
    """
    sums, weights = np.sum([_liking_products(table) for table in tables], axis=0)
    seen = np.flatnonzero(np.diag(weights) >= _LEAST_PEOPLE)
    covariance = (sums / (weights + _LEAST_PEOPLE))[np.ix_(seen, seen)]
    modelled = np.column_stack(
        [np.ones(len(seen)), np.log(usual_strengths()[seen] + 1), levels[seen]]
    )
    apart = np.eye(len(seen)) - modelled @ np.linalg.pinv(modelled)
    # Styles that many have tried are measured best, so they set the axes.
    trust = np.diag(weights)[seen] / (np.diag(weights)[seen] + 500)
    sizes, axes = np.linalg.eigh(trust[:, None] * (apart @ covariance @ apart) * trust)
    factors = (axes * np.sqrt(np.abs(sizes)))[:, : -LIKING_AXES - 1 : -1] / np.sqrt(trust[:, None])
    factors *= np.sign(factors[np.abs(factors).argmax(axis=0), range(LIKING_AXES)])
    factors /= np.sqrt((factors**2).sum(axis=1).mean())
    return np.column_stack([_pooled(pl.Series(seen), f, trust, variance=0.05) for f in factors.T])


def _liking_products(table: pl.DataFrame) -> Floats:
    """Over users, the weighted products of their likings for two styles, and the weights."""
    own = pl.col("surprise") - pl.col("surprise").mean().over("user")
    cells = (
        table.filter(pl.len().over("user") >= 10)
        .select(pl.col("user").rank("dense") - 1, "style", own=own / own.std())
        .group_by("user", "style")
        .agg(count=pl.len(), total=pl.col("own").sum(), squares=(pl.col("own") ** 2).sum())
    )
    grids = np.zeros((3, cells["user"].n_unique(), len(styles())))
    grids[:, cells["user"], cells["style"]] = cells.select("count", "total", "squares").to_numpy().T
    count, total, squares = grids / (grids[0] + 4)
    sums, weights = total.T @ total, count.T @ count
    # A rating times itself is noise, not liking.
    itself = 1 / (grids[0] + 4)
    sums -= np.diag((squares * itself).sum(axis=0))
    weights -= np.diag((count * itself).sum(axis=0))
    return np.array([sums, weights])
