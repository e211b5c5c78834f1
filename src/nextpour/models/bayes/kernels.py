"""The hot loops. They are serial, and take their random numbers ready drawn."""

from statistics import NormalDist

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel

_NEAR_OVERFLOW = 1e280
_QUANTILE_BITS = 12
_QUANTILES = np.vectorize(NormalDist().inv_cdf)(
    np.arange(0.5, 2**_QUANTILE_BITS) / 2**_QUANTILE_BITS
)
_QUANTILES = (_QUANTILES / _QUANTILES.std()).astype(np.float32)


@kernel
def fill_normal(seed: int, out: Floats) -> None:
    """Pick quantiles of the standard normal by the generator SplitMix64, which vectorises."""
    for n in range(len(out)):
        bits = np.uint64(seed) + np.uint64(n) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        out[n] = _QUANTILES[bits >> np.uint64(64 - _QUANTILE_BITS)]


@kernel
def draw_weights(
    start: Ints, beer: Ints, noise_precision: Floats, residual: Floats, gamma: Floats, rate: Floats,
    weight: Floats,
) -> None:  # fmt: skip
    """Add each user's errors to `rate`, and weigh their ratings by the precision `gamma / rate`."""
    for user in range(len(start) - 1):
        first, last, squares = np.uint64(start[user]), np.uint64(start[user + 1]), np.float32(0)
        for rating in range(first, last):
            weight[rating] = noise_precision[beer[rating]]
            squares += weight[rating] * residual[rating] * residual[rating]
        rate[user] += squares / 2
        precision = gamma[user] / rate[user]
        for rating in range(first, last):
            weight[rating] *= precision


@kernel
def rank_keys(keys: Ints, order: Ints, lowest: int, rank: Ints, distinct: Ints) -> int:
    """List the distinct keys, from `lowest`, and give each row its key's rank. Returns how many."""
    count, previous = 0, lowest
    distinct[0] = lowest
    for row in order:
        count += keys[row] != previous
        distinct[count] = previous = keys[row]
        rank[row] = count
    return count + 1


@kernel
def sort_by_beer(start: Ints, beer: Ints, beer_start: Ints, place: Ints, user: Ints) -> None:
    """Give each rating its `place`, beer by beer, and list their users. `beer_start` is zeros."""
    for rating in range(len(beer)):
        beer_start[beer[rating]] += 1
    for at in range(1, len(beer_start)):
        beer_start[at] += beer_start[at - 1]
    for owner in range(len(start) - 2, -1, -1):
        for rating in range(start[owner + 1] - 1, start[owner] - 1, -1):
            at = beer_start[beer[rating]] - 1
            place[rating], user[at], beer_start[beer[rating]] = at, owner, at


@kernel
def sum_powers(beer: Ints, rating: Floats, sums: Floats) -> None:
    """Add up each beer's count, ratings and their squares. `bincount` would copy both arrays."""
    for row in range(len(beer)):
        sums[0, beer[row]] += 1
        sums[1, beer[row]] += rating[row]
        sums[2, beer[row]] += np.float64(rating[row]) ** 2


@kernel
def sum_cells(cell: Ints, residual: Floats, weight: Floats, sums: Floats) -> None:
    """Add each row's weight, and its weighted residual, to its cell."""
    flat = sums.reshape(-1)  # so that the compiler knows the stride
    for row in range(len(cell)):
        at, mass, moment = 2 * np.int64(cell[row]), weight[row], weight[row] * residual[row]
        flat[at] += mass
        flat[at + 1] += moment


@kernel
def repeat(values: Floats, counts: Ints, out: Floats) -> None:
    """`np.repeat` would hold up the other threads."""
    end = np.uint64(0)
    for n in range(len(values)):
        first, end = end, end + np.uint64(counts[n])
        for at in range(first, end):
            out[at] = values[n]


@kernel
def subtract_cells(cell: Ints, values: Floats, out: Floats) -> None:
    for row in range(len(cell)):
        out[row] -= values[cell[row]]


