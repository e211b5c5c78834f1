"""How alike two beers are: in who likes them, in who chooses them, and in what they are."""

import numpy as np

from nextpour.arrays import Floats
from nextpour.models.bayes.features import strength
from nextpour.models.bayes.posterior import Posterior
from nextpour.models.data import UNKNOWN


def likeness(fitted: Posterior, beer: int) -> Floats:
    """A weighted mean, from -1 to 1, of the kinds of likeness that are known for `beer`."""
    traits = fitted.traits
    taste = fitted.beers @ fitted.differences[:, 1:]  # zero for the typical beer
    kinds = [(1.0, _cosines(taste, beer)), (0.6, _cosines(fitted.audience, beer))]
    if traits.style[beer] != UNKNOWN:
        kinds.append((0.5, (traits.style == traits.style[beer]).astype(np.float32)))
    if not np.isnan(traits.abv[beer]):
        strong = strength(traits.abv)
        kinds.append((0.3, np.exp(-np.square(strong - strong[beer]))))
    weights, scores = zip(*kinds, strict=True)
    mean: Floats = np.average(scores, axis=0, weights=weights)
    return mean


def _cosines(vectors: Floats, row: int) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-6
    cosines: Floats = vectors @ vectors[row] / (lengths * lengths[row])
    return cosines
