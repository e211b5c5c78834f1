"""The loops of the model of choice."""

from typing import Any

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.jit import kernel
from nextpour.models.choice.tables import (
    COUNT_BITS,
    FLOOR,
    WEIGHT_UNIT,
    Graph,
    Histories,
    Incidence,
    Offer,
    Signals,
)

_COUNT_MASK = 2**COUNT_BITS - 1
_IMPUTED = 0.5  # of the links that a beer as popular would have, for one that could learn none


@kernel
def incidence(start: Ints, beer: Ints, beers: int) -> Incidence:
    beer_start: Ints = np.zeros(beers + 1, np.int64)
    for one in beer:
        beer_start[one + 1] += 1
    beer_start[:] = np.cumsum(beer_start)
    user, free = np.empty(len(beer), np.int32), beer_start.copy()
    for row in range(len(start) - 1):
        for one in beer[start[row] : start[row + 1]]:
            user[free[one]] = row
            free[one] += 1
    ordered, entry, free = np.empty_like(beer), np.empty(len(beer), np.int64), start.copy()
    for column in range(beers):
        for at in range(beer_start[column], beer_start[column + 1]):
            entry[at] = free[user[at]]
            ordered[entry[at]] = column
            free[user[at]] += 1
    return Incidence(start, ordered, beer_start, user, entry)


@kernel
def _insert(keys: Ints, values: Floats, key: int, value: float) -> None:
    """Into a descending list, whose last entry drops out. Of equals, the earlier stays ahead."""
    at = len(values) - 1
    while at and values[at - 1] < value:
        keys[at], values[at] = keys[at - 1], values[at - 1]
        at -= 1
    keys[at], values[at] = key, value


@kernel
def _push(keys: Ints, values: Floats, key: int, value: float) -> None:
    """Into a heap, in place of its least value."""
    at, child = 0, 1
    while child < len(values):
        child += child + 1 < len(values) and values[child + 1] < values[child]
        if values[child] >= value:
            break
        keys[at], values[at] = keys[child], values[child]
        at, child = child, 2 * child + 1
    keys[at], values[at] = key, value


@kernel
def cooccurrences(
    had: Incidence,
    weight: Ints,
    rows: Ints,
    norm: Floats,
    least: int,
    gram: Floats,
    common: Flags,
    nearest: Ints,
    closeness: Floats,
    totals: Ints,
) -> None:
    """Sum the `weight` of the people who had each of `rows` and any other beer.

    Pairs within the head fill the upper triangles of `gram` and `common`. Of the rest, those with
    `least` people compete, by their sum over the other beer's `norm`, for a row of `nearest`,
    `closeness` and `totals`.
    """
    head, beers = len(gram), len(norm)
    total, shared = np.zeros(beers, np.int64), np.empty(beers, np.uint32)
    for place, row in enumerate(rows):
        count = pairs = 0
        for at in range(had.beer_start[row], had.beer_start[row + 1]):
            added, (first, end) = weight[had.user[at]], _partners(had, at, row < head)
            enough = least if added & _COUNT_MASK else -1
            pairs += np.int64(end - first)
            for entry in range(first, end):
                other = np.uint32(had.beer[entry])
                total[other] += added
                if total[other] & _COUNT_MASK == enough:
                    shared[count] = other
                    count += 1
        for other in range(row, head):
            gram[row, other] = (total[other] >> COUNT_BITS) / WEIGHT_UNIT
            common[row, other] = total[other] & _COUNT_MASK >= least
        for other in shared[:count]:
            near = (total[other] >> COUNT_BITS) / WEIGHT_UNIT / norm[other]
            if near > closeness[place, -1] and other != row and max(other, row) >= head:
                _insert(nearest[place], closeness[place], other, near)
        for at in range(nearest.shape[1]):
            totals[place, at] = total[nearest[place, at]] * (closeness[place, at] > 0)
        if pairs > beers // 8:  # then it is quicker to clear them all
            total[:] = 0
        else:
            for at in range(had.beer_start[row], had.beer_start[row + 1]):
                first, end = _partners(had, at, row < head)
                for entry in range(first, end):
                    total[np.uint32(had.beer[entry])] = 0