@kernel
def draw_cells(
    sums: Floats, variance: Floats, value: Floats, noise: Floats, total: Floats, share: float
) -> tuple[float, float]:
    """Draw independent effects.

    `noise` becomes the change in `value`, and `total` gains `share` of the posterior mean.
    Returns the slope and the information of the log variance, with the effects integrated out.
    """
    slope = information = np.float32(0)
    flat = sums.reshape(-1)  # with a known stride, the loop is vectorised
    for cell in range(len(value)):
        weight, prior = flat[2 * cell], np.float32(1) / variance[cell]
        spread = np.float32(1) / (weight + prior)
        mean = spread * (flat[2 * cell + 1] + weight * value[cell])
        slope += mean * mean * prior - weight * spread
        information += (weight * spread) * (weight * spread)
        total[cell] += np.float32(share) * mean
        noise[cell] = mean + np.sqrt(spread) * noise[cell] - value[cell]
        value[cell] += noise[cell]
    return float(slope / 2), float(information / 2)


@kernel
def integrate_cells(
    cells: Ints, sums: Floats, value: Floats, size: Ints, squares: Floats, precision: Floats,
    ratios: Floats, left: Floats, determinant: Floats, logs: Floats, repeated: Floats,
) -> None:  # fmt: skip
    """Integrate out each user's effects, at each ratio of their variance to the noise's.

    `sums` and `squares` are of the residuals, weighted with the user's noise `precision`. `left`
    gets the sum of squares that remains. The log determinant is `logs + log(determinant)`, which
    leaves nearly all the logarithms to NumPy's quicker ones. `repeated` gets the share of the
    squares that the cells' means account for, less one rating's worth of each cell's `size`.
    """
    explained, product = np.empty(len(ratios), np.float32), np.empty(len(ratios))
    last = 0
    for user in range(len(cells)):
        first, last = last, last + cells[user]
        total, shared = squares[user] / precision[user], np.float32(0)
        for k in range(len(ratios)):
            explained[k], product[k] = 0, 1
        for cell in range(np.uint64(max(first, 1)), np.uint64(last)):
            weight, residual = sums[cell, 0] / precision[user], sums[cell, 1] / precision[user]
            moment = residual + weight * value[cell]
            total += (residual + moment) * value[cell]
            shared += (
                moment * moment * np.float32(size[cell] - 1) / (weight * np.float32(size[cell]))
            )
            for k in range(len(ratios)):
                growth = np.float32(1) + weight * ratios[k]
                explained[k] += moment * moment * ratios[k] / growth
                product[k] *= growth
            if product[-1] > _NEAR_OVERFLOW:
                for k in range(len(ratios)):
                    logs[k, user] += np.log(product[k])
                    product[k] = 1
        repeated[user] = shared / (total + 1e-6)
        for k in range(len(ratios)):
            left[k, user], determinant[k, user] = max(total - explained[k], 0), product[k]


@kernel
def draw_slopes(
    features: Floats,
    variance: float,
    value: Floats,
    noise: Floats,
    residual: Floats,
    weight: Floats,
) -> tuple[float, float]:
    """Draw a slope for each row of `features` in turn. Returns what `draw_cells` does."""
    slope = information = 0.0
    for feature in range(len(features)):
        mass = moment = np.float32(0)
        for row in range(len(residual)):
            weighted = weight[row] * features[feature, row]
            mass += weighted * features[feature, row]
            moment += weighted * residual[row]
        spread = 1 / (mass + 1 / variance)
        mean = spread * (moment + mass * value[feature])
        slope += mean * mean / variance - mass * spread
        information += float(mass * spread) ** 2
        change = np.float32(mean + np.sqrt(spread) * noise[feature] - value[feature])
        value[feature] += change
        for row in range(len(residual)):
            residual[row] -= change * features[feature, row]
    return slope / 2, information / 2


@kernel
def add_group_effects(
    ends: Ints, keys: Ints, values: Floats, unit: float, start: Ints, members: Ints, scores: Floats
) -> None:
    """Add each user's liking for a style or brewery to the beers that are its members.

    The low 32 bits of `keys` name each effect's group.
    """
    for user in range(len(scores)):
        for cell in range(ends[user, 0], ends[user, 1]):
            group, effect = np.uint32(keys[cell]), np.float32(unit * values[cell])
            if group < len(start) - 1:
                for member in range(np.uint64(start[group]), np.uint64(start[group + 1])):
                    scores[user, members[member]] += effect


@kernel
def add_largest_effects(ends: Ints, values: Floats, unit: float, levels: Floats) -> None:
    """Add the most that a term gives each user for any beer, which is at least nothing."""
    for user in range(len(levels)):
        largest = 0.0
        for cell in range(ends[user, 0], ends[user, 1]):
            largest = max(largest, values[cell])
        levels[user] += unit * largest
