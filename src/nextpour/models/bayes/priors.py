"""A user's priors, which the sampler and fold-in share.

Each user has a noise precision, a variance for their liking of styles, and one for breweries. The
prior of those variances has a long, thin tail, so that someone who always gives stouts 5 and IPAs 1
is found to have a strong taste, and not to be erratic.
"""

import math

import numpy as np

from nextpour.arrays import Floats

PLAIN_USER_FEATURES = 4  # before those of the beers that they chose
NOISE_SHAPE = 8.0  # of the gamma prior on the noise precision
_TASTE_SD = 0.35  # of the log of a user's variance
_TAIL = 1e-5  # the prior density of any other variance, beside that of the usual one
# Real noise has heavier tails than the model's, so one odd rating must not pass for a taste. The
# tail is thicker past this ratio only as far as ratings of one style, or brewery, bear each other
# out: as the share of the squared residuals that is repeated within cells crosses this range.
_STRONG_TAIL, _STRONG_RATIO, _REPEATED = 1e-2, 3, (0.2, 0.5)
_RATIOS = 16
_HIGHEST_RATIO = 100.0


def user_features(count: Floats, tenure: Floats, chosen: Floats) -> Floats:
    """A column for each user, from their number of ratings, tenure and summed choice factors."""
    size = np.log(count) / 2 - 1
    plain = [np.ones(len(size)), size, size**2, np.nan_to_num(3 * tenure - 1)]
    return np.vstack([*plain, chosen.T / count**0.75], dtype=np.float32)


def tenure_of(joined: Floats, first: float, last: float) -> Floats:
    """From 0 for a user who joined at the end of the ratings to 1 at their start, or NaN."""
    return np.clip((last - joined) / (last - first + 1), 0, 1)


def expected_precision(noise_slopes: Floats, features: Floats) -> Floats:
    precision: Floats = np.exp(np.clip(noise_slopes @ features, -4, 7))
    return precision


def prior_precision(expected: Floats, noise_precision: Floats) -> Floats:
    """The factor on the precision of a user's priors. Erratic raters lie further from the crowd."""
    return np.sqrt(expected * noise_precision)


def variance_ratios(usual: float) -> Floats:
    """The values that are tried for the variance of a user's effects, over that of their noise."""
    return (usual / 6 * (_HIGHEST_RATIO / usual * 6) ** np.linspace(0, 1, _RATIOS)).astype("f")


def ratio_posterior(
    ratios: Floats,
    log_determinant: Floats,
    squares: Floats,
    count: Floats,
    expected: Floats,
    usual: Floats,
    repeated: Floats,
) -> tuple[Floats, Floats]:
    """Each ratio's log posterior, and the mean noise precision given it. Users are columns.

    Given a ratio, the effects integrate out to leave `log_determinant` and the sum of `squares`,
    and then the noise precision integrates out too. So one step can go from "erratic" to "strong
    taste". `usual` is the ratio on which each user's prior is centred.
    """
    shape, rate = NOISE_SHAPE + count / 2, NOISE_SHAPE / expected + squares / 2
    away = (np.log(ratios)[:, None] - np.log(usual)) / _TASTE_SD
    support = np.clip((repeated - _REPEATED[0]) / (_REPEATED[1] - _REPEATED[0]), 0, 1)
    boost = np.outer(ratios > _STRONG_RATIO, math.log(_STRONG_TAIL / _TAIL) * support)
    tail = math.log(_TAIL) + boost
    prior = np.maximum(away**2 / -2, tail)
    return prior - log_determinant / 2 - shape * np.log(rate), shape / rate


def normalised(log_weights: Floats) -> Floats:
    """Probabilities down each column."""
    weights: Floats = np.exp(np.maximum(log_weights - log_weights.max(axis=0), -60))
    weights /= weights.sum(axis=0)
    return weights
