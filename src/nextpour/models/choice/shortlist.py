"""Each drinker's likeliest beers, and which of their own beers lead to them.

For a few drinkers this runs as it stands, with no wait for Numba. For many, `kernels.py` compiles
it. So it keeps to what both do quickly: short loops, and the functions of `vectors.py`.
"""

from typing import Any

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.models.choice.tables import FLOOR, Graph, Histories, Offer, Signals
from nextpour.models.choice.vectors import (
    add_rows,
    add_sparse_rows,
    each,
    highest,
    peak_and_sum,
    put,
)

_IMPUTED = 0.5  # of the links that a beer as popular would have, for one that could learn none


def shortlist(graph: Graph, offer: Offer, histories: Histories, found: Signals) -> None:
    """Fill `found` with each drinker's likeliest beers, by a rough score."""
    head, beers = len(graph.dense), len(offer.share)
    link, recent = np.zeros(beers, np.float32), np.zeros(beers, np.float32)
    counts = np.zeros(len(offer.group_share), np.float32)
    lift, boost = np.ones(len(offer.group_share), np.float32), offer.boost.copy()
    groups, share, unlinked = offer.groups.view(np.uint32), offer.share, offer.unlinked
    linked_share = max((share[:head] - unlinked[:head]).sum(), 1e-9)
    always = np.concatenate((np.arange(head).astype(np.int32), offer.pool))
    is_candidate = np.zeros(beers, np.bool_)
    put(is_candidate, always, True)
    for user in range(len(found.beer)):
        begin, end = histories.start[user], histories.start[user + 1]
        had, again = histories.beer[begin:end], histories.again[begin:end]
        closed = histories.closed[histories.closed_start[user] : histories.closed_start[user + 1]]
        touched, top, total = _spread(graph, had, histories.weight[begin:end], link)
        lately, late_top, _ = _spread(graph, had, histories.recency[begin:end], recent)
        scale, imputed = np.float32(1 / top), np.float32(_IMPUTED * total / linked_share / top)
        for own in histories.groups:
            for group in own[begin:end]:
                counts[group] += group > 0
                lift[group] = np.sqrt(1 + counts[group] / (1 + len(had) * offer.group_share[group]))
        put(boost, closed, 0)
        for row in np.flatnonzero(again):
            if had[row] >= 0:
                link[had[row]] = min(max(link[had[row]], 0), top) + again[row] * top

        touched = np.concatenate((touched, had))
        candidates = np.concatenate((always, _others(touched, is_candidate))).view(np.uint32)
        links = link, unlinked, scale, imputed
        scores = each(_rough_score, candidates, links, share, boost, lift, groups)
        found.beer[user] = -1
        for at, place in enumerate(highest(scores, found.beer.shape[1])):
            found.beer[user, at] = k = candidates[place]
            found.link[user, at] = _linked(k, *links)
            found.recent[user, at] = min(max(recent[k], 0) / late_top, 1)
            found.counts[0, user, at] = counts[groups[0, k]]
            found.counts[1, user, at] = counts[groups[1, k]]
            if k < head and histories.eras.shape[1]:
                found.era[user, at] = (histories.eras[user] * offer.eras[k]).sum()

        link[:head] = recent[:head] = 0
        put(link, touched, 0)
        put(recent, lately, 0)
        for beer in closed:
            boost[beer] = offer.boost[beer]
        for own in histories.groups:
            put(counts, own[begin:end], 0)
            put(lift, own[begin:end], 1)


def _spread(graph: Graph, had: Ints, weights: Floats, link: Floats) -> tuple[Ints, Any, Any]:
    """Add these beers' links to `link`.

    Returns the beers that sparse links touched, the highest link to a beer that was not had, and
    the sum of such links within the head.
    """
    head = len(graph.dense)
    touched = add_sparse_rows(link, graph.start, graph.beer, graph.weight, had, weights)
    add_rows(link[:head], graph.dense, graph.unit, had, weights)
    held = each(_entry, had, link)
    put(link, had, 0)
    top, total = peak_and_sum(link[:head])
    top = max(top, peak_and_sum(each(_entry, touched, link))[0], np.float32(1e-9))
    for at in np.flatnonzero(held):
        link[had[at]] = held[at]
    return touched, top, total


def _others(beers: Ints, is_candidate: Any) -> Ints:
    """Each of these beers that is no candidate yet, once."""
    others, count = np.empty_like(beers), 0
    for at in np.flatnonzero(each(_is_new, beers, is_candidate)):
        if not is_candidate[beers[at]]:
            others[count], is_candidate[beers[at]] = beers[at], True
            count += 1
    put(is_candidate, others[:count], False)
    return others[:count]


def _is_new(k: Any, is_candidate: Any) -> Any:
    return (k >= 0) & ~is_candidate[k]


def _entry(k: Any, values: Floats) -> Any:
    return values[k] * (k >= 0)


def _linked(k: Any, link: Floats, unlinked: Floats, scale: Any, imputed: Any) -> Any:
    return np.maximum(link[k], np.float32(0)) * scale + imputed * unlinked[k]


def _rough_score(
    k: Any, links: Any, share: Floats, boost: Floats, lift: Floats, groups: Ints
) -> Any:
    score = (_linked(k, *links) + np.float32(FLOOR) * share[k]) * boost[k]
    return score * lift[groups[0, k]] * lift[groups[1, k]]


def strongest_links(
    graph: Graph, common: Array, histories: Histories, targets: Ints, cited: Ints
) -> None:
    """For each drinker's `targets`, fill `cited` with their beers that lead to it the most.

    Within the head, only pairs that have their bit in `common` count.
    """
    head, linking = len(graph.dense), len(graph.start) - 1
    sizes = np.empty(cited.shape[1:], np.float32)
    column = np.full(max(linking, targets.max() + 1), -1, np.int32)
    for user in range(len(targets)):
        sizes[:], cited[user], wanted = 0, -1, targets[user]
        begin, end = histories.start[user], histories.start[user + 1]
        had, weight = histories.beer[begin:end], histories.weight[begin:end]
        for place, target in enumerate(wanted):
            if target >= 0:
                column[target] = place
            if 0 <= target < head:
                dense = each(_dense_link, np.arange(len(had)), had, weight, graph, common, target)
                for rank, at in enumerate(highest(dense, cited.shape[2])):
                    cited[user, place, rank], sizes[place, rank] = had[at], dense[at]
        for at, source in enumerate(had):
            if 0 <= source < linking:
                for entry in range(graph.start[source], graph.start[source + 1]):
                    place = column[graph.beer[entry]]
                    if place >= 0:
                        size = weight[at] * graph.weight[entry]
                        insert(cited[user, place], sizes[place], source, size)
        put(column, wanted, -1)


def _dense_link(
    at: Any, had: Ints, weight: Floats, graph: Graph, common: Array, target: int
) -> Any:
    in_head = (had[at] >= 0) & (had[at] < len(graph.dense))
    source = had[at] * in_head
    counts = in_head & (common[source, target >> 3] & 128 >> (target & 7) != 0)
    return counts * weight[at] * graph.unit[source] * graph.dense[source, target]


def insert(keys: Ints, values: Floats, key: int, value: float) -> None:
    """Into a descending list, whose last entry drops out. Of equals, the earlier stays ahead."""
    if value > values[-1]:
        at = len(values) - 1
        while at and values[at - 1] < value:
            keys[at], values[at] = keys[at - 1], values[at - 1]
            at -= 1
        keys[at], values[at] = key, value
