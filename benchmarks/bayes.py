"""The default algorithm: accuracy, speed beside the peers, threads, compilation and flavour."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import nextpour
from benchmarks.harness import NEXTPOUR, best_of, print_table, real_data, run_process
from benchmarks.peers.handoff import real_split, run_peer
from nextpour.models.bayes import Bayes
from nextpour.models.bayes.terms import BayesOptions
from nextpour.models.file import model_size

PLOT = Path("docs/images/bayes-peers.png")
FULL_SIZE = 1_600_000  # ratings, as in the papers
SWEEPS = 2, 4, 12, 30, 100
TIMED = "snap-timed", "beeradvocate-text", "ratebeer-timed"
SPLITS = [("snap-1m", "random"), *((name, kind) for name in TIMED for kind in ("random", "future"))]

BEST_PEER = "myFM, features, rank 8"
_myfm, _lenskit = partial(run_peer, "run_myfm"), partial(run_peer, "run_lenskit")
_surprise = partial(run_peer, "run_surprise")
PEERS = {
    "cmfrec": partial(run_peer, "run_cmfrec", factors=20, penalty=20, bias_penalty=5),
    "myFM, ids, rank 2": partial(_myfm, rank=2, iterations=30, features=False),
    "myFM, features, rank 2": partial(_myfm, rank=2, iterations=60, features=True),
    BEST_PEER: partial(_myfm, rank=8, iterations=50, features=True),
    "LensKit BiasedMF": partial(_lenskit, model="BiasedMFScorer"),
    "Surprise SVD": partial(
        _surprise, model="SVD", n_factors=20, n_epochs=40, reg_all=0.05, init_std_dev=0.02
    ),
}


def scores(model, test):
    """RMSE, and the share of ratings inside their intervals."""
    found, truth = model.predict(test.drop("rating", "text", strict=False)), test["rating"]
    inside = truth.is_between(found["low"], found["high"])
    return np.sqrt(((found["predicted"] - truth) ** 2).mean()), inside.mean()


def _split(name, kind, share):
    parts = real_split(name, kind)
    return parts if share == 1 else [part.sample(fraction=share, seed=0) for part in parts]


def accuracy(share):
    def row(name, kind):
        train, test = _split(name, kind, share)
        model = nextpour.train(train, text=False)
        rmse, covered = scores(model, test)
        return (
            f"`{name}`, {kind}",
            f"{rmse:.4f}",
            f"{covered:.1%}",
            f"{model_size(model) / 1e6:.1f}",
        )

    header = ["Ratings and split", "Test RMSE", "Ratings inside the 80% interval", "File size, MB"]
    print_table(header, (row(*split) for split in SPLITS))


def default(share):
    """Beside the most accurate of the peers."""
    train, test = _split("snap-1m", "random", share)
    ours = partial(run_peer, "run_nextpour", train, test, sys.executable)
    results = {
        "Default `train`, with the model of choice": ours(),
        "`bayes` alone": ours(choice=False),
        "`bayes` alone, 4 sweeps": ours(choice=False, sweeps=4),
        BEST_PEER: PEERS[BEST_PEER](train, test),
    }

    def row(label, result):
        sooner = results[BEST_PEER].fit_seconds / result.fit_seconds
        return label, f"{result.rmse:.4f}", f"{result.fit_seconds:.2f}", f"{sooner:.1f}"

    header = ["Model", "Test RMSE", "Seconds to fit", "Times as fast as myFM"]
    print_table(header, (row(*pair) for pair in results.items()))


def _train_command(count):
    """On synthetic ratings with times. Users and beers grow with them."""
    with tempfile.TemporaryDirectory() as folder:
        ratings = Path(folder, "ratings.parquet")
        command = [*NEXTPOUR, "train", ratings, "-o", Path(folder, "model")]
        for size in 20_000, count:  # the first compiles the kernels
            run_process([*NEXTPOUR, "synthesize", size, "--seed", 77, "-o", ratings])
            run = run_process(command)
    return run


def tenfold(share):
    count = round(FULL_SIZE * share)
    runs = {size: _train_command(size) for size in (count, 10 * count)}

    def row(size, run):
        ratio = run.seconds / runs[count].seconds
        return f"{size:,}", f"{run.seconds:.1f}", f"{ratio:.1f}", f"{run.megabytes:,.0f}"

    header = ["Ratings", "Seconds for default `train`", "Times as long", "Peak memory, MB"]
    print_table(header, (row(*pair) for pair in runs.items()))


def peers(share):
    train, test = _split("snap-1m", "random", share)
    ours, theirs = {}, {}

    def figures(result):
        times = f"{result.fit_seconds:.2f}", f"{result.predict_seconds:.2f}"
        return f"{result.rmse:.4f}", *times, f"{result.megabytes:,.0f}"

    def rows():
        for sweeps in SWEEPS:
            settings = {"sweeps": sweeps, "choice": False}
            ours[sweeps] = run_peer("run_nextpour", train, test, sys.executable, **settings)
            yield f"`bayes`, {sweeps} sweeps", *figures(ours[sweeps]), ""
        for label, run in PEERS.items():
            theirs[label] = result = run(train, test)
            matches = (
                f"{result.seconds / own.seconds:.1f} times sooner, in {sweeps} sweeps"
                for sweeps, own in ours.items()
                if own.rmse <= result.rmse
            )
            yield label, *figures(result), next(matches, "never")

    print_table(
        [
            "Model",
            "Test RMSE",
            "Seconds to fit",
            "Seconds to predict",
            "Peak memory, MB",
            "How much sooner `bayes` is as accurate",
        ],
        rows(),
    )
    _plot(ours, theirs, PLOT if share == 1 else Path(tempfile.gettempdir(), PLOT.name))


def _plot(ours, theirs, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(
        *zip(*((r.seconds, r.rmse) for r in ours.values()), strict=True), "o-", color="#b45309"
    )
    axes.plot(*zip(*((r.seconds, r.rmse) for r in theirs.values()), strict=True), "s", color="gray")
    labelled = {f"bayes, {sweeps} sweeps": result for sweeps, result in ours.items()} | theirs
    for label, result in labelled.items():
        place = result.seconds, result.rmse
        axes.annotate(label, place, (6, 4), textcoords="offset points", fontsize=8)
    axes.set(xscale="log", xlabel="Seconds to fit and predict", ylabel="Test RMSE on snap-1m")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.2, 0.08)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)
    print(f"\n![RMSE against time, for bayes and its peers](images/{path.name})")


def threads(share):
    """The two take turns, and each has its best of five: one run's ratio can be a tenth out."""

    def fit(data, count):
        with patch.dict(os.environ, NEXTPOUR_THREADS=count):
            return best_of(1, partial(Bayes.fit, data, BayesOptions(), 0))

    def row(label, ratings):
        data = nextpour.train(ratings, "mean").data
        one, two = np.min([[fit(data, count) for count in "12"] for _ in range(5)], axis=0)
        return label, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"

    def rows():
        yield row("`snap-1m`", _split("snap-1m", "random", share)[0])
        count = round(FULL_SIZE * share)
        yield row(f"{count:,} synthetic, with times", nextpour.synthesize(count))

    nextpour.train(nextpour.synthesize(200), sweeps=3)  # loads the kernels
    print_table(["Ratings", "Seconds on one thread", "Seconds on two threads", "Speed-up"], rows())


