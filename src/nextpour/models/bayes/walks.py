"""Drawing drifts, which are random walks, by filtering forward and sampling backward.

Each step of a walk waits for the one before. So several walks go side by side, each in a lane of
the processor's vectors.
"""

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel

_LANES, _LEAST_STEPS = 32, 96
# Where each figure's lanes start in a step's row. The last two replace what they are drawn from.
_KEPT, _WEIGHT, _VARIANCE, _FILTERED, _CENTRE, _MEAN, _DRAWN, _ROW = range(0, 8 * _LANES, _LANES)
_MOMENT, _NOISE = _MEAN, _DRAWN
_SPREAD, _LEVEL, _REACH, _SLOPE, _INFORMATION, _RUNNING = range(0, 6 * _LANES, _LANES)


@kernel
def draw_walks(
    sums: Floats, variance: Floats, value: Floats, noise: Floats, total: Floats, share: float,
    correlation: Floats,
) -> tuple[float, float]:  # fmt: skip
    """As `draw_cells`, where each cell has correlation `correlation` with the one before."""
    slope = information = 0.0
    ends, flat = np.zeros(_LANES + 1, np.int64), sums.reshape(-1)
    while ends[-1] < len(value):
        rows = np.zeros((_fill_lanes(correlation, ends) + 1) * _ROW, np.float32)
        for lane in range(_LANES):
            first = max(ends[lane], 0)  # so that the compiler tests for no negative index
            for step in range(ends[lane + 1] - first):
                cell, at = first + step, step * _ROW + lane
                rows[at + _KEPT], rows[at + _WEIGHT] = correlation[cell], flat[2 * cell]
                rows[at + _VARIANCE], rows[at + _NOISE] = variance[cell], noise[cell]
                rows[at + _MOMENT] = flat[2 * cell + 1] + flat[2 * cell] * value[cell]
        running = np.zeros(_RUNNING, np.float32)
        _filter(rows, running)
        _sample(rows, running)
        for lane in range(_LANES):
            slope += running[_SLOPE + lane]
            information += running[_INFORMATION + lane]
            first = max(ends[lane], 0)
            for step in range(ends[lane + 1] - first):
                cell, at = first + step, step * _ROW + lane
                total[cell] += np.float32(share) * rows[at + _MEAN]
                noise[cell], value[cell] = rows[at + _DRAWN] - value[cell], rows[at + _DRAWN]
    return slope / 2, information / 2


@kernel
def _fill_lanes(correlation: Floats, ends: Ints) -> int:
    """Give each lane the next few whole walks. Returns the longest lane's length."""
    ends[0], longest = ends[-1], 0
    for lane in range(_LANES):
        end = min(ends[lane] + _LEAST_STEPS, len(correlation))
        while end < len(correlation) and correlation[end] > 0:
            end += 1
        ends[lane + 1], longest = end, max(longest, end - ends[lane])
    return longest


@kernel
def _filter(rows: Floats, running: Floats) -> None:
    one = np.float32(1)
    for step in range(len(rows) // _ROW - 1):
        row = rows[step * _ROW :]
        for lane in range(_LANES):
            kept, weight = row[_KEPT + lane], row[_WEIGHT + lane]
            if row[_VARIANCE + lane] == 0:  # past the end of its lane
                row[_VARIANCE + lane] = one
            spread = kept * kept * running[_SPREAD + lane]
            spread += (one - kept * kept) * row[_VARIANCE + lane]
            spread /= one + spread * weight
            mean = (one - spread * weight) * kept * running[_LEVEL + lane]
            mean += spread * row[_MOMENT + lane]
            running[_SPREAD + lane] = row[_FILTERED + lane] = spread
            running[_LEVEL + lane] = row[_CENTRE + lane] = mean


@kernel
def _sample(rows: Floats, running: Floats) -> None:
    one = np.float32(1)
    for step in range(len(rows) // _ROW - 2, -1, -1):
        row = rows[step * _ROW :]
        for lane in range(_LANES):
            kept, weight = row[_ROW + _KEPT + lane], row[_WEIGHT + lane]
            variance, filtered = row[_VARIANCE + lane], row[_FILTERED + lane]
            centre, fresh = row[_CENTRE + lane], variance * (one - kept * kept)
            ahead = one / (kept * kept * filtered + fresh)
            gain, left = kept * filtered * ahead, filtered * fresh * ahead
            surprise = row[_ROW + _MEAN + lane] - kept * centre
            row[_MEAN + lane] = mean = centre + gain * surprise
            drawn = centre + gain * (row[_ROW + _DRAWN + lane] - kept * centre)
            row[_DRAWN + lane] = drawn + np.sqrt(left) * row[_NOISE + lane]
            running[_SPREAD + lane] = spread = left + gain * gain * running[_SPREAD + lane]
            move = (surprise * ahead) * (surprise * ahead) * fresh * np.float32(kept > 0)
            start = mean * mean / variance * np.float32(row[_KEPT + lane] == 0)
            running[_SLOPE + lane] += move + start - weight * spread
            reach = running[_REACH + lane] * gain * gain
            running[_INFORMATION + lane] += weight * (weight * spread * spread + reach + reach)
            running[_REACH + lane] = reach + weight * spread * spread
