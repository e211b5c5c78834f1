"""`tune`: a grid of options, judged on a validation part."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import polars as pl

from nextpour.errors import InputError
from nextpour.evaluation import metrics
from nextpour.evaluation.contenders import Algorithm, reads_text
from nextpour.evaluation.runs import Job, run_all
from nextpour.evaluation.splits import SplitPlan
from nextpour.models.registry import make_options
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import DateOrder, Hints, Ratings, Source

# Xydes searched each apart, for `temporal`, and gave the first two 30 iterations a point.
PAPER_GRIDS: Mapping[str, tuple[float, ...]] = {
    "beta": (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0),  # the text gives no values for this
    "penalty": (0.1, 1, 10, 100, 1000),
    "factors": (10, 20, 50, 100, 200),
}


def tune(
    ratings: Source | Ratings,
    algorithm: str,
    grid: Mapping[str, Iterable[Any]],
    *,
    split: str = "random",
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
    **settings: Any,
) -> pl.DataFrame:
    """Try every combination in `grid`, and give a row for each, the best first.

    The rows that `evaluate` would test on, with the same split and seed, are set aside unread.
    Further keywords are options that hold for the whole grid.
    """
    plan = SplitPlan(split, test_size, validation_size, first, min_beer_ratings, min_user_ratings)
    axes = {key.replace("-", "_"): _values(values) for key, values in grid.items()}
    if not axes or not all(axes.values()):
        raise InputError("The grid is empty. Give an option and its values, as in factors=2,4,8.")
    chosen = [settings | dict(zip(axes, point, strict=True)) for point in product(*axes.values())]
    points = [Algorithm(algorithm, make_options(algorithm, preset, each)) for each in chosen]
    text, hints = text and any(map(reads_text, points)), Hints(column, scale, dates)
    read = read_ratings(ratings, hints, beers=beers, text=text, keep=plan.marked_by)
    runs = run_all(read, plan.for_validation, [Job(algorithm, p, seed) for p in points], cluster)
    rows = []
    for point, run in zip(points, runs, strict=True):
        options = point.options.model_dump(mode="json")
        figures = metrics.errors(run) | {"fit_seconds": run.cost.fit_seconds}
        rows.append({key: options[key] for key in axes} | figures)
    return pl.DataFrame(rows, infer_schema_length=None).sort("rmse", maintain_order=True)


def _values(given: Any) -> list[Any]:
    """A list, from a list, from text such as '1,2', or from one value."""
    if isinstance(given, str):
        return [value.strip() for value in given.split(",") if value.strip()]
    return list(given) if isinstance(given, Iterable) else [given]
