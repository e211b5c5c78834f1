"""Every figure that a set of ratings can give, as plain data, and why it cannot give the others."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtrc

from nextpour.errors import InputError, MissingExtraError, Option, as_keyword
from nextpour.evaluation import metrics
from nextpour.evaluation.ablation import ablate
from nextpour.evaluation.compare import (
    DEFAULT_K,
    DEFAULT_TOP,
    PAPER_GRIDS,
    comparison,
    evaluate,
    tune,
    with_most_popular,
)
from nextpour.evaluation.lists import FIGURES
from nextpour.evaluation.runs import Algorithm, Job, Run, run_all, without_text
from nextpour.evaluation.splits import SplitPlan
from nextpour.flavour.space import has_text
from nextpour.models.fitting import fit
from nextpour.models.model import Model
from nextpour.models.registry import ALGORITHMS, scorer_type
from nextpour.progress import task
from nextpour.reading.tables import Ratings
from nextpour.text import listed

LEAST_RATINGS = 20  # for a mean to be shown
_STYLES_SHOWN = 12
_MOST_BARS = 21
_RATING, _TIME = pl.col("rating").cast(pl.Float64), pl.col("time").dt
_PERIODS = {"hour": _TIME.hour(), "weekday": _TIME.weekday()}
_PERIODS |= {"month": _TIME.month(), "year": _TIME.year()}
Wording = Callable[[Option], str]

TIMED = ("temporal", "bayes")
_FROM_PAPERS = ("temporal", "offsets", "user-knn", "item-knn")
_MOST_K = 15
_GRID_ITERATIONS = 30  # as in the paper
_SHORT_GRIDS = {"beta": slice(None, None, 3), "penalty": slice(None), "factors": slice(3)}
_SHORT_SWEEPS = 40  # bayes is fitted a dozen times
_SAMPLED_ROWS = 200_000


@dataclass(frozen=True)
class _Part:
    needs: tuple[str, ...]
    measure: Callable[[], Any]


def gather(
    ratings: Ratings, thorough: bool, seed: int, word: Wording = as_keyword
) -> dict[str, Any]:
    """Plain data, by part. A part that is absent has its reason under `left_out`."""
    has = _columns(ratings)
    splits = ["random", "future"] if "times" in has else ["random"]
    rated, timed = ("users", "ratings"), ("ratings", "times")
    parts = {
        "data": _Part((), lambda: counts(ratings)),
        "time": _Part(timed, lambda: by_time(ratings)),
        "styles": _Part((*timed, "styles"), lambda: by_style(ratings)),
        "models": _Part(rated, lambda: compared(ratings, splits, seed)),
        "grids": _Part(rated, lambda: grids(ratings, thorough, seed)),
        "learned": _Part(rated, lambda: learned(ratings, seed)),
        "time_terms": _Part((*rated, "times"), lambda: time_terms(ratings, thorough, seed)),
        "network": _Part(("review text",), lambda: _families(ratings, "threshold", seed, word)),
        "families": _Part(("review text",), lambda: _families(ratings, "neighbours", seed, word)),
    }
    if "users" in has and "ratings" not in has:
        parts["lists"] = _Part((), lambda: lists_alone(ratings, splits, seed))
    figures: dict[str, Any] = {"source": ratings.report.label, "thorough": thorough, "seed": seed}
    left_out = {}
    with task("Making the report", len(parts)) as advance:
        for name, part in parts.items():
            try:
                figures[name] = _measured(part, has)
            except (InputError, MissingExtraError) as reason:
                left_out[name] = reason.message.worded(word)
            advance(1)
    return figures | {"left_out": left_out, "notes": [n.worded(word) for n in ratings.report.notes]}


def _measured(part: _Part, has: set[str]) -> Any:
    if missing := [need for need in part.needs if need not in has]:
        raise InputError(f"The data has no {listed(missing, 'or')}.")
    if not (found := part.measure()):
        raise InputError("The data has too few ratings for this.")
    return found


def _columns(ratings: Ratings) -> set[str]:
    rows = ratings.rows
    present = {
        "users": "user" in rows,
        "ratings": "rating" in rows,
        "times": "time" in rows and rows["time"].drop_nulls().n_unique() > 1,
        "styles": ratings.beers["style"].count(),
        "review text": has_text(ratings),
    }
    return {name for name, holds in present.items() if holds}


def _families(ratings: Ratings, graph: str, seed: int, word: Wording) -> dict[str, Any]:
    from nextpour.flavour.families import find_families  # needs igraph, which may be absent

    return find_families(ratings, graph, seed=seed).as_json(word)


def counts(ratings: Ratings) -> dict[str, Any]:
    """Xydes's Table 1, and the spread of ratings. What the file lacks is None."""
    rows = ratings.rows
    beers = ratings.beers[rows["beer"].unique()]
    found: dict[str, Any] = {
        "rows": rows.height,
        "users": rows["user"].n_unique() if "user" in rows else None,
        "beers": beers.height,
        "breweries": beers["brewery"].drop_nulls().n_unique() or None,
        "styles": beers["style"].drop_nulls().n_unique() or None,
        "left_out": dict(ratings.report.left_out),
        "span": None,
        "ratings": None,
    }
    if "time" in rows and rows["time"].count():
        found["span"] = [str(end)[:10] for end in (rows["time"].min(), rows["time"].max())]
    if "rating" in rows:
        moments = rows.select(mean=_RATING.mean(), sd=_RATING.std(ddof=0)).row(0, named=True)
        spread = _rating_histogram(rows["rating"], ratings.scale.high)
        found["ratings"] = moments | {"out_of": ratings.scale.high, "histogram": spread}
    return found


