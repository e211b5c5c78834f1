"""Fitting contenders on a split, and what they predict for its held-out rows."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
import polars as pl

from nextpour.cluster.jobs import run_jobs
from nextpour.errors import InputError
from nextpour.evaluation.contenders import Algorithm, Contender, OwnModel, reads_text
from nextpour.evaluation.splits import Split
from nextpour.models.contract import Prediction
from nextpour.models.file import model_size
from nextpour.models.fitting import check_seed, fit
from nextpour.progress import watching
from nextpour.reading.tables import Ratings, Scale, as_written
from nextpour.reading.times import to_days

Cut = Callable[[Ratings, int], Split]  # SplitPlan.for_testing or .for_validation
_WARM_UP_ROWS = 200
_warmed_up: set[str] = set()


@dataclass(frozen=True)
class Job:
    label: str
    contender: Contender
    seed: int  # of the split and of the fit


@dataclass(frozen=True)
class Cost:
    fit_seconds: float
    predict_seconds: float
    model_bytes: int | None = None  # the whole file, which holds the ratings too
    learned_bytes: int | None = None


@dataclass(frozen=True)
class Run:
    """One contender's result on one split.

    `rows` has a row for each held-out rating, in the file's order: `user`, `beer`, any `time`,
    `rating`, `predicted`, `low` and `high` (null without intervals), `unseen_user`, `unseen_beer`.
    """

    label: str
    seed: int
    rows: pl.DataFrame
    scale: Scale
    cost: Cost


def run_all(
    ratings: Ratings, cut: Cut, jobs: Sequence[Job], cluster: str | None = None
) -> list[Run]:
    """Carry out independent jobs, here or on a Ray cluster."""
    for job in jobs:
        check_seed(job.seed)
    return run_jobs(_carry_out, (ratings, cut), jobs, cluster)


def _carry_out(shared: tuple[Ratings, Cut], job: Job) -> Run:
    ratings, cut = shared
    if not reads_text(job.contender):
        ratings = without_text(ratings)
    split = cut(ratings, job.seed)
    if isinstance(job.contender, Algorithm):
        found, cost = _run_ours(job.contender, split, job.seed)
    else:
        found, cost = _run_own(job.contender, split, job.label)
    return Run(job.label, job.seed, _outcomes(split, found), ratings.scale, cost)


def without_text(ratings: Ratings) -> Ratings:
    return replace(ratings, rows=ratings.rows.drop("text", strict=False))


def _run_ours(algorithm: Algorithm, split: Split, seed: int) -> tuple[Prediction, Cost]:
    if algorithm.name not in _warmed_up:
        # Loading kernels takes longer than some fits, and would be charged to whoever came first.
        _warmed_up.add(algorithm.name)
        sample = without_text(replace(split.train, rows=split.train.rows[:_WARM_UP_ROWS]))
        with watching(None):
            _run_ours(algorithm, Split(sample, sample.rows), seed)
    started = perf_counter()
    model = fit(split.train, algorithm.name, algorithm.options, seed)
    fitted, rows = perf_counter(), split.held_out
    user = model.user_positions(split.train.users)[rows["user"].to_numpy()]
    time = to_days(rows["time"]) if "time" in rows.columns else np.nan
    found = model.score(model.query(user, rows["beer"].to_numpy(), time))
    seconds = fitted - started, perf_counter() - fitted
    learned = sum(values.nbytes for values in model.scorer.arrays().values())
    return found, Cost(*seconds, model_size(model), learned)


def _run_own(contender: OwnModel, split: Split, label: str) -> tuple[Prediction, Cost]:
    model = deepcopy(contender)
    train = _spelled_out(split.train.rows, split.train)
    pairs = _spelled_out(split.held_out, split.train).drop("rating")
    started = perf_counter()
    model.fit(train)
    fitted = perf_counter()
    answer = model.predict(pairs)
    cost = Cost(fitted - started, perf_counter() - fitted)
    columns = getattr(answer, "columns", ())
    names = ["predicted", "low", "high"] if {"low", "high"} <= set(columns) else ["predicted"]
    figures = [np.asarray(answer[name] if "predicted" in columns else answer) for name in names]
    for values in figures:
        numbers = values.dtype.kind in "fiu" and np.isfinite(values).all()
        if not numbers or values.shape != (len(pairs),):
            raise InputError(
                f"{label}.predict must give a finite number for each of the {len(pairs):,} pairs, "
                "those of unseen users and beers too."
            )
    scale = split.train.scale
    return Prediction(*(v.astype(float).clip(scale.low, scale.high) for v in figures)), cost


def _spelled_out(rows: pl.DataFrame, ratings: Ratings) -> pl.DataFrame:
    """`rows` with ids and the beers' attributes in place of positions."""
    return (
        rows.select(user=ratings.users.gather(rows["user"]))
        .hstack(ratings.beers[rows["beer"]])
        .hstack(rows.select("^(rating|time|text)$"))
    )


def _outcomes(split: Split, found: Prediction) -> pl.DataFrame:
    rows, train = split.held_out, split.train
    figures = {"predicted": found.mean, "low": found.low, "high": found.high}

    def unseen(side: str, count: int) -> pl.Series:
        seen = np.bincount(train.rows[side].to_numpy(), minlength=count)
        return pl.Series(f"unseen_{side}", seen[rows[side].to_numpy()] == 0)

    return rows.select(
        train.users.gather(rows["user"]).alias("user"),
        train.beers["beer"].gather(rows["beer"]),
        pl.col("^time$"),
        as_written(rows["rating"]),
        *(pl.lit(values, pl.Float64).alias(name) for name, values in figures.items()),
        unseen("user", len(train.users)),
        unseen("beer", len(train.beers)),
    )
