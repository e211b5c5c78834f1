"""`nextpour.flavours`: from reviews to families of beers."""

from collections.abc import Mapping
from os import PathLike

import polars as pl

from nextpour.errors import InputError
from nextpour.flavour.neighbours import closeness_to_centre, group_beers, shades
from nextpour.flavour.network import METHODS
from nextpour.flavour.paper import paper_tables
from nextpour.flavour.results import Families, Files
from nextpour.flavour.space import has_text, learn_space
from nextpour.flavour.threshold import Words
from nextpour.output import StrPath
from nextpour.progress import log
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Hints, Ratings, Source
from nextpour.text import counted, listed

PAPER_THRESHOLD = 0.35
_DEFAULT_METHODS = {"neighbours": "leiden", "threshold": "louvain"}


def flavours(
    reviews: Source | Ratings,
    graph: str = "neighbours",
    method: str | None = None,
    *,
    threshold: float | None = None,
    seed: int = 0,
    beers: Source | None = None,
    column: Mapping[str, str] | None = None,
    output: StrPath | None = None,
    map: StrPath | None = None,
    graphml: StrPath | None = None,
) -> pl.DataFrame:
    """A row for each beer: `beer`, `family` (from 1, by falling size) and `family_name`.

    The last two are null for a beer with no text or, in the threshold graph, with no link.
    `output` names a file for this table, `map` a picture to draw, and `graphml` one for Gephi.
    """
    files = Files(output, map, graphml)
    files.check(sparing=[given for given in (reviews, beers) if isinstance(given, str | PathLike)])
    ratings = read_reviews(reviews, beers, column)
    found = find_families(ratings, graph, method, threshold=threshold, seed=seed)
    found.write(files)
    return found.frame()


def read_reviews(
    reviews: Source | Ratings, beers: Source | None = None, column: Mapping[str, str] | None = None
) -> Ratings:
    """Every row that names a beer, with or without a user or a rating."""
    return read_ratings(reviews, Hints(column), beers=beers, text=True, need=("beer", "text"))


def find_families(
    ratings: Ratings,
    graph: str = "neighbours",
    method: str | None = None,
    *,
    threshold: float | None = None,
    seed: int = 0,
) -> Families:
    """The network, its families with a summary of each, and for its graph the paper's tables."""
    method = _checked(graph, method, threshold)
    if not has_text(ratings):
        raise InputError(
            f"{ratings.report.label} has no review text, and flavours are found in text. "
            "If a column holds it, name that with --column text=NAME."
        )
    if graph == "neighbours":
        return _by_neighbours(ratings, method, seed)
    return _by_threshold(ratings, method, seed, threshold or PAPER_THRESHOLD)


def _checked(graph: str, method: str | None, threshold: float | None) -> str:
    """The method to use."""
    if graph not in _DEFAULT_METHODS:
        raise InputError(
            f"There is no graph '{graph}'. Choose {listed([*_DEFAULT_METHODS], 'or')}."
        )
    if method is not None and method not in METHODS:
        raise InputError(f"There is no method '{method}'. Choose {listed([*METHODS], 'or')}.")
    if threshold is not None and graph != "threshold":
        raise InputError("--threshold is for the paper's network. Add --graph threshold.")
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError(f"The threshold is {threshold:g}. Give one above 0 and at most 1.")
    return method or _DEFAULT_METHODS[graph]


def _by_neighbours(ratings: Ratings, method: str, seed: int) -> Families:
    space = learn_space(ratings)
    grouping = group_beers(space, method, seed)
    if silent := int((space.reviews == 0).sum()):
        log.warning("No family for %s with no review text.", counted(silent, "beer"))
    typical = closeness_to_centre(space, grouping.family)
    return Families(ratings.beers, grouping, method, typical, shades(space, grouping.family))


def _by_threshold(ratings: Ratings, method: str, seed: int, threshold: float) -> Families:
    words = Words.of(ratings)
    grouping = words.grouping(threshold, method, seed)
    if not grouping.names:
        log.warning("No two beers share a word heavy enough for a threshold of %g.", threshold)
    tables = paper_tables(words, grouping.network, ratings.beers["style"], seed)
    typical = words.counts.reviews
    return Families(ratings.beers, grouping, method, typical, threshold=threshold, paper=tables)
