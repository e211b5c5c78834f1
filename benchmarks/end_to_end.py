"""Every feature, through the command line and through Python, at three sizes.

To time only some features, and write nothing: python -m benchmarks.end_to_end full --only pick
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import nextpour
from benchmarks.harness import NEXTPOUR, best_of, print_table, run_process
from benchmarks.sites import SEED, SIZES, SyntheticSite, site_of
from nextpour.models.registry import ALGORITHMS
from nextpour.output import write_table
from nextpour.synthetic import synthesize_parts

REVIEWS = {"small": 2_000, "full": 160_000, "tenfold": 1_600_000}
CHECK_INS = {"small": 30, "full": 3_000, "tenfold": 30_000}
LINEAR = ("bayes", "temporal", "offsets", "mean")


@dataclass(frozen=True)
class Feature:
    name: str
    words: list[object] | None  # of the command
    call: Callable[[], object]
    needs: Callable[[], object] = lambda: None  # done beforehand, and not timed


def model_features(site: SyntheticSite, size: str, algorithm: str) -> Iterator[Feature]:
    folder, ratings, menu, history = (
        site.folder,
        site.ratings,
        site.menu,
        site.history(CHECK_INS[size]),
    )
    pairs, path, out = folder / "pairs.parquet", folder / algorithm, folder / "out.parquet"
    user, beer = site.sample["user"][0], site.sample["beer"][0]

    def train() -> None:
        nextpour.train(ratings, algorithm).save(path)

    @cache
    def model() -> nextpour.Model:
        if not path.exists():
            train()
        return nextpour.load(path)

    def feature(name: str, words: list[object] | None, call: Callable[[], object]) -> Feature:
        return Feature(f"{algorithm}: {name}", words, call, model)

    yield Feature(
        f"{algorithm}: train", ["train", ratings, "-o", path, "--algorithm", algorithm], train
    )
    yield feature("load", None, lambda: nextpour.load(path))
    yield feature("predict", ["predict", path, pairs, "-o", out], lambda: model().predict(pairs))
    yield feature(
        "recommend to one", ["recommend", path, "--user", user], lambda: model().recommend(user)
    )
    yield feature(
        "recommend to everyone",
        ["recommend", path, "--everyone", "-o", out],
        lambda: model().recommend(everyone=True),
    )
    yield feature("similar beers", ["similar", path, "--beer", beer], lambda: model().similar(beer))
    if algorithm == "bayes":
        yield feature(
            "similar users", ["similar", path, "--user", user], lambda: model().similar(user=user)
        )
        yield feature(
            "pick with it",
            ["pick", menu, "--history", history, "--model", path],
            lambda: nextpour.pick(menu, history, model()),
        )


def features(size: str, share: float) -> Iterator[Feature]:
    site = site_of(size, share)
    ratings, menu, history = site.ratings, site.menu, site.history(CHECK_INS[size])
    reviews, page = site.folder / "reviews.parquet", site.folder / "report.html"
    site.sample.select("user", "beer", "time").write_parquet(site.folder / "pairs.parquet")

    yield Feature(
        "pick", ["pick", menu, "--history", history], partial(nextpour.pick, menu, history)
    )
    yield Feature("taste", ["taste", history], partial(nextpour.taste, history))
    yield Feature("inspect", ["inspect", ratings], partial(nextpour.inspect, ratings))
    for algorithm in LINEAR if size == "tenfold" else ALGORITHMS:
        yield from model_features(site, size, algorithm)
    yield Feature(
        "evaluate offsets",
        ["evaluate", ratings, "--algorithm", "offsets"],
        partial(nextpour.evaluate, ratings, algorithm="offsets"),
    )
    yield Feature(
        "tune offsets",
        ["tune", ratings, "--algorithm", "offsets", "--grid", "user_damping=2,10"],
        partial(nextpour.tune, ratings, algorithm="offsets", grid={"user_damping": [2, 10]}),
    )
    yield Feature(
        "flavours",
        ["flavours", reviews],
        partial(nextpour.flavours, reviews),
        lambda: write_table(
            synthesize_parts(round(REVIEWS[size] * share), seed=SEED, text=True), reviews
        ),
    )
    if size == "small":
        yield Feature(
            "report", ["report", ratings, "-o", page], partial(nextpour.report, ratings, page)
        )


def chosen(size: str, share: float, only: Sequence[str]) -> Iterator[Feature]:
    for feature in features(size, share):
        if not only or any(word in feature.name for word in only):
            feature.needs()
            yield feature


def measure(feature: Feature) -> list[str]:
    run = run_process([*NEXTPOUR, *feature.words]) if feature.words else None
    command = [f"{run.seconds:.2f}", f"{run.megabytes:,.0f}"] if run else ["", ""]
    if run and run.seconds > 10:
        return [feature.name, *command, ""]
    seconds = best_of(1, feature.call)
    if seconds < 3:  # again, now that the model has built its indexes
        seconds = best_of(1, feature.call)
    return [feature.name, *command, f"{seconds:.3f}".replace("0.000", "<0.001")]


def print_times(size: str, share: float = 1, only: Sequence[str] = ()) -> None:
    for feature in chosen("small", 0.1, only):  # compiles the kernels
        if feature.name != "report":
            feature.call()
    header = ["Feature", "Seconds for the command", "Its peak memory, MB", "Seconds in Python"]
    print_table(header, map(measure, chosen(size, share, only)))


def small(share: float) -> None:
    print(f"`--help` takes {run_process([*NEXTPOUR, '--help'], repeats=5).seconds:.2f} s.")
    print_times("small", share)


def full(share: float) -> None:
    print_times("full", share)


def tenfold(share: float) -> None:
    print_times("tenfold", share)


PARTS = small, full, tenfold

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("--only", nargs="+", default=[], help="features whose names hold these")
    print_times(**vars(parser.parse_args()))
