"""What a trained model's community expects of a stranger, in stars."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nextpour.arrays import Floats
from nextpour.drinker.flavours import flavour_axes
from nextpour.drinker.shelf import Shelf
from nextpour.drinker.stars import star_size, to_stars
from nextpour.models.data import UNKNOWN, Query

if TYPE_CHECKING:
    from nextpour.models.trained import Trained


@dataclass(frozen=True)
class Opinion:
    """A row for each drink."""

    mean: Floats
    particular: Floats  # the part that is due to this very beer and its brewery
    known: Floats  # 1 if the model can judge the drink at all, else 0
    loadings: Floats  # the ways in which its people differ
    flavours: Floats
    noise: Floats | None  # variance of a rating around all that
    style_variance: float  # of one person's liking, beyond the loadings
    brewery_variance: float


def opinion_of(model: "Trained", shelf: Shelf, days: Floats) -> Opinion:
    """Ask about each drink twice: as it is, and as any beer of its style and strength."""
    assert shelf.traits is not None
    count, size = len(shelf), star_size(model.scale)
    twice = np.tile(np.arange(count), 2)
    beer, traits = shelf.beer[twice], shelf.traits.take(twice)
    beer[count:] = traits.brewery[count:] = UNKNOWN
    if traits.flavour is not None:
        traits.flavour[count:] = 0
    crowd = model.scorer.crowd(
        Query(np.full(2 * count, UNKNOWN, np.int32), beer, days[twice], traits)
    )
    mean, plain = to_stars(crowd.mean.astype(np.float64), model.scale).reshape(2, count)
    noise = None
    if crowd.noise is not None and crowd.variance is not None:
        noise = (crowd.noise + crowd.variance)[:count] / size**2
    placed = model.scorer.reads_traits & (shelf.traits.style != UNKNOWN)
    return Opinion(
        mean,
        mean - plain,
        ((shelf.beer != UNKNOWN) | placed).astype(np.float64),
        np.zeros((count, 0)) if crowd.loadings is None else crowd.loadings[:count] / size,
        flavour_axes(model, shelf.traits),
        noise,
        (crowd.style_variance or 0) / size**2,
        (crowd.brewery_variance or 0) / size**2,
    )
