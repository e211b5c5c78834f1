"""Counts, and means by time and style."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtrc

from nextpour.reading.tables import Ratings

LEAST_RATINGS = 20  # for a mean to be shown
_STYLES_SHOWN = 12
_MOST_BARS = 21
_RATING, _TIME = pl.col("rating").cast(pl.Float64), pl.col("time").dt
_PERIODS = {"hour": _TIME.hour(), "weekday": _TIME.weekday()}
_PERIODS |= {"month": _TIME.month(), "year": _TIME.year()}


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
