"""`nextpour.flavours`: from reviews to families of beers, as tables, JSON and files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from nextpour.arrays import Array
from nextpour.errors import InputError, Message, Option, OutputError, as_keyword
from nextpour.flavour.network import (
    METHODS,
    NO_FAMILY,
    Grouping,
    closeness_to_centre,
    group_beers,
    shades,
)
from nextpour.flavour.paper import PaperTables, Words, paper_tables
from nextpour.flavour.space import has_text, learn_space
from nextpour.output import TABLE_SUFFIXES, StrPath, check_destination, replacing, write_table
from nextpour.progress import log_notes
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import Hints, Ratings, Source
from nextpour.text import counted, listed, printable

_EXAMPLES = 3
_LEAST_STYLE_SHARE = 0.05
_TIES = 2  # for each family
PAPER_THRESHOLD = 0.35
_DEFAULT_METHODS = {"neighbours": "leiden", "threshold": "louvain"}


@dataclass(frozen=True)
class Files:
    """Where to write the table, the map and the network."""

    output: StrPath | None = None
    map: StrPath | None = None
    graphml: StrPath | None = None

    def check(self, sparing: Sequence[StrPath | None] = ()) -> None:
        endings = (TABLE_SUFFIXES, (".png", ".svg", ".pdf"), (".graphml",))
        for path, suffixes in zip((self.output, self.map, self.graphml), endings, strict=True):
            if path is not None:
                check_destination(path, suffixes, sparing)


@dataclass(frozen=True)
class Families:
    beers: pl.DataFrame  # BEER_SCHEMA
    grouping: Grouping
    method: str
    typical: Array  # of each beer: the higher, the better an example of its family
    shades: Sequence[float | None] = ()  # of the first families, from 0 (straw) to 1 (black)
    threshold: float | None = None
    paper: PaperTables | None = None
    notes: Sequence[Message] = ()

    def frame(self) -> pl.DataFrame:
        """A row for each beer."""
        return self._members.select("beer", "family", "family_name")

    @cached_property
    def summary(self) -> pl.DataFrame:
        """A row for each family: its name, size, typical beers and main styles."""
        members = self._members.with_columns(typical=self.typical).drop_nulls("family")
        share = pl.len().over("family", "style") / pl.len().over("family")
        label = pl.coalesce("name", "beer").sort_by(-pl.col("typical"), "beer")
        style = pl.col("style").sort_by(-pl.col("share"), "style")
        common = pl.col("share").sort(descending=True) >= _LEAST_STYLE_SHARE
        return (
            members.with_columns(share=share)
            .group_by("family", "family_name")
            .agg(
                beers=pl.len(),
                typical_beers=label.unique(maintain_order=True).head(_EXAMPLES),
                main_styles=style.filter(common)
                .drop_nulls()
                .unique(maintain_order=True)
                .head(_EXAMPLES),
            )
            .sort("family")
        )

    def headline(self) -> str:
        network, names = self.grouping.network, self.grouping.names
        placed = int((self.grouping.family != NO_FAMILY).sum())
        beers = counted(network.size, "beer")
        return (
            f"{counted(len(names), 'family', 'families')} among "
            f"{beers if placed == network.size else f'{placed:,} of {beers}'}, "
            f"by {METHODS[self.method]} on {counted(len(network.links), 'link')}"
        )

    def as_json(self, word: Callable[[Option], str] = as_keyword) -> dict[str, Any]:
        network, families = self.grouping.network, self.summary.to_dicts()
        for family, shade in zip(families, self.shades, strict=False):
            family["shade"] = shade
        return {
            "graph": "threshold" if self.paper else "neighbours",
            "method": self.method,
            "threshold": self.threshold,
            "beers": network.size,
            "linked_beers": int(network.linked.sum()),
            "links": len(network.links),
            "modularity": network.modularity(self.grouping.family),
            "families": families,
            "ties": self._ties(),
            "notes": [note.worded(word) for note in self.notes],
            **(self.paper.as_json() if self.paper else {}),
        }

    def write(self, files: Files) -> None:
        if files.output is not None:
            write_table(self.frame(), files.output)
        if files.graphml is not None:
            with replacing(files.graphml) as draft:
                self.grouping.network.write_graphml(draft, self._labels())
        if files.map is not None:
            from nextpour.flavour.picture import draw_map, save

            if not self.grouping.names:
                raise OutputError(f"Cannot draw {files.map}: no family was found.")
            with replacing(files.map) as draft:
                save(draw_map(self.as_json()), draft)

    @cached_property
    def _members(self) -> pl.DataFrame:
        family = pl.Series(self.grouping.family, dtype=pl.Int32).replace(NO_FAMILY, None)
        names = pl.Series(self.grouping.names, dtype=pl.String)
        return self.beers.with_columns(family=family + 1, family_name=names.gather(family))

    def _ties(self) -> list[dict[str, Any]]:
        """Each family's closest kin: the weight of the links between them, for their sizes."""
        network, family = self.grouping.network, self.grouping.family
        ends, sizes = np.sort(family[network.links], axis=1), np.bincount(family + 1)[1:]
        strength = network.weights / np.sqrt(sizes[ends].prod(axis=1))
        pairs = pl.DataFrame({"a": ends[:, 0] + 1, "b": ends[:, 1] + 1, "strength": strength})
        ties = pairs.filter(pl.col("a") != pl.col("b")).group_by("a", "b").sum().sort("a", "b")
        ties = ties.with_columns(pl.col("strength").round(6))
        both = pl.concat([ties.with_columns(of=end) for end in ("a", "b")])
        place = pl.col("strength").rank("ordinal", descending=True).over("of")
        return both.filter(place <= _TIES).drop("of").unique().sort("a", "b").to_dicts()

    def _labels(self) -> dict[str, list[Any]]:
        members = self._members.with_columns(label=pl.coalesce("name", "beer"))
        names = ("beer", "label", "brewery", "style", "family_name")
        texts = {name: [*map(printable, members[name].fill_null(""))] for name in names}
        return {**texts, "family": members["family"].fill_null(0).to_list()}


