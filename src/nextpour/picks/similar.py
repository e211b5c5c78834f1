"""The beers most like a beer or most had with it, and the users most like one user."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints, top_k
from nextpour.beer.drink import Drink
from nextpour.beer.styles import place
from nextpour.compute import in_parallel, serial_blas, spans
from nextpour.errors import InputError, Message, NotFoundError, Option
from nextpour.models.catalogue import Catalogue
from nextpour.models.choice.links import neighbours
from nextpour.models.choice.tables import Incidence
from nextpour.models.data import UNKNOWN, Dataset
from nextpour.models.model import Model
from nextpour.progress import task
from nextpour.reading.values import as_id

if TYPE_CHECKING:
    from nextpour.models.neighbours.correlation import Centred

SimilarBy = Literal["likeness", "together"]
_BEERS_A_BATCH = 2000
_SHRINKAGE = 3  # people, added to each beer's own, so that two rare beers are not called a pair


def check_subject(beer: object, user: object, every: bool, by: str) -> None:
    if (beer is not None) + (user is not None) + every != 1:
        cause = "Give either a beer or a user, to find others like it."
        raise InputError(cause, "Or give {option} alone.", Option("all", True))
    if user is not None and by == "together":
        raise InputError("Only beers are had together.", "Leave out {option}.", Option("by"))
    if by not in get_args(SimilarBy):
        cause = f"Beers cannot be similar by '{by}'."
        raise InputError(cause, "Give {option} or 'likeness'.", Option("by", "together"))


def find_beer(model: Model, beer: str | int) -> tuple[int, list[Message]]:
    """The catalogue's beer with this id, or else the best known one with these words."""
    catalogue, text = model.catalogue, as_id(str(beer)) or ""
    position = catalogue.position(text)
    if position != UNKNOWN:
        return position, []
    found = [] if text.isdecimal() else catalogue.matcher.search(text, 1, model.drinker_counts)
    position = found[0] if found else catalogue.matcher.find(Drink(name=text))
    if position == UNKNOWN:
        raise NotFoundError(f"The model has no beer '{text}'.", "Try its id, or fewer words.")
    name, brewery = catalogue.beers.select("name", "brewery").row(position)
    maker = f" ({brewery})" if brewery else ""
    return position, [Message(f"Taking '{text}' to be {name}{maker}.")]


def similar_beers(
    model: Model, beer: int, top: int, without: Collection[str] = (), by: SimilarBy = "likeness"
) -> pl.DataFrame:
    """The beers most like the one at this position, with `similarity` up to 1."""
    return _similar(model, np.array([beer], np.int32), top, without, by).drop("to", "position")


def all_similar_beers(
    model: Model, top: int, without: Collection[str] = (), by: SimilarBy = "likeness"
) -> Iterator[pl.DataFrame]:
    """`similar_beers` for each beer, whose id is in `to`, a batch at a time."""
    with task("Comparing", len(model.catalogue)) as advance:
        for first, last in spans(len(model.catalogue), _BEERS_A_BATCH):
            yield _similar(model, np.arange(first, last, dtype=np.int32), top, without, by)
            advance(last - first)


def _similar(
    model: Model, beers: Ints, top: int, without: Collection[str], by: SimilarBy
) -> pl.DataFrame:
    gone, top = model.catalogue.known_positions(without), min(top, len(model.catalogue))
    if by == "together" or not model.has_ratings:
        best, similarity, people = _together(model, beers, top, gone)
    else:
        with serial_blas:
            found = in_parallel(lambda beer: _most_alike(model, beer, top, gone), beers.tolist())
        (best, similarity), people = map(np.vstack, zip(*found, strict=True)), None
    row, place = np.nonzero(similarity > 0)
    best = best[row, place]
    table = pl.DataFrame(
        [
            model.catalogue.beers["beer"].gather(beers[row]).alias("to"),
            pl.Series("position", place + 1),
            *model.catalogue.beers[best],
            pl.Series("similarity", similarity[row, place], pl.Float64),
            pl.Series("ratings", model.rater_counts[best]),
        ]
    )
    if people is not None:
        return table.with_columns(together=people[row, place])
    if model.flavours is None:
        return table
    notes = list(map(model.flavours.shared_notes, beers[row].tolist(), best.tolist()))
    return table.with_columns(shared_notes=pl.Series(notes, dtype=pl.List(pl.String)))


def _together(model: Model, beers: Ints, top: int, gone: Ints) -> tuple[Ints, Floats, Ints]:
    """By the cosine of who had each, with the number who had both."""
    had = model.index(incidence_of)
    norm = np.sqrt(np.diff(had.beer_start) + _SHRINKAGE)
    others = norm.copy()
    others[gone] = np.inf
    least, each = max(model.least_raters, 2), np.ones(len(model.users))
    counted = model.had.vouched if model.least_raters else None
    found = neighbours(had, each, beers, others, least, top, counted=counted)[0]
    return found.beer, found.closeness / norm[beers, None], found.people


def incidence_of(model: Model) -> Incidence:
    from nextpour.models.choice.kernels import incidence

    return incidence(model.had.start, model.had.beer, len(model.catalogue))


def _most_alike(model: Model, beer: int, top: int, gone: Ints) -> tuple[Ints, Floats]:
    likeness = _likeness(model, beer)
    if model.least_raters:
        likeness *= (model.rater_counts[:-1] > 0) & (model.rater_counts[beer] > 0)
    likeness[gone] = likeness[beer] = 0
    # Zeros would all tie, and be sorted. Distinct negatives keep that from happening.
    return top_k(np.where(likeness > 0, likeness, -np.arange(len(likeness)))[None], top)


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


def _rated(model: Model) -> Dataset:
    return model.data.of_raters()


def centred_ratings(model: Model) -> "Centred":
    from nextpour.models.neighbours.correlation import about_users_means

    centred = about_users_means(model.index(_rated))
    _ = centred.cross  # now, so that a server's workers share it
    return centred


def _correlations(model: Model, beer: int) -> Floats:
    from nextpour.models.neighbours.correlation import alike_beers

    likeness = np.zeros(len(model.catalogue))
    alike = alike_beers(model.index(_rated), beer, len(likeness))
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

    position, raters = model.known_user(user), np.flatnonzero(model.rating_counts)
    if not model.rating_counts[position]:
        return pl.DataFrame(schema={"user": pl.String, "similarity": pl.Float64})
    alike = alike_users(
        model.index(centred_ratings), int(raters.searchsorted(position)), top + len(without)
    )
    table = pl.DataFrame(
        {
            "user": model.users.gather(raters[alike.positions]),
            "similarity": alike.likeness,
            "correlation": alike.correlation,
            "shared_beers": alike.overlap,
        }
    )
    return table.filter(~pl.col("user").is_in(list(without))).head(top) if without else table
