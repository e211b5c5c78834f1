"""What is known before any rating, as `scripts/fit_prior` wrote it to `prior.json`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nextpour.arrays import Floats
from nextpour.beer.styles import vocabulary
from nextpour.drinker.figures import UNPLACED

PRIOR_FILE = Path(__file__).with_name("prior.json")
LIKING_AXES, FLAVOUR_AXES = 6, 12
AFFINITIES = LIKING_AXES + FLAVOUR_AXES


@dataclass(frozen=True, eq=False)
class Prior:
    """Everything is in stars out of 5."""

    levels: Mapping[str, float]  # style -> crowd score, apart from strength and touches
    affinities: Mapping[str, list[float]]  # close for styles liked together, or alike in flavour
    seasons: Mapping[str, list[float]]  # style -> weights of the year's cosine and sine
    weights: list[float]  # what each dense column adds to the crowd score
    crowd: Mapping[str, float]  # term -> its spread in the crowd scores of one history
    taste: Mapping[str, float]  # term -> its spread in one drinker's ratings, given those scores
    bounds: list[float]  # of an 80% interval, in standard deviations

    @cached_property
    def level_table(self) -> Floats:
        return _by_style(self.levels, UNPLACED)

    @cached_property
    def weight_row(self) -> Floats:
        return np.array(self.weights)

    @cached_property
    def affinity_table(self) -> Floats:
        return _by_style(self.affinities, [0.0] * AFFINITIES)

    @cached_property
    def season_table(self) -> Floats:
        return _by_style(self.seasons, [0.0, 0.0])


def _by_style(values: Mapping[str, Any], unknown: object) -> Floats:
    """A row for each style, which inherits where it has no figure, and a last for no style."""
    rows = [
        next((values[kin.key] for kin in reversed(style.lineage) if kin.key in values), unknown)
        for style in vocabulary().values()
    ]
    return np.array([*rows, unknown], dtype=np.float64)


@cache
def built_in() -> Prior:
    return Prior(**json.loads(PRIOR_FILE.read_bytes()))
