"""Independent runs, such as those of `evaluate` and `tune`, here or on a cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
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
    """`function(shared, job)` for each job, in order. On a cluster, each job gets one core."""
    if address is None:
        return _collected((function(shared, job) for job in jobs), len(jobs))
    from nextpour.cluster.connection import connected, ray

    with connected(address):
        remote, sent = ray.remote(_on_one_core), ray.put(shared)
        pending = [remote.remote(function, sent, job) for job in jobs]
        return _collected(map(ray.get, pending), len(jobs))


def _collected(results: Iterator[Result], count: int) -> list[Result]:
    found = []
    with task("Fitting", count) as advance:
        for result in results:
            found.append(result)
            advance(1)
    return found


def _on_one_core(function: Callable[[Shared, Job], Result], shared: Shared, job: Job) -> Result:
    os.environ["NEXTPOUR_THREADS"] = "1"
    return function(shared, job)
