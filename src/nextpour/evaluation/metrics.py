"""Figures from a run's predictions. One that the rows cannot give is None."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import polars as pl

from nextpour.evaluation.runs import Run

_PICKS = 3
_GOOD = 0.8  # a beer is relevant to its drinker from this share of the top rating: 4 of 5
_PAPER_GOOD = 0.5  # and for Xydes above this one

_RATING, _PREDICTED = pl.col("rating"), pl.col("predicted")
_SQUARED = (_RATING - _PREDICTED) ** 2
_UNSEEN_USER, _UNSEEN_BEER = pl.col("unseen_user"), pl.col("unseen_beer")
_COVERED = _RATING.is_between("low", "high")


def errors(run: Run) -> dict[str, Any]:
    """How far off the predictions are, over all rows."""
    rmse, variance = _SQUARED.mean().sqrt(), _RATING.var(ddof=0)
    return run.rows.select(
        rmse=rmse,
        # By the delta method, from the standard error of the mean squared error.
        rmse_se=(_SQUARED.std() / pl.len().sqrt() / (2 * rmse)).fill_nan(0),
        mse=_SQUARED.mean(),
        mae=(_RATING - _PREDICTED).abs().mean(),
        r2=pl.when(_RATING.n_unique() > 1).then(1 - _SQUARED.mean() / variance),
    ).row(0, named=True)


def errors_apart(run: Run) -> dict[str, Any]:
    """Counts and RMSE for rows whose user and beer were in training, and for the others."""
    parts = {
        "seen": ~(_UNSEEN_USER | _UNSEEN_BEER),
        "unseen_user": _UNSEEN_USER,
        "unseen_beer": _UNSEEN_BEER,
    }
    figures = {}
    for name, chosen in parts.items():
        figures[f"{name}_rows"] = chosen.sum()
        figures[f"{name}_rmse"] = _SQUARED.filter(chosen).mean().sqrt()
    return run.rows.select(**figures).row(0, named=True)


def coverage(run: Run) -> float | None:
    """The share of ratings inside their 80% interval."""
    share: float | None = run.rows.select(_COVERED.mean()).item()
    return share


def calibration(run: Run, groups: int = 5) -> pl.DataFrame:
    """`width`, `coverage` and `rows` for groups of rows, from narrow intervals to wide."""
    width = (pl.col("high") - pl.col("low")).alias("width")
    rows = run.rows.select(width, coverage=_COVERED).drop_nulls().sort("width", maintain_order=True)
    group = (pl.int_range(pl.len()) * groups // pl.len()).alias("group")
    return rows.group_by(group, maintain_order=True).agg(pl.all().mean(), rows=pl.len())


def precision_curve(run: Run, most: int) -> pl.DataFrame:
    """Both kinds of precision@k, for each `k` up to `most`.

    `paper_precision` ranks all rows together. `precision` ranks each user's own, and averages over
    the users who have more than k.
    """
    k = pl.col("k")
    per_user = (
        _ranked(run, relevant=_GOOD * run.scale.high <= _RATING)
        .with_columns(precision=pl.col("relevant").cum_sum().over("user") / k)
        .filter(k <= most, k < pl.col("count"))
        .group_by("k")
        .agg(pl.col("precision").mean())
    )
    relevant = pl.min_horizontal(_RATING, _PREDICTED) > _PAPER_GOOD * run.scale.high
    return (
        _distinct(run)
        .filter(_PREDICTED.top_k(most).min() <= _PREDICTED)
        .select(_PREDICTED, relevant=relevant.mean().over(_PREDICTED))
        .sort(_PREDICTED, descending=True)[:most]
        .with_columns(k=pl.int_range(1, pl.len() + 1))
        .select(k, paper_precision=pl.col("relevant").cum_sum() / k)
        .join(per_user, on="k", how="left", maintain_order="left")
    )


def ranking(run: Run, k: int) -> dict[str, Any]:
    """Precision@k of both kinds, NDCG@k among the held-out beers, and the lift of the top three."""
    place, gain, count = pl.col("k"), pl.col("gain"), pl.col("count").first()
    discount = (place <= k) / (place + 1).log(2)
    best = ((_RATING.sort(descending=True) - run.scale.low) * discount).sum()
    per_user = (
        _ranked(run, gain=_RATING - run.scale.low)
        .group_by("user", maintain_order=True)
        .agg(
            held_out_ndcg=pl.when((count > 1) & (best > 0)).then((gain * discount).sum() / best),
            lift=pl.when(count > _PICKS).then(gain.head(_PICKS).mean() - gain.mean()),
        )
    )
    at_k = precision_curve(run, k).filter(place == k).drop("k").mean()
    return at_k.hstack(per_user.drop("user").mean()).row(0, named=True)


def _distinct(run: Run) -> pl.DataFrame:
    """A beer takes one place in a ranking, however often its drinker rated it."""
    return run.rows.unique(["user", "beer"], keep="last", maintain_order=True)


def _ranked(run: Run, **values: pl.Expr) -> pl.DataFrame:
    """Each user's rows, best predicted first, with their place `k` and the user's `count`.

    Rows with equal predictions share their `values`, so that the file's order earns nothing.
    """
    shared = {name: value.mean().over("user", "predicted") for name, value in values.items()}
    return (
        _distinct(run)
        .select(pl.col("user").rank("dense"), _RATING, _PREDICTED)
        .sort("user", "predicted", descending=[False, True])
        .with_columns(
            **shared, k=pl.int_range(1, pl.len() + 1).over("user"), count=pl.len().over("user")
        )
    )


@dataclass(frozen=True)
class Difference:
    """A change in RMSE, and its confidence interval."""

    change: float
    low: float
    high: float


def paired_difference(base: Run, other: Run, confidence: float = 0.95) -> Difference:
    """The RMSE of `other` less that of `base`, on the same held-out rows."""
    if not base.rows["user", "beer"].equals(other.rows["user", "beer"]):
        raise ValueError("A paired difference needs two runs on one split.")
    before, after = (run.rows.select(_SQUARED).to_series() for run in (base, other))
    gap = pl.DataFrame({"user": base.rows["user"], "gap": after - before})
    centred = gap.with_columns(pl.col("gap") - pl.col("gap").mean())
    by_user = centred.group_by("user", maintain_order=True).sum()
    # One user's errors go together, so users count as the units, unless they are too few to tell.
    spread = max(float((part["gap"] ** 2).sum()) for part in (centred, by_user)) ** 0.5 / len(gap)
    first, second = errors(base)["rmse"], errors(other)["rmse"]
    margin = spread and NormalDist().inv_cdf((1 + confidence) / 2) * spread / (first + second)
    return Difference(second - first, second - first - margin, second - first + margin)