def first_run(_):
    with tempfile.TemporaryDirectory() as folder:
        ratings = Path(folder, "ratings.parquet")
        nextpour.synthesize(2000).write_parquet(ratings)
        command = [*NEXTPOUR, "train", ratings, "-o", Path(folder, "model"), "--preset", "quick"]
        cold, warm = (run_process(command, NUMBA_CACHE_DIR=folder).seconds for _ in range(2))
    print(f"\nCompiling adds {cold - warm:.1f} s to the first run.")


def flavour(share):
    """On rows in neither test part, since the default was chosen by this."""
    rows = pl.read_parquet(real_data() / "reviews" / "beeradvocate-text.parquet")
    rows = rows.filter(~pl.col("test_random"), ~pl.col("test_future")).sample(
        fraction=share, seed=0
    )
    held_out = {
        "random 15%": np.random.default_rng(0).random(rows.height) < 0.15,
        "latest 20%": (rows["time"] > rows["time"].quantile(0.8)).to_numpy(),
    }

    def row(label, out):
        models = (nextpour.train(rows.filter(~out), text=on, flavour=on) for on in (False, True))
        return label, *(f"{scores(model, rows.filter(out))[0]:.4f}" for model in models)

    print_table(
        ["Rows held out", "RMSE by default", "RMSE with `flavour=true`"],
        (row(*p) for p in held_out.items()),
    )


PARTS = accuracy, default, tenfold, peers, threads, first_run, flavour
