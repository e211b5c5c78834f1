"""The models' figures, from the functions of `evaluate` and `tune`."""

from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from nextpour.evaluation import metrics
from nextpour.evaluation.ablation import ablate
from nextpour.evaluation.compare import DEFAULT_K, comparison
from nextpour.evaluation.contenders import Algorithm
from nextpour.evaluation.runs import Job, Run, run_all, without_text
from nextpour.evaluation.search import PAPER_GRIDS, tune
from nextpour.evaluation.splits import SplitPlan
from nextpour.models.fitting import fit
from nextpour.models.registry import ALGORITHMS, scorer_type
from nextpour.models.trained import Trained
from nextpour.reading.tables import Ratings
from nextpour.reports.figures.survey import histogram

TIMED = ("temporal", "bayes")
_FROM_PAPERS = ("temporal", "offsets", "user-knn", "item-knn")
_MOST_K = 15
_GRID_ITERATIONS = 30  # as in the paper
_SHORT_GRIDS = {"beta": slice(None, None, 3), "penalty": slice(None), "factors": slice(3)}
_SHORT_SWEEPS = 40  # bayes is fitted a dozen times
_SAMPLED_ROWS = 200_000


def compared(ratings: Ratings, splits: list[str], seed: int) -> dict[str, Any]:
    """Every algorithm with its defaults, and those of the papers with their settings too."""
    jobs = [Job(name, Algorithm.of(name), seed) for name in ALGORITHMS]
    jobs += [Job(f"{name} (paper)", Algorithm.of(name, "paper"), seed) for name in _FROM_PAPERS]
    return {
        split: _judged(run_all(ratings, SplitPlan(split).for_testing, jobs)) for split in splits
    }


def _judged(runs: list[Run]) -> dict[str, Any]:
    return {
        "k": DEFAULT_K,
        "table": comparison(runs).sort("rmse", maintain_order=True).to_dicts(),
        "precision": {run.label: metrics.precision_curve(run, _MOST_K).to_dicts() for run in runs},
        "calibration": {
            run.label: groups.to_dicts()
            for run in runs
            if (groups := metrics.calibration(run)).height
        },
    }


def grids(ratings: Ratings, thorough: bool, seed: int) -> dict[str, Any]:
    """Xydes's three searches, each with the other settings at his values."""
    found = {}
    for option, values in PAPER_GRIDS.items():
        if option == "beta" and "time" not in ratings.rows:
            continue
        grid = {option: values if thorough else values[_SHORT_GRIDS[option]]}
        table = tune(
            ratings, "temporal", grid, preset="paper", seed=seed, iterations=_GRID_ITERATIONS
        )
        found[option] = table.sort(option).rename({option: "value"}).to_dicts()
    return found


def learned(ratings: Ratings, seed: int) -> dict[str, Any]:
    """What the models make of all the ratings."""

    def fitted(name: str, preset: str | None = None) -> Trained:
        return fit(without_text(ratings), name, Algorithm.of(name, preset).options, seed)

    return {
        "corrections": _corrections(fitted("offsets", "paper")),
        "spreads": {name: _spreads(fitted(name)) for name in TIMED},
    }


def _corrections(model: Trained) -> dict[str, Any]:
    """How far each beer's mean moves when its raters' own levels are taken out."""
    data = model.data
    terms = model.scorer.terms(model.query(data.user, data.beer, np.nan))
    gaps = terms["beer"] - data.rating
    moves = pl.DataFrame({"beer": data.beer, "move": gaps - gaps.mean()})
    move = moves.group_by("beer", maintain_order=True).mean()["move"]
    reach = model.scale.high / 10
    return {
        "histogram": histogram(move.clip(-reach, reach), reach / 25),
        "median_size": move.abs().median(),
    }


def _spreads(model: Trained) -> dict[str, float]:
    """The standard deviation of each term over the training ratings, the largest first."""
    data = model.data
    rows = slice(None, None, len(data) // _SAMPLED_ROWS + 1)
    time = np.nan if data.time is None else data.time[rows]
    terms = model.scorer.terms(model.query(data.user[rows], data.beer[rows], time))
    spreads = {name: float(values.std()) for name, values in terms.items() if np.ptp(values)}
    return dict(sorted(spreads.items(), key=lambda item: -item[1]))


def time_terms(ratings: Ratings, thorough: bool, seed: int) -> list[dict[str, Any]]:
    """For each split and model, the change in RMSE without each time term, and without all."""
    ratings, found = without_text(ratings), []
    for split, name in product(["random", "future"] if thorough else ["random"], TIMED):
        settings: dict[str, Any] = {} if thorough or name != "bayes" else {"sweeps": _SHORT_SWEEPS}
        plan, whole = SplitPlan(split), Algorithm.of(name, **settings)
        timeless = Algorithm.of(name, without=scorer_type(name).time_terms, **settings)
        jobs = [Job(name, whole, seed), Job(f"{name} without time", timeless, seed)]
        full, bare = run_all(ratings, plan.for_testing, jobs)
        found.append(
            {
                "algorithm": name,
                "split": split,
                "settings": settings,
                "rmse": metrics.errors(full)["rmse"],
                "terms": ablate(ratings, whole, plan, full).to_dicts(),
                "all_terms": asdict(metrics.paired_difference(full, bare)),
            }
        )
    return found
