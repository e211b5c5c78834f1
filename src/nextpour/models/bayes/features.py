"""What a beer's prior is regressed on, besides its style and brewery."""

import numpy as np

from nextpour.arrays import Floats
from nextpour.models.data import Traits

_USUAL_ABV = 6.0
FLAVOURS = 32  # leading columns of a flavour profile that are used


def strength(abv: Floats) -> Floats:
    """Log ABV, with about unit spread, and zero where it is unknown."""
    logged = np.log(np.minimum(np.maximum(abv, 2), 20) / _USUAL_ABV) * 3
    return np.where(np.isnan(abv), 0, logged).astype(np.float32)


def plain_features(traits: Traits) -> Floats:
    """A row for each feature. The first two are also the given entries of a beer's vector."""
    strong = strength(traits.abv)
    return np.array([np.ones(len(traits)), strong, strong**2 / 2, np.isnan(traits.abv)], np.float32)