def flavours(
    reviews: Source | Ratings,
    graph: str = "neighbours",
    method: str | None = None,
    *,
    threshold: float | None = None,
    seed: int = 0,
    beers: Source | None = None,
    column: Mapping[str, str] | None = None,
    encoding: str | None = None,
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
    ratings = read_reviews(reviews, beers, column, encoding)
    found = find_families(ratings, graph, method, threshold=threshold, seed=seed)
    found.write(files)
    log_notes(found.notes)
    return found.frame()


def read_reviews(
    reviews: Source | Ratings,
    beers: Source | None = None,
    column: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Ratings:
    """Every row that names a beer, with or without a user or a rating."""
    hints = Hints(column, encoding=encoding)
    return read_ratings(reviews, hints, beers=beers, text=True, need=("beer", "text"))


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
            f"{ratings.report.label} has no review text, and flavours are found in text.",
            "If a column holds it, name that with {option}.",
            Option("column", {"text": "HEADING"}),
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
        raise InputError(
            "Only the paper's network has a threshold.",
            "Add {option}.",
            Option("graph", "threshold"),
        )
    if threshold is not None and not 0 < threshold <= 1:
        raise InputError(f"The threshold is {threshold:g}. Give one above 0 and at most 1.")
    return method or _DEFAULT_METHODS[graph]


def _by_neighbours(ratings: Ratings, method: str, seed: int) -> Families:
    space = learn_space(ratings)
    grouping = group_beers(space, method, seed)
    notes = [*ratings.report.notes]
    if not space.is_listed.all():
        notes.append(
            Message(
                "Few reviews have a listed tasting note, so their own words are compared. Those "
                "could be people's names, so each family is named after a beer."
            )
        )
    if silent := int((space.reviews == 0).sum()):
        notes.append(Message(f"No family for {counted(silent, 'beer')} with no review text."))
    typical, colours = closeness_to_centre(space, grouping.family), shades(space, grouping.family)
    return Families(ratings.beers, grouping, method, typical, colours, notes=notes)


def _by_threshold(ratings: Ratings, method: str, seed: int, threshold: float) -> Families:
    words = Words.of(ratings)
    grouping = words.grouping(threshold, method, seed)
    notes = [*ratings.report.notes]
    if not grouping.names:
        cause = f"No two beers share a word heavy enough for a threshold of {threshold:g}."
        notes.append(Message(cause, "Try a lower {option}.", Option("threshold")))
    tables = paper_tables(words, grouping.network, ratings.beers["style"], seed)
    typical = words.counts.reviews
    return Families(ratings.beers, grouping, method, typical, (), threshold, tables, notes)
