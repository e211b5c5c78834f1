"""The papers' algorithms: accuracy, speed beside the peers, threads and growth."""

import os
import sys
import tracemalloc
from functools import cache, partial

import numpy as np
import polars as pl

import nextpour
from benchmarks.harness import best_of, print_table, real_data
from benchmarks.peers.handoff import real_split, run_peer
from nextpour.models.catalogue import Catalogue
from nextpour.models.data import Query
from nextpour.models.fitting import make_dataset
from nextpour.models.registry import make_options, scorer_type
from nextpour.reading.ratings import read_ratings

ALGORITHMS = ["mean", "offsets", "user-knn", "item-knn", "pearson", "temporal"]
TIMED = ["snap-timed", "beeradvocate-text", "ratebeer-timed"]
SPLITS = [("snap-1m", "random")] + [(name, kind) for name in TIMED for kind in ("random", "future")]
FULL_SHAPE = 1_600_000, 33_000, 66_000  # the papers' ratings, users and beers
FIRST_PAPER_SHAPE = 350_000, 22_374, 19_334  # Xydes's training part

# The peers fit ratings alone.
ours = partial(run_peer, "run_nextpour", python=sys.executable, choice=False)


def accuracy(share):
    def row(name, kind, preset):
        rows = pl.read_parquet(real_data() / "reviews" / f"{name}.parquet")
        rows = rows.sample(fraction=share, seed=0) if share < 1 else rows
        table = nextpour.evaluate(rows, ALGORITHMS, split=f"column:test_{kind}", preset=preset)
        return f"`{name}`, {kind}", *(f"{rmse:.4f}" for rmse in table["rmse"])

    for preset, label in (None, "default options"), ("paper", "`--preset paper`"):
        header = [f"Ratings and split, with {label}", *(f"`{name}`" for name in ALGORITHMS)]
        print_table(header, (row(*split, preset) for split in SPLITS))


def _race(name, share, runners):
    """The first runner is ours."""
    train, test = (part.sample(fraction=share, seed=0) for part in real_split(name))

    def rows():
        first = None
        for label, run in runners.items():
            result = run(train, test)
            first = first or result
            times = f"{result.fit_seconds:.2f}", f"{result.predict_seconds:.2f}"
            ratio = f"{result.seconds / first.seconds:.1f}"
            yield label, f"{result.rmse:.4f}", *times, ratio, f"{result.megabytes:,.0f}"

    print_table(
        [
            f"Model, on `{name}`",
            "Test RMSE",
            "Seconds to fit",
            "Seconds to predict",
            "Time as a multiple of ours",
            "Peak memory, MB",
        ],
        rows(),
    )


def knn(share):
    """Surprise's user kNN is left out: it needs several dense arrays of 7 GB."""
    lenskit = partial(run_peer, "run_lenskit", max_nbrs=40)
    similarity = {"name": "pearson_baseline", "user_based": False}
    item = {
        "item-knn": partial(ours, algorithm="item-knn"),
        "LensKit item kNN": partial(lenskit, model="ItemKNNScorer"),
        "LensKit item kNN, one worker": partial(lenskit, model="ItemKNNScorer", workers=1),
        "Surprise item KNNBaseline": partial(
            run_peer, "run_surprise", model="KNNBaseline", sim_options=similarity
        ),
    }
    _race("snap-1m", share, item)
    user = {
        "user-knn": partial(ours, algorithm="user-knn"),
        "LensKit user kNN": partial(lenskit, model="UserKNNScorer"),
    }
    _race("snap-1m", share, user)


def temporal(share):
    runners = {
        "temporal, paper": partial(ours, algorithm="temporal", preset="paper"),
        "NumPy under SciPy's L-BFGS": partial(run_peer, "run_numpy_temporal"),
        "temporal": partial(ours, algorithm="temporal"),
        "LensKit BiasedMF": partial(run_peer, "run_lenskit", model="BiasedMFScorer"),
    }
    _race("ratebeer-timed", share, runners)
    data = _synthetic(FIRST_PAPER_SHAPE, share)
    few, many = (
        best_of(2, _fitter("temporal", data, "paper", iterations=count, tolerance=0))
        for count in (5, 35)
    )
    print(f"\nOne iteration on {len(data):,} synthetic ratings: {(many - few) / 30 * 1e3:.1f} ms")


@cache
def _synthetic(shape, share):
    count, users, beers = (round(size * share) for size in shape)
    ratings = read_ratings(nextpour.synthesize(count, users=users, beers=beers))
    return make_dataset(ratings.rows, Catalogue.of(ratings.beers, None), ratings.scale)[0]


def _fitter(algorithm, data, preset=None, **settings):
    return partial(scorer_type(algorithm).fit, data, make_options(algorithm, preset, settings), 0)


def _job(algorithm, data):
    """Fitting, and for the kNNs, which put work off until then, predicting a fifth as many rows."""
    fit = _fitter(algorithm, data)
    if not algorithm.endswith("knn"):
        return fit
    user, beer = data.user[::5], np.random.default_rng(0).permutation(data.beer[::5])
    query = Query(user, beer, np.full(len(user), np.nan), data.traits.take(beer))
    return lambda: fit().predict(query)


def _measured(algorithm):
    """The algorithm's job on some data, with its kernels loaded, and how often to time it."""
    _job(algorithm, _synthetic(FULL_SHAPE, 0.001))()
    return partial(_job, algorithm), 5 if algorithm == "offsets" else 1


def threads(share):
    def row(algorithm):
        job, repeats = _measured(algorithm)
        seconds = []
        for count in "1", "2":
            os.environ["NEXTPOUR_THREADS"] = count
            seconds.append(best_of(repeats, job(_synthetic(FULL_SHAPE, share))))
        del os.environ["NEXTPOUR_THREADS"]
        return algorithm, *(f"{s:.3f}" for s in seconds), f"{seconds[0] / seconds[1]:.2f}"

    header = ["Algorithm", "Seconds on one thread", "Seconds on two threads", "Speed-up"]
    print_table(header, map(row, ["offsets", "temporal", "item-knn", "user-knn"]))


def growth(share):
    """Ten times the ratings, users and beers: from the papers' shape, or for kNNs up to it."""

    def row(algorithm, small):
        job, repeats = _measured(algorithm)
        seconds, megabytes = [], []
        for size in small * share, small * share * 10:
            work = job(_synthetic(FULL_SHAPE, size))
            tracemalloc.start()
            seconds.append(best_of(repeats, work))
            megabytes.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        count = round(FULL_SHAPE[0] * small * share)
        return (
            algorithm,
            f"{count:,}",
            *_with_ratio(seconds, ".2f"),
            *_with_ratio(megabytes, ",.0f"),
        )

    header = [
        "Algorithm",
        "Ratings",
        "Seconds",
        "Seconds at ten times the size",
        "Growth in time",
        "Memory, MB",
        "Memory at ten times the size, MB",
        "Growth in memory",
    ]
    sizes = {"offsets": 1, "temporal": 1, "item-knn": 0.1, "user-knn": 0.1}
    print_table(header, (row(*entry) for entry in sizes.items()))


def _with_ratio(pair, spec):
    return *(format(value, spec) for value in pair), f"{pair[1] / pair[0]:.1f}"


PARTS = accuracy, knn, temporal, threads, growth
