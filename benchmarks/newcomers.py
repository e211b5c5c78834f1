"""Whether the same ratings give the same answer, however they reach a `bayes` model."""

from datetime import datetime

import numpy as np
import polars as pl

import nextpour
from benchmarks.harness import print_table
from benchmarks.peers.handoff import real_split
from nextpour.beer.matching import drinks_of
from nextpour.picks.predict import predict_drinks

SETS = "snap-1m", "beeradvocate-text", "ratebeer-timed"
USERS, PLANTED, BEERS = 200, 12, 150
AT = datetime(2027, 1, 1)
WAYS = "As a history", "As added ratings", "`predict`", "`--everyone`"


def _split(name, share):
    parts = (part.drop("text", strict=False) for part in real_split(name))
    return [part.sample(fraction=share, seed=0).cast({"user": pl.String}) for part in parts]


def _some_users(ratings, count):
    users = ratings["user"].unique().sort()
    return ratings.filter(pl.col("user").is_in(users.sample(count, seed=0).implode()))


def _as_history(rows):
    return rows.select(pl.col("^(beer|name|brewery|style|abv|rating|time)$"))


def planted_users(ratings, beers):
    """Each gives 5 to some of one style and 1.5 to as many of another: ten each, five or three."""
    sizes = beers.drop_nulls("style").group_by("style").len().sort("len", "style")
    styles, random = sizes["style"].tail(12).to_list(), np.random.default_rng(0)
    users = [
        beers.filter(style=style)
        .sample(fraction=0.7, shuffle=True, seed=number)
        .head((10, 5, 3)[number % 3])
        .with_columns(user=pl.lit(f"planted {number}"), rating=pl.lit(rating))
        for number in range(PLANTED)
        for style, rating in zip(random.permutation(styles).tolist(), (5.0, 1.5), strict=False)
    ]
    return pl.concat(users).cast(dict(ratings.schema))


def answers(others, own, among, **options):
    """A row for each user of `own` and beer of `among`, with each way's prediction.

    Three models are trained: with all of those users' ratings, with half, and with none.
    """
    later = pl.int_range(pl.len()).over("user") % 2 == 1
    whole, half, none = (
        nextpour.train(pl.concat([others, part]), **options)
        for part in (own, own.filter(~later), own.clear())
    )
    asked = {"among": among, "at": AT, "top": None, "by": "rating"}
    everyone = whole.recommend(everyone=True, **asked)
    found = []
    for (user,), rows in own.group_by("user", maintain_order=True):
        table = whole.recommend(user, **asked).select("beer", "style", trained="predicted")
        added = _as_history(rows.filter(later)) if rows.height > 1 else None
        ways = (
            none.recommend(history=_as_history(rows), scale=none.scale.high, **asked),
            half.recommend(user, history=added, **asked),
            whole.predict(table.select("beer", user=pl.lit(user), time=AT)),
            everyone.filter(user=user),
        )
        for name, way in zip(WAYS, ways, strict=True):
            table = table.join(way.select("beer", pl.col("predicted").alias(name)), "beer")
        found.append(table.with_columns(user=pl.lit(user)))
    return pl.concat(found)


def differences(found):
    """For each user, the root mean square difference of each way from `--user`."""
    return found.group_by("user").agg((pl.col(WAYS) - pl.col("trained")).pow(2).mean().sqrt())


def smallest_gap(found, planted):
    """Of any planted user by any way, between their loved style and their hated one."""
    styles = planted.select("user", "style", loved=pl.col("rating") == 5).unique()
    ways = pl.col("trained", *WAYS)
    gaps = ways.filter("loved").mean() - ways.filter(~pl.col("loved")).mean()
    by_user = found.join(styles, ["user", "style"]).group_by("user").agg(gaps)
    return by_user.select(pl.min_horizontal(ways).min()).item()


def agreement(share):
    def rows(name):
        ratings = _split(name, share)[0]
        real = _some_users(ratings, USERS)
        others = ratings.join(real, "user", "anti")
        beers = others.filter(pl.len().over("beer") >= 5).unique("beer", maintain_order=True)
        planted = planted_users(ratings, beers)
        among = beers["beer"].sample(BEERS, seed=0).cast(pl.String).to_list()
        found = answers(others, pl.concat([real, planted]), among)
        apart, is_planted = differences(found), pl.col("user").str.starts_with("planted")
        for label, users in ("real", ~is_planted), ("planted", is_planted):
            own = apart.filter(users)
            figures = [f"{own[w].pow(2).mean() ** 0.5:.3f} ({own[w].max():.3f})" for w in WAYS]
            gap = f"{smallest_gap(found, planted):.2f}" if label == "planted" else ""
            yield f"`{name}`, {own.height} {label} users", *figures, gap

    header = ["Ratings and users", *WAYS, "Smallest gap between loved and hated styles"]
    print_table(header, (row for name in SETS for row in rows(name)))


def accuracy(share):
    """Users left out of training and given by their history, beside training with them."""

    def row(name):
        ratings, test = _split(name, share)
        test = _some_users(test.join(ratings, "user", "semi"), 5 * USERS)
        others = ratings.join(test, "user", "anti")
        test = test.join(others, "beer", "semi").sort("user")
        whole, none = nextpour.train(ratings), nextpour.train(others)
        by_history = []
        for (user,), rows in test.group_by("user", maintain_order=True):
            drinker = nextpour.learn(whole.history_of(user), model=none)
            by_history += _predicted(drinker, whole, rows).tolist()
        trained, given = (
            np.sqrt(np.mean((predicted - test["rating"].to_numpy()) ** 2))
            for predicted in (whole.predict(test)["predicted"].to_numpy(), by_history)
        )
        errors = f"{trained:.4f}", f"{given:.4f}", f"{given / trained - 1:+.2%}"
        return f"`{name}`", f"{test.height:,}", *errors

    header = ["Ratings", "Test rows", "RMSE, trained", "RMSE, by history", "Difference"]
    print_table(header, map(row, SETS))


def _predicted(drinker, model, rows):
    drinks = drinks_of(model.catalogue.beers[model.catalogue.positions(rows["beer"])])
    times = rows["time"].to_list() if "time" in rows.columns else [AT] * rows.height
    return predict_drinks(drinker, drinks, times).mean


PARTS = agreement, accuracy