def histogram(values: pl.Series, step: float) -> list[dict[str, Any]]:
    """How many of `values` are nearest to each multiple of `step`."""
    centres = ((values.cast(pl.Float64) / step + 0.5).floor() * step).round(6).alias("value")
    return centres.value_counts().sort("value").to_dicts()


def _rating_histogram(rating: pl.Series, top: float) -> list[dict[str, Any]]:
    if rating.n_unique() <= _MOST_BARS:
        return histogram(rating, 1e-3)
    # Ratings in tenths of a star would fall into bars of a quarter by twos and threes in turn.
    tenths = rating.to_numpy() * 50 / top
    in_tenths = np.mean(np.abs(tenths - tenths.round()) < 0.01) > 0.9
    return histogram(rating, top / (50 if in_tenths else 20))


def by_time(ratings: Ratings) -> dict[str, Any]:
    """For each timescale on which the ratings differ, their means with 95% margins."""
    rows = ratings.rows.select(_RATING, **_PERIODS).drop_nulls()
    found, variance = {}, rows.select(_RATING.var()).item()
    for period in _PERIODS:
        means = (
            rows.group_by(period=period)
            .agg(mean=_RATING.mean(), margin=1.96 * _RATING.std() / pl.len().sqrt(), rows=pl.len())
            .filter(pl.col("rows") >= LEAST_RATINGS)
            .sort("period")
        )
        if means.height > 1:
            weights, values = means["rows"].to_numpy(), means["mean"].to_numpy()
            between = float(weights @ (values - np.average(values, weights=weights)) ** 2)
            found[period] = {
                "means": means.to_dicts(),
                "spread": (between / int(weights.sum())) ** 0.5,
                "p_value": float(chdtrc(means.height - 1, between / variance)) if variance else 1.0,
            }
    return found


def by_style(ratings: Ratings) -> dict[str, Any]:
    """The most seasonal styles by month, and the most rated ones by year."""
    style = ratings.beers["style"].gather(ratings.rows["beer"])
    rows = ratings.rows.select(style, _RATING, **_PERIODS).drop_nulls()
    found = {}
    for period, order in (("month", "swing"), ("year", "style_rows")):
        cells = _style_cells(rows.rename({period: "period"}))
        if cells["period"].n_unique() > 1:
            styles = cells.unique("style").sort(-pl.col(order), "style")["style"][:_STYLES_SHOWN]
            shown = cells.filter(pl.col("style").is_in(styles.implode())).sort("style", "period")
            found[period] = {
                "styles": styles.to_list(),
                "periods": cells["period"].unique().sort().to_list(),
                "cells": shown.select("style", "period", "rows", "popularity", "rating").to_dicts(),
            }
    return found


def _style_cells(rows: pl.DataFrame) -> pl.DataFrame:
    """`popularity` is a ratio to the style's usual share, and `rating` a gap to its usual mean."""
    count, in_style = pl.col("rows"), pl.col("rows").sum().over("style")
    in_period, usual = count.sum().over("period"), pl.col("total").sum().over("style") / in_style
    popularity = pl.col("popularity")
    return (
        rows.group_by("style", "period")
        .agg(rows=pl.len().cast(pl.Float64), total=_RATING.sum())
        .filter(in_period >= pl.max_horizontal(LEAST_RATINGS, 0.002 * count.sum()))
        .with_columns(
            style_rows=in_style,
            popularity=count / in_period / (in_style / count.sum()),
            rating=pl.when(count >= LEAST_RATINGS).then(pl.col("total") / count - usual),
        )
        .filter(in_style >= pl.max_horizontal(5 * LEAST_RATINGS, 0.003 * count.sum()))
        .with_columns(
            count.cast(int), swing=(count * popularity.log()).sum().over("style") / in_style
        )
    )