@kernel
def _partners(had: Incidence, at: int, only_later: bool) -> tuple[np.uint64, np.uint64]:
    """The range of entries with the other beers of a beer's user."""
    first = had.entry[at] if only_later else had.user_start[had.user[at]]
    return np.uint64(first), np.uint64(had.user_start[had.user[at] + 1])


@kernel
def _spread(graph: Graph, beers: Ints, weights: Floats, link: Floats, touched: Ints) -> int:
    """Add these beers' links to `link`. Returns how many beers outside the head that `touched`."""
    head, count, waiting = len(graph.dense), 0, 0
    rows, sizes = np.zeros(4, np.int64), np.zeros(4, np.float32)
    for at, beer in enumerate(beers):
        if 0 <= beer < len(graph.start) - 1 and weights[at]:
            for entry in range(graph.start[beer], graph.start[beer + 1]):
                other = graph.beer[entry]
                touched[count] = other
                count += other >= head and link[other] == 0
                link[other] += weights[at] * graph.weight[entry]
            if beer < head:
                rows[waiting], sizes[waiting] = beer, weights[at] * graph.unit[beer]
                waiting += 1
        if waiting == 4 or (waiting and at == len(beers) - 1):  # four rows share a pass over `link`
            one, two = graph.dense[rows[0]], graph.dense[rows[1]]
            three, four = graph.dense[rows[2]], graph.dense[rows[3]]
            a, b, c, d = sizes[0], sizes[1], sizes[2], sizes[3]
            for k in range(head):
                link[k] += a * one[k] + b * two[k] + c * three[k] + d * four[k]
            waiting, sizes[:] = 0, 0
    return count


@kernel
def _positive_peak_and_sum(values: Floats) -> tuple[np.float32, np.float32]:
    bits, peak, total = values.view(np.int32), np.int32(0), np.float32(0)
    for k in range(len(values)):  # positive floats are in the order of their bits, which vectorises
        peak = max(peak, bits[k])
        total += max(values[k], np.float32(0))
    return np.int32(peak).view(np.float32), total


@kernel
def _top(link: Floats, head: int, touched: Ints, had: Ints, held: Floats) -> tuple[Any, Any]:
    """The highest link to a beer that was not `had`, and the sum of those to the head."""
    for at, beer in enumerate(had):
        if beer >= 0:
            held[at], link[beer] = link[beer], 0
    peak, total = _positive_peak_and_sum(link[:head])
    for other in touched:
        peak = max(peak, link[other])
    for at in range(len(had) - 1, -1, -1):
        if had[at] >= 0:
            link[had[at]] = held[at]
    return max(peak, np.float32(1e-9)), total


