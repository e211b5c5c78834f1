"""The default network, in which each beer is linked to its nearest, and the families in it."""

from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array

from nextpour.arrays import Floats, Ints
from nextpour.flavour.nearest import nearest
from nextpour.flavour.network import NO_FAMILY, Grouping, Network, by_size
from nextpour.flavour.space import Space
from nextpour.flavour.vectors import unit_rows
from nextpour.progress import task

UNDESCRIBED = "no tasting notes"
MOST_FAMILIES = 60
_NEIGHBOURS = 10
_SAME_TASTE = 0.1  # communities whose centres are within this cosine distance are one family
_NAME_NOTES = 3
_SHADES = {"straw": 0.0, "yellow": 0.05, "pale": 0.1, "golden": 0.2, "orange-coloured": 0.35}
_SHADES |= {"amber": 0.45, "copper": 0.5, "red": 0.6, "ruby": 0.7, "brown": 0.8, "black": 1.0}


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
    tree = linkage(unit_rows(group_means(vectors, community)), "average", "sqeuclidean")
    family = fcluster(tree, 2 * _SAME_TASTE, "distance")  # twice the cosine distance
    if family.max() >= MOST_FAMILIES:
        family = fcluster(tree, MOST_FAMILIES - 1, "maxclust")
    return by_size(family[community])


def _names(space: Space, family: Ints) -> list[str]:
    """Each family's notes that are both common in it and rare outside."""
    inside, overall = note_rates(space, family), note_rates(space, np.zeros_like(family))
    telling = inside * np.log1p(inside / np.maximum(overall, 1e-9)) ** 2
    names: list[str] = []
    taken: set[frozenset[str]] = set()
    for scores in telling:
        found = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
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
