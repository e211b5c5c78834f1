"""Independent runs, such as those of `evaluate` and `tune`, here or on a cluster."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from nextpour.progress import task

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")


def run_jobs(
    function: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    address: str | None = None,
) -> list[Result]:
    """`function(shared, job)` for each job, in order."""
    results = []
    with task("Fitting", len(jobs)) as advance:
        for job in jobs:
            results.append(function(shared, job))
            advance(1)
    return results
