"""The users most like one user, and the beers most like one beer, from ratings alone."""

from dataclasses import dataclass

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.models.data import Dataset
from nextpour.models.neighbours.centring import Centred, only, plain_means
from nextpour.models.neighbours.neighbourhood import Neighbourhood
from nextpour.models.neighbours.options import NeighbourOptions
from nextpour.models.offsets import Offsets, OffsetsOptions

# Unshrunk, the top of any list is filled by perfect correlations over two ratings.
_USER_SHRINKAGE, _BEER_SHRINKAGE = 25.0, 300.0


@dataclass(frozen=True)
class Alike:
    """The most alike first. Only positive correlations count, so there may be few, or none."""

    positions: Ints
    likeness: Floats  # the correlation, shrunk by the overlap
    correlation: Floats
    overlap: Ints  # beers that both users rated, or users who rated both beers


def alike_users(data: Dataset, user: int, top: int, shrinkage: float = _USER_SHRINKAGE) -> Alike:
    """By Pearson's correlation about each user's mean. With no shrinkage it is the paper's list."""
    return _most_alike(Centred(data, "user", only("user", plain_means(data))), user, top, shrinkage)


def alike_beers(data: Dataset, beer: int, top: int, shrinkage: float = _BEER_SHRINKAGE) -> Alike:
    """By the correlation of what offsets leave, or generous raters would make all beers alike."""
    offsets = Offsets.fit(data, OffsetsOptions(), 0)
    return _most_alike(Centred(data, "beer", offsets), beer, top, shrinkage)


def _most_alike(ratings: Centred, owner: int, top: int, shrinkage: float) -> Alike:
    options = NeighbourOptions.model_validate({"shortlist": top, "shrinkage": shrinkage})
    others, weights = Neighbourhood(ratings, options).alike(np.array([owner])).row(0)
    order = np.lexsort((others, -weights))
    positions, likeness = others[order], weights[order].astype(float)
    mine = np.zeros(len(ratings.cross.start), bool)
    mine[ratings.own.row(owner)[0]] = True
    overlap = np.array([mine[ratings.own.row(other)[0]].sum() for other in positions], int)
    correlation = likeness * (overlap - 1 + shrinkage) / (overlap - 1)
    return Alike(positions, likeness, correlation.clip(max=1), overlap)
