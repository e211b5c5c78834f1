"""The best few items within some limits, where items of one kind count against each other.

Lagrangian relaxation prices each limit, which makes the problem one that sorting solves and gives
an upper bound. A dynamic programme then goes through the items, keeping only the partial choices
whose bound is within a gap of that. The gap widens until a choice is found within it, which is
then the best. SciPy's `milp` gives the same answers, but took up to 3 s for 12 of 500.
"""

from typing import NamedTuple

import numpy as np

from nextpour.arrays import Flags, Floats, Ints

FAMILY_PENALTY, STYLE_PENALTY = 0.15, 0.5
"""In stars, for each pair from one family, and further for each pair of one style."""

_SLACK = 1e-9  # of a limit, so that 0.1 + 0.2 is within 0.3
_ROUNDS, _DEAREST = 60, 1000.0  # of the search for prices, and the highest that it tries
_FIRST_GAP, _WIDENING = 0.002, 2.0
_FEW_STATES, _MOST_STATES = 100, 20_000
# The columns of a partial choice. Its costs follow, and then its items.
_VALUE, _TAKEN, _IN_FAMILY, _IN_STYLE, _COSTS = range(5)


class Choice(NamedTuple):
    items: Ints | None  # None if no choice is within the limits
    proven: bool = True  # False if there were too many close choices to try them all


class Knapsack(NamedTuple):
    value: Floats
    costs: Floats  # a row for each limit, of which there are at most two
    limits: Floats
    family: Ints  # numbered from 0
    style: Ints  # likewise; each lies within one family

    def total(self, chosen: Ints) -> float:
        def pairs(group: Ints) -> float:
            return float(((group[:, None] == group).sum() - len(group)) / 2)

        penalty = FAMILY_PENALTY * pairs(self.family[chosen]) + STYLE_PENALTY * pairs(
            self.style[chosen]
        )
        return float(self.value[chosen].sum()) - penalty

    def swaps(self, chosen: Ints, out: int) -> Floats:
        """What the total gains with each item in place of `out`; -inf if that cannot be."""
        rest = chosen[chosen != out]
        same_family, same_style = (
            (g[:, None] == g[rest]).sum(axis=1) for g in (self.family, self.style)
        )
        gain: Floats = self.value - FAMILY_PENALTY * same_family - STYLE_PENALTY * same_style
        gain -= gain[out]
        room = self._room - self.costs[:, rest].sum(axis=1)
        gain[(self.costs > room[:, None]).any(axis=0)] = gain[chosen] = -np.inf
        return gain

    def solve(self, count: int) -> Choice:
        """A limit is left out until the best choice breaks it, which keeps the search small."""
        if (
            count > len(self.value)
            or (np.sort(self.costs)[:, :count].sum(axis=1) > self._room).any()
        ):
            return Choice(None)
        choice, binding = (
            Choice(self._greedy(self.value, count)[0]),
            np.zeros(len(self.limits), bool),
        )
        while choice.items is not None:
            used = self.costs[:, choice.items].sum(axis=1) / self._room * ~binding
            if (used <= 1).all():
                break
            binding[used.argmax()] = True
            choice = self._replace(costs=self.costs[binding], limits=self.limits[binding])._search(
                count
            )
        return choice

    def _search(self, count: int) -> Choice:
        prices = self._prices(count)
        relaxed = Knapsack(
            self.value - prices @ self.costs,
            self.costs[:0],
            self.limits[:0],
            self.family,
            self.style,
        )
        best, gains = self._greedy(relaxed.value, count)
        bound = gains.sum() + prices @ self._room
        # Without limits, the best choice that holds an item is one swap away from the best of all.
        loss = -np.max([relaxed.swaps(best, out) for out in best], axis=0)
        loss[best] = 0
        worst = count * self.value.min() - count**2 * (FAMILY_PENALTY + STYLE_PENALTY)
        gap = _FIRST_GAP
        while True:
            items = np.flatnonzero(loss <= gap)
            items = items[np.lexsort((loss[items], self.style[items], self.family[items]))]
            chosen, proven = _Search(self._take(items), count, prices).best(bound - gap)
            if chosen is None and bound - gap < worst:
                return Choice(None, proven)
            behind = np.inf if chosen is None else bound - self.total(items[chosen])
            if chosen is not None and (behind <= gap or not proven):
                return Choice(items[chosen], proven)
            gap = min(gap * _WIDENING, behind + 1e-6)

    @property
    def _room(self) -> Floats:
        return self.limits * (1 + _SLACK) + _SLACK

    def _take(self, items: Ints) -> "Knapsack":
        return Knapsack(
            self.value[items],
            self.costs[:, items],
            self._room,
            self.family[items],
            self.style[items],
        )

    def _greedy(self, value: Floats, count: int) -> tuple[Ints, Floats]:
        """The best choice without limits, and what each item adds to it.

        Each further item of a group pays more than the last, so sorting finds it.
        """
        gain = value - STYLE_PENALTY * _ranks(value, self.style)
        gain -= FAMILY_PENALTY * _ranks(gain, self.family)
        best = np.argsort(-gain, kind="stable")[:count]
        return best, gain[best]

    def _prices(self, count: int) -> Floats:
        """A price for each limit that makes the bound least, by the ellipsoid method."""
        unit, spare = count / self._room, 2 - len(self.limits)
        centre, shape = np.zeros(2), np.eye(2) * _DEAREST**2
        best, least = centre[: 2 - spare], np.inf
        for _ in range(_ROUNDS):
            slope = -1.0 * (centre < 0)
            if not slope.any():
                prices = centre[: 2 - spare] * unit
                chosen, gains = self._greedy(self.value - prices @ self.costs, count)
                if (bound := gains.sum() + prices @ self._room) < least:
                    best, least = prices, bound
                slope[: 2 - spare] = (self._room - self.costs[:, chosen].sum(axis=1)) * unit
            if (size := slope @ shape @ slope) <= 1e-12:
                break
            step = shape @ slope / np.sqrt(size)
            centre, shape = centre - step / 3, 4 / 3 * (shape - 2 / 3 * np.outer(step, step))
        return best


