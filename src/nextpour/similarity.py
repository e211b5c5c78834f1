"""The beers most like one beer, and the users most like one user."""

from collections.abc import Collection

import numpy as np
import polars as pl

from nextpour.arrays import Floats
from nextpour.beer.drink import Drink
from nextpour.errors import NotFoundError
from nextpour.models.data import UNKNOWN
from nextpour.models.trained import Trained
from nextpour.progress import log
from nextpour.reading.cells import as_id


def find_beer(model: Trained, beer: str | int) -> int:
    """The catalogue's beer with this id, or else the best known one with these words."""
    catalogue, text = model.catalogue, as_id(str(beer))
    position = catalogue.position(text)
    if position != UNKNOWN:
        return position
    found = (
        [] if text.isdecimal() else catalogue.matcher.search(text, 1, model.data.ratings_per_beer)
    )
    position = found[0] if found else catalogue.matcher.find(Drink(name=text))
    if position == UNKNOWN:
        raise NotFoundError(f"The model has no beer '{text}'. Try its id, or fewer words.")
    name, brewery = catalogue.beers.select("name", "brewery").row(position)
    log.info("Taking '%s' to be %s%s.", text, name, f" ({brewery})" if brewery else "")
    return position


def similar_beers(
    model: Trained, beer: int, top: int, without: Collection[str] = ()
) -> pl.DataFrame:
    """The beers most like the one at this position, with `similarity` up to 1."""
    likeness = _likeness(model, beer, top + len(without))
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


def _likeness(model: Trained, beer: int, top: int) -> Floats:
    """The mean of what ratings and reviews each say."""
    views = []
    if (learned := model.scorer.beer_likeness(beer)) is not None:
        views.append(learned)
    if model.flavours is not None and model.flavours.vectors[beer].any():
        views.append(model.flavours.likeness(beer))
    if views:
        return np.asarray(np.mean(views, axis=0, dtype=np.float64))
    from nextpour.models.neighbours.alike import alike_beers

    alike, likeness = alike_beers(model.data, beer, top), np.zeros(len(model.catalogue))
    likeness[alike.positions] = alike.likeness
    return likeness


def similar_users(
    model: Trained, user: str | int, top: int, without: Collection[str] = ()
) -> pl.DataFrame:
    """The most alike reviewers: by Pearson's correlation, shrunk where they share few beers."""
    from nextpour.models.neighbours.alike import alike_users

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