def compared(ratings: Ratings, splits: list[str], seed: int) -> dict[str, Any]:
    """Every algorithm with its defaults, and those of the papers with their settings too."""
    jobs = [Job(name, Algorithm.of(name), seed, top=DEFAULT_TOP) for name in ALGORITHMS]
    jobs += [Job(f"{name} (paper)", Algorithm.of(name, "paper"), seed) for name in _FROM_PAPERS]
    return {
        split: _judged(run_all(ratings, SplitPlan(split).for_testing, jobs)) for split in splits
    }


def lists_alone(ratings: Ratings, splits: list[str], seed: int) -> dict[str, Any]:
    """All that can be judged of rows with no ratings."""
    found = {split: _lists(evaluate(ratings, split=split, seed=seed)) for split in splits}
    return {split: rows for split, rows in found.items() if rows}


def _lists(table: pl.DataFrame) -> list[dict[str, Any]]:
    lists = with_most_popular(table.drop_nulls("ndcg")).select("algorithm", *FIGURES, "list_users")
    return lists.drop_nulls("ndcg").to_dicts()


def _judged(runs: list[Run]) -> dict[str, Any]:
    table = comparison(runs).sort("rmse", maintain_order=True)
    return {
        "k": DEFAULT_K,
        "table": table.to_dicts(),
        "lists": _lists(table),
        "precision": {run.label: metrics.precision_curve(run, _MOST_K).to_dicts() for run in runs},
        "calibration": {
            run.label: groups.to_dicts()
            for run in runs
            if (groups := metrics.calibration(run)).height
        },
    }


def grids(ratings: Ratings, thorough: bool, seed: int) -> dict[str, Any]:
    """Xydes's three searches, each with the other settings at his values."""
    found = {}
    for option, values in PAPER_GRIDS.items():
        if option == "beta" and "time" not in ratings.rows:
            continue
        grid = {option: values if thorough else values[_SHORT_GRIDS[option]]}
        table = tune(
            ratings, "temporal", grid, preset="paper", seed=seed, iterations=_GRID_ITERATIONS
        )
        found[option] = table.sort(option).rename({option: "value"}).to_dicts()
    return found


def learned(ratings: Ratings, seed: int) -> dict[str, Any]:
    """What the models make of all the ratings."""

    def fitted(name: str, preset: str | None = None) -> Model:
        return fit(without_text(ratings), name, Algorithm.of(name, preset).options, seed)

    return {
        "corrections": _corrections(fitted("offsets", "paper")),
        "spreads": {name: _spreads(fitted(name)) for name in TIMED},
    }


def _corrections(model: Model) -> dict[str, Any]:
    """How far each beer's mean moves when its raters' own levels are taken out."""
    data = model.data
    terms = model.scorer.terms(model.query(data.user, data.beer, np.nan))
    gaps = terms["beer"] - data.rating
    moves = pl.DataFrame({"beer": data.beer, "move": gaps - gaps.mean()})
    move = moves.group_by("beer", maintain_order=True).mean()["move"]
    reach = model.scale.high / 10
    return {
        "histogram": histogram(move.clip(-reach, reach), reach / 25),
        "median_size": move.abs().median(),
    }


def _spreads(model: Model) -> dict[str, float]:
    """The standard deviation of each term over the training ratings, the largest first."""
    data = model.data
    rows = slice(None, None, len(data) // _SAMPLED_ROWS + 1)
    time = np.nan if data.time is None else data.time[rows]
    terms = model.scorer.terms(model.query(data.user[rows], data.beer[rows], time))
    spreads = {name: float(values.std()) for name, values in terms.items() if np.ptp(values)}
    return dict(sorted(spreads.items(), key=lambda item: -item[1]))


def time_terms(ratings: Ratings, thorough: bool, seed: int) -> list[dict[str, Any]]:
    """For each split and model, the change in RMSE without each time term, and without all."""
    ratings, found = without_text(ratings), []
    for split, name in product(["random", "future"] if thorough else ["random"], TIMED):
        settings: dict[str, Any] = {} if thorough or name != "bayes" else {"sweeps": _SHORT_SWEEPS}
        plan, whole = SplitPlan(split), Algorithm.of(name, **settings)
        timeless = Algorithm.of(name, without=scorer_type(name).time_terms, **settings)
        jobs = [Job(name, whole, seed), Job(f"{name} without time", timeless, seed)]
        full, bare = run_all(ratings, plan.for_testing, jobs)
        found.append(
            {
                "algorithm": name,
                "split": split,
                "settings": settings,
                "rmse": metrics.errors(full)["rmse"],
                "terms": ablate(ratings, whole, plan, full).to_dicts(),
                "all_terms": asdict(metrics.paired_difference(full, bare)),
            }
        )
    return found
