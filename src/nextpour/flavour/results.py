"""What `flavours` found, as tables, as JSON and as files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from nextpour.arrays import Array
from nextpour.errors import OutputError
from nextpour.flavour.network import METHODS, NO_FAMILY, Grouping
from nextpour.flavour.paper import PaperTables
from nextpour.output import TABLE_SUFFIXES, StrPath, check_destination, replacing, write_table
from nextpour.text import counted, printable

_EXAMPLES = 3
_LEAST_STYLE_SHARE = 0.05
_TIES = 2  # for each family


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

    def as_json(self) -> dict[str, Any]:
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
