"""The fitted weights, and the small graph network that labels both segments and records."""

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextpour.arrays import Ints
from nextpour.compute import serial_blas
from nextpour.reading.menus.words import DATA

Matrix = NDArray[np.float32]
Positions = NDArray[np.intp]
Weights = Mapping[str, Matrix]
WEIGHTS_FILE = DATA / "weights.npz"
WORD_ODDS_FILE = DATA / "word_odds.npy"  # log odds in 64ths, by a hash of the word
WORD_SLOTS = 2**15


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS_FILE) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}


def word_slot(word: str) -> int:
    return zlib.crc32(word.encode()) % WORD_SLOTS


@cache
def _word_odds() -> list[float]:
    return (np.load(WORD_ODDS_FILE) / 64).tolist()  # type: ignore[no-any-return]


def brewery_likeness(words: Sequence[str]) -> float:
    """From -1 to 1: whether such words are more often in breweries' names than in beers'."""
    odds = _word_odds()
    return math.tanh(sum(odds[word_slot(word)] for word in words[:8]) / 2)


class Graph(NamedTuple):
    """Which other rows each row sees: single rows, and the means of groups of rows.

    A node is a row, a group (numbered after the rows) or nothing (the last number).
    """

    members: Positions  # the rows of each group in turn
    sizes: Positions  # of each group
    seen: Positions  # for each row, a node in each of its views


def graph_of(chain: Positions, reach: int, slots: Sequence[Positions]) -> Graph:
    """Each row sees two rows on either side, its groups in `slots`, and the whole menu.

    `chain` numbers the rows' lines or sections in order. A row sees its own, and `reach` each way.
    """
    rows = len(chain)
    groupings = [chain, *slots, np.zeros(rows, np.intp)]
    sizes = [np.bincount(grouping) for grouping in groupings]
    firsts = np.cumsum([rows, *map(len, sizes)])
    beside = np.arange(rows)[:, None] + [-2, -1, 1, 2]
    links = chain[:, None] + np.arange(-reach, reach + 1)
    seen = [
        np.where((beside >= 0) & (beside < rows), beside, firsts[-1]),
        np.where((links >= 0) & (links <= chain[-1]), rows + links, firsts[-1]),
        np.column_stack(groupings[1:]) + firsts[1:-1],
    ]
    members = [np.argsort(grouping, kind="stable") for grouping in groupings]
    return Graph(np.concatenate(members), np.concatenate(sizes), np.hstack(seen))


def numbered(keys: Ints) -> Positions:
    """Equal keys get equal numbers, from 0."""
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys.tolist()], np.intp)


def scores(weights: Mapping[str, Any], network: str, rows: Any, look: Callable[[Any], Any]) -> Any:
    """Each row's score for each class, from a few rounds of message passing.

    The arrays are NumPy's here and PyTorch's in fitting. `look` puts side by side the messages
    that each row sees.
    """

    def layer(name: str, inputs: Any) -> Any:
        return inputs @ weights[f"{network}.{name}.weight"] + weights[f"{network}.{name}.bias"]

    state, step = layer("input", rows).clip(0), 0
    while f"{network}.send{step}.bias" in weights:
        heard = layer(f"hear{step}", look(layer(f"send{step}", state).clip(0)))
        state = state + layer(f"update{step}", (heard + layer(f"keep{step}", state)).clip(0))
        step += 1
    return layer("output", state)


@serial_blas
def classify(weights: Weights, network: str, rows: Matrix, graph: Graph) -> Matrix:
    """Each row's chance of each class."""
    starts, sizes = np.cumsum(graph.sizes) - graph.sizes, graph.sizes[:, None].astype(np.float32)

    def look(messages: Matrix) -> Matrix:
        means = np.add.reduceat(messages[graph.members], starts) / sizes
        nodes = np.concatenate([messages, means, np.zeros_like(means[:1])])
        return nodes.take(graph.seen, axis=0).reshape(len(messages), -1)

    found = scores(weights, network, rows, look)
    odds: Matrix = np.exp(found - found.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