def _ranks(value: Floats, group: Ints) -> Ints:
    """How many better items there are in each item's group."""
    order = np.lexsort((-value, group))
    ranks = np.empty(len(value), np.intp)
    ranks[order] = np.arange(len(value)) - group[order].searchsorted(group[order])
    return ranks


class _Search:
    """The dynamic programme, over items that are sorted by family and style."""

    def __init__(self, problem: Knapsack, count: int, prices: Floats) -> None:
        self.problem, self.count, self.prices = problem, count, prices
        self.costs = slice(_COSTS, _COSTS + len(prices))
        self.reduced = problem.value - prices @ problem.costs
        self.ends_family: Flags = np.diff(problem.family, append=-1) != 0
        self.ends_style: Flags = np.diff(problem.style, append=-1) != 0

    def best(self, floor: float) -> Choice:
        """The best choice of those whose bound reaches `floor`."""
        problem, count, proven = self.problem, self.count, True
        to_come, least_costs = self._to_come(), self._least_costs()
        weighed = np.vstack([np.eye(len(self.prices)), self.prices])
        floor -= float(self.prices @ problem.limits)
        states, crowded = np.zeros((1, self.costs.stop + count)), _FEW_STATES
        for item in range(len(problem.value)):
            states = np.concatenate([states, self._taking(states[states[:, _TAKEN] < count], item)])
            states[:, _IN_FAMILY] *= not self.ends_family[item]
            states[:, _IN_STYLE] *= not self.ends_style[item]
            taken, in_family, in_style = states[:, _TAKEN:_COSTS].T.astype(np.intp)
            bound = states[:, _VALUE] - states[:, self.costs] @ self.prices
            bound += to_come[item + 1][taken, in_family, in_style]
            spent = (states[:, self.costs] - problem.limits) @ weighed.T + least_costs[
                item + 1, taken
            ]
            kept = (bound >= floor) & (spent <= 0).all(axis=1)
            states, bound = states[kept], bound[kept]
            if len(states) > crowded:
                rows = self._undominated(states)
                proven &= len(rows) <= _MOST_STATES
                states = states[rows[np.argsort(-bound[rows])[:_MOST_STATES]]]
                crowded = max(3 * len(states) // 2, _FEW_STATES)
            if not len(states):
                return Choice(None, proven)
        return Choice(states[states[:, _VALUE].argmax(), self.costs.stop :].astype(np.intp), proven)

    def _taking(self, states: Floats, item: int) -> Floats:
        penalty = states[:, _IN_FAMILY:_COSTS] @ (FAMILY_PENALTY, STYLE_PENALTY)
        states[np.arange(len(states)), self.costs.stop + states[:, _TAKEN].astype(np.intp)] = item
        states[:, _VALUE] += self.problem.value[item] - penalty
        states[:, _TAKEN:_COSTS] += 1
        states[:, self.costs] += self.problem.costs[:, item]
        return states

    def _to_come(self) -> list[Floats]:
        """The most that the items from each on can add at the prices, by the three counts."""
        counts = np.arange(self.count + 1)
        penalty = FAMILY_PENALTY * counts[:-1, None] + STYLE_PENALTY * counts[:-1]
        tables = [np.full((self.count + 1,) * 3, -np.inf)]
        tables[0][self.count] = 0
        for item in reversed(range(len(self.reduced))):
            after = tables[-1]
            if self.ends_style[item]:
                after = np.broadcast_to(
                    after[:, : 1 if self.ends_family[item] else None, :1], after.shape
                )
            table = after.copy()
            taking = after[1:, 1:, 1:] + (self.reduced[item] - penalty)
            np.maximum(table[:-1, :-1, :-1], taking, out=table[:-1, :-1, :-1])
            tables.append(table)
        return tables[::-1]

    def _least_costs(self) -> Floats:
        """The least that the items from each on can fill the places for, by the number taken.

        The last axis has each cost, and then all of them at their prices.
        """
        costs = np.vstack([self.problem.costs, self.prices @ self.problem.costs]).T
        least = np.full((len(costs) + 1, self.count + 1, costs.shape[1]), np.inf)
        least[:, self.count] = 0
        for taken in reversed(range(self.count)):
            least[:-1, taken] = np.minimum.accumulate((costs + least[1:, taken + 1])[::-1])[::-1]
        return least

    def _undominated(self, states: Floats) -> Ints:
        """Of those alike in all but value and the last cost, the ones that no cheaper one beats."""
        value, keys = states[:, _VALUE], states[:, _TAKEN : self.costs.stop].round(9)
        order = np.lexsort((-value, *keys.T[::-1]))
        group = np.append(0, np.diff(keys[order, :-1], axis=0).any(axis=1)).cumsum()
        rising = value[order] + group * (np.ptp(value) + 1)
        rows: Ints = order[np.append(True, rising[1:] > np.maximum.accumulate(rising)[:-1])]
        return rows
