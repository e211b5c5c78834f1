"""A site's ratings as they stand: the model's own, plus those posted, minus those deleted."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from nextpour.compute import spans
from nextpour.models.trained import Trained
from nextpour.reading.history import read_history
from nextpour.reading.tables import Scale
from nextpour.web.cellar import Cellar
from nextpour.web.store.site import SiteStore

_EXPORTED = ("user", "beer", "rating", "time", "name", "brewery", "style", "abv")
_USERS_A_PART = 5_000


def amended(
    trained: pl.DataFrame | None, changes: pl.DataFrame, cellar: Cellar, scale: Scale
) -> pl.DataFrame:
    """One user's history, as the rows of a History."""
    parts = [read_history([]).rows, _posted(changes, cellar, scale).drop("user")]
    if trained is not None:
        parts.append(trained.join(changes, on="beer", how="anti", maintain_order="left"))
    return pl.concat(parts, how="diagonal").sort("time", maintain_order=True)


def same_ratings(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether two histories rate the same beers alike, as after training on an export."""
    if one.height != other.height:
        return False
    both = one.join(other, on="beer")
    return both.height == one.height and bool(
        ((both["rating"] - both["rating_right"]).abs() < 1e-4).all()
    )


def without_outdated(
    incoming: pl.DataFrame, store: SiteStore, model: Trained | None
) -> pl.DataFrame:
    """`incoming` but for the ratings dated before a posted or learned one of the same pair."""
    for held in chain([store.changes()], _learned(model) if model else ()):
        latest = held.group_by("user", "beer").agg(latest=pl.col("time").max())
        both = incoming.join(latest, on=["user", "beer"], how="left", maintain_order="left")
        incoming = both.remove(pl.col("time") < pl.col("latest")).drop("latest")
    return incoming


def exported(
    store: SiteStore, cellar: Cellar, scale: Scale, only_posted: bool
) -> Iterator[pl.DataFrame]:
    """Everyone's ratings in parts, so that memory does not grow with the model."""
    changes, model = store.changes(), cellar.model
    if model and not only_posted:
        deleted = store.deleted_among(model.users)
        for part in _learned(model):
            kept = part.filter(~pl.col("user").is_in(deleted))
            kept = kept.join(changes, on=["user", "beer"], how="anti", maintain_order="left")
            yield kept.update(cellar.posted, on="beer").select(_EXPORTED)
    yield _posted(changes, cellar, scale).update(cellar.posted, on="beer").select(_EXPORTED)


def _learned(model: Trained) -> Iterator[pl.DataFrame]:
    return (model.ratings(*span) for span in spans(len(model.users), _USERS_A_PART))


def _posted(changes: pl.DataFrame, cellar: Cellar, scale: Scale) -> pl.DataFrame:
    """The ratings among `changes`, on `scale`, with what is known of their beers."""
    rescaled = pl.col("rating") * (scale.high / pl.col("scale"))
    posted = changes.drop_nulls("rating").with_columns(rescaled).drop("scale")
    return posted.join(cellar.beers, on="beer", how="left", maintain_order="left")
