"""Keep a sample of the present model format for the tests: python -m scripts.freeze_models"""

from pathlib import Path

import polars as pl

import nextpour
from nextpour.models.file import FORMAT_VERSION
from nextpour.models.registry import ALGORITHMS

FOLDER = Path(__file__).parent.parent / "tests" / "models" / "released" / f"v{FORMAT_VERSION}"


def main() -> None:
    FOLDER.mkdir(parents=True)  # fails if this version is already kept
    ratings = nextpour.synthesize(300, users=15, beers=30, text=True)
    pairs = ratings.sample(10, seed=0).drop("rating", "text")
    pairs = pl.concat(
        [
            pairs,
            pairs.with_columns(beer=pairs["beer"].reverse()),
            pairs.head(2).with_columns(user=pl.lit("stranger")),
            pairs.head(2).with_columns(beer=pl.lit("novelty")),
        ]
    )
    unrated = nextpour.synthesize(60, users=20, beers=30, seed=1).select("user", "beer", "time")
    ratings, predictions, lists = pl.concat([ratings, unrated], how="diagonal"), [], []
    for algorithm in ALGORITHMS:
        model = nextpour.train(ratings, algorithm, text=algorithm == "bayes")
        model.save(FOLDER / f"{algorithm}.model")
        predictions.append(model.predict(pairs).with_columns(algorithm=pl.lit(algorithm)))
        own = model.recommend(everyone=True, at="2020-01-01", top=3, repeats=True)
        lists.append(own.select("user", "position", "beer", algorithm=pl.lit(algorithm)))
    pl.concat(lists).write_parquet(FOLDER / "lists.parquet")
    pl.concat(predictions, how="diagonal").write_parquet(FOLDER / "predictions.parquet")


if __name__ == "__main__":
    main()
