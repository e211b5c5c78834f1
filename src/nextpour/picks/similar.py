"""The beers most like one beer, and the users most like one user."""

from collections.abc import Collection

import numpy as np
import polars as pl

from nextpour.arrays import Floats
from nextpour.beer.drink import Drink
from nextpour.beer.styles import place
from nextpour.errors import Message, NotFoundError
from nextpour.models.catalogue import Catalogue
from nextpour.models.data import UNKNOWN
from nextpour.models.model import Model
from nextpour.reading.values import as_id


def find_beer(model: Model, beer: str | int) -> tuple[int, list[Message]]:
    """The catalogue's beer with this id, or else the best known one with these words."""
    catalogue, text = model.catalogue, as_id(str(beer)) or ""
    position = catalogue.position(text)
    if position != UNKNOWN:
        return position, []
    found = (
        [] if text.isdecimal() else catalogue.matcher.search(text, 1, model.data.ratings_per_beer)
    )
    position = found[0] if found else catalogue.matcher.find(Drink(name=text))
    if position == UNKNOWN:
        raise NotFoundError(f"The model has no beer '{text}'.", "Try its id, or fewer words.")
    name, brewery = catalogue.beers.select("name", "brewery").row(position)
    maker = f" ({brewery})" if brewery else ""
    return position, [Message(f"Taking '{text}' to be {name}{maker}.")]


def similar_beers(model: Model, beer: int, top: int, without: Collection[str] = ()) -> pl.DataFrame:
    """The beers most like the one at this position, with `similarity` up to 1."""
    likeness = _likeness(model, beer)
    if model.least_raters:
        likeness *= (model.rater_counts[:-1] > 0) & (model.rater_counts[beer] > 0)
    likeness[[beer, *model.catalogue.known_positions(without)]] = 0
    best = np.argsort(-likeness, kind="stable")[:top]
    best = best[likeness[best] > 0]
    table = model.catalogue.beers[best].with_columns(
        similarity=likeness[best], ratings=model.data.ratings_per_beer[best]
    )
    if model.flavours is None:
        return table
    notes = [model.flavours.shared_notes(beer, other) for other in best.tolist()]
    return table.with_columns(shared_notes=pl.Series(notes, dtype=pl.List(pl.String)))


def _likeness(model: Model, beer: int) -> Floats:
    """The mean of what ratings and reviews each say."""
    by_ratings = model.scorer.beer_likeness(beer)
    if by_ratings is None:
        by_ratings = _correlations(model, beer)
    if not model.scorer.reads_traits:
        # Left alone, ratings call two niche beers alike because the same few people tried both.
        by_ratings = by_ratings * _kinship(model.catalogue, beer)
    if model.flavours is None or not model.flavours.vectors[beer].any():
        return by_ratings.astype(np.float64)
    return np.asarray((by_ratings + model.flavours.likeness(beer)) / 2, np.float64)


def _correlations(model: Model, beer: int) -> Floats:
    from nextpour.models.neighbours.correlation import alike_beers

    likeness = np.zeros(len(model.catalogue))
    alike = alike_beers(model.data, beer, len(likeness))
    likeness[alike.positions] = alike.likeness
    return likeness


def _kinship(catalogue: Catalogue, beer: int) -> Floats:
    """For each beer, 1 if it is of this one's style, and down to a half in another family."""
    lineages = [set(style.lineage) if style else set() for style in map(place, catalogue.styles)]
    lineages.append(set())  # for no style
    own = lineages[catalogue.traits.style[beer]]
    shared = np.array([len(own & other) / len(own) if own else 1.0 for other in lineages])
    return np.asarray((1 + shared[catalogue.traits.style]) / 2)


def similar_users(
    model: Model, user: str | int, top: int, without: Collection[str] = ()
) -> pl.DataFrame:
    """The most alike reviewers: by Pearson's correlation, shrunk where they share few beers."""
    from nextpour.models.neighbours.correlation import alike_users

    alike = alike_users(model.data, model.known_user(user), top + len(without))
    table = pl.DataFrame(
        {
            "user": model.users.gather(alike.positions),
            "similarity": alike.likeness,
            "correlation": alike.correlation,
            "shared_beers": alike.overlap,
        }
    )
    return table.filter(~pl.col("user").is_in(list(without))).head(top) if without else table
