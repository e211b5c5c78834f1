"""Weighted networks of beers, the default one of nearest neighbours, and the families in it."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, sparray, triu
from scipy.spatial.distance import pdist

from nextpour.arrays import Flags, Floats, Ints
from nextpour.errors import needs_extra
from nextpour.flavour.profiles import unit_rows
from nextpour.flavour.space import Space, nearest
from nextpour.progress import task

with needs_extra("flavours"):
    import igraph

METHODS = {"leiden": "Leiden", "louvain": "Louvain", "cnm": "Clauset-Newman-Moore"}
NO_FAMILY = -1
_RANDOMNESS = Lock()
UNDESCRIBED = "no tasting notes"
MOST_FAMILIES = 60
_NEIGHBOURS = 10
_SAME_TASTE = 0.1  # communities whose centres are within this cosine distance are one family
_NAME_NOTES = 3
_SHADES = {"straw": 0.0, "yellow": 0.05, "pale": 0.1, "golden": 0.2, "orange-coloured": 0.35}
_SHADES |= {"amber": 0.45, "copper": 0.5, "red": 0.6, "ruby": 0.7, "brown": 0.8, "black": 1.0}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """igraph has one generator for the whole process: by default, the `random` module."""
    with _RANDOMNESS:
        igraph.set_random_number_generator(random.Random(int(seed)))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)


@dataclass(frozen=True)
class Network:
    """Undirected links between beers, each listed once. A beer may have none."""

    size: int
    links: Ints  # a row for each link: its two beers
    weights: Floats

    @classmethod
    def of(cls, symmetric: sparray) -> Self:
        upper = triu(symmetric, k=1, format="csr").sorted_indices().tocoo()
        return cls(upper.shape[0], np.column_stack(upper.coords), upper.data.astype(np.float64))

    @cached_property
    def linked(self) -> Flags:
        return np.bincount(self.links.ravel(), minlength=self.size) > 0

    @cached_property
    def graph(self) -> Any:
        pairs = zip(*self.links.T.tolist(), strict=True)
        return igraph.Graph(self.size, list(pairs), edge_attrs={"weight": self.weights.tolist()})

    def among(self, kept: Flags) -> "Network":
        """Only the links between `kept` beers."""
        inside = kept[self.links].all(axis=1)
        return Network(self.size, self.links[inside], self.weights[inside])

    def communities(self, method: str, seed: int) -> Ints:
        """A number for each beer. One with no link has a number to itself."""
        if not len(self.links):
            return np.arange(self.size)
        with seeded(seed):
            if method == "leiden":
                found = self.graph.community_leiden("modularity", "weight", n_iterations=2)
            elif method == "louvain":
                found = self.graph.community_multilevel("weight")
            else:
                found = self.graph.community_fastgreedy("weight").as_clustering()
        return np.array(found.membership)

    def modularity(self, groups: Ints, weighted: bool = True) -> float | None:
        """Newman's Q for a number given to each beer. A network with no link has none."""
        if not len(self.links):
            return None
        numbers = np.unique(groups, return_inverse=True)[1].tolist()
        return float(self.graph.modularity(numbers, "weight" if weighted else None))

    def write_graphml(self, path: Path, labels: Mapping[str, Sequence[Any]]) -> None:
        graph = self.graph.copy()
        for name, values in labels.items():
            graph.vs[name] = values
        try:
            graph.write_graphml(str(path))
        except igraph.InternalError as error:  # how it reports a full disk
            raise OSError("the disk refused it") from error


@dataclass(frozen=True)
class Grouping:
    network: Network
    family: Ints  # of each beer, from 0 by falling size, or NO_FAMILY
    names: list[str]


def by_size(groups: Ints) -> Ints:
    """The same groups, numbered from 0 by falling size."""
    _, first, inverse, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[inverse]


def group_beers(space: Space, method: str = "leiden", seed: int = 0) -> Grouping:
    """Every beer with text gets a family. Those whose text has no note share the last one."""
    family = np.full(len(space.reviews), NO_FAMILY, np.int32)
    with task("Finding families"):
        network = _link_nearest(space)
        names = []
        if space.described.any():
            found = network.communities(method, seed)[space.described]
            family[space.described] = _merge_alike(by_size(found), space.vectors[space.described])
            names = _names(space, family)
    if (silent := (space.reviews > 0) & ~space.described).any():
        family[silent] = len(names)
        names.append(UNDESCRIBED)
    return Grouping(network, family, names)


