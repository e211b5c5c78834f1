"""The loops of the model of choice."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nextpour.arrays import Array, Flags, Floats, Ints
from nextpour.jit import compiled_for, compiled_within, kernel
from nextpour.models.choice import shortlist as plain
from nextpour.models.choice import vectors
from nextpour.models.choice.tables import (
    COUNT_BITS,
    WEIGHT_UNIT,
    Graph,
    Histories,
    Incidence,
    Offer,
    Signals,
)

_COUNT_MASK, _LAST_PLACE = 2**COUNT_BITS - 1, 2**32 - 1


@kernel
def incidence(start: Ints, beer: Ints, beers: int) -> Incidence:
    beer_start: Ints = np.zeros(beers + 1, np.int64)
    for one in beer:
        beer_start[one + 1] += 1
    for column in range(beers):  # to assign an array would take two seconds more to compile
        beer_start[column + 1] += beer_start[column]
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
            pairs += int(np.int64(end - first))
            for entry in range(first, end):
                beer = np.uint32(had.beer[entry])
                total[beer] += added
                if total[beer] & _COUNT_MASK == enough:
                    shared[count] = beer
                    count += 1
        for other in range(row, head):
            gram[row, other] = (total[other] >> COUNT_BITS) / WEIGHT_UNIT
            common[row, other] = total[other] & _COUNT_MASK >= least
        for other in shared[:count]:
            near = (total[other] >> COUNT_BITS) / WEIGHT_UNIT / norm[other]
            if near > closeness[place, -1] and other != row and max(other, row) >= head:
                plain.insert(nearest[place], closeness[place], other, near)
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


@compiled_for(vectors.each)
def _each(formula: Callable[..., Any], places: Ints, *given: Any) -> Floats:
    values = np.empty(len(places), np.float32)
    for at in range(len(places)):
        values[at] = formula(places[at], *given)
    return values


@compiled_for(vectors.put)
def _put(values: Array, places: Ints, value: Any) -> None:
    for place in places:
        if place >= 0:
            values[place] = value


@compiled_for(vectors.peak_and_sum)
def _peak_and_sum(values: Floats) -> tuple[Any, Any]:
    bits, peak, total = values.view(np.int32), np.int32(0), np.float32(0)
    for k in range(len(values)):  # positive floats are in the order of their bits, which vectorises
        peak = max(peak, bits[k])
        total += max(values[k], np.float32(0))
    return np.int32(peak).view(np.float32), total


@compiled_for(vectors.highest)
def _highest(values: Floats, count: int) -> Ints:
    """By heapsort, since Numba's own sorts take two seconds to compile."""
    bits, heap, worst = values.view(np.int32), np.zeros(count, np.int64), 0
    for place in range(len(values)):
        if bits[place] > worst and values[place] > 0:
            _replace_least(heap, count, np.int64(bits[place]) << 32 | _LAST_PLACE - place)
            worst = heap[0] >> 32
    filled = 0
    for size in range(count - 1, -1, -1):
        least = heap[0]
        _replace_least(heap, size, heap[size])
        heap[size] = _LAST_PLACE - (least & _LAST_PLACE)
        filled += least > 0
    return heap[:filled]


@kernel
def _replace_least(heap: Ints, size: int, key: Any) -> None:
    at, child = 0, 1
    while child < size:
        child += heap[min(child + 1, size - 1)] < heap[child]
        if heap[child] >= key:
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = key


@compiled_for(vectors.add_rows)
def _add_rows(totals: Floats, matrix: Array, unit: Floats, rows: Ints, weights: Floats) -> None:
    held, sizes, waiting = np.zeros(4, np.int64), np.zeros(4, np.float32), 0
    for at, row in enumerate(rows):
        if 0 <= row < len(matrix) and weights[at]:
            held[waiting], sizes[waiting] = row, weights[at] * unit[row]
            waiting += 1
        if waiting == 4 or (waiting and at == len(rows) - 1):  # four rows share a pass
            one, two = matrix[held[0]], matrix[held[1]]
            three, four = matrix[held[2]], matrix[held[3]]
            a, b, c, d = sizes[0], sizes[1], sizes[2], sizes[3]
            for k in range(len(totals)):
                totals[k] += a * one[k] + b * two[k] + c * three[k] + d * four[k]
            waiting, sizes[:] = 0, 0


@compiled_for(vectors.add_sparse_rows)
def _add_sparse_rows(
    totals: Floats, start: Ints, column: Ints, value: Floats, rows: Ints, weights: Floats
) -> Ints:
    size = count = 0
    for row in rows:
        size += start[row + 1] - start[row] if 0 <= row < len(start) - 1 else 0
    touched = np.empty(size, column.dtype)
    for at, row in enumerate(rows):
        if 0 <= row < len(start) - 1 and weights[at]:
            for entry in range(np.uint64(start[row]), np.uint64(start[row + 1])):
                totals[np.uint32(column[entry])] += weights[at] * value[entry]
                touched[count] = column[entry]
                count += 1
    return touched[:count]


compiled_within(plain)


@kernel
def shortlist(graph: Graph, offer: Offer, histories: Histories, found: Signals) -> None:
    plain.shortlist(graph, offer, histories, found)


@kernel
def strongest_links(
    graph: Graph, common: Array, histories: Histories, targets: Ints, cited: Ints
) -> None:
    plain.strongest_links(graph, common, histories, targets, cited)
