"""`evaluate`, which compares models, and `tune`, which compares one model's options."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import product
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from nextpour.errors import InputError, Option
from nextpour.evaluation import metrics
from nextpour.evaluation.lists import FIGURES
from nextpour.evaluation.runs import (
    Algorithm,
    Entries,
    Entry,
    Job,
    ModelSpec,
    Run,
    reads_text,
    resolve_models,
    run_all,
    with_options,
)
from nextpour.evaluation.splits import SplitPlan
from nextpour.models.fitting import without_constant_ratings
from nextpour.models.registry import ALGORITHMS
from nextpour.output import TABLE_SUFFIXES, StrPath, check_destination, write_table
from nextpour.progress import log_notes
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import DateOrder, Hints, Ratings, Source
from nextpour.reading.values import restore_ids

DEFAULT_K, DEFAULT_TOP = 5, 10  # of precision, and of a list
# Xydes searched each apart, for `temporal`, and gave the first two 30 iterations a point.
PAPER_GRIDS: Mapping[str, tuple[float, ...]] = {
    "beta": (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0),  # the text gives no values for this
    "penalty": (0.1, 1, 10, 100, 1000),
    "factors": (10, 20, 50, 100, 200),
}


def evaluate(
    ratings: Source | Ratings,
    algorithm: Entries = ALGORITHMS,
    *,
    split: str = "random",
    folds: int | None = None,
    repeats: int = 1,
    output: StrPath | None = None,
    preset: str | None = None,
    test_size: float = 0.2,
    validation_size: float = 0.0,
    first: int | None = None,
    min_beer_ratings: int = 1,
    min_user_ratings: int = 1,
    k: int | None = None,
    seed: int = 0,
    beers: Source | None = None,
    text: bool = True,
    cluster: str | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> pl.DataFrame:
    """Fit each algorithm on one part of `ratings`, judge it on another, and give a row for each.

    `algorithm` takes names and objects with `fit` and `predict`: one, a list, or a mapping from
    labels. Further keywords are options, for the named algorithms that have them. Each repeat
    takes the next seed, and with `folds` every rating is held out once in each. `output` gets every
    held-out row's predictions. Precision is at 5 and lists hold 10, unless `k` sets both. Rows
    with no ratings at all give one row, `choice`, which judges lists alone.
    """
    if repeats < 1 or (k is not None and k < 1):
        raise InputError(f"repeats is {repeats} and k is {k}. Give 1 or more for each.")
    if output is not None:
        inputs = [source for source in (ratings, beers) if isinstance(source, str | PathLike)]
        check_destination(output, TABLE_SUFFIXES, sparing=inputs)
    plan = SplitPlan(
        split, test_size, validation_size, first, min_beer_ratings, min_user_ratings, folds
    )
    models = resolve_models(algorithm, preset, settings)
    hints = Hints(column, scale, dates, encoding)
    read = _read(ratings, hints, beers, text and any(map(reads_text, models.values())), plan)
    if not read.rows["rating"].count():
        models = {"choice": Algorithm.of("mean")}
    seeds = range(seed, seed + repeats)
    jobs = [
        Job(label, model, *turn, k or DEFAULT_TOP)
        for label, model in models.items()
        for turn in product(seeds, range(plan.fold_count))
    ]
    runs = run_all(read, plan.for_testing, jobs, cluster)
    log_notes(runs[0].notes)
    if output is not None:
        parts = (_labelled_rows(*done, plan) for done in zip(jobs, runs, strict=True))
        write_table((restore_ids(part, read.id_types) for part in parts), output, private=True)
    return comparison(runs, k or DEFAULT_K)


def _read(
    source: Source | Ratings, hints: Hints, beers: Source | None, text: bool, plan: SplitPlan
) -> Ratings:
    ratings = read_ratings(source, hints, beers=beers, text=text, unrated=True, keep=plan.marked_by)
    known = source.report.notes if isinstance(source, Ratings) else ()
    log_notes(ratings.report.notes[len(known) :])
    ratings = without_constant_ratings(ratings)
    if "rating" in ratings.rows and ratings.rows["rating"].drop_nulls().n_unique() > 1:
        return ratings
    return replace(ratings, rows=ratings.rows.with_columns(rating=pl.lit(None, pl.Float32)))


def comparison(runs: Sequence[Run], k: int = DEFAULT_K) -> pl.DataFrame:
    """A row of figures for each label, averaged over its runs."""
    rows = [
        {"algorithm": run.label, "test_rows": len(run.rows)}
        | metrics.errors(run)
        | metrics.ranking(run, k)
        | dict(run.lists)
        | {"coverage": metrics.coverage(run)}
        | metrics.errors_apart(run)
        | asdict(run.cost)
        for run in runs
    ]
    table = pl.DataFrame(rows, infer_schema_length=None)
    return (
        table.with_columns(pl.exclude("algorithm").cast(pl.Float64))
        .group_by("algorithm", maintain_order=True)
        .agg(pl.all().mean(), rmse_sd=pl.col("rmse").std())
        .with_columns(pl.col("^.*_(rows|bytes|users)$").round().cast(pl.Int64))
    )


def with_most_popular(table: pl.DataFrame) -> pl.DataFrame:
    """A comparison with the baseline of its lists as a last row, for showing."""
    baseline = table[:1].select(
        algorithm=pl.lit("most popular"), **{name: f"popular_{name}" for name in FIGURES}
    )
    return pl.concat([table, baseline], how="diagonal")


def _labelled_rows(job: Job, run: Run, plan: SplitPlan) -> pl.DataFrame:
    numbers = {"seed": job.seed} | ({"fold": job.fold + 1} if plan.fold_count > 1 else {})
    return run.rows.select(
        pl.lit(job.label).alias("algorithm"),
        *(pl.lit(number, pl.Int64).alias(name) for name, number in numbers.items()),
        pl.all(),
    )


def tune(
    ratings: Source | Ratings,
    algorithm: Entry,
    grid: Mapping[str, Iterable[Any]],
    *,
    split: str = "random",
    folds: int | None = None,
    preset: str | None = None,
    test_size: float = 0.2,
    validation_size: float = 0.15,
    first: int | None = None,
    min_beer_ratings: int = 1,
    min_user_ratings: int = 1,
    seed: int = 0,
    beers: Source | None = None,
    text: bool = True,
    cluster: str | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> pl.DataFrame:
    """Try every combination in `grid`, and give a row for each, the best first.

    `algorithm` is a name, or your own model: a class or function that takes the options as
    keywords, or an object that has them as attributes. Further keywords are options that hold for
    the whole grid. The rows that `evaluate` would test on, with the same split and seed, are set
    aside unread; with `folds`, the rest are cross-validated.
    """
    plan = SplitPlan(
        split, test_size, validation_size, first, min_beer_ratings, min_user_ratings, folds
    )
    axes = {key.replace("-", "_"): _values(values) for key, values in grid.items()}
    if not axes or not all(axes.values()):
        raise InputError(
            "The grid is empty.",
            "Give an option and its values, as in {option}.",
            Option("grid", {"factors": "2,4,8"}),
        )
    points = [dict(zip(axes, point, strict=True)) for point in product(*axes.values())]
    models = [with_options(algorithm, preset, settings | point) for point in points]
    hints = Hints(column, scale, dates, encoding)
    read = _read(ratings, hints, beers, text and any(map(reads_text, models)), plan)
    if not read.rows["rating"].count():
        raise InputError(f"{read.report.label} has no ratings, so there is nothing to tune.")
    label = algorithm if isinstance(algorithm, str) else type(models[0]).__name__
    count = plan.fold_count
    jobs = [Job(label, model, seed, fold) for model in models for fold in range(count)]
    runs = run_all(read, plan.for_validation, jobs, cluster)
    log_notes(runs[0].notes)
    figures = pl.DataFrame(
        [metrics.errors(run) | {"fit_seconds": run.cost.fit_seconds} for run in runs],
        infer_schema_length=None,
    )
    means = pl.concat(folded.mean() for folded in figures.cast(pl.Float64).iter_slices(count))
    shown = [_as_shown(*pair) for pair in zip(models, points, strict=True)]
    options = pl.DataFrame({key: [point[key] for point in shown] for key in axes}, strict=False)
    return options.hstack(means).sort("rmse", maintain_order=True)


def _as_shown(model: ModelSpec, point: Mapping[str, Any]) -> Mapping[str, Any]:
    """A point's options as cells of a table."""
    if isinstance(model, Algorithm):
        return model.options.model_dump(mode="json")
    return {k: v if v is None or np.isscalar(v) else repr(v) for k, v in point.items()}


def _values(given: Any) -> list[Any]:
    """A list, from a list, from text such as '1,2', or from one value."""
    if isinstance(given, str):
        return [value.strip() for value in given.split(",") if value.strip()]
    return list(given) if isinstance(given, Iterable) else [given]
