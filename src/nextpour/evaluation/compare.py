"""`evaluate`: several models in one table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from typing import Any

import polars as pl

from nextpour.errors import InputError
from nextpour.evaluation import metrics
from nextpour.evaluation.contenders import Entries, line_up, reads_text
from nextpour.evaluation.runs import Job, Run, run_all
from nextpour.evaluation.splits import SplitPlan
from nextpour.models.registry import ALGORITHMS
from nextpour.output import TABLE_SUFFIXES, StrPath, check_destination, write_table
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import DateOrder, Hints, Ratings, Source

DEFAULT_K = 5


def evaluate(
    ratings: Source | Ratings,
    algorithm: Entries = ALGORITHMS,
    *,
    split: str = "random",
    repeats: int = 1,
    output: StrPath | None = None,
    preset: str | None = None,
    test_size: float = 0.2,
    validation_size: float = 0.0,
    first: int | None = None,
    min_beer_ratings: int = 1,
    min_user_ratings: int = 1,
    k: int = DEFAULT_K,
    seed: int = 0,
    beers: Source | None = None,
    text: bool = True,
    cluster: str | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    **settings: Any,
) -> pl.DataFrame:
    """Fit each algorithm on one part of `ratings`, judge it on another, and give a row for each.

    `algorithm` takes names and objects with `fit` and `predict`: one, a list, or a mapping from
    labels. Further keywords are options, for the named algorithms that have them. Each repeat
    takes the next seed. `output` gets every held-out row's predictions.
    """
    if min(repeats, k) < 1:
        raise InputError(f"repeats is {repeats} and k is {k}. Give 1 or more for each.")
    if output is not None:
        inputs = [source for source in (ratings, beers) if isinstance(source, str | PathLike)]
        check_destination(output, TABLE_SUFFIXES, sparing=inputs)
    plan = SplitPlan(split, test_size, validation_size, first, min_beer_ratings, min_user_ratings)
    contenders = line_up(algorithm, preset, settings)
    text = text and any(map(reads_text, contenders.values()))
    hints = Hints(column, scale, dates)
    read = read_ratings(ratings, hints, beers=beers, text=text, keep=plan.marked_by)
    jobs = [Job(*entry, seed + repeat) for entry in contenders.items() for repeat in range(repeats)]
    runs = run_all(read, plan.for_testing, jobs, cluster)
    if output is not None:
        write_table(map(_labelled_rows, runs), output)
    return comparison(runs, k)


def comparison(runs: Sequence[Run], k: int = DEFAULT_K) -> pl.DataFrame:
    """A row of figures for each label, averaged over its runs."""
    rows = [
        {"algorithm": run.label, "test_rows": len(run.rows)}
        | metrics.errors(run)
        | metrics.ranking(run, k)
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
        .with_columns(pl.col("^.*_(rows|bytes)$").round().cast(pl.Int64))
    )


def _labelled_rows(run: Run) -> pl.DataFrame:
    return run.rows.select(
        pl.lit(run.label).alias("algorithm"), pl.lit(run.seed, pl.Int64).alias("seed"), pl.all()
    )