def group_means(rows: Floats, groups: Ints) -> Floats:
    """The mean row of each group, numbered from 0."""
    share = (1 / np.bincount(groups)[groups]).astype(np.float32)
    return np.asarray(csr_array((share, (groups, np.arange(len(groups))))) @ rows)


def note_rates(space: Space, family: Ints) -> Floats:
    """Families by notes: the share of a beer's reviews that have the note, on average."""
    rates = space.mentions[space.described] / space.reviews[space.described, None].astype("f4")
    return group_means(rates, family[space.described])


def closeness_to_centre(space: Space, family: Ints) -> Floats:
    """How typical each beer is of its family. A much-reviewed beer makes the better example."""
    closeness, described = np.zeros(len(family)), space.described
    if described.any():
        vectors = space.vectors[described]
        centres = unit_rows(group_means(vectors, family[described]))[family[described]]
        closeness[described] = np.einsum("ij,ij->i", vectors, centres)
    return np.asarray(closeness + 0.05 * np.log1p(space.reviews))


def shades(space: Space, family: Ints) -> list[float | None]:
    """The colour that reviewers see in each described family, from 0 (straw) to 1 (black)."""
    if not space.described.any():
        return []
    columns = [place for place, note in enumerate(space.notes) if note in _SHADES]
    darkness = [_SHADES[space.notes[place]] for place in columns]
    votes = note_rates(space, family)[:, columns] ** 2
    return [float(np.average(darkness, weights=row)) if row.any() else None for row in votes]


def _link_nearest(space: Space) -> Network:
    beers, size = np.flatnonzero(space.described), len(space.reviews)
    found, likeness = nearest(space.vectors[beers], _NEIGHBOURS)
    row, place = np.nonzero(likeness > 0.01)
    ends = (beers[row], beers[found[row, place]])
    # Cubed, since among few beers the ten nearest include some that are not near at all.
    chosen = csr_array((likeness[row, place] ** 3, ends), shape=(size, size))
    return Network.of(chosen + chosen.T)


def _merge_alike(community: Ints, vectors: Floats) -> Ints:
    """Modularity cuts up any large group, even one that tastes the same throughout."""
    if not community.any():
        return community
    tree = linkage(pdist(unit_rows(group_means(vectors, community)), "sqeuclidean"), "average")
    family = fcluster(tree, 2 * _SAME_TASTE, "distance")  # twice the cosine distance
    if family.max() >= MOST_FAMILIES:
        family = fcluster(tree, MOST_FAMILIES - 1, "maxclust")
    return by_size(family[community])


def _names(space: Space, family: Ints) -> list[str]:
    """Each family's notes that are both common in it and rare outside, or else a typical beer."""
    inside, overall = note_rates(space, family), note_rates(space, np.zeros_like(family))
    telling = inside * np.log1p(inside / np.maximum(overall, 1e-9)) ** 2
    typical = closeness_to_centre(space, family)
    names: list[str] = []
    taken: set[frozenset[str]] = set()
    for scores in telling:
        found = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
        found = found[space.is_listed[found]]
        if not len(found):
            members = np.flatnonzero(family == len(names))
            names.append(f"like {space.labels[int(members[typical[members].argmax()])]}")
            continue
        tastes = found[space.is_taste[found]]
        notes = _distinct([space.notes[note] for note in (tastes if len(tastes) else found)])
        # Where a larger family has the name, a later note takes the last place.
        choices = [list(choice) for choice in combinations(notes, _NAME_NOTES)] or [notes]
        free = next((choice for choice in choices if frozenset(choice) not in taken), None)
        taken.add(frozenset(free or ()))
        names.append(", ".join(free) if free else f"{', '.join(choices[0])} ({len(names) + 1})")
    return names


def _distinct(notes: list[str]) -> list[str]:
    """Without the likes of "dark chocolate" after "chocolate"."""
    kept: list[str] = []
    for note in notes[: 4 * _NAME_NOTES]:
        if not any({*note.split()} & {*earlier.split()} for earlier in kept):
            kept.append(note)
    return kept
