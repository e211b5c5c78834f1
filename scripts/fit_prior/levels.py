"""The crowd score to expect of a beer, from the histories' crowd scores and the reviews."""

from dataclasses import replace

import numpy as np

from nextpour.drinker.config import CONFIG
from nextpour.drinker.features import DrinkFeatures, style_features
from nextpour.drinker.prior import Prior
from nextpour.drinker.regression import Design, Regression
from nextpour.drinker.terms import BEER_DENSE, BEER_KEYED, DEPTH, styles
from scripts.fit_prior.reviews import Reviews

_NOISE = 0.14
_REVIEW_SPREAD, _HISTORY_SPREAD = 0.5, 0.1
# Terms with no lasting part in the prior are still fitted, so that they do not colour the rest.
_SPREADS = {
    "level": 0.5,
    "strength": 0.5,
    "strength band": 0.1,
    "name tag": 0.06,
    "family": 0.08,
    "style": 0.06,
    "substyle": 0.05,
    "style word": 1e-4,
    "name word": 0.02,
    "brewery": 0.14,
    "brewery by family": 0.05,
    "brewery by style": 0.04,
    "series": 0.01,
    "family by strength": 0.15,
    "family by flavouring": 0.03,
}


def with_levels(prior: Prior, histories: list[DrinkFeatures], reviews: Reviews) -> Prior:
    """`prior`, with its styles' levels and its weights fitted on these histories' beers."""
    scored = [s.take(rows) for s in histories if len(rows := np.flatnonzero(np.isfinite(s.crowd)))]
    style, crowd = (np.concatenate([getattr(s, n) for s in scored]) for n in ("style", "crowd"))
    dense, keys, values = (
        np.concatenate([getattr(s.design, name) for s in scored])
        for name in ("dense", "keys", "values")
    )
    reviewed = np.vstack([reviews.levels, np.zeros(reviews.levels.shape[1])])
    whose = np.eye(len(scored)).repeat([len(features) for features in scored], axis=0)
    design = Design(np.column_stack([dense, reviewed[style], whose]), keys, values)
    spreads = [
        *(_SPREADS[term] for term in BEER_DENSE),
        *[_REVIEW_SPREAD] * reviewed.shape[1],
        *[_HISTORY_SPREAD] * len(scored),
        *(_SPREADS[term] for term in BEER_KEYED),
    ]
    noise = np.full(len(crowd), _NOISE**2)
    posterior = (
        Regression(design).solve(crowd - CONFIG.typical_score, noise, np.square(spreads)).posterior
    )
    weights, of_reviews, _ = np.split(
        posterior.dense_mean, np.cumsum([dense.shape[1], reviewed.shape[1]])
    )
    typical = style_features().design
    nodes = posterior.key_mean[posterior.find(typical.keys[:, :DEPTH])] * typical.values[:, :DEPTH]
    levels = CONFIG.typical_score + nodes.sum(axis=1) + reviews.levels @ of_reviews
    return replace(
        prior,
        levels={style.key: float(level) for style, level in zip(styles(), levels, strict=True)},
        weights=weights.tolist(),
    )
