"""Reading each real menu with weights that never saw its venue, and learning when to be unsure."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from nextpour.errors import InputError
from nextpour.reading.menus.network import Matrix
from nextpour.reading.menus.pipeline import Reading
from nextpour.reading.menus.read import interpret
from nextpour.reading.tables import ReadReport
from scripts.fit_menus.examples import RealMenu
from scripts.fit_menus.training import Tuner, Weights

FOLDS = 5
_ALARMS = 0.11  # the share of right readings that may be marked unsure


class Outcome(NamedTuple):
    fold: int
    doubts: Matrix
    is_right: bool


def cross_validate(
    tuner: Tuner, real: Sequence[RealMenu]
) -> tuple[list[tuple[set[str], Weights]], Weights]:
    """Each fold's venues with the weights fitted without them, and the weights of doubt."""
    venues = sorted({menu.venue for menu in real})
    folds, outcomes = [], []
    for fold in range(FOLDS):
        held = set(venues[fold::FOLDS])
        weights = tuner.weights([menu for menu in real if menu.venue not in held])
        folds.append((held, weights))
        found = (_outcome(menu, weights, fold) for menu in real if menu.venue in held)
        outcomes += filter(None, found)
    for fold, (_, weights) in enumerate(folds):
        weights |= _fit_doubt([outcome for outcome in outcomes if outcome.fold != fold])
    print(
        f"Read rightly, of {len(outcomes)} not refused: {fmean(o.is_right for o in outcomes):.0%}"
    )
    return folds, _fit_doubt(outcomes)


def _outcome(menu: RealMenu, weights: Weights, fold: int) -> Outcome | None:
    doubts = Reading(menu.lines, menu.known, weights).doubts()
    sure = _as_network(0 * doubts, 1)
    try:
        read = interpret([menu.opened], ReadReport(menu.file), menu.known, weights | sure)
    except InputError:
        return None
    return Outcome(fold, doubts, menu.is_right(list(read.records)))


def _fit_doubt(outcomes: Sequence[Outcome]) -> Weights:
    doubts = np.vstack([outcome.doubts for outcome in outcomes])
    wrong = np.array([not outcome.is_right for outcome in outcomes])
    # There are few menus to learn from, and no sign of doubt can speak for a reading.
    slopes = np.maximum(LogisticRegression(C=3).fit(doubts, wrong).coef_[0], 0.05)
    return _as_network(slopes, np.quantile(doubts[~wrong] @ slopes, 1 - _ALARMS))


def _as_network(slopes: Matrix, limit: float) -> Weights:
    return {"doubt.weight": slopes.astype(np.float32), "doubt.limit": np.array(limit, np.float32)}
