"""Users left out of training and given by their history, beside training with them."""

import argparse

import numpy as np
import polars as pl

import nextpour
from benchmarks.harness import print_table, real_data
from nextpour.beer.matching import drinks_of
from nextpour.drinker.learning import learn
from nextpour.drinker.shelf import shelve
from nextpour.reading.times import to_days

SETS = ("snap-1m", "beeradvocate-text", "ratebeer-timed")
LEFT_OUT = 1000


def newcomers(rows: pl.DataFrame) -> pl.DataFrame:
    """The test rows of some users who have training rows too."""
    both = rows.group_by("user").agg(pl.col("test_random").n_unique()).filter(test_random=2)
    chosen = both.sort("user").sample(LEFT_OUT, seed=0)
    return rows.filter("test_random").join(chosen, "user", "semi").sort("user")


def by_history(test: pl.DataFrame, knowing: nextpour.Model, stranger: nextpour.Model) -> np.ndarray:
    """What `stranger` predicts from the histories that only `knowing` was trained on."""
    predicted = []
    for (user,), rows in test.group_by("user", maintain_order=True):
        drinker = learn(knowing.history_of(user), model=stranger)
        beers = knowing.catalogue.beers[knowing.catalogue.positions(rows["beer"])]
        shelf = shelve(drinks_of(beers), None, stranger)
        days = to_days(rows["time"]) if "time" in rows.columns else np.full(rows.height, np.nan)
        predicted += drinker.palate.forecast(shelf, days).mean.tolist()
    return np.array(predicted) * stranger.scale.high / 5


def compare(name: str, sweeps: int) -> list[str]:
    rows = pl.read_parquet(real_data() / "reviews" / f"{name}.parquet").drop("text", strict=False)
    training = rows.filter(~pl.col("test_random"))
    test = newcomers(rows).join(training, "beer", "semi", maintain_order="left")
    knowing = nextpour.train(training, sweeps=sweeps)
    stranger = nextpour.train(training.join(test, "user", "anti"), sweeps=sweeps)
    trained, given = (
        np.sqrt(np.mean((predicted - test["rating"].to_numpy()) ** 2))
        for predicted in (
            knowing.predict(test)["predicted"].to_numpy(),
            by_history(test, knowing, stranger),
        )
    )
    return [
        name,
        f"{test.height:,}",
        f"{trained:.4f}",
        f"{given:.4f}",
        f"{given / trained - 1:+.2%}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--sweeps", type=int, default=100)
    arguments = parser.parse_args()
    print_table(
        ["Set", "Test rows", "RMSE, trained", "RMSE, by history", "Difference"],
        (compare(name, arguments.sweeps) for name in arguments.sets),
    )
