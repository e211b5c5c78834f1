"""A weighted network of beers, and its communities, which igraph finds."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, Self

import numpy as np
from scipy.sparse import sparray, triu

from nextpour.arrays import Flags, Floats, Ints
from nextpour.errors import needs_extra

with needs_extra("flavours"):
    import igraph

METHODS = {"leiden": "Leiden", "louvain": "Louvain", "cnm": "Clauset-Newman-Moore"}
NO_FAMILY = -1
_RANDOMNESS = Lock()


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
