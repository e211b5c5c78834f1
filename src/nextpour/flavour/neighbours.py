"""The default network, in which each beer is linked to its nearest, and the families in it."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array

from nextpour.arrays import Floats, Ints
from nextpour.flavour.nearest import nearest
from nextpour.flavour.network import Network, by_size
from nextpour.flavour.space import Space
from nextpour.flavour.vectors import unit_rows
from nextpour.progress import task

NO_FAMILY = -1
UNDESCRIBED = "no tasting notes"
MOST_FAMILIES = 60
_NEIGHBOURS = 10
_SAME_TASTE = 0.1  # communities whose centres are within this cosine distance are one family
_NAME_NOTES = 3


@dataclass(frozen=True)
class Grouping:
    network: Network
    family: Ints  # of each beer, from 0 by falling size; NO_FAMILY for a beer with no text
    names: list[str]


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
    tree = linkage(unit_rows(group_means(vectors, community)), "average", "sqeuclidean")
    family = fcluster(tree, 2 * _SAME_TASTE, "distance")  # twice the cosine distance
    if family.max() >= MOST_FAMILIES:
        family = fcluster(tree, MOST_FAMILIES - 1, "maxclust")
    return by_size(family[community])


def _names(space: Space, family: Ints) -> list[str]:
    """Each family's notes that are both common in it and rare outside."""
    rates = space.mentions[space.described] / space.reviews[space.described, None].astype("f4")
    inside, overall = group_means(rates, family[space.described]), rates.mean(axis=0)
    telling = inside * np.log1p(inside / np.maximum(overall, 1e-9)) ** 2
    names: list[str] = []
    for scores in telling:
        order = np.lexsort((-scores, ~space.is_taste))
        tastes = [n for n in order if scores[n] and space.is_taste[n]]
        notes = _distinct([space.notes[n] for n in tastes or order[scores[order] > 0]])
        choices = (", ".join(notes[:length]) for length in range(_NAME_NOTES, 2 * _NAME_NOTES))
        numbered = f"{', '.join(notes[:_NAME_NOTES])} ({len(names) + 1})"
        names.append(next((name for name in choices if name not in names), numbered))
    return names


def _distinct(notes: list[str]) -> list[str]:
    """Without the likes of "dark chocolate" after "chocolate"."""
    kept: list[str] = []
    for note in notes[: 4 * _NAME_NOTES]:
        if not any({*note.split()} & {*earlier.split()} for earlier in kept):
            kept.append(note)
    return kept
