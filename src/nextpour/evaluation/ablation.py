"""Which time terms matter? Drop each in turn, and see what the held-out error does."""

from dataclasses import asdict
from typing import Any

import polars as pl

from nextpour.errors import InputError
from nextpour.evaluation.metrics import Difference, errors, paired_difference
from nextpour.evaluation.runs import Algorithm, Job, Run, run_all
from nextpour.evaluation.splits import SplitPlan
from nextpour.models.registry import scorer_type
from nextpour.reading.tables import Ratings

_NEGLIGIBLE = 2e-4  # of the RMSE. Where a fit happens to stop can change it by as much.


def ablate(
    ratings: Ratings,
    algorithm: Algorithm,
    plan: SplitPlan,
    full: Run,
    *,
    confidence: float = 0.95,
    cluster: str | None = None,
) -> pl.DataFrame:
    """A row for each time `term`: the `change` in RMSE without it, `low`, `high` and a `verdict`.

    `full` is the run of `algorithm` on this plan. The intervals hold all together with
    `confidence` (Bonferroni), so that trying many terms does not find one by chance.
    """
    terms = scorer_type(algorithm.name).time_terms
    if not terms:
        raise InputError(f"{algorithm.name} has no time terms to drop. Try temporal or bayes.")
    options: dict[str, Any] = dict(algorithm.options)
    jobs = []
    for term in terms:
        fewer = options | {"without": (*options["without"], term)}
        jobs.append(Job(term, Algorithm.of(algorithm.name, None, **fewer), full.seed))
    rows, least = [], _NEGLIGIBLE * errors(full)["rmse"]
    for run in run_all(ratings, plan.for_testing, jobs, cluster):
        difference = paired_difference(full, run, 1 - (1 - confidence) / len(terms))
        verdict = _verdict(difference, least)
        rows.append({"term": run.label, **asdict(difference), "verdict": verdict})
    return pl.DataFrame(rows)


def _verdict(without_it: Difference, least: float) -> str:
    if without_it.low == without_it.high == 0:
        return "unused"
    if without_it.low <= 0 <= without_it.high or abs(without_it.change) < least:
        return "no clear effect"
    return "helps" if without_it.change > 0 else "harms"
