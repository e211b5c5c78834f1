"""A beer's vector, and what its prior is regressed on besides its style and brewery."""

import numpy as np

from nextpour.arrays import Floats
from nextpour.models.contract import known
from nextpour.models.data import Traits

# A beer's vector is (1, strength, quality, factors), and a user's is what multiplies those:
# (level, liking for strength, regard for quality, factors).
GIVEN = 2  # leading entries of a beer's vector that are not drawn
QUALITY = 2
PLAIN_FEATURES = 4
_FLAVOURS = 32  # leading columns of a flavour profile that are used
_USUAL_ABV = 6.0
_DAMPING = 3  # beers' worth, on the mean of a style or brewery


def strength(abv: Floats) -> Floats:
    """Log ABV, with about unit spread, and zero where it is unknown."""
    logged = np.log(np.minimum(np.maximum(abv, 2), 20) / _USUAL_ABV) * 3
    return np.where(np.isnan(abv), 0, logged).astype(np.float32)


def plain_features(traits: Traits) -> Floats:
    """A row for each feature. The first two are also the given entries of a beer's vector."""
    strong = strength(traits.abv)
    return np.array([np.ones(len(traits)), strong, strong**2 / 2, np.isnan(traits.abv)], np.float32)


class Residualiser:
    """What some features of a catalogue's beers add to their strength, style and brewery.

    A beer with no ratings has no choice factors or tasting notes. Were priors regressed on those as
    they stand, they would take the credit from style and brewery, and it would be left with little.
    """

    def __init__(self, features: Floats, traits: Traits) -> None:
        present = np.asarray(features.any(axis=1))
        plain = plain_features(traits) * present
        self.slopes = np.linalg.solve(plain @ plain.T + np.eye(len(plain)), plain @ features)
        left = features - plain.T @ self.slopes
        self.means = []
        for group in (traits.style, traits.brewery):
            totals = np.array([np.bincount(group + 1, column) for column in (present, *left.T)])
            self.means.append((totals[1:, 1:] / (totals[0, 1:] + _DAMPING)).T)
            left -= known(self.means[-1], group) * present[:, None]

    def of(self, features: Floats, traits: Traits) -> Floats:
        """A row for each feature. It is zero for beers whose features are all zero."""
        expected = plain_features(traits).T @ self.slopes
        expected += known(self.means[0], traits.style) + known(self.means[1], traits.brewery)
        return np.ascontiguousarray((features - expected).T * features.any(axis=1), np.float32)


def flavours(profiles: Floats) -> Floats:
    """The part of the flavour profiles that is used, with about unit spread."""
    return 5 * profiles[:, :_FLAVOURS]
