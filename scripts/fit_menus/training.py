"""Fitting the networks: first on generated menus, and then further on real ones."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from nextpour.arrays import Flags
from nextpour.beer.names import brewery_key
from nextpour.beer.words import fold
from nextpour.reading.menus.kinds import record_rows
from nextpour.reading.menus.network import WORD_SLOTS, Graph, Matrix, scores, word_slot
from scripts.fit_menus.examples import GeneratedMenu, RealMenu
from scripts.fit_menus.generate import Venue
from scripts.fit_menus.items import Stock

_SHAPES = {"role": (80, 24, 5), "kind": (64, 16, 3)}  # widths of state and message, and steps
_BATCH = {"role": 12, "kind": 24}  # menus
_DROPOUT = 0.1  # of the cues, since real menus lack many that generated ones have
_SMOOTHING = 0.01
_LONGEST = 60  # rows: a longer menu counts for no more than one of this length
_REAL_COPIES = 3
Weights = dict[str, Matrix]


class Example(NamedTuple):
    rows: Matrix
    graph: Graph
    allowed: Flags  # the classes that each row may be in


def word_odds(stock: Stock) -> Any:
    """The log odds that a word is from a brewery's name and not a beer's, if it is common."""
    beers = [beer for source in stock.beers for beer in source]
    groups = [
        {*map(brewery_key, stock.breweries), *(brewery_key(beer[1]) for beer in beers)},
        set(),
    ]
    for name, brewery, *_ in beers:  # many names repeat their brewery's
        groups[1].add(" ".join(sorted(set(fold(name).split()) - set(fold(brewery).split()))))
    counts = np.zeros((2, WORD_SLOTS))
    for row, texts in zip(counts, groups, strict=True):
        np.add.at(row, [word_slot(word) for text in texts for word in text.split()], 1)
    seen = counts.sum(axis=0)
    shares = counts.sum(axis=1, keepdims=True) / counts.sum()
    smoothed = np.log(counts / shares + 12)  # a rare word would give away its own example
    return np.clip(64 * (smoothed[0] - smoothed[1]) * (seen > 4), -127, 127).round().astype(np.int8)


def generated(stock: Stock, seeds: Iterable[int]) -> Iterator[GeneratedMenu]:
    menus = (GeneratedMenu(Venue(stock, seed).menu(), seed % 3 == 0) for seed in seeds)
    return (menu for menu in menus if menu.layout.segments)


def example(menu: GeneratedMenu | RealMenu, network: str, weights: Weights) -> Example | None:
    if network == "kind":
        records, allowed = menu.records(weights)
        return Example(*record_rows(records), allowed) if records else None
    layout = menu.layout
    if not layout.segments:
        return None
    is_real = isinstance(menu, RealMenu)
    allowed = menu.allowed_roles(layout.chances(weights)) if is_real else menu.allowed_roles()
    return Example(layout.rows, layout.graph, allowed)


def _loss(parameters: dict[str, Any], network: str, batch: Sequence[Example]) -> Any:
    """Of several menus at once, as one graph."""
    counts = np.array([(len(one.rows), len(one.graph.sizes)) for one in batch])
    firsts, (rows, groups) = np.cumsum(counts, axis=0) - counts, counts.sum(axis=0)
    members, seen = [], []
    for one, (row, group), (own, grouped) in zip(batch, firsts, counts, strict=True):
        nodes = np.concatenate(
            [row + np.arange(own), rows + group + np.arange(grouped), [rows + groups]]
        )
        members.append(one.graph.members + row)
        seen.append(nodes[one.graph.seen])
    sizes = np.concatenate([one.graph.sizes for one in batch])
    listed, views = (
        torch.from_numpy(np.concatenate(members)),
        torch.from_numpy(np.vstack(seen).ravel()),
    )
    owners, shares = (
        torch.from_numpy(np.repeat(np.arange(groups), sizes)),
        torch.tensor(1 / np.append(sizes, 1), dtype=torch.float32),
    )

    def look(messages: Any) -> Any:
        sums = torch.zeros(groups + 1, messages.shape[1]).index_add(
            0, owners, messages.index_select(0, listed)
        )
        return (
            torch.cat([messages, sums * shares[:, None]]).index_select(0, views).reshape(rows, -1)
        )

    inputs = torch.from_numpy(np.vstack([one.rows for one in batch]))
    inputs = torch.nn.functional.dropout(inputs, random.choice([0, _DROPOUT, 2 * _DROPOUT]))
    logs = scores(parameters, network, inputs, look).log_softmax(1)
    allowed = torch.from_numpy(np.vstack([one.allowed for one in batch]))
    losses = -logs.masked_fill(~allowed, -1e4).logsumexp(1) - _SMOOTHING * logs.mean(1)
    weights = np.repeat(
        np.minimum(1, _LONGEST / counts[:, 0]) * (1 + 8 / counts[:, 0]), counts[:, 0]
    )
    return losses @ torch.from_numpy((weights / weights.sum()).astype(np.float32))


def _fit(
    start: Weights, network: str, examples: Sequence[Example], epochs: int, rate: float
) -> Weights:
    random.seed(0)
    torch.manual_seed(0)
    parameters = {
        k: torch.tensor(v, requires_grad=True) for k, v in start.items() if k.startswith(network)
    }
    order = [one for _ in range(epochs) for one in random.sample(examples, len(examples))]
    batches = [order[at : at + _BATCH[network]] for at in range(0, len(order), _BATCH[network])]
    optimiser = torch.optim.AdamW(parameters.values(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, len(batches), pct_start=0.1)
    for batch in batches:
        optimiser.zero_grad()
        _loss(parameters, network, batch).backward()
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1)
        optimiser.step()
        schedule.step()
    # Rounded as they are stored, so that what is measured is what ships.
    return {name: value.detach().half().float().numpy() for name, value in parameters.items()}


def _initial(network: str, sample: Example) -> Weights:
    state, message, steps = _SHAPES[network]
    shapes = {"input": (sample.rows.shape[1], state), "output": (state, sample.allowed.shape[1])}
    for step in range(steps):
        shapes |= {
            f"send{step}": (state, message),
            f"hear{step}": (message * sample.graph.seen.shape[1], state),
        }
        shapes |= {f"keep{step}": (state, state), f"update{step}": (state, state)}
    rng, weights = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        spread = {"inpu": 2.5, "upda": 0.3}.get(name[:4], 1) / np.sqrt(shape[0])
        weights[f"{network}.{name}.weight"] = rng.normal(0, spread, shape).astype(np.float32)
        weights[f"{network}.{name}.bias"] = np.zeros(shape[1], np.float32)
    return weights


def pretrain(menus: Sequence[GeneratedMenu], epochs: int) -> Weights:
    weights: Weights = {}
    for network in _SHAPES:
        examples = [found for menu in menus if (found := example(menu, network, weights))]
        weights |= _fit(_initial(network, examples[0]), network, examples, epochs, 3e-3)
        print(f"Fitted {network}s on {sum(len(one.rows) for one in examples):,} rows.", flush=True)
    return weights


class Tuner:
    """Fits pretrained networks further, on any choice of the real menus."""

    def __init__(
        self, pretrained: Weights, replayed: Sequence[GeneratedMenu], real: Sequence[RealMenu]
    ) -> None:
        self.pretrained = pretrained
        self._replayed = {n: [example(menu, n, pretrained) for menu in replayed] for n in _SHAPES}
        self._real = {
            n: {menu.file: example(menu, n, pretrained) for menu in real} for n in _SHAPES
        }

    def weights(self, menus: Sequence[RealMenu]) -> Weights:
        weights: Weights = {}
        for network in _SHAPES:
            real = [self._real[network][menu.file] for menu in menus] * _REAL_COPIES
            examples = [one for one in (*self._replayed[network], *real) if one]
            weights |= _fit(self.pretrained, network, examples, 1, 4e-4)
        return weights