@kernel
def shortlist(graph: Graph, offer: Offer, histories: Histories, found: Signals) -> None:  # noqa: C901
    """Fill `found` with each drinker's likeliest beers, by a rough score."""
    head, beers = len(graph.dense), len(offer.share)
    link, recent = np.zeros(beers, np.float32), np.zeros(beers, np.float32)
    touched, lately = np.empty(beers + 1, np.int32), np.empty(beers + 1, np.int32)
    boost, pooled = offer.boost.copy(), np.zeros(beers, np.bool_)
    pooled[offer.pool] = True
    counts = np.zeros(len(offer.group_share), np.float32)
    lift = np.ones(len(offer.group_share), np.float32)
    style, brewery = offer.groups[0].view(np.uint32), offer.groups[1].view(np.uint32)
    share, unlinked = offer.share, offer.unlinked
    linked_share = max((share[:head] - unlinked[:head]).sum(), 1e-9)
    rough, best = np.empty(head, np.float32), np.empty(found.beer.shape[1], np.float32)
    zero, floor = np.float32(0), np.float32(FLOOR)
    for user in range(len(found.beer)):
        begin, end = histories.start[user], histories.start[user + 1]
        had, held = histories.beer[begin:end], np.empty(end - begin, np.float32)
        closed = histories.closed[histories.closed_start[user] : histories.closed_start[user + 1]]
        count = _spread(graph, had, histories.weight[begin:end], link, touched)
        top, total = _top(link, head, touched[:count], had, held)
        scale, imputed = np.float32(1 / top), np.float32(_IMPUTED * total / linked_share / top)
        late, late_top, timed = 0, 1.0, histories.recency[begin:end].sum() > 0
        if timed:
            late = _spread(graph, had, histories.recency[begin:end], recent, lately)
            late_top = _top(recent, head, lately[:late], had, held)[0]
        for groups in histories.groups:
            for group in groups[begin:end]:
                counts[group] += group > 0
            for group in groups[begin:end]:
                lift[group] = np.sqrt(1 + counts[group] / (1 + len(had) * offer.group_share[group]))
        for beer in closed:
            boost[beer] = 0
        for at, beer in enumerate(had):
            if beer >= 0 and histories.again[begin + at]:
                touched[count] = beer
                count += beer >= head and link[beer] == 0
                link[beer] = min(max(link[beer], 0), top) + histories.again[begin + at] * top

        chosen, best[:] = found.beer[user], 0
        chosen[:] = -1
        for k in range(head):
            rough[k] = max(link[k], zero) * scale + imputed * unlinked[k] + floor * share[k]
            rough[k] *= boost[k]
        worst = zero
        for k in range(head):
            value = rough[k] * lift[style[k]] * lift[brewery[k]]
            if value > worst:
                _push(chosen, best, k, value)
                worst = best[0]
        for at in range(len(offer.pool) + count):
            k = offer.pool[at] if at < len(offer.pool) else touched[at - len(offer.pool)]
            value = (link[k] * scale + imputed * unlinked[k] + floor * share[k]) * boost[k]
            value *= lift[style[k]] * lift[brewery[k]]
            if value > worst and (at < len(offer.pool) or not pooled[k]):
                _push(chosen, best, k, value)
                worst = best[0]

        for at, k in enumerate(chosen):
            if k >= 0:
                found.link[user, at] = max(link[k], 0) * scale + imputed * unlinked[k]
                found.recent[user, at] = min(max(recent[k], 0) / late_top, 1)
                if k < head and histories.eras.shape[1]:
                    found.era[user, at] = 0
                    for era in range(histories.eras.shape[1]):
                        found.era[user, at] += histories.eras[user, era] * offer.eras[k, era]
                found.counts[0, user, at] = counts[style[k]]
                found.counts[1, user, at] = counts[brewery[k]]
        link[:head] = 0
        link[touched[:count]] = 0
        if timed:
            recent[:head] = 0
            recent[lately[:late]] = 0
        for beer in closed:
            boost[beer] = offer.boost[beer]
        for groups in histories.groups:
            for group in groups[begin:end]:
                counts[group], lift[group] = 0, 1


@kernel
def strongest_links(graph: Graph, histories: Histories, targets: Ints, cited: Ints) -> None:
    """For each drinker's `targets`, fill `cited` with their beers that lead to it the most."""
    head, width = len(graph.dense), targets.shape[1]
    sizes = np.empty((width, cited.shape[2]), np.float32)
    column = np.full(max(len(graph.start) - 1, targets.max() + 1), -1, np.int32)
    start, beer, weight = histories.start, histories.beer, histories.weight
    for user in range(len(targets)):
        sizes[:], cited[user], wanted = 0, -1, targets[user]
        for place, target in enumerate(wanted):
            if target >= 0:
                column[target] = place
        for at in range(start[user], start[user + 1]):
            source = beer[at]
            if not 0 <= source < len(graph.start) - 1:
                continue
            for place in range(width if source < head else 0):
                if 0 <= wanted[place] < head:
                    size = weight[at] * graph.unit[source] * graph.dense[source, wanted[place]]
                    if size > sizes[place, -1]:
                        _insert(cited[user, place], sizes[place], source, size)
            for entry in range(graph.start[source], graph.start[source + 1]):
                place, size = column[graph.beer[entry]], weight[at] * graph.weight[entry]
                if place >= 0 and size > sizes[place, -1]:
                    _insert(cited[user, place], sizes[place], source, size)
        for target in wanted:
            column[target] = -1
